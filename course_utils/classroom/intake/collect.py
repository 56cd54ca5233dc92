"""Put an LMS download into `submitted/`, keeping whatever it replaces."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path, PurePosixPath

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.directory import Directory
from course_utils.classroom.intake import kinds, owners, plain
from course_utils.classroom.intake.archive import Files, open_archive, outer_folder
from course_utils.classroom.intake.filing import digest, file_work
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Sheet
from course_utils.classroom.intake.unpack import unpack
from course_utils.classroom.submission import is_notebook
from course_utils.errors import CourseError
from course_utils.grading.notebook.choose import likeliest
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import Unreadable, read_cells
from course_utils.grading.notebook.repair import OtherLab, repair

Attempt = dict[str, Match]  # the files that a student sent at one time, by path


@dataclass(frozen=True)
class Options:
    """What a TA can say about a download."""

    force: bool = False  # take its work even over later work
    kind: str | None = None  # the name of an LMS, or "plain"
    student: str | None = None  # all of it is theirs
    worksheet: Sheet | None = None  # Moodle's


@dataclass
class Collected:
    """What a download was taken for, and what became of it."""

    kind: str
    matched: list[tuple[str, Receipt, str]] = field(default_factory=list)  # with what happened
    skipped: dict[str, str] = field(default_factory=dict)  # path → why
    notices: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # whose work was not filed → why


def collect(course: Course, lab: Lab, archive: Path, options: Options | None = None) -> Collected:
    """File each student's work. A download that is not this lab's is refused whole."""
    options = options or Options()
    limit = course.settings.archive_mb
    with course.lock_all(), open_archive(archive, str(archive), limit) as files:
        kind, matches = _read(course, lab, files, archive, options)
        _require_this_lab(lab, files, archive)
        why = "its name does not say whose it is"
        outcome = Collected(kind, skipped={path: why for path in files if path not in matches})
        if kind == "Brightspace":
            outcome.skipped.pop(f"{outer_folder(files)}index.html", None)  # its own list
        with open_lab(course, lab.name, write=True) as db:
            found = owners.identify(db, course, lab.name, list(matches.values()), options.worksheet)
        outcome.notices = found.notices
        attempts: dict[str, dict[str, Attempt]] = defaultdict(lambda: defaultdict(dict))
        for path, match in matches.items():
            if student := found.students.get(match.who):
                attempts[student][match.time][path] = match
            else:
                outcome.failures[match.who.id] = found.refused[match.who]

        route = "one file" if is_notebook(Path(archive.name)) else kind
        download = _Download(course, lab, files, route, digest(_readable(files)), outcome.skipped)
        for student, own in sorted(attempts.items()):
            try:
                filed = download.file(student, own, found.times.get(student, ""), options.force)
                outcome.matched.append((student, *filed))
            except (CourseError, OSError) as error:
                outcome.failures[student] = str(error)
    return outcome


@dataclass(frozen=True)
class _Download:
    course: Course
    lab: Lab
    files: Files
    route: str
    digest: str
    skipped: dict[str, str]

    def file(
        self, student: str, attempts: dict[str, Attempt], time: str, force: bool
    ) -> tuple[Receipt, str]:
        """File a student's attempts, oldest first. Returns the last receipt, and what happened."""
        if len(attempts) > 1 and (unread := [time for time in attempts if not _serial(time)]):
            raise CourseError(
                f"Which of their attempts is the latest cannot be told from {unread[0]!r}. "
                "Download again with the LMS in English, or collect the right one with --student."
            )
        unpacked = [
            (own, unpack(self.course, self.lab, self.files, own, self.skipped))
            for _, own in sorted(attempts.items())
        ]
        with_work = [(own, work) for own, work in unpacked if work] or unpacked[-1:]
        outcomes = []
        for own, work in with_work:
            receipt, is_last = self._receipt(own, work, time), own is with_work[-1][0]
            outcomes.append(
                file_work(self.course, self.lab, student, work, receipt, force and is_last)
            )
        if len(outcomes) > 1 and outcomes[0] == "new":
            return receipt, f"new: the last of {len(outcomes)} attempts"
        return receipt, outcomes[-1]

    def _receipt(self, own: Attempt, work: dict[str, bytes], time: str) -> Receipt:
        """That of the latest upload that has a notebook."""

        def rank(path: str) -> tuple[bool, int]:
            has_notebook = is_notebook(Path(own[path].file)) or path.lower().endswith(".zip")
            return has_notebook and path not in self.skipped, own[path].receipt.serial

        match, work_digest = own[max(own, key=rank)], digest(work.items())
        return replace(
            match.receipt,
            serial=match.receipt.serial or _serial(match.time),
            work=work_digest,
            latest={self.route: work_digest},
            downloads=[self.digest],
            times={work_digest: written} if (written := match.time or time) else {},
        )


def _serial(time: str) -> int:
    """A number that grows with a time in ISO form; 0 for any other text."""
    return int(re.sub(r"\D", "", time)) if re.fullmatch(r"[\d-]{10} [\d:]{8}", time) else 0


def _read(
    course: Course, lab: Lab, files: Files, archive: Path, options: Options
) -> tuple[str, dict[str, Match]]:
    if options.student:
        who, start = plain.typed(options.student), len(outer_folder(files))
        kind, matches = kinds.PLAIN, {path: Match(who, path[start:]) for path in files}
    else:
        with open_lab(course, lab.name) as db:
            known = Directory(people.read(db).values())

        def is_known(name: str) -> bool:
            return bool(known.find(plain.typed(name)).student)

        kind, matches = kinds.recognise(files, lab, is_known, options.kind)
    if options.worksheet and kind != "Moodle":
        raise CourseError(f"--worksheet is for Moodle, and {archive} is a {kind} download.")
    if not any(is_notebook(Path(m.file)) or m.file.endswith(".zip") for m in matches.values()):
        paths = list(files)
        seen = ", ".join([*paths[:8], "…"] if len(paths) > 8 else paths) or "no files"
        raise CourseError(
            f"Nothing in {archive} is a notebook that names a student. It has {seen}. "
            "If it is one student's, say whose with --student."
        )
    if kind != kinds.PLAIN:
        matches = {p: replace(m, receipt=replace(m.receipt, lms=kind)) for p, m in matches.items()}
    return kind, matches


def _require_this_lab(lab: Lab, files: Files, archive: Path) -> None:
    """One student may hand in the wrong lab. When they all do, it is the wrong download."""
    notebooks = {path: read for path, read in files.items() if is_notebook(PurePosixPath(path))}
    others = 0
    for path, content in islice(_readable(notebooks), 20):
        try:
            cells = read_cells(content)
            repair(likeliest(lab, path, cells), cells, lab.name)
            return
        except Unreadable as error:
            if isinstance(error, OtherLab):
                others += 1
    if others >= 3:
        raise CourseError(f"The notebooks in {archive} are not the {lab.name} lab.")


def _readable(files: Files) -> Iterator[tuple[str, bytes]]:
    for path, read in files.items():
        with suppress(CourseError, OSError):  # it is reported with its student
            yield path, read()
