"""Find copies of this package, or of a course, that lie among the libraries."""

import os
import re
from contextlib import suppress
from pathlib import Path

COURSE = {"nbgrader_config.py", "gradebook.db"}  # either marks a course
OURS = {"checks", "labkit", "reference"}  # together, they mark this package under any name
ARCHIVES = (".whl", ".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz")
OUR_NAME = re.compile(r"robust.regression.labs|course.utils", re.IGNORECASE)


def is_course(folder: Path) -> bool:
    """Whether it is the folder of a course."""
    return any(os.access(folder / name, os.F_OK) for name in COURSE)


def is_our_archive(name: str) -> bool:
    """Whether a file so named is this package's wheel, or the like."""
    return name.endswith(ARCHIVES) and bool(OUR_NAME.search(name))


def copies_among(
    paths: set[Path], installed: set[Path], skipped: set[Path], notebooks: set[str]
) -> set[Path]:
    """The copies in or under these paths, and the files there that may be part of one.

    Those are `notebooks` by name, our own archives, and any archive astray in `installed` folders.
    """
    found = set()
    waiting, passed = list(map(str, paths)), set(map(str, skipped))
    while waiting:
        folder = waiting.pop()
        with suppress(OSError):  # it is a file, or is closed to the grader too
            entries = list(os.scandir(folder))
            names = {entry.name for entry in entries}
            if names & COURSE or names >= OURS or folder.endswith("/course_utils"):
                found.add(folder)
                continue
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if entry.name != "__pycache__" and entry.path not in passed:
                        waiting.append(entry.path)
                elif entry.name.endswith(ARCHIVES):
                    if is_our_archive(entry.name) or Path(folder) in installed:
                        found.add(entry.path)
                elif entry.name in notebooks:
                    found.add(entry.path)
    return set(map(Path, found))
