// Moving between screens. Where the marker is, is the browser's history state: `{view, …}`.
//
// The views "overview", "student", "answers" and "answer" are the server's actions of those names.
// In a "queue", one question's unmarked answers follow each other.

import { ask } from "./api.js";
import { MarkForm } from "./form.js";
import { startOverview } from "./overview.js";
import { screen, tell } from "./page.js";

/** The form beside the answer that is open; null on any other screen. */
export let form = null;

/** Show a screen, as a step that Escape or the browser's Back button retraces. */
export async function go(place) {
  const reply = await fetchScreen(place);
  tell("");
  screen.classList.remove("shows-model");
  history.replaceState({ ...history.state, row: rows().indexOf(document.activeElement) }, "");
  history.pushState({ depth: history.state.depth + 1 }, "");
  await draw(place, reply);
}

/** Show a screen in place of this one. */
export async function show(place) {
  await draw(place, await fetchScreen(place));
}

/** Return to the screen from which this one was opened, and wait until the browser has. */
export async function back() {
  if (history.state.depth === 0) return;
  await new Promise((resolve) => {
    addEventListener("popstate", resolve, { once: true });
    history.back();
  });
  const { place, row } = history.state;
  await show(place);
  if (place.view !== "overview") rows()[row]?.focus();
}

function rows() {
  return [...screen.querySelectorAll("main [data-go]")];
}

/** Let other markers have the open answer. If this fails, the hold soon lapses anyway. */
export function release() {
  return ask("hold", { release: true }).catch(() => {});
}

function fetchScreen(place) {
  if (place.view === "overview") return ask("overview", { quick: true });
  if (place.view !== "queue") return ask(place.view, place);
  return ask(place.student ? "answer" : "next_answer", place);
}

async function draw(place, { html, answer, left }) {
  // Only the server knows whether any is left: the first screen may have been open for hours.
  if (!html && !left && !place.like) return show({ view: "answers", question: place.question });
  if (!html) {
    await show({ view: "overview" });
    const others = `Answers that other markers have open, or that wait for the grader: ${left}.`;
    return tell(left ? `No more for you. ${others}` : "No more of those to mark.");
  }
  if (form && !answer) await release();
  // With the student in it, a reload comes back to the same answer.
  const here = answer ? { ...place, student: answer.students[0] } : place;
  history.replaceState({ depth: history.state.depth, place: here }, "");
  screen.innerHTML = html;
  screen.dataset.view = place.view;
  screen.scrollTop = 0;
  const starts = [".work", ".to-do", "main [data-go]:not(.found *)"];
  starts.map((start) => screen.querySelector(start)).find(Boolean)?.focus({ preventScroll: true });
  form = answer ? new MarkForm(screen.querySelector(".marking > aside"), answer) : null;
  if (place.view === "overview") startOverview();
}
