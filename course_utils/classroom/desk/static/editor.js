// The dialog in which a rubric is edited.

import { attempt, rounded } from "./page.js";

/** `theirs`, with each change that was made to `before` to get `ours`. */
export function merged(before, ours, theirs) {
  const items = new Map(theirs.map((item) => [item.id, item]));
  for (const old of before) {
    const item = ours.find(({ id }) => id === old.id);
    const changes = Object.entries(item ?? {}).filter(([name, value]) => value !== old[name]);
    if (!item) items.delete(old.id);
    else if (changes.length > 0) items.set(old.id, { ...(items.get(old.id) ?? old), ...Object.fromEntries(changes) });
  }
  return [...items.values(), ...ours.filter((item) => !before.some(({ id }) => id === item.id))];
}

/** Open it on a `draft` of this answer's rubric. `save` is given the items, and throws if they are refused. */
export function editRubric(dialog, answer, draft, notice, save) {
  const form = dialog.querySelector("form");
  const rows = dialog.querySelector("tbody");
  const problem = dialog.querySelector(".problem");
  const field = (row, name) => row.querySelector(`[name=${name}]`);

  function addRow(item = { id: "", label: "", points: "", guidance: "" }) {
    const row = dialog.querySelector("template").content.firstElementChild.cloneNode(true);
    row.dataset.id = item.id;
    for (const name of ["label", "points", "guidance"]) field(row, name).value = item[name];
    field(row, "remove").onclick = () => {
      row.remove();
      refresh();
    };
    rows.append(row);
  }

  function itemIn(row) {
    const [label, points, guidance] = ["label", "points", "guidance"].map((name) => field(row, name).value);
    const isBlank = !(label || points || guidance);
    return isBlank ? null : { id: row.dataset.id, label, guidance, points: points ? Number(points) : null };
  }

  function items() {
    return [...rows.children].map(itemIn).filter(Boolean);
  }

  /** Keep a blank row at the end, for the next item, and show what the items add up to. */
  function refresh() {
    if (!rows.lastElementChild || itemIn(rows.lastElementChild)) addRow();
    const total = items().reduce((sum, item) => sum + Math.max(item.points, 0), 0);
    form.elements.total.value = `The items give ${rounded(total)} of ${answer.points} points.`;
  }

  function fill(given) {
    rows.replaceChildren();
    for (const item of given) addRow(item);
    refresh();
  }

  form.oninput = refresh;
  form.elements.load.onclick = () => fill(answer.sourceItems);
  form.elements.source.onfocus = (event) => event.target.select();
  form.onsubmit = (event) => {
    event.preventDefault();
    attempt(() => save(items()).catch((error) => (problem.textContent = error.message)));
  };
  problem.textContent = notice;
  fill(draft);
  dialog.showModal();
  field(rows.lastElementChild, "label").focus();
}
