"""The screen on which one answer is marked: its HTML, and the values that its form works with."""

from dataclasses import asdict
from typing import Any

from sqlalchemy import Connection

from course_utils.classroom.desk import criteria
from course_utils.classroom.desk.context import Question
from course_utils.classroom.desk.dealing import Dealt
from course_utils.classroom.desk.pile import Pile
from course_utils.classroom.gradebook import earlier, hand_marks, people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.classroom.outputs import cells, reasons
from course_utils.classroom.pages import render
from course_utils.grading.job import Mark
from course_utils.grading.notebook import safe_html
from course_utils.grading.notebook.lab import HEADING, Cell


def view(question: Question, dealt: Dealt, pile: Pile | None) -> dict[str, Any]:
    """The screen for this answer. Its bar shows progress through the pile, if there is one."""
    lab, place, entry = question.lab, question.place, dealt.entry
    mark, graded = entry.in_force(place, question.points), entry.grade.mark(place) or Mark(None)
    with open_lab(question.course, lab.name) as db:
        rubric, names = question.rubric(db), people.names(db, dealt.students)
        comments, before = hand_marks.comments(db, lab.name, place), _earlier(db, question, dealt)
    source = criteria.rubric_of(question.cell)
    page = render(
        "desk/answer.html",
        question=question,
        dealt=dealt,
        marked=len(pile.scores) - len(pile.left) if pile else 0,
        total=len(pile.scores) if pile else 0,
        names=names,
        prompt=cells.show(lab, question.notebook, [cell.released for cell in _prompt(question)]),
        models=[_model(question, cell) for cell in _answers(question)],
        work=cells.show(lab, question.notebook, dealt.cells),
        verdict=reasons.of_grader(graded, question.points) if graded.reason else None,
        fault=graded.fault,
        earlier=before,
        rubric=rubric,
        source_has_changed=bool(question.points) and rubric.origin != source.digest,
        as_source=criteria.as_source(rubric),
        mark=mark,
        history=entry.history[place],
    )
    answer = {
        "question": question.key,
        "students": dealt.students,
        "digest": mark.answer,
        "points": question.points,
        "automatic": graded.score(question.points),
        "mark": as_draft(mark),
        "over": mark.digest,
        "precedent": dealt.precedent and as_draft(dealt.precedent),
        "rubric": rubric.digest,
        "items": [asdict(item) for item in rubric.items],
        "sourceItems": _matched(source, rubric),
        "comments": comments,
    }
    return {"html": page, "answer": answer}


def as_draft(mark: HandMark) -> dict[str, Any]:
    """A mark as the form holds it. There, a plain score is an adjustment with nothing ticked."""
    return {
        "ticked": mark.rubric_items,
        "adjustment": mark.score if mark.adjustment is None else mark.adjustment,
        "extra": mark.extra_credit,
        "comment": mark.comment or "",
    }


def _answers(question: Question) -> list[Cell]:
    cell = question.cell
    return (cell.role == "test" and question.notebook.answers_of(cell)) or [cell]


def _prompt(question: Question) -> list[Cell]:
    """The prose that leads up to the answer, from its heading on. A task is its own."""
    last, found = _answers(question)[-1], []
    if last.role == "given":
        return [last]
    for cell in reversed(question.notebook.cells[: question.notebook.cells.index(last)]):
        if cell.can_be_marked:
            break
        if not cell.is_code:
            found.append(cell)
            if any(HEADING.findall(cell.text)):
                break
    return found[::-1]


def _model(question: Question, cell: Cell) -> cells.Shown:
    text = criteria.model_answer(cell)
    if cell.is_code:
        return cells.Shown(cell.id, False, code=cells.highlighted(text))
    prose = safe_html.for_staff(text, cell, question.notebook, question.lab.files)
    return cells.Shown(cell.id, False, prose=prose)


def _earlier(db: Connection, question: Question, dealt: Dealt) -> dict[str, Any] | None:
    """The last answer of this student's that was marked and then replaced, with its mark."""
    lab, place, entry = question.lab, question.place, dealt.entry
    others = [m.answer for m in entry.history[place] if m.answer != entry.grade.answer(place)]
    if not (others and (mark := entry.mark_on(others[-1], place, question.points)).given):
        return None
    kept = earlier.recall(db, lab.name, dealt.students[0], place, mark.answer)
    return {"mark": mark, "work": cells.show(lab, question.notebook, kept or [])}


def _matched(source: Rubric, rubric: Rubric) -> list[dict[str, Any]]:
    """The source's items. One with the label or guidance of an item in force keeps its ticks."""
    free, found = list(rubric.items), []
    labels = {item.label for item in source.items} - {""}
    for item in source.items:
        same = [old for old in free if old.id == item.id or old.label == item.label != ""]
        same += [
            old for old in free if old.guidance == item.guidance != "" and old.label not in labels
        ]
        if same:
            free.remove(same[0])
        found.append(asdict(item) | {"id": same[0].id if same else ""})
    return found
