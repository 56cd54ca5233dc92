"""Folder names that nbgrader misreads, as it puts them in paths, patterns and URLs as they are."""

import re
from pathlib import Path

from sqlalchemy import make_url

from course_utils.errors import CourseError


def require_usable(root: Path, db_url: str = "") -> None:
    """Refuse a course folder where nbgrader would find no lab, or misplace the gradebook."""
    path = str(root.resolve())
    require_findable(path, "folder")
    database = f"{path}/gradebook.db"
    if not db_url and (stray := make_url(f"sqlite:///{database}").database) != database:
        character = "?" if "?" in path else "%"
        raise CourseError(
            f"The folder {path} has the character {character} in its path, so nbgrader takes its "
            f"gradebook to be {stray}. Rename the folder. If that file exists, move it in as "
            "gradebook.db."
        )


def require_findable(name: str, what: str) -> None:
    """Refuse a name with square brackets, which as a pattern does not match itself."""
    if re.search(r"\[[^/]+\]", name):
        raise CourseError(
            f"The {what} {name} has the characters [ and ] in it, so nbgrader cannot find it: "
            "rename it."
        )


def require_student_id(student: str) -> str:
    """Refuse an id that cannot name one folder in `submitted/`. Returns it."""
    if student.startswith(".") or "/" in student or not student.isprintable():
        raise CourseError(f"{student!r} cannot be a student's id, as it cannot name a folder.")
    if not 0 < len(student.encode()) <= 128:
        raise CourseError(f"A student's id has from 1 to 128 characters, unlike {student[:40]!r}.")
    return student
