"""Where each student stands: the one view behind grading, feedback, the report and the exports."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

from course_utils.classroom import copies
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import deadlines, evidence, hand_marks, ledger
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.grades import Grade
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.lateness import Lateness, Policy
from course_utils.classroom.gradebook.ledger import Entry
from course_utils.classroom.gradebook.people import Person
from course_utils.classroom.gradebook.roll import Roll
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.submission import Submission
from course_utils.errors import CourseError
from course_utils.grading.job import Mark
from course_utils.grading.notebook.lab import Lab

Status = Literal["graded", "needs_marking", "unreadable", "missing"]


@dataclass
class Standing:
    """One student or group on one lab, with any current grade. Cells go by `Lab.key`."""

    student: str
    name: str
    receipt: Receipt
    status: Status = "missing"
    is_due: bool = False  # whether `course grade` has something to do
    has_copies: bool = False  # whether autograded/ has this grade's notebooks
    grade: Grade = field(default_factory=Grade)
    scores: dict[str, float | None] = field(default_factory=dict)  # None until a person marks it
    marks: dict[str, Mark] = field(default_factory=dict)  # the grader's
    by_hand: dict[str, HandMark] = field(default_factory=dict)  # those in force
    rubrics: dict[str, Rubric] = field(default_factory=dict)  # of those that were given by one
    handed_in: datetime | None = None
    seconds_late: float = 0
    penalty: float = 0
    attention: list[str] = field(default_factory=list)  # what needs a person, marking aside
    people: list[Person] = field(default_factory=list)  # whose grade it is: a group's members

    @property
    def earned(self) -> float:
        """The points so far, before any late penalty."""
        return sum(score or 0 for score in self.scores.values())

    @property
    def score(self) -> float | None:
        """The points so far, less the penalty. None, and never 0, without a current grade."""
        return round(self.earned - self.penalty, 2) if self.scores else None

    @property
    def comments(self) -> dict[str, str]:
        """What markers wrote."""
        return {key: mark.comment for key, mark in self.by_hand.items() if mark.comment}

    @property
    def notes(self) -> list[str]:
        """How the work was repaired, and where it was stopped."""
        return [note for notebook in self.grade.notebooks.values() for note in notebook.notes]


def standings(course: Course, lab: Lab, only: str | None = None) -> list[Standing]:
    """All the work in the class, and everyone who has none, by id; or `only` that student's.

    Those who share a group's work have no standing of their own. It changes nothing.
    """
    roll, policy, found = Roll(course, lab.name, only), Policy(course), []
    if not roll.holders:
        return []
    holder = None if only is None else roll.holders[0]
    with open_lab(course, lab.name) as db:
        timings = deadlines.read(db, lab.name, holder and [holder, *roll.members(holder)])
        held = evidence.ours(db, lab.name, holder)
    for student, entry in ledger.each(course, lab.name, roll.holders):
        standing = _named(roll, student)
        _judge_currency(course, lab, standing, entry)
        if standing.grade.notebooks and not standing.grade.cause:
            _add_scores(lab, standing, entry)
            sharers = student, *roll.members(student)
            extension = max(timings[s].extension or timedelta() for s in sharers)
            timing = replace(timings[student], extension=extension)
            sent = [(course.submission(lab, s), roll.receipt(s)) for s in roll.senders(student)]
            late = policy.judge(student, standing.earned, timing, standing.receipt, sent)
            _add_lateness(standing, late)
            standing.attention += held.get(student, [])
        _add_doubts(lab, standing, roll)
        found.append(standing)
    return found


def by_person(found: list[Standing]) -> list[tuple[Person, Standing]]:
    """Each person, in order of their ids, with the standing that is theirs or their group's."""
    pairs = [(person, standing) for standing in found for person in standing.people]
    return sorted(pairs, key=lambda pair: pair[0].id)


def class_standings(course: Course, lab: Lab) -> list[Standing]:
    """Everyone's, for a command that has nothing to do until someone hands in."""
    found = standings(course, lab)
    if all(standing.status == "missing" for standing in found):
        raise CourseError(f"No one has handed in {lab.name} yet.")
    return found


def is_current(lab: Lab, work: Submission, entry: Entry) -> bool:
    """A grade holds while the work and the lab's code are the same, whichever grader made it."""
    grade = entry.grade
    # nbgrader's `db … remove` deletes a student's boxes, and their extension with them.
    has_boxes = bool(grade.cause) or entry.boxes.keys() >= set(lab.places.values())
    is_same_work = not work.folder.is_dir() or work.has_digest(grade.work)
    return grade.source == lab.digest and is_same_work and has_boxes


def _named(roll: Roll, student: str) -> Standing:
    receipt = roll.receipt(student)
    name = roll.known.get(student, Person("")).name or receipt.name
    members = [roll.known.get(s) or Person(s, last_name=name) for s in roll.members(student)]
    return Standing(student, name, receipt, people=members)


def _judge_currency(course: Course, lab: Lab, standing: Standing, entry: Entry) -> None:
    work = course.submission(lab, standing.student)
    grade, handed_in = entry.grade, work.folder.is_dir()
    if not (handed_in or entry.boxes):
        return
    if not is_current(lab, work, entry):
        standing.status, standing.is_due = "needs_marking", handed_in
        first = "" if handed_in else "put their work back in submitted/, and "
        standing.attention.append(
            f"Not graded as it now stands: {first}run `course grade {lab.name}`."
        )
        return
    standing.grade = grade
    standing.has_copies = copies.are_of(course, lab, standing.student, grade.stamp)
    is_whole = bool(grade.cause) or standing.has_copies
    standing.is_due = handed_in and not (is_whole and grade.grader == course.grader_digest(lab))
    if grade.cause:
        standing.status = "unreadable"
        standing.attention.append(f"Unreadable. {grade.cause}")


def _add_scores(lab: Lab, standing: Standing, entry: Entry) -> None:
    entry.note(entry.typed())
    attention, grade = standing.attention, standing.grade
    absent = (nb for nb in lab.notebooks if nb.questions and not grade.notebooks[nb.name].file)
    attention += [f"{notebook.file} was not handed in, and scores 0." for notebook in absent]
    for key, place in lab.places.items():
        points = lab.questions.get(key, 0)
        hand = entry.in_force(place, points)
        if hand.given:
            standing.by_hand[key] = hand
        if hand.adjustment is not None and place in entry.rubrics:
            standing.rubrics[key] = entry.rubrics[place].scaled(points)
        history = entry.history.get(place)
        earlier = history and hand_marks.set_aside(history, grade.answer(place))
        if earlier and lab.questions.get(key) != 0:
            was = ", ".join(map(repr, earlier.given))
            attention.append(f"{key} changed since it was marked (it had {was}).")
        if mark := grade.mark(place):
            score = mark.score(points) if hand.score is None else hand.score
            standing.marks[key] = mark
            standing.scores[key] = None if score is None else score + (hand.extra_credit or 0)
            attention += _doubts(key, mark, hand, points)
    standing.status = "needs_marking" if None in standing.scores.values() else "graded"
    if standing.status == "graded" and lab.total and not standing.earned:
        attention.append("Scored 0: is it the right file?")
    if grade.unverified:
        attention.append("What was marked is not on record: check that the hand marks still fit.")


def _doubts(key: str, mark: Mark, hand: HandMark, points: float) -> list[str]:
    """What a person should know about one question's score."""
    automatic = mark.score(points)
    if hand.score is None:
        why = mark.gist or mark.reason
        return [f"{key} has no score. {why}"] if automatic is None and why else []
    if automatic is not None and automatic > hand.score and mark.fraction != hand.overrode:
        return [f"{key} was marked {hand.score:g} by hand, but now earns {automatic:g}."]
    return []


def _add_lateness(standing: Standing, late: Lateness) -> None:
    standing.handed_in, standing.seconds_late = late.handed_in, late.seconds
    standing.penalty = late.penalty
    if late.doubt:
        standing.attention.append(late.doubt)
    if not late.is_final:
        standing.status = "needs_marking"


def _add_doubts(lab: Lab, standing: Standing, roll: Roll) -> None:
    """About whose work it is. A score is not final while the work may be someone else's."""
    if sender := roll.stranger(standing.student):
        standing.status = "needs_marking" if standing.scores else standing.status
        command = f"course join {standing.student} {sender} --lab {lab.name}"
        standing.attention.append(f"It came from {sender}'s account: run `{command}`.")
    standing.attention += roll.doubts(standing.student)
