"""`autograded/`: students' notebooks as the grader ran them. It is a cache, with no grade."""

import json
import shutil
from contextlib import suppress
from dataclasses import replace
from itertools import groupby, takewhile
from pathlib import Path
from typing import Any

from course_utils.classroom.course import Course
from course_utils.classroom.submission import Submission
from course_utils.grading.job import Graded, GradedNotebook
from course_utils.grading.notebook import answers, picture_files
from course_utils.grading.notebook.choose import choose
from course_utils.grading.notebook.lab import Cell, Lab, Notebook
from course_utils.grading.notebook.read import Unreadable, read_cells
from course_utils.grading.notebook.repair import Repaired, repair


def write(course: Course, lab: Lab, work: Submission, graded: Graded, stamp: str) -> None:
    """Replace the student's copies. The stamp goes first, so no earlier grade can claim them."""
    folder = course.folder("autograded", lab.name, work.student)
    course.write(_stamp_file(course, lab, work.student), stamp)
    shutil.rmtree(folder, ignore_errors=True)
    if not graded.cause:
        files = {f"{name}.ipynb": text.encode() for name, text in graded.copies.items()}
        for name, content in (work.exchange_files() | files).items():
            course.write(folder / name, content)


def are_of(course: Course, lab: Lab, student: str, stamp: str) -> bool:
    """Whether the student has a copy of every notebook, from the grade with this stamp."""
    path = _stamp_file(course, lab, student)
    found = path.read_text(errors="replace") if path.exists() else ""
    return found == stamp and all(_file(course, lab, student, nb).exists() for nb in lab.notebooks)


def cells(course: Course, lab: Lab, student: str, notebook: Notebook) -> list[dict[str, Any]]:
    """The cells of a copy, as JSON has them."""
    return json.loads(_file(course, lab, student, notebook).read_bytes())["cells"]


def cells_if_of(
    course: Course, lab: Lab, student: str, notebook: Notebook, stamp: str
) -> list[dict[str, Any]]:
    """The cells of a copy; none unless it is from the grade with this stamp, even mid-regrade."""
    with suppress(FileNotFoundError, ValueError):
        found = cells(course, lab, student, notebook)
        if are_of(course, lab, student, stamp):  # asked last, as a new stamp is written first
            return found
    return []


def work_on(question: Cell, notebook: Notebook, copy: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The cells of a copy that a question is about, with those that the student added beside them.

    That is an answer itself; a test, after its answers; or all that follows a task.
    """
    own = [question]
    if question.role == "test":
        own += notebook.answers_of(question)
    elif question.role == "given":
        below = notebook.cells[notebook.cells.index(question) + 1 :]
        own += takewhile(lambda cell: cell.points is None, below)
    ids, found = {cell.id for cell in own}, []
    runs = [list(run) for _, run in groupby(copy, lambda cell: "added" in Cell("", cell).tags)]
    for before, run, after in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        if "added" not in Cell("", run[0]).tags:
            found += [cell for cell in run if Cell("", cell).id in ids]
        elif any(Cell("", cell).id in ids for cell in [*before[-1:], *after[:1]]):
            found += run
    return found


def read_stock(course: Course, lab: Lab, student: str) -> dict[str, GradedNotebook]:
    """The answers in the copies that stock nbgrader has left, by notebook."""
    work, marked = course.submission(lab, student), {}
    copy = replace(work, folder=course.folder("autograded", lab.name, student))
    handed, seen = {}, copy.read_pictures()
    with suppress(Unreadable):
        handed = choose(lab, work.read(course.settings.notebook_mb))
        picture_files.attach(lab, handed, {n: seen[n] for n in work.read_pictures() if n in seen})
    for notebook in lab.notebooks:
        with suppress(OSError, Unreadable):
            files = copy.read_others()
            content = _file(course, lab, student, notebook).read_bytes()
            repaired = repair(notebook, read_cells(content), lab.name)
            if "course" in json.loads(content).get("metadata", {}):  # ours have prose as HTML
                continue
            # A copy lacks the student's saved output, so the same work is read as it was handed in.
            _, same = handed.get(notebook.name, ("", repaired))
            if _as_read(same) == _as_read(repaired):
                repaired = same
            digests = answers.digests(notebook, repaired.steps, files)
            marked[notebook.name] = GradedNotebook(answers=digests)
    return marked


def _as_read(repaired: Repaired) -> list:
    cells = (step.work for step in repaired.steps if step.work)
    return [answers.as_read(cell) for cell in cells if not cell.is_made_up]


def _file(course: Course, lab: Lab, student: str, notebook: Notebook) -> Path:
    return course.folder("autograded", lab.name, student) / notebook.file


def _stamp_file(course: Course, lab: Lab, student: str) -> Path:
    return course.sidecar("autograded", lab.name, student, suffix=".stamp")
