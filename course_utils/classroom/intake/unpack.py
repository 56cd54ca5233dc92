"""One attempt's files in a download, as they are to lie in `submitted/`."""

import re
from contextlib import suppress
from pathlib import Path, PurePosixPath

from course_utils.classroom.course import Course
from course_utils.classroom.intake.archive import Files, open_archive
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.submission import EXCHANGE_FILES, is_for_markers, is_notebook, is_other
from course_utils.errors import CourseError
from course_utils.grading.notebook.choose import likeliest
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.prose.pictures import is_picture
from course_utils.grading.notebook.read import Unreadable, read_cells
from course_utils.grading.notebook.repair import repair

LONGEST = 240  # bytes in a file's name, which leaves room for the name of its part-written copy


def unpack(
    course: Course,
    lab: Lab,
    files: Files,
    own: dict[str, Match],
    skipped: dict[str, str],
    is_extra: bool,
) -> dict[str, bytes]:
    """A student's notebooks, zipped or not, and what else the lab takes, by their new names.

    It adds to `skipped` the paths that it leaves out, each with the reason. Files with no
    notebook are left out, unless this `is_extra` to an earlier attempt.
    """

    def is_wanted(name: str) -> bool:
        path = Path(name)
        is_taken = lab.takes_files or is_picture(name)
        return is_notebook(path) or (is_taken and _can_be_written(path) and is_other(path))

    found, stamps = [], {}
    for path, match in own.items():
        file = re.sub(r"(^|/)[./]+", r"\1", match.file)  # so that no name leads anywhere else
        if not match.file:
            continue
        if file in EXCHANGE_FILES and not match.receipt.lms:  # not a student's upload
            stamps[file] = files[path]()
        elif file.lower().endswith(".zip"):
            try:
                with open_archive(files[path](), path, course.settings.notebook_mb) as inner:
                    found += [(name, read()) for name, read in inner.items() if is_wanted(name)]
            except CourseError as error:
                skipped[path] = str(error)
        elif is_wanted(file):
            found.append((file, files[path]()))
        elif "labkit" not in PurePosixPath(file).parts:  # the whole release is often handed in
            skipped[path] = "not a notebook"
    notebooks = [(name, content) for name, content in found if is_notebook(Path(name))]
    if not (notebooks or is_extra):
        skipped |= {path: "no notebook came with it" for path in own if is_for_markers(Path(path))}
        return stamps
    home, others = PurePosixPath(notebooks[0][0] if notebooks else "").parent, {}
    for name, content in found:
        if PurePosixPath(name).is_relative_to(home):
            others[PurePosixPath(name).relative_to(home)] = content
        elif is_for_markers(PurePosixPath(name)):
            others.setdefault(PurePosixPath(name), content)
    beside = {str(name): data for name, data in others.items() if name.parts and is_other(name)}
    return stamps | beside | _named(lab, notebooks)


def _named(lab: Lab, notebooks: list[tuple[str, bytes]]) -> dict[str, bytes]:
    """Each under the source's name for it, the only one that nbgrader opens, if that is clear."""
    guesses = [_source_name(lab, name, content) for name, content in notebooks]
    names = [
        guess
        if guess and guesses.count(guess) == 1
        else PurePosixPath(name).name[-LONGEST // 4 :].lstrip(".")
        for guess, (name, _) in zip(guesses, notebooks, strict=True)
    ]
    return {
        name if names.count(name) == 1 else f"{number + 1}-{name}": notebooks[number][1]
        for number, name in enumerate(names)
    }


def _source_name(lab: Lab, name: str, content: bytes) -> str | None:
    if len(lab.notebooks) == 1:
        return lab.notebooks[0].file
    with suppress(Unreadable):
        cells = read_cells(content)
        notebook = likeliest(lab, name, cells)
        repair(notebook, cells, lab.name)
        return notebook.file
    return None


def _can_be_written(path: Path) -> bool:
    return bool(path.parts) and all(len(p.encode(errors="replace")) <= LONGEST for p in path.parts)
