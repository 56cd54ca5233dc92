// Finding a student, on the first screen.

const LISTED = 12;

function plain(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase(); // so that "jose" finds "José"
}

/** Have `list` show the rows that have every word typed in `box`. Enter opens the first. */
export function searchIn(box, list) {
  const rows = [...list.querySelectorAll(".row")];
  const names = rows.map((row) => plain(row.firstElementChild.textContent));
  let found = [];
  box.oninput = () => {
    const words = plain(box.value).split(/\s+/);
    const fits = (row, index) => words.every((word) => names[index].includes(word));
    found = box.value.trim() ? rows.filter(fits).slice(0, LISTED) : [];
    for (const row of rows) row.hidden = !found.includes(row);
    list.lastElementChild.hidden = found.length > 0 || !box.value.trim();
  };
  box.onkeydown = (event) => {
    if (event.key === "Enter") found[0]?.click();
  };
  box.oninput();
}
