"""A course folder: its settings and its paths."""

import fcntl
import glob
import hashlib
import re
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import tzinfo
from functools import cached_property
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from nbgrader.coursedir import CourseDirectory
from sqlalchemy import make_url
from traitlets.config import Application, Config

from course_utils.classroom.settings import Grader, LatePolicy, check_settings
from course_utils.classroom.submission import Submission
from course_utils.classroom.times import zone_named
from course_utils.errors import CourseError
from course_utils.files import write_whole
from course_utils.grading.notebook.lab import Lab
from course_utils.version import grader_fingerprint

CONFIG = "nbgrader_config.py"
ANY = "\0"  # stands for a student's or a lab's name in a path, as no real name can hold it


class Course:
    """Everything here follows nbgrader's `c.CourseDirectory`."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.directory = CourseDirectory(config=config)
        self.root = Path(self.directory.root)
        self.excluded = set(
            filter(None, map(str.strip, self.directory.student_id_exclude.split(",")))
        )

    @classmethod
    def open(cls, root: Path = Path()) -> "Course":
        """Read the config as nbgrader does, except that an error or a typo in it stops us."""
        if not (root / CONFIG).is_file():
            raise CourseError(
                f"There is no {CONFIG} in {root.resolve()}: go to the course's folder, "
                "or make one with `course init DIR`."
            )
        loader = Application(raise_config_file_errors=True)
        try:
            loader.load_config_file(CONFIG, [str(root.resolve()), *jupyter_config_path()])
        except SystemExit as error:  # the config's way to stop nbgrader, but never a server
            raise CourseError(str(error)) from None
        except Exception as error:
            raise CourseError(f"{CONFIG} cannot be read: {error}") from None
        check_settings(loader.config)
        loader.config.CourseDirectory.setdefault("root", str(root.resolve()))
        return cls(loader.config)

    @cached_property
    def settings(self) -> Grader:
        """The limits on a submission."""
        return Grader(config=self.config)

    @cached_property
    def zone(self) -> tzinfo | None:
        """The course's time zone, if it has set one."""
        return zone_named(LatePolicy(config=self.config).timezone)

    def folder(self, step: str, lab: str, student: str = ".") -> Path:
        """A step is one of nbgrader's (`source`, `submitted`, …), or a folder of our own."""
        name = getattr(self.directory, f"{step}_directory", step)
        return Path(self.directory.format_path(name, student, lab))

    def sidecar(self, step: str, lab: str, student: str, suffix: str = ".json") -> Path:
        """Beside the student's folder, where neither their files nor nbgrader can replace it."""
        return Path(f"{self.folder(step, lab, student)}{suffix}")

    def submission(self, lab: Lab, student: str) -> Submission:
        """What the student has handed in, which may be nothing."""
        folder = self.folder("submitted", lab.name, student)
        if not lab.takes_files:
            return Submission(student, folder)
        ours = frozenset(lab.files) - lab.replaceable
        return Submission(student, folder, self.settings.notebook_mb, ours)

    def students_in(self, step: str, lab: str, suffix: str = "/") -> list[str]:
        """Those who have a folder for the lab at this step, or else a sidecar with this suffix."""
        return _names_in(f"{self.folder(step, lab, ANY)}{suffix}")

    def labs_in(self, step: str, suffix: str) -> list[str]:
        """The labs for which any student has a sidecar with this suffix."""
        return _names_in(f"{self.folder(step, ANY, ANY * 2)}{suffix}")

    def labs(self) -> list[str]:
        """The folders in `source/` that hold a notebook."""
        return _names_in(f"{self.folder('source', ANY)}/{ANY * 2}.ipynb")

    def grader_digest(self, lab: Lab) -> str:
        """A digest of the code and the limits that this lab would be graded with today."""
        text = f"{grader_fingerprint(lab.modules)} {self.settings.limits}"
        return hashlib.sha256(text.encode()).hexdigest()

    @cached_property
    def database_file(self) -> Path | None:
        """The gradebook's file; None if it is on a server."""
        url = make_url(self.directory.db_url)
        return Path(url.database or "").absolute() if url.get_backend_name() == "sqlite" else None

    @cached_property
    def secrets(self) -> tuple[str, ...]:
        """What students' code must never read. Some of it may be configured to lie elsewhere."""
        steps = ("source", "submitted", "autograded", "feedback", "solution")
        paths = [self.root, *(self.root / getattr(self.directory, f"{s}_directory") for s in steps)]
        paths += [self.root / CONFIG, *filter(None, [self.database_file])]
        paths += [
            path for lab in self.labs() for path in self.folder("source", lab).glob("*.ipynb")
        ]
        return tuple(str(path) for path in paths if path.exists())

    def require_private(self, path: Path) -> None:
        """Refuse to write something for staff where a release would hand it out."""
        handed_out = (self.folder(step, ".").resolve() for step in ("source", "release"))
        if any(map(path.resolve().is_relative_to, handed_out)):
            raise CourseError(f"Students would get {path}: choose another --output.")

    def write(self, path: Path, content: str | bytes) -> None:
        """Write a file whole, and `share` it."""
        write_whole(path, content)
        self.share(path)

    def share(self, path: Path) -> None:
        """Under `groupshared`, let the group change this and the course's folders above it."""
        if not self.directory.groupshared:
            return
        for part in (path, *(folder for folder in path.parents if self.root in folder.parents)):
            rights = stat.S_ISGID | 0o770 if part.is_dir() else 0o660
            with suppress(PermissionError):  # a colleague made it, and so has shared it
                part.chmod(part.stat().st_mode | rights)

    def remove_if_empty(self, step: str, student: str) -> None:
        """Remove the student's own folder at this step, if nothing is left in it."""
        folder = self.folder(step, ".", student)
        if folder.name == student:
            with suppress(OSError):
                folder.rmdir()

    def keep_out_of_git(self, pattern: str) -> None:
        """Add a file of students' data to the course's .gitignore, if it has one."""
        path = self.root / ".gitignore"
        if path.exists() and pattern.encode() not in path.read_bytes():
            with suppress(PermissionError), path.open("a") as file:
                file.write(f"\n{pattern}\n")

    @contextmanager
    def lock(self, lab: str) -> Iterator[None]:
        """One run on a lab at a time. The lock goes with its process, however that ends."""
        path = self.root / self.directory.autograded_directory / f".{lab}.lock"
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            self.share(path)
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                print(f"Waiting for another run on {lab} to finish…", file=sys.stderr)
                fcntl.flock(file, fcntl.LOCK_EX)
            yield

    @contextmanager
    def lock_all(self) -> Iterator[None]:
        """Hold every lab's lock, as to move a student's work in all of them."""
        with ExitStack() as locks:
            for lab in self.labs():
                locks.enter_context(self.lock(lab))
            yield


def _names_in(pattern: str) -> list[str]:
    """What stands for `ANY` in the paths that fit. Anything at all may stand for two of them."""
    paths = glob.glob(re.sub(f"{ANY}+", "*", glob.escape(pattern)))  # noqa: PTH207
    shape = re.escape(pattern).replace(ANY * 2, "[^/]*").replace(ANY, "([^/]*)")
    return sorted({found[1] for path in paths if (found := re.fullmatch(shape, path))})
