"""The two staff steps of nbgrader's file exchange. Students run its own, with no code of ours."""

import glob
import shutil
from collections import defaultdict
from contextlib import suppress
from logging import INFO, WARNING
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import Exchange, ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import grades
from course_utils.classroom.gradebook.database import NotReleased, open_gradebook, open_lab
from course_utils.classroom.intake import plain
from course_utils.classroom.intake.archive import open_archive
from course_utils.classroom.intake.filing import EMAILED, Work, digest, file_work, firsts
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.intake.owners import Owners
from course_utils.classroom.intake.receipt import Receipt, earliest, serial_of
from course_utils.classroom.submission import EXCHANGE_FILES, SECRET, Submission
from course_utils.errors import CourseError

EXCHANGE, NOTHING = "The exchange", "No submissions"


class Collect(ExchangeCollect):
    """It files work as `course collect` does, and so keeps what it replaces."""

    def copy_files(self) -> None:
        """File the submission that nbgrader has chosen for each student."""
        course, lab = Course(self.config), self.coursedir.assignment_id
        if not self.src_records:
            self.log.warning("%s of %s to collect", NOTHING, lab)
        senders = [Match(plain.typed(record["username"]), "") for record in self.src_records]
        with course.lock_all():
            with open_gradebook(course, write=True) as db:
                owners = Owners(db, course, lab, senders)
                owners.settle()
            failures = list(owners.refused.values())
            sent = defaultdict(list)  # each student's every submission
            for path in Path(self.inbound_path).glob(f"*+{glob.escape(lab)}+*"):
                sent[path.name.partition(f"+{lab}+")[0]].append(path)
            for record, sender in zip(self.src_records, senders, strict=True):
                try:
                    if student := owners.students.get(sender.who):
                        said = self._file(course, student, record, sent[record["username"]])
                        self.log.log(WARNING if EMAILED in said else INFO, "%s: %s", student, said)
                except (CourseError, OSError) as error:
                    failures.append(f"{record['username']}: {error}")
        for notice in owners.notices:
            self.log.warning("%s", notice)
        if failures:
            self.fail(f"Some work was not filed. {' '.join(failures)}")

    def _file(self, course: Course, student: str, record: dict[str, Any], sent: list[Path]) -> str:
        lab, path = self.coursedir.assignment_id, Path(self.inbound_path, record["filename"])
        if course.folder("submitted", lab, student).is_dir():
            if not (self.update or self.before_duedate):
                return "has work in already: use --update"
            stamp = Submission("", course.folder("submitted", lab, student)).stamp
            if stamp and stamp == Submission("", path).stamp:
                return "unchanged"
        with suppress(KeyError):  # an owner with no name
            if self.check_owner and path.owner() != record["username"]:
                self.log.warning("%s is owned by %s: is it really theirs?", path, path.owner())
        work, time = self._read(path)
        own = {name: content for name, content in work.items() if name not in EXCHANGE_FILES}
        own_digest = digest(own.items())
        others = (firsts(*self._read(other)) for other in sent if other != path)
        receipt = Receipt(
            serial=serial_of(time),
            work=own_digest,
            latest={EXCHANGE: own_digest},
            downloads=[digest([(path.name, b"")])],
            lms=EXCHANGE,
            firsts=earliest(firsts(work, time), *others),
            stamp=Submission("", path).stamp,
        )
        return file_work(course, lab, student, work, {}, receipt, self.before_duedate)

    def _read(self, path: Path) -> tuple[Work, str]:
        """A submission's files and its time. No link is followed, as one could name the source."""
        if path.is_symlink():
            raise CourseError(f"{path} is a link.")
        time = f"{self._path_to_record(str(path))['timestamp']} UTC"
        with open_archive(path, str(path), self.coursedir.max_dir_size // 1000 + 1) as files:
            return {name: read() for name, read in files.items()}, time


class ReleaseFeedback(ExchangeReleaseFeedback):
    """It serves everyone who can fetch feedback, and names those who cannot."""

    def copy_files(self) -> None:
        """nbgrader's own stops at the first student who did not hand in through the exchange."""
        course, lab, served = Course(self.config), self.coursedir.assignment_id, 0
        for student in course.students_in("feedback", lab):
            if student in course.excluded or self.coursedir.student_id not in ("", "*", student):
                continue
            folder = course.folder("feedback", lab, student)
            if not (folder / SECRET).exists():
                self.log.warning("%s did not use the exchange: send them %s", student, folder)
                continue
            pages = _pages_by_name(course, lab, student)
            for name, page in pages.items():
                code = notebook_hash(secret=(folder / SECRET).read_text(), notebook_id=name)
                part = shutil.copy(page, Path(self.dest_path, f"{code}-tmp.html"))
                Path(part).replace(Path(self.dest_path, f"{code}.html"))
            if pages:
                self.log.info("Released feedback on %s to %s", lab, student)
                served += 1
        if not served:
            self.fail(f"There is no feedback on {lab} that anyone can fetch: generate it first.")


def has_released(course: Course, lab: str) -> bool:
    """Whether students can fetch the lab from the exchange."""
    root = course.config.get("Exchange", {}).get("root", Exchange.root.default_value)
    return Path(root, course.directory.course_id, "outbound", lab).is_dir()


def _pages_by_name(course: Course, lab: str, student: str) -> dict[str, Path]:
    """A student asks for feedback by the names of the notebooks that they submitted."""
    pages = {page.stem: page for page in course.folder("feedback", lab, student).glob("*.html")}
    named = dict(pages)
    if len(pages) == 1:  # whatever they have called it, even before an emailed correction
        for pattern, step in ("*.ipynb", "submitted"), ("*/*.ipynb", "replaced"):
            names = (path.stem for path in course.folder(step, lab, student).glob(pattern))
            named |= dict.fromkeys(names, *pages.values())
    with suppress(NotReleased), open_lab(course, lab) as db:
        for grade in grades.latest(db, lab, student).values():
            found = ((Path(nb.file).stem, name) for name, nb in grade.notebooks.items() if nb.file)
            named |= {own: pages[name] for own, name in found if name in pages}
    return named
