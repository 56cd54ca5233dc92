"""What an instructor can set in nbgrader_config.py, as `c.Grader.…` and `c.LatePolicy.…`."""

import math
from dataclasses import fields
from difflib import get_close_matches

from nbgrader.plugins import LateSubmissionPlugin
from nbgrader.preprocessors import Execute
from traitlets import Bool, Float, Int, TraitError, Unicode, default
from traitlets.config import Config, Configurable

from course_utils.classroom.times import zone_named
from course_utils.errors import CourseError
from course_utils.grading.protocol.limits import Limits

DAY = 24 * 60 * 60


class Grader(Configurable):
    """What one submission may use."""

    cpu_seconds = Float(Limits.cpu_seconds, min=0.1, config=True, help="for one cell or one test")
    notebook_seconds = Float(
        Limits.notebook_seconds, min=0.1, config=True, help="for a run of the whole notebook"
    )
    memory_mb = Int(Limits.memory_mb, min=64, config=True, help="allocated by the student's code")
    output_kb = Int(Limits.output_kb, min=1, max=4096, config=True, help="kept from one cell")
    file_mb = Int(Limits.file_mb, min=1, config=True, help="written by the student's code")
    notebook_mb = Int(Limits.notebook_mb, min=1, config=True, help="of notebooks handed in")
    archive_mb = Int(2048, min=1, config=True, help="of an LMS download, unzipped")
    allow_unconfined = Bool(
        Limits.allow_unconfined, config=True, help="grade even where code cannot be confined"
    )

    @default("cpu_seconds")
    def _nbgrader_timeout(self) -> float:
        """A course that has told nbgrader how long a cell may take is taken at its word."""
        sections = (self.config.get(kind.__name__, {}) for kind in Execute.__mro__)
        timeout = next((section["timeout"] for section in sections if "timeout" in section), None)
        return timeout if timeout and timeout > 0 else Limits.cpu_seconds

    @default("notebook_seconds")
    def _room_for_a_slow_cell(self) -> float:
        return Limits.notebook_seconds * max(1, self._nbgrader_timeout() / Limits.cpu_seconds)

    @property
    def limits(self) -> Limits:
        """These settings, in the form that goes to a worker."""
        return Limits(**{field.name: getattr(self, field.name) for field in fields(Limits)})


class LatePolicy(LateSubmissionPlugin):
    """Late work, against the due date in the formgrader. There is no penalty unless you set one."""

    percent_per_day = Float(
        0, min=0, max=100, config=True, help="of the score, for each day or part of one"
    )
    grace_minutes = Float(0, min=0, config=True, help="within which nothing comes off")
    timezone = Unicode(config=True, help='the course\'s, by name, such as "Europe/Berlin"')

    @default("timezone")
    def _zone_of_the_exchange(self) -> str:
        name = self.config.get("Exchange", {}).get("timezone", "")
        return name if "/" in name else ""

    def late_submission_penalty(
        self, student_id: str, score: float, total_seconds_late: float
    ) -> float | None:
        """The points that come off, as nbgrader's plugins give them."""
        if total_seconds_late <= 60 * self.grace_minutes:
            return None
        if self.penalty_method == "zero":  # nbgrader's own option
            return score
        return score * self.percent_per_day / 100 * math.ceil(total_seconds_late / DAY)


SECTIONS = LatePolicy, Grader


def check_settings(config: Config) -> None:
    """traitlets at most warns of a mistyped setting, which would quietly change grades."""
    for section in SECTIONS:
        check_section(config, section)
    if (zone := LatePolicy(config=config).timezone) and not zone_named(zone):
        raise CourseError(
            f"c.LatePolicy.timezone must name a region, such as America/New_York, not {zone!r}."
        )


def check_section(config: Config, section: type[Configurable]) -> None:
    """Refuse a near miss of the section's name, a setting that it lacks, or a wrong value."""
    title, known = section.__name__, section.class_trait_names(config=True)
    for name in set(config) - {title, "NbGrader"}:
        if get_close_matches(name.casefold(), [title.casefold()], cutoff=0.83):
            raise CourseError(f"c.{name} is not a section of the settings: write c.{title}.")
    for name in set(config[title]) - set(known):
        raise CourseError(f"c.{title}.{name} is not a setting; there are {', '.join(known)}.")
    try:
        section(config=config)
    except TraitError as error:
        raise CourseError(f"A setting in c.{title} is wrong. {error}") from None
