"""How late a piece of work is, and what that costs under the course's policy."""

from dataclasses import dataclass
from datetime import datetime

from nbgrader.preprocessors import AssignLatePenalties

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.deadlines import Timing
from course_utils.classroom.intake import canvas
from course_utils.classroom.intake.receipt import Receipt, time_of
from course_utils.classroom.submission import Submission

YEAR = 365 * 24 * 60 * 60


@dataclass(frozen=True)
class Lateness:
    """What the policy makes of one piece of work."""

    handed_in: datetime | None = None
    seconds: float = 0
    penalty: float = 0
    doubt: str = ""  # for a person
    is_final: bool = True  # not if a penalty may come of a time that cannot be read yet


class Policy:
    """nbgrader's plugin for late work, as the course has set it."""

    def __init__(self, course: Course) -> None:
        plugin = AssignLatePenalties(config=course.config).plugin_class(config=course.config)
        self._penalty, self._zone = plugin.late_submission_penalty, course.zone

    def judge(
        self,
        student: str,
        earned: float,
        timing: Timing,
        receipt: Receipt,
        sent: list[tuple[Submission, Receipt]],
    ) -> Lateness:
        """`sent` has each copy of the work that is in submitted/. The first to come counts."""
        is_charged = bool(timing.due and self._penalty(student, 1, YEAR))
        try:
            times = [time_of(*copy, self._zone) for copy in sent] or [timing.handed_in]
        except ValueError as error:
            doubt = f"{error}, so lateness is unknown." if timing.due or not receipt.time else ""
            return Lateness(doubt=doubt, is_final=not is_charged)
        handed_in = min(filter(None, times), default=None)
        late = timing.seconds_late(handed_in)
        if late:
            penalty = self._penalty(student, earned, late) or 0
            return Lateness(handed_in, late, round(min(max(penalty, 0), earned), 2))
        doubt = ""
        if late is None and receipt.late:
            doubt = "Canvas flags it as late, with no time: no penalty is applied here."
        elif late is None and is_charged and receipt.lms != canvas.NAME:
            doubt = "It came with no time, so no late penalty is applied."
        return Lateness(handed_in, doubt=doubt)
