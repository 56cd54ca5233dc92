// The form that holds a mark until it is saved.

import { offerComments } from "./comments.js";
import { rounded } from "./page.js";

export class MarkForm {
  /**
   * Take over the panel beside an answer, which is as answer_view.py describes it.
   *
   * The `draft` is `{ticked, adjustment, extra, comment}`. Its score is the ticked items' points
   * and the adjustment, and there is no score while the adjustment is null.
   */
  constructor(panel, answer) {
    this.answer = answer;
    this.element = panel.querySelector(".mark");
    this.fields = this.element.elements;
    this.boxes = [...panel.querySelectorAll(".item input")];
    // The browser keeps the draft, so that a reload or a server that is down loses nothing.
    const { question, students, digest, over } = answer;
    this.storedAs = JSON.stringify([location.pathname, question, students[0], digest, over]);
    this.draft = JSON.parse(localStorage.getItem(this.storedAs)) ?? answer.precedent ?? answer.mark;
    this.draw();

    const { score, extra, comment } = this.fields;
    const numberIn = (field) => (field.value === "" ? null : field.valueAsNumber);
    score.oninput = () => this.setScore(numberIn(score), score);
    extra.oninput = () => this.change({ extra: numberIn(extra) }, extra);
    comment.oninput = () => this.change({ comment: comment.value }, comment);
    for (const box of this.boxes) box.onchange = () => this.tick(box.value, box.checked);
    offerComments(comment, panel.querySelector("[role=listbox]"), answer.comments);
  }

  get total() {
    const ticked = this.answer.items.filter((item) => this.draft.ticked.includes(item.id));
    return ticked.reduce((sum, item) => sum + item.points, 0);
  }

  get score() {
    return this.draft.adjustment === null ? null : this.withinRange(this.total + this.draft.adjustment);
  }

  get isChanged() {
    const said = ({ ticked, adjustment, extra, comment }) =>
      JSON.stringify([[...ticked].sort(), adjustment, extra, comment]);
    return said(this.draft) !== said(this.answer.mark);
  }

  /** Why it cannot be saved; empty if it can. */
  get problem() {
    const { automatic, mark, points } = this.answer;
    if (!this.fields.score.validity.valid) return `A score is a number from 0 to ${points}.`;
    if (!this.fields.extra.validity.valid) return "Extra credit is a number, and not negative.";
    if (this.score === null && automatic === null && mark.adjustment === null) {
      return "It has no score yet. Press 0 for no marks, or → to skip it.";
    }
    return "";
  }

  tick(id, isTicked) {
    const { items, points } = this.answer;
    let { ticked, adjustment } = this.draft;
    if (items.every((item) => item.points <= 0)) adjustment ??= points; // deductions alone
    else if (ticked.length === 0 && items.find((item) => item.id === id).points > 0) adjustment = 0;
    ticked = isTicked ? [...ticked, id] : ticked.filter((other) => other !== id);
    this.change({ ticked, adjustment: adjustment ?? 0 });
  }

  full() {
    this.change({ ticked: this.answer.items.filter((item) => item.points > 0).map((item) => item.id) });
    this.setScore(Math.max(this.answer.points, this.total)); // items may add up to more
  }

  nudge(by) {
    this.setScore(this.withinRange((this.score ?? this.answer.automatic ?? 0) + by));
  }

  setScore(score, typedIn = null) {
    const none = this.draft.ticked.length > 0 ? 0 : null;
    const adjustment = score === null ? none : Number((score - this.total).toFixed(6));
    this.change({ adjustment }, typedIn);
  }

  /** Change some of the draft. The field that it was `typedIn` is left as it is. */
  change(parts, typedIn = null) {
    this.draft = { ...this.draft, ...parts };
    if (this.isChanged) localStorage.setItem(this.storedAs, JSON.stringify(this.draft));
    else this.forget();
    this.draw(typedIn);
  }

  /** Drop the browser's copy of the draft. */
  forget() {
    localStorage.removeItem(this.storedAs);
  }

  draw(typedIn = null) {
    const { ticked, adjustment, extra, comment } = this.draft;
    const score = this.score === null ? null : Math.min(rounded(this.score), this.answer.points);
    for (const [name, value] of Object.entries({ score, extra, comment })) {
      if (this.fields[name] !== typedIn) this.fields[name].value = value ?? "";
    }
    for (const box of this.boxes) box.checked = ticked.includes(box.value);
    const by = ticked.length > 0 ? rounded(adjustment) : 0;
    this.fields.adjustment.value = by ? `adjusted by ${by > 0 ? "+" : "−"}${Math.abs(by)}` : "";
    this.fields.score.placeholder = this.answer.automatic ?? "–";
    this.element.classList.toggle("changed", this.isChanged);
  }

  withinRange(score) {
    return Math.min(Math.max(score, 0), this.answer.points);
  }
}
