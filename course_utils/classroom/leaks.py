"""Find where a release would show a model answer, or what its markers were meant to hide."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from nbgrader import preprocessors as stock
from traitlets.config import Config

from course_utils.classroom.desk.criteria import CRITERION, HEADING
from course_utils.grading.notebook.lab import Cell, Lab

TAG_IT = "If that is meant, give the cell the tag `intended`."
TELLING = 12  # a shorter line, spaces aside, gives nothing away
STANDARD_MARKERS = r"(BEGIN|END)[\W_]*(SOLUTION|(?-i:HIDDEN)|HIDDEN[\W_]*TEST|MARK[\W_]*SCHEME)"


@dataclass(frozen=True)
class Leak:
    """What would be shown, as a sentence, and whether a cell's `intended` tag allows it."""

    sentence: str
    is_intended: bool
    remedy: str


def find_leaks(lab: Lab, config: Config) -> Iterator[Leak]:
    """Look in every released cell, and in every file beside the notebooks."""
    markers = _markers(config)
    cells = [(lab.label(nb, cell), cell) for nb in lab.notebooks for cell in nb.cells]
    hidden = [(name, cell, hidden_lines(cell)) for name, cell in cells if cell.role == "answer"]
    answers = {name for name, _, _ in hidden}
    shown = [(name, cell.text, cell.is_intended, TAG_IT) for name, cell in cells]
    for name, content in lab.files.items():
        if holds_this_package(content):
            sentence = f"Students would get the grader, with its answers, in {name}."
            yield Leak(sentence, False, "Move that file away.")
        shown.append((name, content.decode(errors="replace"), False, "Move that file away."))
    for place, text, is_intended, remedy in shown:
        if marker := markers.search(text):
            sentence = f"Students would see what follows `{marker[0]}` in {place}."
            yield Leak(sentence, is_intended, remedy)
        if guidance := _guidance_in(text, is_answer=place in answers):
            sentence = f"Students would see the markers' guidance on {guidance!r} in {place}."
            yield Leak(sentence, is_intended, remedy)
        squeezed = "".join(text.split())
        for name, answer, lines in hidden:
            # By length, as starter code shares its short lines with the answer built on it.
            if 2 * sum(len(line) for line in lines if line in squeezed) > sum(map(len, lines)):
                sentence = f"Students would see the model answer to {name} in {place}."
                yield Leak(sentence, is_intended or answer.is_intended, remedy)


def holds_this_package(content: bytes) -> bool:
    """Whether it is a zip with our checks in it, such as an autograder or our wheel."""
    return content.startswith(b"PK") and b"course_utils/checks/" in content


def hidden_lines(cell: Cell) -> list[str]:
    """The telling lines that the release removes from a cell, without their spaces."""
    lines = {"".join(line.split()) for line in cell.source.splitlines()}
    lines -= {"".join(line.split()) for line in cell.text.splitlines()}
    return [
        line
        for line in lines
        if len(line) >= TELLING and not line.startswith(("#", "import", "from"))
    ]


def _guidance_in(text: str, is_answer: bool) -> str:
    """Words by which to find a criterion that is for markers alone; empty if there is none.

    A label says so, and so does its place in an answer. Others may well be meant for students.
    """
    heading = HEADING.search(text) if is_answer else None
    for found in CRITERION.finditer(text):
        is_private = found["label"] or (heading and found.start() > heading.start())
        if is_private and found["guidance"].strip():
            return found["label"] or found["guidance"].strip()[:40]
    return ""


def _markers(config: Config) -> re.Pattern[str]:
    """nbgrader's markers and the course's own, even in a spelling that nbgrader would miss."""
    patterns = [STANDARD_MARKERS]
    for stage in stock.ClearSolutions, stock.ClearHiddenTests, stock.ClearMarkScheme:
        for name, value in stage(config=config).trait_values(config=True).items():
            words = re.findall(r"[^\W_]+", value) if name.endswith("delimeter") else []
            if len(words) > 1:  # one word alone may well be prose
                patterns.append(r"[\W_]*".join(words))
    return re.compile(rf"(#|==)[^\w\n]*({'|'.join(patterns)})", re.IGNORECASE)
