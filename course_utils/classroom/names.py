"""Folder names that nbgrader misreads. It puts them in patterns and URLs as they stand."""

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
