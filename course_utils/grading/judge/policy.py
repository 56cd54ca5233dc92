"""Which retries are worth running, and whose mark counts. These are pure functions."""

from collections.abc import Sequence
from dataclasses import replace

from course_utils.grading.job import Mark
from course_utils.grading.judge.readings import Reading
from course_utils.grading.notebook.lab import Cell
from course_utils.labkit.core.verdict import Outcome

Tried = Sequence[tuple[Reading, Mark]]  # in place comes first
NEVER_CALLED = (Outcome.NOT_STARTED, Outcome.UNFINISHED, Outcome.NOT_PYTHON)
DID_NOT_RUN = (*NEVER_CALLED, Outcome.RAISED)
MAY_BE_OURS = ("", *(outcome for outcome in Outcome if outcome not in NEVER_CALLED))
UNEXPLAINED = ("", *(outcome for outcome in Outcome if outcome != Outcome.HIT_A_LIMIT))


def is_worth_trying(reading: Reading, tried: Tried, own: Sequence[Cell]) -> bool:
    """Whether it could end otherwise than those before it. `own` are the answers under test."""
    has_work = any(step.new_code for step, _ in reading.parts if step.cell in own or not step.cell)
    if not has_work or any(reading == earlier for earlier, _ in tried[1:]):
        return False
    if reading.is_last_resort:
        return all(mark.mistake in UNEXPLAINED for _, mark in tried)
    return reading.is_new or tried[0][1].fraction is None


def best(tried: Tried, is_attempted: bool) -> Mark:
    """The mark that counts: the highest, and on a tie the likeliest to name the answer's own fault.

    If the exercise's own cell is untouched, a cell elsewhere is its answer only if mostly right.
    """
    (_, first), *retries = tried

    def rank(pair: tuple[Reading, Mark]) -> tuple[float, bool, bool, bool]:
        reading, mark = pair
        is_retry = reading.name != "in place"
        has_help = bool(reading.stand_ins) and not reading.is_last_resort
        # A check may be tripped by what an earlier answer left, and a retry is clear of that.
        points = -1 if mark.fault and not is_retry else worth(mark)
        return points, has_help, mark.mistake not in DID_NOT_RUN, is_retry

    counted = [pair for pair in retries if is_attempted or worth(pair[1]) > 0.5]
    reading, mark = max([tried[0], *counted], key=rank)
    helped = worth(mark) > worth(first) and not reading.stand_ins
    return replace(mark, stand_ins=bool(reading.stand_ins), reading=reading.name if helped else "")


def worth(mark: Mark) -> float:
    """A question left to a person is worth more than a loss, and less than full marks."""
    return 0.999 if mark.fraction is None else mark.fraction
