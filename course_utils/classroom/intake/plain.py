"""A folder with no LMS behind it: `<student>.ipynb`, or a folder for each student."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from course_utils.classroom.intake.receipt import Match
from course_utils.classroom.submission import is_notebook


def match(paths: list[str], lab: str, notebooks: Sequence[str] = ()) -> dict[str, Match]:
    """Whose each file is. The names of the lab and of its notebooks are no part of a student's."""
    titles = sorted({lab, *notebooks}, key=len, reverse=True)
    name = f"(?:{'|'.join(map(re.escape, titles))})"
    parts = {path: PurePosixPath(path).parts for path in paths}
    # One folder around everything is the class's, if what is in it names students.
    if len({p[0] for p in parts.values()}) == 1 and all(len(p) > 1 for p in parts.values()):
        inner = _match({path: p[1:] for path, p in parts.items() if p[1] != lab}, lab, name)
        if len({found.student for found in inner.values()}) > 1:
            return inner
    return _match(parts, lab, name)


def _match(parts: dict[str, tuple[str, ...]], lab: str, name: str) -> dict[str, Match]:
    matches = {}
    for path, (first, *rest) in parts.items():
        stem = re.sub(r" ?\(\d+\)$", "", first.partition(".ipynb")[0])  # a browser's second copy
        stem = re.sub(rf"(?i)^({name}[-_ ]+)+|([-_ ]+{name})+$", "", stem)
        anonymous = re.fullmatch(rf"(?i)({name})?[-_ ]*(copy\d*)?|untitled\d*", stem)
        if rest:
            in_lab_folder = rest[0] == lab and len(rest) > 1
            matches[path] = Match(first, "/".join(rest[1:] if in_lab_folder else rest))
        elif is_notebook(PurePosixPath(first)) and not anonymous:
            matches[path] = Match(stem, first)
    return matches
