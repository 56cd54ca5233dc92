"""The files in a zip or a folder, or one notebook. Escaping paths and huge sizes are refused."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from os.path import commonpath
from pathlib import Path

from course_utils.classroom.submission import is_notebook
from course_utils.errors import CourseError
from course_utils.grading.protocol.limits import MB

MAX_FILES = 100_000
Files = dict[str, Callable[[], bytes]]  # by path, with `/` between its parts


@contextmanager
def open_archive(source: Path | bytes, label: str, limit_mb: int) -> Iterator[Files]:
    """Yield a function to read each file that is not hidden. Errors call the source `label`."""
    if isinstance(source, Path) and (source.is_dir() or is_notebook(Path(source.name))):
        paths = _on_disk(source)
        _check_size([path.stat().st_size for path in paths.values()], label, limit_mb)
        yield _visible({name: path.read_bytes for name, path in paths.items()})
        return
    try:
        file = source if isinstance(source, Path) else io.BytesIO(source)
        archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
    except zipfile.BadZipFile:
        raise CourseError(f"{label} is not a zip file or a folder, or was cut short.") from None
    except UnicodeDecodeError:
        raise CourseError(f"{label} has names that are not UTF-8: unzip it first.") from None
    with archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        _check_size([entry.file_size for entry in entries], label, limit_mb)
        for entry in entries:
            if re.search(r"^[/\\]|^[A-Za-z]:[/\\]|(^|[/\\])\.\.([/\\]|$)", entry.filename):
                raise CourseError(f"{label} is refused: {entry.filename} leads outside it.")
        yield _visible({entry.filename: partial(_read, archive, entry) for entry in entries})


def saved_at(source: Path) -> float:
    """When the zip or the notebook, or the last file of the folder, was written."""
    return max((path.stat().st_mtime for path in _on_disk(source).values()), default=0)


def may_hold_notebook(name: str) -> bool:
    """Whether a file so named is a notebook, or a zip in which one may be."""
    return is_notebook(Path(name)) or name.lower().endswith(".zip")


def outer_folder(files: Files) -> str:
    """The folders that are around every file, with a `/` after each."""
    shared = commonpath([path.rpartition("/")[0] for path in files] or [""])
    return f"{shared}/" if shared and all(path.startswith(shared) for path in files) else ""


def _on_disk(source: Path) -> dict[str, Path]:
    if not source.is_dir():
        return {source.name: source}
    paths = (path for path in sorted(source.rglob("*")) if path.is_file() and not path.is_symlink())
    return {path.relative_to(source).as_posix(): path for path in paths}


def _read(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(entry) as file:
            return file.read(entry.file_size)  # no more than it declared
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise CourseError(f"{entry.filename} cannot be unzipped ({error}).") from None


def _check_size(sizes: list[int], label: str, limit_mb: int) -> None:
    if sum(sizes) > limit_mb * MB or len(sizes) > MAX_FILES:
        raise CourseError(
            f"{label} holds more than the limit of {limit_mb} MB or {MAX_FILES} files."
        )


def _visible(files: Files) -> Files:
    return {
        path: read for path, read in files.items() if not re.search(r"(^|/)(\.|__MACOSX)", path)
    }
