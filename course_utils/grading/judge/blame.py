"""Trace a failed test back to the cell whose error caused it."""

from course_utils.grading.notebook.statements import as_python, unwrapped
from course_utils.grading.notebook.step import Step
from course_utils.grading.protocol.limits import Stopped
from course_utils.labkit.core.causes import Ran, raised, with_cause
from course_utils.labkit.core.verdict import Outcome, Verdict


def explained(verdict: Verdict, own: list[Step], endings: dict[Step, object]) -> Verdict:
    """The verdict, with any error in its `own` answers, or in a cell that they need."""
    if verdict.fraction == 1:
        return verdict
    cells = {step: _ran(step, endings.get(step)) for step in [*endings, *own]}
    # Of several answers, one that is untouched or failed says most.
    answers = sorted(
        (cells[step] for step in own), key=lambda ran: (ran.is_untouched, bool(ran.error))
    )
    return with_cause(verdict, answers[-1] if answers else None, list(cells.values()))


def _ran(step: Step, ending: object) -> Ran:
    error = None
    if isinstance(ending, Stopped):
        error = Verdict(0, f"A cell was stopped. {ending}", mistake=Outcome.HIT_A_LIMIT)
    elif isinstance(ending, Exception) and step.role != "test":
        error = raised(ending, "A cell")
    return Ran(as_python(unwrapped(step.text)), not step.new_code, error)
