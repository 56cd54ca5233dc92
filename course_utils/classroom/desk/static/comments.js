// Earlier comments on the question, offered as a marker types.

const OFFERED = 6;

/** While `box` has the focus, fill `list` with those `comments` that have the words typed in it. */
export function offerComments(box, list, comments) {
  let chosen = -1;

  function offer() {
    const words = box.value.toLowerCase().split(/\s+/);
    const fits = (text) => text !== box.value && words.every((word) => text.toLowerCase().includes(word));
    list.replaceChildren(...comments.filter(fits).slice(0, OFFERED).map(option));
    list.hidden = list.children.length === 0;
    chosen = -1;
  }

  function option(text) {
    const item = Object.assign(document.createElement("li"), { textContent: text, role: "option" });
    item.onmousedown = (event) => {
      event.preventDefault(); // the box keeps the focus
      take(text);
    };
    return item;
  }

  function take(text) {
    box.value = text;
    box.dispatchEvent(new Event("input"));
  }

  box.addEventListener("focus", offer);
  box.addEventListener("input", offer);
  box.addEventListener("blur", () => (list.hidden = true));
  box.addEventListener("keydown", (event) => {
    const options = list.hidden ? [] : [...list.children];
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (by && options.length > 0) {
      chosen = chosen + by < 0 ? options.length - 1 : (chosen + by) % options.length;
      options.forEach((item, index) => (item.ariaSelected = String(index === chosen)));
      event.preventDefault();
    } else if (event.key === "Enter" && options[chosen]) {
      take(options[chosen].textContent);
      event.preventDefault();
    }
  });
}
