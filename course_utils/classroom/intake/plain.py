"""A folder with no LMS behind it: `<student>.ipynb`, or a folder for each student."""

import re
from collections.abc import Callable
from pathlib import PurePosixPath

from course_utils.classroom.gradebook.people import Person, ids
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.submission import is_notebook
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab


def match(paths: list[str], lab: Lab, is_known: Callable[[str], bool]) -> dict[str, Match]:
    """Whose each file is. The names of the lab and of its notebooks are no part of a student's.

    Raises `CourseError` for one notebook in one folder, if either could be named for the student.
    """
    parts = {path: PurePosixPath(path).parts for path in paths}
    outer = {part[0] for part in parts.values()}
    # One folder around everything is the class's, if what is in it names students.
    if len(outer) == 1 and all(len(part) > 1 for part in parts.values()):
        (folder,) = outer
        inner = _match({p: part[1:] for p, part in parts.items() if part[1] != lab.name}, lab)
        named = {found.who.id for path, found in inner.items() if is_notebook(PurePosixPath(path))}
        if named - {folder} and not is_known(folder):
            if len(named) > 1 or all(map(is_known, named)):
                return inner
            raise CourseError(
                f"This could be the work of {folder} or of {min(named)}: say whose with --student."
            )
    matches = _match(parts, lab)
    for path, found in _match({p: part[-1:] for p, part in parts.items()}, lab).items():
        if path in matches and is_known(found.who.id) and not is_known(matches[path].who.id):
            matches[path] = found  # a folder such as late/, among others
    return matches


def typed(student: str) -> Person:
    """Whoever a person means by this id, name or address."""
    return Person(student, ids=ids(typed=student))


def _match(parts: dict[str, tuple[str, ...]], lab: Lab) -> dict[str, Match]:
    titles = sorted({lab.name, *(nb.name for nb in lab.notebooks)}, key=len, reverse=True)
    title = f"(?:{'|'.join(map(re.escape, titles))})"
    matches = {}
    for path, (first, *rest) in parts.items():
        stem = re.sub(r" ?\(\d+\)$", "", first.partition(".ipynb")[0])  # a browser's second copy
        stem = re.sub(rf"(?i)^({title}[-_ ]+)+|([-_ ]+{title})+$", "", stem)
        anonymous = re.fullmatch(rf"(?i)({title})?[-_ ]*(copy\d*)?|untitled\d*|\W*", stem)
        if rest:
            in_lab_folder = rest[0] == lab.name and len(rest) > 1
            matches[path] = Match(typed(first), "/".join(rest[1:] if in_lab_folder else rest))
        elif is_notebook(PurePosixPath(first)) and not anonymous:
            matches[path] = Match(typed(stem), first)
    return matches
