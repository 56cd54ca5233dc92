// Saving, undoing, and moving through a question's answers.

import { ask } from "./api.js";
import { editRubric, merged } from "./editor.js";
import { missed, rounded, screen, tell, warn } from "./page.js";
import { back, form, show } from "./screens.js";

const undoable = []; // for each change that this tab has saved, a function that takes it back and says how
const trails = new Map(); // by question: the answers that were saved or skipped, and who was skipped

function trail() {
  const { question } = form.answer;
  if (!trails.has(question)) trails.set(question, { seen: [], skipped: [] });
  return trails.get(question);
}

/** Leave this answer behind, and show the unmarked one that is most like it. */
function dealNext() {
  const { question, students } = form.answer;
  const { seen, skipped } = trail();
  if (!seen.includes(students[0])) seen.push(students[0]);
  return show({ view: "queue", question, like: students[0], skipped });
}

export async function save() {
  const { answer, draft, score, problem } = form;
  const { place } = history.state;
  if (problem) return warn(problem);
  if (missed.key) {
    missed.key = false;
    return warn("A key was ignored while the page was waiting. Check the mark, and press Enter again.");
  }
  if (form.isChanged) {
    const { question, students, points, rubric, over } = answer;
    const about = { question, students, points, answer: answer.digest };
    let saved;
    try {
      saved = await ask("save", { ...about, rubric, over, mark: draft });
    } catch (error) {
      let next = "What you entered is kept.";
      if (error.isOvertaken) {
        next = await lookAgain().then(() => "Here it is as it now stands.", ({ message }) => message);
      }
      return warn(`Not saved. ${error.message} ${next}`);
    }
    form.forget();
    undoable.push(async () => {
      await ask("save", { ...about, over: saved.over, mark: answer.mark, undo: true });
      await show(place);
      return score === null ? "" : `You had given this ${rounded(score)} / ${points}.`;
    });
    const whose = students.length > 1 ? `, for ${students.length} students` : "";
    tell(score === null ? `Saved${whose}.` : `Saved ${rounded(score)} / ${points}${whose}.`);
  }
  if (place.view !== "queue") return back();
  return score === null ? show(place) : dealNext();
}

/** Fetch this answer afresh, keeping the draft. If it is another answer now, keep only the words. */
async function lookAgain() {
  const before = form;
  await show(history.state.place);
  before.forget();
  const isSame = ["digest", "points"].every((part) => form.answer[part] === before.answer[part]);
  // The draft is about to hide a mark that someone else has given.
  screen.querySelector(".work > .history").hidden = !isSame || form.answer.over === before.answer.over;
  if (before.isChanged) form.change(isSame ? before.draft : { comment: before.draft.comment });
}

export async function undo() {
  if (form?.isChanged) return form.change(form.answer.mark);
  const takeBack = undoable.pop();
  if (!takeBack) return tell("There is nothing to undo.");
  try {
    tell(`Undone. ${await takeBack()}`);
  } catch (error) {
    if (!error.isOvertaken) undoable.push(takeBack); // it may work next time
    warn(`Not undone. ${error.message}`);
  }
}

export function previous() {
  const { question, students } = form.answer;
  const { seen } = trail();
  const student = seen[(seen.includes(students[0]) ? seen.indexOf(students[0]) : seen.length) - 1];
  return student ? show({ view: "queue", question, student }) : tell("You have seen none before this.");
}

/** Go forward through the answers already seen; past those, leave this one for last. */
export function skip() {
  const { question, students } = form.answer;
  const passed = trail();
  const ahead = passed.seen.includes(students[0]) && passed.seen[passed.seen.indexOf(students[0]) + 1];
  if (ahead && !history.state.place.like) return show({ view: "queue", question, student: ahead });
  passed.skipped = [...passed.skipped.filter((one) => !students.includes(one)), ...students];
  return dealNext();
}

export async function apart() {
  history.replaceState({ ...history.state, place: { ...history.state.place, alone: true } }, "");
  await lookAgain();
}

export function edit() {
  openEditor(form.answer.items);
}

function openEditor(draft, notice = "") {
  const { question, rubric, items: before } = form.answer;
  const { place } = history.state;
  editRubric(screen.querySelector("aside > .editor"), form.answer, draft, notice, async (items) => {
    let revised;
    try {
      revised = await ask("revise", { question, rubric, items });
    } catch (error) {
      if (!error.isOvertaken) throw new Error(`Not saved. ${error.message}`);
      await lookAgain();
      const both = "Not saved, as someone else has changed the rubric. Here it is with your changes too.";
      return openEditor(merged(before, items, form.answer.items), both);
    }
    undoable.push(async () => {
      const { changed } = await ask("revise", { question, rubric: revised.rubric, items: before, undo: true });
      await show(place);
      return `Scores that it changed back: ${changed}.`;
    });
    await lookAgain();
    tell(`The rubric is saved. Scores that it changed: ${revised.changed}.`);
  });
}
