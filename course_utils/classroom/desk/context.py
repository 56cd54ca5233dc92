"""What a request to the desk is about: the course, the lab, the marker and the question."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from sqlalchemy import Connection

from course_utils.classroom.course import CONFIG, Course
from course_utils.classroom.desk.criteria import rubric_of
from course_utils.classroom.gradebook import rubrics
from course_utils.classroom.gradebook.claims import Sitting
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.classroom.source import find_cell, read_lab
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Cell, Lab, Notebook, Place


@dataclass(frozen=True)
class Desk:
    """One marker at work on one lab."""

    course: Course
    lab: Lab
    sitting: Sitting

    def question(self, key: str) -> "Question":
        """The question with this `Lab.key`. Raises `CourseError` if the source has none now."""
        return Question(self.course, self.lab, key, *find_cell(self.lab, key))


@dataclass(frozen=True)
class Question:
    """A cell with points, where it stands."""

    course: Course
    lab: Lab
    key: str
    notebook: Notebook
    cell: Cell

    @property
    def place(self) -> Place:
        """What the gradebook calls it."""
        return self.lab.places[self.key]

    @property
    def points(self) -> float:
        """What it is worth."""
        return self.lab.questions[self.key]

    def rubric(self, db: Connection) -> Rubric:
        """The rubric in force, which is the source notebook's until one is stored."""
        stored = rubrics.read(db, self.lab.name).get(self.place) or rubric_of(self.cell)
        return stored.scaled(self.points) if self.points else Rubric((), 0)


def open_course(folders: list[Path]) -> Course:
    """The course in the first of these folders that has a config. It is read again on a change."""
    for folder in folders:
        if (folder / CONFIG).is_file():
            return _course(folder, _version([folder / CONFIG]))
    raise CourseError(
        f"There is no {CONFIG} in {folders[-1]}: start Jupyter in the course's folder, "
        "or run `course mark LAB` there."
    )


def open_source(course: Course, name: str) -> Lab:
    """The lab, as `read_lab` gives it. It is read again when one of its files changes."""
    files = sorted(course.folder("source", name).rglob("*")) if name in course.labs() else []
    return _lab(course, name, _version(files))


@lru_cache(maxsize=4)
def _course(root: Path, version: tuple) -> Course:
    return Course.open(root)


@lru_cache(maxsize=8)
def _lab(course: Course, name: str, version: tuple) -> Lab:
    return read_lab(course, name)


def _version(paths: list[Path]) -> tuple:
    found = ((path, path.stat()) for path in paths if path.is_file())
    return tuple((path, stat.st_mtime_ns, stat.st_size) for path, stat in found)
