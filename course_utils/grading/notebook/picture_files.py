"""Give a student's cells the pictures that were handed in beside the notebook."""

import posixpath
import re
from dataclasses import replace
from urllib.parse import quote

from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.prose.pictures import address, is_picture, named_in, take_out
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.repair import Repaired
from course_utils.grading.notebook.step import Step

MAX_UNNAMED = 10  # more pictures than this, that no cell names, are a data set
MAX_SEARCHED = 1_000_000  # characters of one notebook in which names are looked for
COPY_NUMBER = re.compile(r"(-\d+| ?\(\d+\))(?=\.\w+$)")  # as Canvas and browsers add to a name


def attach(lab: Lab, chosen: dict[str, tuple[str, Repaired]], files: dict[str, bytes]) -> None:
    """Put each of the student's `files` in the cells that name it, in the work that `choose` chose.

    Those that no cell names follow each notebook, in a cell of their own, so that a marker can be
    offered them. An answer also keeps any picture of the lab's that its stub has.
    """
    addresses = {name: address(content) for name, content in files.items()}
    ours = {name: content for name, content in lab.files.items() if is_picture(name)}
    if not (addresses or ours):
        return
    named: set[str] = set()
    for file, repaired in chosen.values():
        folder = _Folder(addresses, posixpath.dirname(file))
        for number, step in enumerate(repaired.steps):
            found = folder.named_in(step.text)
            named.update(found.values())
            if step.work:
                stub = named_in(step.cell.text, ours) if step.cell else []
                kept = {name: address(ours[name]) for name in named_in(step.text, stub)}
                repaired.steps[number] = Step(step.cell, _with(step.work, kept | found))

    known = {*map(posixpath.basename, ours), *(f"{nb.name}.pdf" for nb in lab.notebooks)}
    unnamed = {
        name: data
        for name, data in addresses.items()
        if data not in named and posixpath.basename(name) not in known
    }
    if 0 < len(unnamed) <= MAX_UNNAMED:
        text = "\n\n".join(f"![]({quote(name)})" for name in unnamed)
        for _, repaired in chosen.values():
            cell = SubmittedCell(text, is_code=False, files=unnamed, is_made_up=True)
            repaired.steps.append(Step(None, cell))


class _Folder:
    """The pictures as one notebook sees them."""

    def __init__(self, addresses: dict[str, str], home: str) -> None:
        paths = {posixpath.relpath(f"/{name}", f"/{home}"): addresses[name] for name in addresses}
        self._paths = {COPY_NUMBER.sub("", path): data for path, data in sorted(paths.items())}
        self._paths |= paths
        self._room = MAX_SEARCHED

    def named_in(self, text: str) -> dict[str, str]:
        words = take_out(text)[0][: self._room]
        self._room -= len(words)
        return {path: self._paths[path] for path in named_in(words, self._paths)}


def _with(work: SubmittedCell, files: dict[str, str]) -> SubmittedCell:
    parts = tuple(
        replace(part, files={name: files[name] for name in named_in(part.text, files)})
        for part in work.parts
    )
    return replace(work, files=files, parts=parts)
