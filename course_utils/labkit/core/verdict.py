"""What a check concludes."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum


class Outcome(StrEnum):
    """The ways in which any answer can fail. Their values are stored with grades."""

    NOT_STARTED = "not started"
    RAISED = "raised an error"
    HIT_A_LIMIT = "hit a limit"
    RETURNED_NOTHING = "returned nothing"
    WRONG_SHAPE = "wrong type or shape"
    CHANGED_ARGUMENTS = "changed its arguments"
    WRONG_VALUE = "wrong value"
    FAILED_A_TEST = "failed a test"


@dataclass(frozen=True)
class Verdict:
    """What an answer earns, and what its author is told."""

    fraction: float  # of the question's points
    reason: str
    advice: str = ""
    mistake: Outcome | str = ""  # or a question's own few words; the class report counts by it


RIGHT = Verdict(1.0, "Correct.")
NOT_STARTED = Verdict(0.0, "Not started.", mistake=Outcome.NOT_STARTED)


class Stop(Exception):
    """Ends a check early, with its verdict."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def decide(check: Callable[..., Verdict], *arguments: object) -> Verdict:
    """The verdict of `check(*arguments)`, whether it returns one or stops with one."""
    try:
        return check(*arguments)
    except Stop as stop:
        return stop.verdict
