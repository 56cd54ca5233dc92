"""Where each student stands: the one view behind grading, feedback, the report and the exports."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import AssignLatePenalties

from course_utils.classroom import copies
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import (
    deadlines,
    evidence,
    grades,
    groups,
    hand_marks,
    ledger,
    people,
    sharing,
)
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.deadlines import Timing
from course_utils.classroom.gradebook.grades import Grade
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.ledger import Entry
from course_utils.classroom.gradebook.people import Person
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.classroom.intake import canvas, moodle
from course_utils.classroom.intake.receipt import Receipt, time_of
from course_utils.classroom.submission import Submission
from course_utils.errors import CourseError
from course_utils.grading.job import Mark
from course_utils.grading.notebook.lab import Lab

Status = Literal["graded", "needs_marking", "unreadable", "missing"]
YEAR = 365 * 24 * 60 * 60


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
    filed = set(course.students_in("submitted", lab.name)) - course.excluded
    with open_lab(course, lab.name) as db:
        known, timings = people.read(db), deadlines.read(db, lab.name)
        shares = sharing.Shares()
        if teams := groups.members(db, lab.name):  # what was graded first may have been marked
            in_turn = dict.fromkeys([*grades.in_turn(db, lab.name), *sorted(filed)])
            shares = sharing.share(course, lab.name, teams, [s for s in in_turn if s in filed])
        only = shares.holders.get(only or "", only)
        entries, held = ledger.read(db, lab.name, only), evidence.ours(db, lab.name, only)
    everyone = {s for s in known if _can_hand_in(s, lab) or entries[s].boxes} | filed
    everyone -= shares.holders.keys()
    students = sorted((everyone if only is None else {only}) - course.excluded)
    spellings = Counter(student.casefold() for student in students)
    owners = {known_as: person.id for person in known.values() for known_as in person.ids}
    has_roster = people.has_roster(known)
    policy = AssignLatePenalties(config=course.config).plugin_class(config=course.config)

    found = []
    for student in students:
        work = course.submission(lab, student)
        receipt = Receipt.of(course, lab.name, student)
        standing = Standing(student, known.get(student, Person("")).name or receipt.name, receipt)
        members = [s for s in shares.members.get(student, [student]) if s not in course.excluded]
        standing.people = [known.get(s) or Person(s, last_name=standing.name) for s in members]
        _judge_currency(course, lab, standing, work, entries[student])
        if standing.grade.notebooks and not standing.grade.cause:
            _add_scores(lab, standing, entries[student])
            extension = max(timings[s].extension or timedelta() for s in (student, *members))
            timing = replace(timings[student], extension=extension)
            senders = [s for s in dict.fromkeys([student, *members]) if s in filed]
            _add_lateness(course, lab, policy, standing, senders, timing)
            standing.attention += held.get(student, [])
        standing.attention += shares.doubts.get(student, [])
        sender = owners.get(people.Id(receipt.lms, receipt.sender), student)
        if student in members and sender not in members and known[sender].is_listed:
            standing.status = "needs_marking" if standing.scores else standing.status
            command = f"course join {student} {sender} --lab {lab.name}"
            standing.attention.append(f"It came from {sender}'s account: run `{command}`.")
        is_named = student in filed and not student.startswith(canvas.ANONYMOUS)
        if has_roster and is_named and not all(person.is_listed for person in standing.people):
            standing.attention.append(f"Not in the roster: see `course join {student} STUDENT`.")
        if spellings[student.casefold()] > 1:
            standing.attention.append("Another id differs from this one only in case: one person?")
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


def _judge_currency(
    course: Course, lab: Lab, standing: Standing, work: Submission, entry: Entry
) -> None:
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
        earlier = hand_marks.set_aside(entry.history[place], grade.answer(place))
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


def _can_hand_in(student: str, lab: Lab) -> bool:
    """Some ids stand for one piece of work, and so are not missing from any other lab."""
    is_for_one_lab = student.startswith((groups.PREFIX, canvas.ANONYMOUS))
    return moodle.lab_of(student) in ("", lab.name) and not is_for_one_lab


def _add_lateness(
    course: Course,
    lab: Lab,
    policy: LateSubmissionPlugin,
    standing: Standing,
    senders: list[str],
    timing: Timing,
) -> None:
    """`senders` are those who have this work in submitted/. The first to send it counts."""
    is_charged = bool(timing.due and policy.late_submission_penalty(standing.student, 1, YEAR))
    try:
        times = [_time(course, lab, sender) for sender in senders] or [timing.handed_in]
        standing.handed_in = min(filter(None, times), default=None)
    except ValueError as error:
        if timing.due or not standing.receipt.time:
            standing.attention.append(f"{error}, so lateness is unknown.")
        if is_charged:
            standing.status = "needs_marking"  # the score may yet fall
        return
    late = timing.seconds_late(standing.handed_in)
    if late is None and standing.receipt.late:
        standing.attention.append(
            "Canvas flags it as late, with no time: no penalty is applied here."
        )
    elif late is None and is_charged and standing.receipt.lms != canvas.NAME:
        standing.attention.append("It came with no time, so no late penalty is applied.")
    if late:
        penalty = policy.late_submission_penalty(standing.student, standing.earned, late)
        standing.seconds_late = late
        standing.penalty = round(min(max(penalty or 0, 0), standing.earned), 2)


def _time(course: Course, lab: Lab, student: str) -> datetime | None:
    receipt = Receipt.of(course, lab.name, student)
    return time_of(course.submission(lab, student), receipt, course.zone)
