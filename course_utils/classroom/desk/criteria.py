"""A question's marking criteria as the source notebook writes them, read and written back.

They follow the words "Marking criteria", or the start of one of nbgrader's mark schemes:

    - 2 points, shown as "Slope of each piece": what earns them, for markers alone.
    - 1 point: one with no label, of which students see only the points.
"""

import re
from fractions import Fraction
from functools import lru_cache

from course_utils.classroom.gradebook.rubrics import Item, Rubric
from course_utils.grading.notebook.answers import digest
from course_utils.grading.notebook.lab import Cell

MAX_LABEL = 80
HEADING = re.compile(r"^.*(marking criteria|BEGIN MARK SCHEME).*$", re.IGNORECASE | re.MULTILINE)
BULLET = r"(?:[-*+]|\d+[.)]) +"
POINTS = r"[-+−–]?(?![\d./]{30})(?:\d+/[1-9]\d*|\d*½|\d*\.?\d+)"
LABEL = rf'shown as ["“](?P<label>[^"“”\n]{{1,{MAX_LABEL}}})["”](?=[:.,]| +[-–—] |\s*$)'
CRITERION = re.compile(  # in a code cell, its margin is a comment's
    rf"^(?P<margin>(?: *# ?)?){BULLET}\**(?P<points>{POINTS}) "
    rf"(?:point|pt|mark)s?\b\**(?:,? {LABEL})?(?:[:.,]\**| +[-–—] )?"
    rf"(?P<guidance>.*(?:\n(?P=margin)(?!{BULLET}) *(?! *{BULLET}[-+−]?[\d.]+ )[^\s#=].*)*)\n?",
    re.MULTILINE,
)


@lru_cache(maxsize=256)
def rubric_of(cell: Cell) -> Rubric:
    """The rubric that a question starts with. It has no items if the cell lists no criteria."""
    heading = HEADING.search(cell.source)
    items: list[Item] = []
    names: dict[tuple[str, str], str] = {}  # the last id given to an item with these words
    for found in CRITERION.finditer(cell.source, heading.end()) if heading else ():
        label = (found["label"] or "").strip()
        guidance = " ".join(found["guidance"].replace(f"\n{found['margin']}", " ").split())
        words = label, guidance
        name = names[words] = digest([names[words]] if words in names else [*words])
        items.append(Item(name, _number(found["points"]), label, guidance))
    rubric = Rubric(tuple(items), cell.points or 0)
    return Rubric(rubric.items, rubric.out_of, origin=rubric.digest)


def model_answer(cell: Cell) -> str:
    """The cell's source, less the criteria that are in its rubric."""
    text = cell.source
    if heading := HEADING.search(text):
        rest = CRITERION.sub("", text[heading.end() :])
        text = text[: heading.end()] + rest if rest.strip() else text[: heading.start()]
        text = text if rubric_of(cell).items else cell.source
    return text


def as_source(rubric: Rubric) -> str:
    """The criteria to paste into a source notebook, from which they are read back the same."""
    lines = ["**Marking criteria**", ""]
    for item in rubric.items:
        line = f"- {round(item.points, 4):.12g} {'point' if abs(item.points) == 1 else 'points'}"
        if item.label:
            line += f', shown as "{item.label}"'
        lines.append(f"{line}: {item.guidance}" if item.guidance else line)
    return "\n".join(lines)


def _number(typed: str) -> float:
    return float(Fraction(re.sub("[−–]", "-", typed).replace("½", ".5")))
