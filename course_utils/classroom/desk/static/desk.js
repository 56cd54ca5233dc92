// Where the desk starts. An element with `data-go` opens a screen; one with `data-do`, a command.

import { ask } from "./api.js";
import { listenForKeys } from "./keys.js";
import * as marking from "./marking.js";
import { attempt, isBusy, screen } from "./page.js";
import { back, form, go, release, show } from "./screens.js";

const RENEW_MS = 60_000; // well within the lease in claims.py

function reveal(selector) {
  const note = screen.querySelector(selector);
  note.hidden = !note.hidden;
  note.scrollIntoView({ block: "nearest" });
}

const commands = {
  ...marking,
  back,
  full: () => form.full(),
  zero: () => form.change({ ticked: [], adjustment: 0 }),
  clear: () => form.change({ ticked: [], adjustment: null, extra: null, comment: "" }),
  more: () => form.nudge(0.5),
  less: () => form.nudge(-0.5),
  model: () => screen.classList.toggle("shows-model"),
  name: () => reveal(".work > .names"),
  history: () => reveal(".work > .history"),
  help: () => document.querySelector("#help").showModal(),
  close: () => document.querySelector("dialog[open]").close(),

  async find() {
    if (screen.dataset.view !== "overview") await go({ view: "overview" });
    screen.querySelector("input").select();
  },

  async notebook() {
    const dialog = document.querySelector("#notebook");
    dialog.innerHTML = (await ask("notebook", history.state.place)).html;
    dialog.showModal();
    dialog.querySelector("[data-here]")?.scrollIntoView({ block: "center" });
  },
};

addEventListener("click", (event) => {
  const control = event.target.closest("[data-go], [data-do]");
  if (!control || isBusy()) return;
  attempt(control.dataset.go ? () => go(JSON.parse(control.dataset.go)) : commands[control.dataset.do]);
  // Otherwise Enter, after a click on a button, would press that button again and not save.
  if (event.detail > 0 && document.activeElement === control) screen.querySelector(".work")?.focus();
});
addEventListener("popstate", () => isBusy() || attempt(() => show(history.state.place)));
addEventListener("pagehide", () => form && release());
setInterval(() => form && ask("hold").catch(() => {}), RENEW_MS);
listenForKeys(() => attempt(back));

// The address loses its token, which has become a cookie by now.
const overview = { view: "overview" };
history.replaceState(history.state ?? { depth: 0, place: overview }, "", location.pathname);
attempt(() =>
  show(history.state.place).catch(async (error) => {
    if (history.state.place.view !== "overview") await show(overview);
    throw error;
  }),
);
