// The first screen. It is drawn at once, and what needs the whole class's files follows.

import { ask } from "./api.js";
import { screen, warn } from "./page.js";
import { searchIn } from "./search.js";

let completing = Promise.resolve(); // one at a time, as each keeps the server busy

/** Bring the screen that has just been drawn to life. The marker need not wait for the rest. */
export function startOverview() {
  const main = screen.querySelector("main");
  searchIn(main.querySelector("input"), main.querySelector(".found"));
  completing = completing.then(() => complete(main)).catch((error) => main.isConnected && warn(error.message));
}

async function complete(main) {
  if (!main.isConnected) return;
  const whole = document.createElement("template");
  whole.innerHTML = (await ask("overview")).html;
  if (!main.isConnected) return;
  const focused = document.activeElement;
  const home = focused.closest("[data-part]");
  for (const part of main.querySelectorAll("[data-part]")) {
    const fresh = whole.content.querySelector(`[data-part=${part.dataset.part}]`);
    if (fresh.innerHTML !== part.innerHTML) part.replaceChildren(...fresh.childNodes);
  }
  searchIn(main.querySelector("input"), main.querySelector(".found"));
  if (!focused.isConnected) {
    const rows = [...home.querySelectorAll("[data-go]")];
    (rows.find((row) => row.dataset.go === focused.dataset.go) ?? rows[0])?.focus({ preventScroll: true });
  }
}
