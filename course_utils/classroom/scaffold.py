"""Start a new course from the labs that come with the package, or take over an nbgrader course."""

import json
import re
import shutil
from pathlib import Path

from course_utils.classroom import pages, settings
from course_utils.classroom.course import CONFIG
from course_utils.classroom.names import require_usable
from course_utils.errors import CourseError
from course_utils.files import write_whole
from course_utils.imports import PACKAGE

# A wheel has the labs inside the package, and a clone has them beside it.
LABS = next(filter(Path.is_dir, [PACKAGE / "template" / "source", PACKAGE.parent / "source"]))
PRIVATE = ("gradebook.db*", "submitted", "replaced", "autograded", "feedback", "reports")
GUARD, UNWIRED = "nbgrader_config.json", "course_utils.classroom.extensions.stages.Unwired"
OLD_STOP = (  # the last line of a config from before version 0.4.0, which ends a Jupyter server
    b'    raise SystemExit(f"nbgrader_config.py could not set up the course\'s grader: {error}") '
    b"from None"
)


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
    guard(root)
    with (root / ".gitignore").open("a") as file:
        file.write("# Students' data\n" + "".join(f"/{name}\n" for name in PRIVATE))


def adopt(root: Path) -> bool:
    """Add our lines to the end of a course's config. False if it has them, which are renewed."""
    path = root / CONFIG
    if not (path.exists() or (root / "source").is_dir()):
        raise CourseError(f"{root.resolve()} has no {CONFIG} and no source/: is it the course?")
    config = path.read_bytes() if path.exists() else b""
    guard(root)
    if is_wired(root):
        if OLD_STOP in config:
            write_whole(path, config.replace(OLD_STOP, pages.render("config_stop.py.txt").encode()))
        return False
    has_timeout = bool(re.search(rb"(?m)^[^#\n]*Execute\w*\.timeout", config))
    with path.open("a", encoding="utf-8") as file:
        file.write(f"\n\n{config_text(False, has_timeout)}")
    return True


def is_wired(root: Path) -> bool:
    """Whether the config in this folder is meant to put the course under this grader."""
    path = root / CONFIG
    return path.is_file() and b"course_utils.classroom.wiring" in path.read_bytes()


def guard(root: Path) -> None:
    """Have nbgrader refuse to release, grade or give feedback unless `wire` has run.

    It reads this JSON file even when the Python one has a syntax error. Other settings stay.
    """
    path = root / GUARD
    try:
        settings = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise CourseError(f"{path} cannot be read: {error}") from None
    if "exporter_class" not in settings.setdefault("BaseConverter", {}):
        settings["BaseConverter"]["exporter_class"] = UNWIRED
        write_whole(path, json.dumps(settings, indent=2) + "\n")


def config_text(is_new: bool, has_timeout: bool = False) -> str:
    """A config that puts a course under this grader, with each setting's default and its help."""
    return (
        pages.render(
            "config.py.txt", is_new=is_new, has_timeout=has_timeout, sections=settings.SECTIONS
        )
        + "\n"
    )
