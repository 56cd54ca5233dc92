"""File one student's attempts from a download, oldest first."""

from dataclasses import dataclass, replace
from pathlib import Path

from course_utils.classroom.course import Course
from course_utils.classroom.intake import moodle
from course_utils.classroom.intake.archive import Files, may_hold_notebook
from course_utils.classroom.intake.filing import Work, digest, file_work, firsts
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.intake.receipt import UNKNOWN, Receipt, earliest, serial_of
from course_utils.classroom.intake.unpack import unpack
from course_utils.classroom.submission import is_notebook
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab

Attempt = dict[str, Match]  # the files that a student sent at one time, by path


@dataclass(frozen=True)
class Download:
    """An open download. What is left out of it is added to `skipped`, with the reason."""

    course: Course
    lab: Lab
    files: Files
    route: str  # its kind of source
    digest: str
    saved: float  # when it was last written, in seconds since 1970
    skipped: dict[str, str]

    def file(self, student: str, attempts: dict[str, Attempt], force: bool) -> str:
        """File the attempts, given by their times. Returns a few words on what happened."""
        if len(attempts) > 1 and (unread := [time for time in attempts if not serial_of(time)]):
            raise CourseError(
                f"Which of their attempts is the latest cannot be told from {unread[0]!r}. "
                "Download again with the LMS in English, or collect the right one with --student."
            )
        works: dict[str, Work] = {}
        for time, own in sorted(attempts.items()):
            if work := unpack(self.course, self.lab, self.files, own, self.skipped, bool(works)):
                works[time] = work
        works = works or {max(attempts): {}}
        times = earliest(*(self._firsts(student, work, time) for time, work in works.items()))
        outcomes = []
        for time, work in works.items():
            receipt = replace(self._receipt(attempts[time], work, time), firsts=times)
            kept, is_forced = self._not_replaced(student, work), force and time == max(works)
            name = self.lab.name
            outcomes.append(file_work(self.course, name, student, work, kept, receipt, is_forced))
        if len(outcomes) > 1 and outcomes[0] == "new":
            return f"new: the last of {len(outcomes)} attempts"
        return outcomes[-1]

    def _firsts(self, student: str, work: Work, time: str) -> dict[str, str]:
        """Moodle's time is from a worksheet, which may be missing, or older than the download."""
        if self.route == moodle.NAME:
            old = Receipt.of(self.course, self.lab.name, student)
            if old.time and time in ("", old.time):
                return firsts(work, UNKNOWN) | old.firsts
        return firsts(work, time) if time else {}

    def _receipt(self, own: Attempt, work: Work, time: str) -> Receipt:
        """That of the latest upload that has a notebook."""

        def rank(path: str) -> tuple[bool, int]:
            has_notebook = may_hold_notebook(own[path].file)
            return has_notebook and path not in self.skipped, own[path].receipt.serial

        receipt, work_digest = own[max(own, key=rank)].receipt, digest(work.items())
        return replace(
            receipt,
            serial=receipt.serial or serial_of(time),
            work=work_digest,
            latest={self.route: work_digest},
            downloads=[self.digest],
            time=time,
            saved=self.saved,
            emailed=[] if receipt.lms else sorted(work),
        )

    def _not_replaced(self, student: str, work: Work) -> Work:
        """The earlier notebooks and other files that a student has not sent again.

        None, if a new notebook is not recognised: it may be meant to replace any of them.
        """
        earlier = self.course.submission(self.lab, student)
        expected = {notebook.file for notebook in self.lab.notebooks}
        if not all(name in expected for name in work if is_notebook(Path(name))):
            return {}
        paths = (earlier.folder / name for name in sorted(expected - set(work)))
        notebooks = {p.name: p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
        pictures = {name: data for name, data in earlier.read_pictures().items() if data}
        others = pictures | earlier.read_others()
        return notebooks | {name: data for name, data in others.items() if name not in work}
