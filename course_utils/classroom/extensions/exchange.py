"""The two staff steps of nbgrader's file exchange. Students run its own, with no code of ours."""

import glob
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import Exchange, ExchangeCollect, ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import grades
from course_utils.classroom.gradebook.database import NotReleased, open_lab
from course_utils.classroom.intake.filing import shelve
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.submission import SECRET, Submission, contents_digest


class Collect(ExchangeCollect):
    """It keeps what it replaces, and notes when the same work was first handed in."""

    def copy_files(self) -> None:
        """As nbgrader's, which would delete an earlier submission, and any emailed correction."""
        course, lab = Course(self.config), self.coursedir.assignment_id
        with course.lock(lab):
            for record in self.src_records:
                folder = course.folder("submitted", lab, record["username"])
                if folder.is_dir() and self._replaces(record, folder):
                    self.log.info(
                        "Keeping the earlier one in %s", shelve(course, lab, record["username"])
                    )
            super().copy_files()

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        """Copy one submission, and write its receipt."""
        super().do_copy(src, dest, log)
        record, work = self._path_to_record(src), contents_digest(Path(src))
        pattern = glob.escape(f"{record['username']}+{self.coursedir.assignment_id}+") + "*"
        same = (path for path in Path(src).parent.glob(pattern) if contents_digest(path) == work)
        first = min(same, key=lambda path: self._path_to_record(str(path))["timestamp"])
        times = {work: Submission("", first).stamp} if first != Path(src) else {}
        receipt = Receipt(work=work, times=times, stamp=Submission("", Path(dest)).stamp)
        receipt.write(Course(self.config), Path(f"{dest}.json"))

    def _replaces(self, record: dict[str, Any], folder: Path) -> bool:
        """nbgrader's own rule."""
        existing = self.coursedir.get_existing_timestamp(str(folder))
        is_newer = existing is None or record["timestamp"] > existing
        return (self.update and is_newer) or (
            self.before_duedate and existing != record["timestamp"]
        )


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
