"""What the formgrader's buttons do and its lists show, where nbgrader's own would mislead."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

from nbgrader.apps.api import NbGraderAPI

from course_utils.classroom.course import Course
from course_utils.classroom.extensions.exchange import NOTHING
from course_utils.classroom.intake.receipt import Receipt, time_of
from course_utils.classroom.settings import LatePolicy
from course_utils.classroom.submission import Submission
from course_utils.classroom.times import read_time, show_time, zone_named
from course_utils.errors import CourseError

Reply = dict[str, Any]
REFUSAL = re.compile(r"^(?:SystemExit|\S+ExchangeError|\S+NbGraderException): (.*)", re.M | re.S)


class CourseAPI(NbGraderAPI):
    """Times are in the course's zone, and a refusal starts with its reason."""

    timezone: str

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.course = Course(self.config)
        self.timezone = LatePolicy(config=self.config).timezone or self.timezone

    def read_due(self, text: str) -> datetime:
        """A due date as typed, in UTC. With no zone it is in the one that the lists show."""
        try:
            return read_time(text, zone_named(self.timezone))
        except ValueError as error:
            raise CourseError(f"The due date was not saved: {error}.") from None

    def get_assignment(self, assignment_id: str, released: Any = None) -> Reply | None:
        """nbgrader offers today's offset from UTC, which would move a date in another season."""
        found = super().get_assignment(assignment_id, released)
        if found and (zone := zone_named(self.timezone)):
            found["duedate_timezone"] = self.timezone
            if found["duedate"]:
                due = show_time(datetime.fromisoformat(found["duedate"]), zone)
                found["duedate_notimezone"] = due.replace(tzinfo=None).isoformat()
                found["display_duedate"] = due.strftime(self.timestamp_format)
        return found

    def get_submitted_timestamp(self, assignment_id: str, student_id: str) -> datetime | None:
        """The time that counts. The lists take work for ungraded unless the gradebook has it."""
        work = Submission(student_id, self.course.folder("submitted", assignment_id, student_id))
        with suppress(ValueError):
            receipt = Receipt.of(self.course, assignment_id, student_id)
            return time_of(work, receipt, self.course.zone)
        return None

    def generate_assignment(self, *arguments: Any, **options: Any) -> Reply:
        """The Generate button."""
        return _reason_first(super().generate_assignment(*arguments, **options))

    def collect(self, assignment_id: str, update: bool = True) -> Reply:
        """The Collect button, which is no success if there is nothing to collect."""
        reply = _reason_first(super().collect(assignment_id, update))
        return reply | {"success": reply["success"] and NOTHING not in reply.get("log", "")}

    def autograde(self, *arguments: Any, **options: Any) -> Reply:
        """The Autograde button."""
        return _reason_first(super().autograde(*arguments, **options))

    def generate_feedback(self, *arguments: Any, **options: Any) -> Reply:
        """The Generate Feedback buttons."""
        return _reason_first(super().generate_feedback(*arguments, **options))

    def release_feedback(self, *arguments: Any, **options: Any) -> Reply:
        """The Release Feedback buttons."""
        return _reason_first(super().release_feedback(*arguments, **options))


def _reason_first(reply: Reply) -> Reply:
    """A refusal comes as the end of a traceback, which is shown last."""
    if not (refusal := REFUSAL.search(reply.get("error", ""))):
        return reply
    reason, log = refusal[1].strip(), reply.get("log", "")
    return {"success": False, "log": log if reason in log else f"{reason}\n\n{log}".strip()}
