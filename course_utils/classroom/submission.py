"""What one student has handed in."""

import hashlib
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePath

from course_utils.grading.notebook.prose.pictures import is_picture
from course_utils.grading.notebook.read import Unreadable
from course_utils.grading.protocol.limits import MB

# nbgrader needs these to return feedback.
EXCHANGE_FILES = STAMP, SECRET = "timestamp.txt", "submission_secret.txt"
MAX_NOTEBOOKS, MAX_OTHERS = 50, 200
PICTURES_MB = 50


def is_notebook(name: PurePath) -> bool:
    """Browsers append `.json` or `.txt`; Jupyter and macOS leave hidden copies."""
    hidden = any(part.startswith((".", "__MACOSX")) for part in name.parts)
    return not hidden and bool(re.search(r"\.ipynb(\.json|\.txt)?$", name.name, re.IGNORECASE))


def is_other(name: PurePath) -> bool:
    """Whether it may be a module or data of the student's, and not a notebook or a leftover."""
    leftovers = any(part.startswith((".", "__MACOSX", "__pycache__")) for part in name.parts)
    ours = name.parts[0] in ("labkit", "feedback", *EXCHANGE_FILES)
    return not (leftovers or ours or is_notebook(name))


def is_for_markers(name: PurePath) -> bool:
    """Whether it is a picture or a scan, which every lab takes."""
    return is_picture(name.name) and is_other(name)


@dataclass(frozen=True)
class Submission:
    """A student's folder for a lab. It is listed once, and never altered."""

    student: str
    folder: Path
    others_mb: int = 0  # how much besides their notebooks the lab takes
    ours: frozenset[str] = frozenset()  # the files for which the source's version counts

    @cached_property
    def _files(self) -> dict[str, Path]:
        # A link could name the source notebook, or a classmate's.
        files = (
            path for path in self.folder.rglob("*") if path.is_file() and not path.is_symlink()
        )
        names = {path.relative_to(self.folder): path for path in sorted(files)}
        return {str(name).encode(errors="replace").decode(): path for name, path in names.items()}

    @cached_property
    def _notebooks(self) -> dict[str, Path]:
        return {name: path for name, path in self._files.items() if is_notebook(PurePath(name))}

    @cached_property
    def _others(self) -> dict[str, Path]:
        """Modules and data."""
        if not self.others_mb:
            return {}
        names = (name for name in self._files if is_other(PurePath(name)) and name not in self.ours)
        return self._within(self.others_mb, names)

    @cached_property
    def _picture_names(self) -> list[str]:
        return [name for name in self._files if is_for_markers(PurePath(name))]

    @cached_property
    def _pictures(self) -> dict[str, Path]:
        return self._within(PICTURES_MB, self._picture_names)

    def _within(self, limit_mb: int, names: Iterable[str]) -> dict[str, Path]:
        """The files that fit, nearest and smallest first, so that a stray venv costs nothing."""
        sizes = {name: self._files[name].stat().st_size for name in names}
        room, taken = limit_mb * MB, {}
        for name in sorted(sizes, key=lambda name: (name.count("/"), sizes[name]))[:MAX_OTHERS]:
            if sizes[name] <= room:
                taken[name] = self._files[name]
                room -= sizes[name]
        return taken

    @cached_property
    def digest(self) -> str:
        """A digest of the names and contents of all that grading would read."""
        return f"{_digest(self._notebooks | self._others)}+{_digest(self._pictures)[:16]}"

    def has_digest(self, stored: str) -> bool:
        """Whether this is the work that a grade was made from.

        A digest from before version 0.3.0 lacks the part for pictures, and so leaves them aside.
        """
        return stored in (self.digest, self.digest.partition("+")[0])

    def read(self, limit_mb: int) -> dict[str, bytes]:
        """The notebooks, by path. Raises `Unreadable` past a limit."""
        if len(self._notebooks) > MAX_NOTEBOOKS:
            raise Unreadable(f"There are more than {MAX_NOTEBOOKS} notebooks.")
        if sum(path.stat().st_size for path in self._notebooks.values()) > limit_mb * MB:
            raise Unreadable(f"It is larger than the notebook size limit of {limit_mb} MB.")
        return _read(self._notebooks)

    def read_others(self) -> dict[str, bytes]:
        """The other files that the lab takes, by path."""
        return _read(self._others)

    def read_pictures(self) -> dict[str, bytes]:
        """The pictures, by path. One that is past the limit, or cannot be opened, is empty."""
        pictures = dict.fromkeys(self._picture_names[:MAX_OTHERS], b"")
        for name, path in self._pictures.items():
            with suppress(OSError):
                pictures[name] = path.read_bytes()
        return pictures

    def exchange_files(self) -> dict[str, bytes]:
        """Those of `EXCHANGE_FILES` that it has."""
        paths = (self.folder / name for name in EXCHANGE_FILES)
        return {
            path.name: path.read_bytes()
            for path in paths
            if path.is_file() and not path.is_symlink() and path.stat().st_size < 1000
        }

    @cached_property
    def stamp(self) -> str:
        """The text of its timestamp.txt; empty if it has none."""
        return self.exchange_files().get(STAMP, b"").decode("utf-8-sig", "replace").strip()


def contents_digest(folder: Path) -> str:
    """A digest of a student's own files in a folder, whatever they are called."""
    work = Submission("", folder, others_mb=PICTURES_MB)
    paths = (work._notebooks | work._others | work._pictures).values()
    return hashlib.sha256(
        "".join(sorted(_digest({"": path}) for path in paths)).encode()
    ).hexdigest()


def _digest(paths: dict[str, Path]) -> str:
    digest = hashlib.sha256()
    for name, path in paths.items():
        digest.update(name.encode())
        with suppress(OSError), path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _read(paths: dict[str, Path]) -> dict[str, bytes]:
    try:
        return {name: path.read_bytes() for name, path in paths.items()}
    except OSError as error:
        raise Unreadable(f"It cannot be opened: {error.strerror}.") from None
