"""What a marker reads of a student's notebook: its prose and its pictures, as inert HTML."""

import html
import re
import textwrap

from course_utils.grading.notebook import strays
from course_utils.grading.notebook.prose import tags
from course_utils.grading.notebook.prose.macros import preamble_of
from course_utils.grading.notebook.prose.renderer import Renderer
from course_utils.grading.notebook.read import SubmittedCell, attachments
from course_utils.grading.notebook.step import Step

MAX_OFFERED = 30_000_000  # characters of HTML that one notebook repeats beside its questions
SAVED = "The grader's run drew no picture here. This is from the submission:"


class Written:
    """One notebook's. The answers are rendered first, so that the limits fall on the rest."""

    def __init__(self, steps: list[Step]) -> None:
        prose = [step for step in steps if not step.is_code]
        self.renderer = Renderer(preamble_of(step.text for step in prose))
        self._steps, self._room = steps, MAX_OFFERED
        self._rendered: dict[Step, str] = {}
        loose = strays.anywhere(steps)
        self._notes = list(filter(_is_note, loose))
        for step in [*(step for step in prose if step.role == "answer"), *loose]:
            self._html(step)

    def source(self, step: Step) -> str:
        """The source of a Markdown cell of the graded copy. Only a given cell stays Markdown."""
        offers = self.offers(step)
        if step.role == "given":
            return f"{step.text}\n\n{offers}" if offers else step.text
        return tags.enclose(self._html(step) + offers) if offers else self._html(step)

    def offers(self, step: Step) -> str:
        """Work from other cells, to stand under a question that a person marks; or nothing.

        What belongs to the answer is in view. Any other long note or picture is folded away.
        """
        if not step.cell or step.cell.points is None or step.role == "test":
            return ""
        own = strays.belonging_to(step, self._steps)
        if step.role == "given":  # a task, whose work is already in view under it
            in_view = strays.under_task(step, self._steps)
            own, folded = [other for other in own if other not in in_view], []
        else:
            folded = [] if step.is_code else [note for note in self._notes if note not in own]
        boxes = [self._offer(other, is_open=other in own) for other in own + folded]
        return tags.enclose("".join(boxes)) if any(boxes) else ""

    def pictures(self, work: SubmittedCell) -> str:
        """What a code cell showed the student, for when it shows nothing now; or nothing."""
        if not (work.saved or strays.shows_photo(work)):
            return ""
        return tags.enclose(tags.notice(SAVED) + self.renderer.work("", work.shown))

    def _offer(self, step: Step, is_open: bool) -> str:
        if self._room < 0:
            return ""
        body = self._html(step)
        self._room -= len(body) + 1000
        if self._room < 0:
            return tags.notice("There is more elsewhere in the notebook than can be repeated here.")
        summary = self._whence(step)
        if not (is_open or (step.work and step.work.is_made_up)):
            summary += f": {textwrap.shorten(step.text[:200], 60, placeholder='…')}"
        summary = tags.clean(html.escape(summary))
        state = ' open=""' if is_open else ""
        return f'<details class="elsewhere"{state}><summary>{summary}</summary>{body}</details>'

    def _whence(self, step: Step) -> str:
        if step.cell:
            return f"From {step.cell.label}"
        if step.work and step.work.is_made_up:
            return "Handed in beside the notebook"  # a file's name may be the student's
        place = self._steps.index(step)
        above = [other.cell for other in self._steps[:place] if other.cell]
        if not any(other.cell for other in self._steps[place:]):
            return "From a cell added at the end of the notebook"
        return f"From a cell added {f'below {above[-1].label}' if above else 'at the top'}"

    def _html(self, step: Step) -> str:
        if step not in self._rendered:
            if step.work:
                parts = [self._part(part) for part in step.work.as_handed_in]
                self._rendered[step] = parts[0] if len(parts) == 1 else tags.enclose("".join(parts))
            elif step.cell:
                pictures = attachments(step.cell.released)
                self._rendered[step] = self.renderer.prose(step.text, pictures)
        return self._rendered[step]

    def _part(self, part: SubmittedCell) -> str:
        """One handed-in cell. Code and raw cells appear as typed, as they do in JupyterLab."""
        text = part.text
        if part.is_code and all(line.lstrip()[:1] in "#" for line in text.splitlines()):
            text = re.sub(r"(?m)^[ \t]*#+ ?", "", text)
        return self.renderer.work(text, part.shown, is_markdown=not (part.is_code or part.is_raw))


def _is_note(step: Step) -> bool:
    """Whether it is an added cell with enough in it to be part of an answer."""
    if step.cell or not step.work:
        return False
    return bool(step.work.shown) or "data:" in step.text or len(step.text.split()) >= strays.LONG
