// The keyboard. A shortcut clicks the visible element that lists its key in `data-key`.

import { isBusy, missed, screen } from "./page.js";

const TEXT_BOXES = "textarea, input:not([type=checkbox])";

function visible(selector) {
  const found = [...document.querySelectorAll(selector)];
  return found.filter((element) => element.offsetParent && !element.closest(".prose, .output"));
}

/** Move the focus through a list's rows, with the search box above the first. */
function step(by) {
  const rows = visible("main [data-go], main input");
  const next = rows[rows.indexOf(document.activeElement) + by];
  next?.focus();
  return rows.length > 0;
}

/** Act on a key, and return whether it had a use here. */
function press(event, back) {
  const key = event.key.toLowerCase();
  const isNumber = event.target.type === "number";
  const isTyping = event.target.matches(TEXT_BOXES);
  if (key === "arrowdown" || key === "arrowup") {
    const by = key === "arrowdown" ? 1 : -1;
    if (isNumber) screen.querySelector(".work").scrollBy(0, 40 * by); // it would change the score
    return isNumber || step(by);
  }
  if (isNumber && key === ",") return document.execCommand("insertText", false, ".");
  if (key === "escape" || (key === "enter" && event.target.id === "marker")) {
    if (isTyping) (screen.querySelector(".work") ?? screen.querySelector(".row.question"))?.focus();
    else back();
    return true;
  }
  const isShortcutInNumber = isNumber && /^([a-z?/+=-]|arrow.+)$/.test(key);
  if (key === "enter" ? event.shiftKey : isTyping && !isShortcutInNumber) return false;
  if (key === "enter" && event.target.matches(":is(button, a, summary):focus-visible")) return false;
  if (event.repeat) return key === "enter"; // a key held down must not mark a whole class

  const target = visible("[data-key]").find(({ dataset }) => dataset.key.split(" ").includes(key));
  target?.click();
  const box = target?.control ?? target;
  if (box?.matches(TEXT_BOXES)) box.select();
  return Boolean(target) && !target.matches(TEXT_BOXES); // a box's own key is typed into it
}

/** Start listening. `back` is what Escape does, outside a text box or a dialog. */
export function listenForKeys(back) {
  addEventListener("keydown", (event) => {
    const isForBrowser = event.ctrlKey || event.metaKey || event.altKey || /^F\d/.test(event.key);
    if (isForBrowser || event.isComposing || event.defaultPrevented) return;
    if (isBusy()) {
      event.preventDefault(); // it was meant for an answer that has not been seen yet
      missed.key ||= event.key.length === 1;
    } else if (!document.querySelector("dialog[open]") && press(event, back)) event.preventDefault();
  });
}
