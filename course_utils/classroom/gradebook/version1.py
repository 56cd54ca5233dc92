"""The only reader of version 1, which kept part of each grade in `autograded/<student>/<lab>.json`.

Scores and the hand marks in force were in nbgrader's rows. The files are left where they are, so
that a gradebook which is restored from before the migration can be migrated again.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import grades, ledger
from course_utils.classroom.gradebook.grades import Grade
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.ledger import Entry
from course_utils.classroom.source import MADE_UP_ID, read_lab
from course_utils.classroom.submission import Submission
from course_utils.errors import CourseError
from course_utils.files import read_versioned
from course_utils.grading.job import GradedNotebook, Mark
from course_utils.grading.notebook import answers, picture_files
from course_utils.grading.notebook.choose import choose
from course_utils.grading.notebook.lab import Lab, Place
from course_utils.grading.notebook.read import Unreadable
from course_utils.grading.notebook.step import Step

OLD = "v1:"  # before an answer's digest, while that is still of version 1's kind
FIELDS = {"manual_score": "score", "extra_credit": "extra_credit", "manual_comment": "comment"}
LIMITS = ("cpu_seconds", "notebook_seconds", "memory_mb", "output_kb", "file_mb", "notebook_mb")


@dataclass(frozen=True)
class Record:
    """One of those files, in today's terms."""

    lab: str
    student: str
    grade: Grade
    set_aside: list[tuple[Place, HandMark]]


def read(course: Course) -> list[Record]:
    """Every record in the course. A grade that version 1 held to be current is current still."""
    records = []
    for name in course.labs_in("autograded", suffix=".json"):
        lab = None
        with suppress(CourseError):  # its marks are kept all the same, for when it is mended
            lab = read_lab(course, name)
        source = _fingerprint(lab) if lab else None
        for student in course.students_in("autograded", name, suffix=".json"):
            data = read_versioned(course.sidecar("autograded", name, student), 1)
            with suppress(KeyError, TypeError, AttributeError):  # a damaged record counted as none
                same_lab = lab if data["lab"] == source and data["grader"] else None
                records.append(_record(course, name, student, data, lab, same_lab))
    return records


def take_in(db: Connection, records: list[Record]) -> None:
    """Add the records to our new tables, with the marks that are in nbgrader's."""
    entries = {lab: ledger.read(db, lab, lock=True) for lab in {record.lab for record in records}}
    for record in records:
        entry, grade = entries[record.lab][record.student], record.grade
        if not grade.cause and not _agree(grade, entry):
            # For a grade that was current, only a restored gradebook explains that, and then its
            # marks are on unknown answers. For any other, a release may have changed the points.
            unknown = {name: replace(nb, answers={}) for name, nb in grade.notebooks.items()}
            grade = Grade(notebooks=unknown if grade.source else grade.notebooks)
        entry.grade = grade
        in_force = entry.typed()
        # A restored gradebook also shows as a mark that the record says was set aside.
        aside = [(place, mark.given) for place, mark in record.set_aside]
        if any((place, mark.given) in aside for place, mark in in_force):
            grade = replace(grade, unverified=True)
        grades.add(db, record.lab, record.student, grade)
        ledger.record(db, record.lab, record.student, entry, [*record.set_aside, *in_force])
        ledger.mirror(db, entry)


def same_answers(
    course: Course, lab: Lab, work: Submission, old: Entry, new: Grade
) -> dict[tuple[Place, str], str]:
    """Answers that were marked under version 1 and are in this work, with their new digests."""
    marked = {(place, m.answer) for place, marks in old.history.items() for m in marks}
    if not any(answer.startswith(OLD) for _, answer in marked):
        return {}
    notebook, found = lab.notebooks[0], {}
    steps = _steps(course, lab, work)
    written = {step.cell: step.work for step in steps if step.cell and step.work}
    added = [step.work for step in steps if step.work and not (step.cell or step.work.is_made_up)]
    for cell in notebook.cells if steps else ():
        covered = notebook.answers_of(cell) if cell.role == "test" else [cell]
        own = [written[answer] for answer in covered if answer in written] or added
        place = Place(notebook.name, cell.id)
        before = OLD + answers.digest([answers.as_read(one) for one in own])
        if (place, before) in marked and new.answer(place):
            found[place, before] = new.answer(place)
    return found


def _record(
    course: Course,
    name: str,
    student: str,
    data: dict[str, Any],
    lab: Lab | None,
    same_lab: Lab | None,
) -> Record:
    digests = {cell: OLD + digest for cell, digest in data["answers"].items()}
    renamed: dict[tuple[str, str], str] = {}
    grade = Grade(cause=data["cause"], unverified=data["unverified"])
    if lab:
        work = course.submission(lab, student)
        if not work.folder.is_dir() or Submission(student, work.folder).has_digest(
            data["submission"]
        ):
            steps = [] if data["cause"] else _steps(course, lab, work)
            new = answers.digests(lab.notebooks[0], steps, work.read_others())
            renamed = {(cell, digests[cell]): new[cell] for cell in new.keys() & digests.keys()}
            grade = replace(grade, work=work.digest)
    if same_lab:
        limits = course.settings.limits
        same_limits = all(f"{key}={getattr(limits, key)!r}," in data["grader"] for key in LIMITS)
        grader = course.grader_digest(same_lab) if same_limits else ""
        grade = replace(grade, source=same_lab.digest, grader=grader)

    marks = {cell: Mark(**mark) for cell, mark in data["marks"].items()}
    digests = {cell: renamed.get((cell, digest), digest) for cell, digest in digests.items()}
    notebook = GradedNotebook(data["file"], marks, digests, data["notes"])
    aside: dict[tuple[str, str], HandMark] = {}
    for old in data["set_aside"]:  # a score and a comment were set aside apart
        key = old["cell"], (OLD + old["answer"] if old["answer"] else "")
        mark = aside.get(key) or HandMark(renamed.get(key, key[1]), out_of=old["out_of"] or 0)
        aside[key] = replace(mark, **{FIELDS[field]: v for field, v in old["given"].items()})
    marks_aside = [(Place(name, cell), mark) for (cell, _), mark in aside.items()]
    return Record(name, student, replace(grade, notebooks={name: notebook}), marks_aside)


def _steps(course: Course, lab: Lab, work: Submission) -> list[Step]:
    """The work on the lab's one notebook; none if it cannot be read."""
    with suppress(Unreadable, KeyError):
        chosen = choose(lab, work.read(course.settings.notebook_mb))
        picture_files.attach(lab, chosen, work.read_pictures())
        return chosen[lab.notebooks[0].name][1].steps
    return []


def _agree(grade: Grade, entry: Entry) -> bool:
    """Whether nbgrader's rows have just the record's questions, and its automatic scores."""
    scored = {place: box for place, box in entry.boxes.items() if box.grade_id}
    marks = {Place(name, c): m for name, nb in grade.notebooks.items() for c, m in nb.marks.items()}
    return scored.keys() == marks.keys() and all(
        box.auto_score == marks[place].score(box.points) for place, box in scored.items()
    )


def _fingerprint(lab: Lab) -> str:
    """Version 1's digest of a lab, which took in every word of it."""
    cells = []
    for number, cell in enumerate(cell for notebook in lab.notebooks for cell in notebook.cells):
        made_up = cell.released["id"].startswith(MADE_UP_ID)
        cells.append((cell.source, cell.released | ({"id": f"cell-{number}"} if made_up else {})))
    return hashlib.sha256(repr((cells, lab.files)).encode()).hexdigest()
