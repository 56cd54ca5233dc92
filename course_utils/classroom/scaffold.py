"""Start a new course from the labs that come with the package, or take over an nbgrader course."""

import re
import shutil
from pathlib import Path

from course_utils.classroom import pages, settings
from course_utils.classroom.course import CONFIG
from course_utils.classroom.names import require_usable
from course_utils.errors import CourseError
from course_utils.imports import PACKAGE

# A wheel has the labs inside the package, and a clone has them beside it.
LABS = next(filter(Path.is_dir, [PACKAGE / "template" / "source", PACKAGE.parent / "source"]))
PRIVATE = ("gradebook.db*", "submitted", "replaced", "autograded", "feedback", "reports")


def init(root: Path) -> None:
    """Make a course with both labs, in a new or empty folder."""
    require_usable(root)
    if root.exists() and any(not path.name.startswith(".") for path in root.iterdir()):
        raise CourseError(
            f"{root} is not empty: name a new folder, so that nothing is overwritten. "
            "For a course that nbgrader already grades, run `course adopt` in it."
        )
    junk = shutil.ignore_patterns(".ipynb_checkpoints", "__pycache__")
    shutil.copytree(LABS, root / "source", ignore=junk)
    (root / CONFIG).write_text(config_text(is_new=True), encoding="utf-8")
    with (root / ".gitignore").open("a") as file:
        file.write("# Students' data\n" + "".join(f"/{name}\n" for name in PRIVATE))


def adopt(root: Path) -> bool:
    """Add our lines to the end of a course's config. False if it has them already."""
    path = root / CONFIG
    if not (path.exists() or (root / "source").is_dir()):
        raise CourseError(f"{root.resolve()} has no {CONFIG} and no source/: is it the course?")
    config = path.read_bytes() if path.exists() else b""
    if b"course_utils.classroom.wiring" in config:
        return False
    has_timeout = bool(re.search(rb"(?m)^[^#\n]*Execute\w*\.timeout", config))
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n\n{config_text(False, has_timeout)}")
    return True


def config_text(is_new: bool, has_timeout: bool = False) -> str:
    """A config that puts a course under this grader, with each setting's default and its help."""
    return (
        pages.render(
            "config.py.txt", is_new=is_new, has_timeout=has_timeout, sections=settings.SECTIONS
        )
        + "\n"
    )
