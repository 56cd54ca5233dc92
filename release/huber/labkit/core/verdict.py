"""What a check concludes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum


class Outcome(StrEnum):
    """The ways in which any answer can fail. Their values are stored with grades."""

    NOT_STARTED = "not started"
    UNFINISHED = "unfinished"
    NOT_PYTHON = "syntax error"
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
    # If several things cost points: the share of the points that each took, and its reason.
    deductions: Sequence[tuple[float, str]] = ()
    missing: str = ""  # the name that was undefined or unfinished, if that is why it failed
    result: float | None = None  # in a contest: what the class report ranks by, the lowest first


RIGHT = Verdict(1.0, "Correct.")
NOT_STARTED = Verdict(0.0, "Not started.", mistake=Outcome.NOT_STARTED)


def scaled(verdict: Verdict, share: float) -> Verdict:
    """The verdict on a part that is worth only this share of the points."""
    deductions = [(share * lost, reason) for lost, reason in verdict.deductions]
    fraction = verdict.fraction if share == 1 else 1 - share * (1 - verdict.fraction)
    return replace(verdict, fraction=fraction, deductions=deductions)


def combine(verdicts: Iterable[Verdict]) -> Verdict:
    """One verdict for separate faults, each of which takes off what it would take off alone.

    The class report counts it under the first fault's mistake.
    """
    verdicts = list(verdicts)
    faults = [verdict for verdict in verdicts if verdict.fraction < 1 or verdict.mistake]
    if len(faults) < 2:
        return [*faults, *verdicts, RIGHT][0]
    deductions = [d for v in faults for d in v.deductions or [(1 - v.fraction, v.reason)]]
    return Verdict(
        max(0.0, round(1 - sum(share for share, _ in deductions), 12)),
        " ".join(fault.reason for fault in faults),
        " ".join(dict.fromkeys(fault.advice for fault in faults if fault.advice)),
        faults[0].mistake,
        deductions,
    )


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
