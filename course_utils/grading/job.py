"""What goes to a worker to be graded, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from course_utils.grading.notebook.lab import Lab
from course_utils.grading.protocol.limits import Limits
from course_utils.labkit.core.verdict import Outcome, Verdict

STAND_INS = "Judged with correct versions of the earlier functions, so that a mistake costs once."
READINGS = {
    "as it ends": "Judged on your notebook as it ends, without the cells that it does not need.",
    "alone": "Judged apart from your other cells, as one of them gets in its way.",
}


@dataclass(frozen=True)
class Mark:
    """What the grader makes of one question. All but `fault` is for the student to read."""

    fraction: float | None  # of the question's points; None if a person must decide
    reason: str = ""
    advice: str = ""
    mistake: Outcome | str = ""
    stand_ins: bool = False
    fault: str = ""  # for staff: what went wrong, with the gist in its last line
    deductions: Sequence[tuple[float, str]] = ()  # as in a `Verdict`
    reading: str = ""  # the one that earned it, if that is more than it earned in place
    result: float | None = None  # as in a `Verdict`

    @classmethod
    def of(cls, verdict: Verdict) -> "Mark":
        """The mark for a check's verdict."""
        said = verdict.reason, verdict.advice, verdict.mistake
        return cls(verdict.fraction, *said, deductions=verdict.deductions, result=verdict.result)

    @classmethod
    def our_fault(cls, detail: str) -> "Mark":
        """The mark for a test that cannot be relied on."""
        reason = "Our test failed, not your answer. Staff will mark this one."
        return cls(None, reason, fault=detail)

    def score(self, points: float) -> float | None:
        """Its share of these points. No person is needed for a question that is worth none."""
        if self.fraction is None:
            return None if points else 0.0
        return round(self.fraction * points, 2)

    def losses(self, points: float) -> list[tuple[float, str]]:
        """The points that each fault took, with its reason. They add up to the points lost."""
        score = self.score(points)
        if score is None or self.fraction == 1:
            return []
        faults = self.deductions or [(1.0, self.reason)]
        whole, so_far, shown, found = sum(share for share, _ in faults), 0.0, 0.0, []
        for share, reason in faults:  # the running total is what is rounded, so no cent is lost
            so_far += share
            total = round((points - score) * so_far / whole, 2)
            found.append((round(total - shown, 2), reason))
            shown = total
        return found

    @property
    def gist(self) -> str:
        """The fault in one line; empty if there is none."""
        return self.fault.strip().rpartition("\n")[2]

    @property
    def details(self) -> list[str]:
        """What is said under the reason."""
        lines = [self.advice, STAND_INS if self.stand_ins else READINGS.get(self.reading)]
        return [line for line in lines if line]


@dataclass(frozen=True)
class Vetting:
    """What a notebook's own answers, and its blank release, showed of its tests, by their ids."""

    failing: dict[str, str] = field(default_factory=dict)  # on the model answers, with the cause
    free: list[str] = field(default_factory=list)  # that give a blank notebook points
    unrepeatable: list[str] = field(default_factory=list)  # plain tests that fail in the judge
    too_slow: list[str] = field(default_factory=list)  # those of them that hit a limit there
    self_checks: dict[str, Any] = field(default_factory=dict)  # frozen, by question
    flaws: list[str] = field(default_factory=list)  # of those


@dataclass(frozen=True)
class Job:
    """All that a worker needs, as it may be on another machine."""

    lab: Lab
    limits: Limits
    secrets: tuple[str, ...] = ()  # paths that the student's code must not be able to read
    vetting: dict[str, Vetting] = field(default_factory=dict)  # by notebook
    student: str = ""
    candidates: dict[str, bytes] = field(default_factory=dict)  # the handed-in notebooks, by name
    files: dict[str, bytes] = field(default_factory=dict)  # what else they handed in
    pictures: dict[str, bytes] = field(default_factory=dict)  # handed in, for a marker to see


@dataclass(frozen=True)
class GradedNotebook:
    """One notebook's marks, by cell id."""

    file: str = ""  # the handed-in file that was graded; empty if there was none
    marks: dict[str, Mark] = field(default_factory=dict)
    answers: dict[str, str] = field(default_factory=dict)  # digests of the work that cells cover
    notes: list[str] = field(default_factory=list)  # repairs and limits, for the TA


@dataclass(frozen=True)
class Graded:
    """A submission's result, by notebook."""

    cause: str = ""  # why it is unreadable; then the rest is empty
    notebooks: dict[str, GradedNotebook] = field(default_factory=dict)
    copies: dict[str, str] = field(default_factory=dict)  # the text of each, as it ran
