"""Work that may belong to a question which a person marks, though it stands in another cell."""

import re
from collections.abc import Iterable
from itertools import takewhile

from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.statements import prose_words, shows_something
from course_utils.grading.notebook.step import Step

SHORT, LONG = 5, 20  # words in comments that may be an answer: in a new cell, and among other code
LOADS_PICTURE = re.compile(r"\b(Image|SVG|imread|upload)\b|<img")
POINTER = re.compile(
    r"^\W*see\b|\b(below|bottom|(the|very) end|(last|next|new|added) cell|attached|upload\w*|"
    r"photo|picture|image|scan|pdf|your answer here)\b|!\[",
    re.IGNORECASE,
)
GOES_ON = re.compile(
    r"continued|(last|next|new|added) cell|the (very )?(end|bottom)", re.IGNORECASE
)


def may_be_prose(step: Step) -> bool:
    """Whether a written answer may have strayed here: into a comment, a string or a photo too."""
    if not (step.work and step.is_code):
        return step.role == "added"
    if step.cell:
        return prose_words(step.text) - prose_words(step.cell.text) >= LONG
    return prose_words(step.text) >= SHORT or shows_photo(step.work)


def shows_photo(work: SubmittedCell) -> bool:
    """Whether it is code that showed the student a picture which it did not draw."""
    return bool(work.saved or work.files) and bool(LOADS_PICTURE.search(work.text))


def anywhere(steps: list[Step]) -> list[Step]:
    """The steps that may be the answer to any written question at all."""
    return [
        step
        for step in steps
        if step.work
        and may_be_prose(step)
        and (not step.is_code or prose_words(step.text) >= LONG or shows_photo(step.work))
    ]


def belonging_to(step: Step, steps: list[Step]) -> list[Step]:
    """The other steps that a marker has to see to mark this one, in order.

    For a task, a blank or an answer that only points elsewhere, that is what follows it, and prose
    anywhere. For any other written answer, it is the figures that stand right beside it.
    """
    assert step.cell
    place = steps.index(step)
    above, below = steps[:place][::-1], steps[place + 1 :]
    if step.role == "given":
        found = {*under_task(step, steps), *anywhere(steps)}
    elif not step.work:
        found = {*filter(may_be_prose, _added(below)), *anywhere(steps)}
    elif step.is_code:
        found = set()
    else:
        found = {s for s in [*_added(above), *_added(below)] if s.work and s.work.shown}
        if _points_elsewhere(step.work):
            found |= {*filter(may_be_prose, _added(below)), *anywhere(steps)}
    return [other for other in steps if other.work and other in found]


def beside(step: Step, steps: list[Step]) -> list[Step]:
    """The added cells next to an answer that say or show something. A marker reads them with it."""
    place = steps.index(step)
    near = [*_added(steps[:place][::-1])[::-1], *_added(steps[place + 1 :])]
    return [other for other in near if may_be_prose(other) or shows_something(other.text)]


def under_task(task: Step, steps: list[Step]) -> list[Step]:
    """What stands between a task and the next question."""
    below = steps[steps.index(task) + 1 :]
    return list(takewhile(lambda step: not step.cell or step.cell.points is None, below))


def _added(steps: Iterable[Step]) -> list[Step]:
    """Those that come before the first cell of the source."""
    return list(takewhile(lambda step: not step.cell, steps))


def _points_elsewhere(work: SubmittedCell) -> bool:
    """Such as "See the last cell", "… continued at the end", or a picture that is not there."""
    if GOES_ON.search(" ".join(work.text.split()[-8:])):
        return True
    has_pictures = any(part.shown or "data:" in part.text for part in work.as_handed_in)
    return not has_pictures and len(work.text.split()) < LONG and bool(POINTER.search(work.text))
