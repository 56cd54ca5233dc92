"""Why a question got its score, in words that a student may read."""

from dataclasses import dataclass, field, replace

from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.rubrics import Rubric
from course_utils.classroom.gradebook.standing import Standing
from course_utils.grading.job import Mark
from course_utils.grading.notebook.lab import Lab
from course_utils.labkit.core.verdict import Outcome

SIGNS = {"right": "✓", "part": "◐", "wrong": "✗", "open": "?"}


@dataclass(frozen=True)
class Line:
    """One part of a score by rubric. It never holds an item's guidance."""

    tone: str  # a key of `SIGNS`, or empty for an adjustment
    label: str
    points: float
    out_of: float | None = None

    @property
    def sign(self) -> str:
        """The tone, for those who cannot see its colour."""
        return SIGNS.get(self.tone, "")


@dataclass(frozen=True)
class Reasons:
    """One question's score and all that explains it, for the `verdict` macro of work.html."""

    score: float | None  # before extra credit
    points: float
    share: float | None  # of the points; None if no one has judged it
    reason: str
    details: list[str] = field(default_factory=list)
    losses: list[tuple[float, str]] = field(default_factory=list)  # the grader's deductions
    lines: list[Line] = field(default_factory=list)
    extra_credit: float | None = None

    @property
    def tone(self) -> str:
        """A key of `SIGNS`."""
        if self.share is None:
            return "open"
        if self.share >= 1:
            return "right"
        return "part" if self.share else "wrong"

    @property
    def sign(self) -> str:
        """The tone, for those who cannot see its colour. A dash if there is nothing to judge."""
        return "–" if self.share is None and self.score is not None else SIGNS[self.tone]


def of_grader(mark: Mark, points: float) -> Reasons:
    """What the grader alone made of a question."""
    if not points and mark.mistake == Outcome.NOT_STARTED:
        return Reasons(0, 0, None, "Not attempted, which costs nothing.")
    score, losses = mark.score(points), mark.losses(points) if mark.deductions else []
    reason = mark.reason or ("Still to be marked." if score is None else "")
    return Reasons(score, points, mark.fraction, reason, mark.details, losses)


def of_question(lab: Lab, standing: Standing, key: str) -> Reasons:
    """The grader's reasons, or a marker's, for a student who has a current grade."""
    points, hand = lab.questions[key], standing.by_hand.get(key, HandMark())
    graded = replace(of_grader(standing.marks[key], points), extra_credit=hand.extra_credit)
    if hand.score is None:
        return graded
    lines = _lines(standing.rubrics[key], hand) if key in standing.rubrics else []
    share, details = hand.score / points if points else graded.share, []
    if graded.score is not None:
        was = f"the automatic score of {graded.score:g}"
        reason = f"Staff {'confirmed' if graded.score == hand.score else 'changed'} {was}."
        details = [f"The grader had said: {graded.reason}", *graded.details]
    elif share == 1:
        reason = "Full marks."
    elif missed := [line.label for line in lines if line.tone == "wrong"]:
        reason = f"Points lost on: {'; '.join(missed)}."
    else:
        reason = "Marked by staff."
    return Reasons(hand.score, points, share, reason, details, [], lines, hand.extra_credit)


def _lines(rubric: Rubric, hand: HandMark) -> list[Line]:
    """They add up to the score. A deduction is mentioned only to those who lost it."""
    lines, adjustment = [], hand.adjustment or 0
    if all(item.points <= 0 for item in rubric.items):  # deductions count down from full marks
        lines.append(Line("", "Points to start with", rubric.out_of))
        adjustment -= rubric.out_of
    for number, item in enumerate(rubric.items, 1):
        label, is_ticked = item.label or f"Criterion {number}", item.id in hand.rubric_items
        if item.points > 0 and (is_ticked or hand.score != rubric.out_of):
            tone, earned = ("right", item.points) if is_ticked else ("wrong", 0)
            lines.append(Line(tone, label, earned, item.points))
        elif is_ticked:
            lines.append(Line("wrong" if item.points else "", label, item.points))
    if round(adjustment, 2):
        lines.append(Line("", "The marker's adjustment", adjustment))
    if excess := round(sum(line.points for line in lines) - (hand.score or 0), 2):
        lines.append(Line("", f"A score is kept between 0 and {rubric.out_of:g}", -excess))
    return lines
