"""All that the desk's page can ask for. Each takes what was sent, and returns what JSON can hold.

A screen is returned as its "html". A `CourseError` is shown to the marker.
"""

from collections.abc import Callable
from typing import Any

from course_utils.classroom import copies
from course_utils.classroom.desk import answer_view, criteria, dealing, fields, first_screen
from course_utils.classroom.desk.context import Desk
from course_utils.classroom.desk.fields import Fields
from course_utils.classroom.desk.pile import Pile
from course_utils.classroom.gradebook import claims, grades, hand_marks, ledger, marking
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.marking import Overtaken
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.classroom.gradebook.standing import standings
from course_utils.classroom.outputs import cells, reasons
from course_utils.classroom.pages import render
from course_utils.errors import CourseError

Reply = dict[str, Any]


def overview(desk: Desk, sent: Fields) -> Reply:
    """The first screen. It is "quick" if it leaves out all that needs the whole class's files."""
    view = first_screen.quick if sent.flag("quick") else first_screen.whole
    return {"html": view(desk.course, desk.lab)}


def student(desk: Desk, sent: Fields) -> Reply:
    """One student's every question, as for a regrade request."""
    if not (found := standings(desk.course, desk.lab, sent.text("student"))):
        raise CourseError("That student is left out by student_id_exclude.")
    rows = {key: reasons.of_question(desk.lab, found[0], key) for key in found[0].scores}
    return {"html": render("desk/student.html", lab=desk.lab, standing=found[0], rows=rows)}


def answers(desk: Desk, sent: Fields) -> Reply:
    """A question's answers by score, identical ones together, to check that like got like."""
    question = desk.question(sent.text("question"))
    with open_lab(desk.course, desk.lab.name) as db:
        rubric = question.rubric(db)
    pile, groups = Pile(question), dict[tuple, dict[str, Any]]()
    for who, entry in ledger.each(desk.course, desk.lab.name, list(pile.scores), question.place):
        if gist := pile.gist(who):
            entry.note(entry.typed())
            mark = entry.in_force(question.place, question.points)
            row = {"student": who, "opening": gist.opening, "mark": mark, "count": 0}
            groups.setdefault((gist.fingerprint, mark.digest), row)["count"] += 1
    rows = sorted(groups.values(), key=lambda row: row["mark"].score or 0, reverse=True)
    rows.sort(key=lambda row: row["mark"].score is None)
    return {"html": render("desk/answers.html", question=question, rubric=rubric, rows=rows)}


def next_answer(desk: Desk, sent: Fields) -> Reply:
    """The next answer to mark. If there is none for this marker, how many are "left" to others."""
    question = desk.question(sent.text("question"))
    pile, like, skipped = Pile(question), sent.text("like"), sent.texts("skipped")
    if dealt := dealing.deal_next(question, desk.sitting, pile, like, skipped):
        return answer_view.view(question, dealt, pile)
    return {"left": len(pile.left)}


def answer(desk: Desk, sent: Fields) -> Reply:
    """One student's answer: "alone", or with those that are identical to it."""
    question = desk.question(sent.text("question"))
    pile = None if sent.flag("alone") else Pile(question)
    dealt = dealing.deal(question, desk.sitting, sent.text("student"), pile)
    return answer_view.view(question, dealt, pile)


def notebook(desk: Desk, sent: Fields) -> Reply:
    """The whole notebook around a student's answer."""
    question, who = desk.question(sent.text("question")), sent.text("student")
    with open_lab(desk.course, desk.lab.name) as db:
        grade = grades.latest(db, desk.lab.name, who).get(who, grades.Grade())
    copy = copies.cells_if_of(desk.course, desk.lab, who, question.notebook, grade.stamp)
    if not copy:
        raise CourseError(f"Its graded copy is gone: run `course grade {desk.lab.name}`.")
    shown = cells.show(desk.lab, question.notebook, copy)
    return {"html": render("desk/notebook.html", cells=shown, key=question.key)}


def save(desk: Desk, sent: Fields) -> Reply:
    """Give a mark, and return what an "undo" must be "over". An override needs a reason."""
    question, students = desk.question(sent.text("question")), sent.texts("students")
    if not students:
        raise CourseError("A mark must be for at least one student.")
    if sent.number("points") != question.points:
        raise Overtaken(f"This question is now out of {question.points:g}.")
    with open_lab(desk.course, desk.lab.name) as db:
        rubric, grade = question.rubric(db), grades.latest(db, desk.lab.name, students[0])
    mark = fields.mark_from(sent.part("mark"), sent.text("answer"), rubric, desk.sitting.marker)
    if not sent.flag("undo"):  # which puts back a mark that was allowed in its day
        _require_unchanged(rubric, sent)
        overrides = any(one.fraction(question.place) is not None for one in grade.values())
        if overrides and mark.score is not None and not mark.comment:
            raise CourseError("Give a reason for overriding the grader: the student will see it.")
    used = None if mark.adjustment is None else rubric
    marking.give(desk.course, desk.lab, question.place, students, mark, sent.text("over"), used)
    return {"over": mark.digest}


def revise(desk: Desk, sent: Fields) -> Reply:
    """Replace a question's rubric. Returns its digest, and how many scores have "changed"."""
    question = desk.question(sent.text("question"))
    if not question.points:
        raise CourseError("A question that is worth no points has no rubric.")
    with open_lab(desk.course, desk.lab.name) as db:
        old = question.rubric(db)
        marked = hand_marks.students(db, desk.lab.name, question.place) if sent.flag("undo") else []
        entries = ledger.read(db, desk.lab.name, marked, at=question.place).values()
    _require_unchanged(old, sent)
    origin = criteria.rubric_of(question.cell).digest
    new = Rubric(fields.items_from(sent.parts("items")), question.points, origin)
    removed = {item.id for item in old.items} - {item.id for item in new.items}
    if any(removed & {*one.in_force(question.place, new.out_of).rubric_items} for one in entries):
        raise Overtaken("An item that it added has been ticked since. Remove it in the editor.")
    changed = marking.revise(desk.course, desk.lab, question.place, old, new, desk.sitting.marker)
    return {"rubric": new.digest, "changed": changed}


def hold(desk: Desk, sent: Fields) -> Reply:
    """Keep the answer that this sitting has open from other markers, or with "release" let go."""
    with open_lab(desk.course, desk.lab.name, write=True) as db:
        (claims.release if sent.flag("release") else claims.renew)(db, desk.sitting)
    return {}


def _require_unchanged(rubric: Rubric, sent: Fields) -> None:
    if sent.text("rubric") != rubric.digest:
        raise Overtaken("The rubric has changed since it was read.")


ACTIONS: dict[str, Callable[[Desk, Fields], Reply]] = {
    action.__name__: action
    for action in (overview, student, answers, next_answer, answer, notebook, save, revise, hold)
}
