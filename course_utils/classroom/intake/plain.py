"""A folder with no LMS behind it: `<student>.ipynb`, or a folder for each student."""

import re
from collections import Counter
from collections.abc import Callable
from pathlib import PurePosixPath

from course_utils.classroom.gradebook.people import Person, ids
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.submission import is_notebook
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab

LONGEST = 255  # characters in a name on any disk. The search for a title in it is quadratic


def match(
    paths: list[str], lab: Lab, is_known: Callable[[str], bool], is_said: bool
) -> dict[str, Match]:
    """Whose each file is. The names of the lab and of its notebooks are no part of a student's.

    Raises `CourseError` if a folder and a notebook in it could each be named for the student. With
    `is_said`, folders that stand side by side are students'.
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
    by_file = _match({p: part[-1:] for p, part in parts.items() if len(part) == 2}, lab)
    for path, found in list(by_file.items()):
        if is_known(folder := matches[path].who.id) or folder in found.who.id:
            del by_file[path]
        elif is_known(found.who.id):  # in a folder such as late/
            matches[path] = by_file.pop(path)
    notebooks = [path for path in matches if is_notebook(PurePosixPath(path))]
    if not is_said and _may_be_piles(notebooks, list(by_file), len(lab.notebooks)):
        raise CourseError(
            f"{min(by_file)} could be named for its student by the folder or by the file. Collect "
            "each folder by itself; or, if the folders are students, say --from plain."
        )
    return matches


def _may_be_piles(notebooks: list[str], named: list[str], usual: int) -> bool:
    """Whether folders may be such as late/ or section1/, given their notebooks that have names.

    They may if those are all the notebooks in any folder, and either others lie loose beside them
    or one folder has more than a student would.
    """
    in_folders = [path for path in notebooks if "/" in path]
    counts = Counter(path.partition("/")[0] for path in named)
    if not named or set(named) != set(in_folders):
        return False
    is_varied = len({path.partition("/")[2] for path in named}) == len(named)
    return len(in_folders) < len(notebooks) or (is_varied and max(counts.values()) > usual)


def typed(student: str) -> Person:
    """Whoever a person means by this id, name or address."""
    return Person(student, ids=ids(typed=student))


def _match(parts: dict[str, tuple[str, ...]], lab: Lab) -> dict[str, Match]:
    titles = sorted({lab.name, *(nb.name for nb in lab.notebooks)}, key=len, reverse=True)
    title = f"(?:{'|'.join(map(re.escape, titles))})"
    matches = {}
    for path, (first, *rest) in parts.items():
        if len(first) > LONGEST:
            continue
        stem = re.sub(r" ?\(\d+\)$", "", first.partition(".ipynb")[0])  # a browser's second copy
        stem = re.sub(rf"(?i)^({title}[-_ ]+)+|([-_ ]+{title})+$", "", stem)
        anonymous = re.fullmatch(rf"(?i)({title})?[-_ ]*(copy\d*)?|untitled\d*|\W*", stem)
        if rest:
            in_lab_folder = rest[0] == lab.name and len(rest) > 1
            matches[path] = Match(typed(first), "/".join(rest[1:] if in_lab_folder else rest))
        elif is_notebook(PurePosixPath(first)) and not anonymous:
            matches[path] = Match(typed(stem), first)
    return matches
