"""Vet a lab before students get it, and work out the files of ours that they need."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from nbformat import from_dict
from nbgrader.api import Gradebook
from nbgrader.utils import compute_checksum

from course_utils.classroom import autotests, vetting
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import store
from course_utils.classroom.vetting import Finding
from course_utils.errors import CourseError
from course_utils.grading.job import Vetting
from course_utils.grading.notebook.lab import Lab, Notebook
from course_utils.grading.notebook.statements import imported_modules, statements
from course_utils.imports import PACKAGE, files_behind

MAX_REASONS = 8


@dataclass(frozen=True)
class Release:
    """A lab that is fit to hand out."""

    lab: Lab  # with its AUTOTEST lines made into tests
    vetting: dict[str, Vetting]
    notices: list[str]


def vet_release(course: Course, lab: Lab) -> Release:
    """Raises `CourseError`, with a line for each reason, if the lab leaks or misgrades."""
    names = {notebook.name for notebook in lab.notebooks}
    for name in sorted(names):
        if (copy := re.fullmatch(r"(.+)-Copy\d+", name)) and copy[1] in names:
            raise CourseError(f"{name}.ipynb is Jupyter's copy of {copy[1]}.ipynb: move it away.")
    lab = autotests.with_new_tests(course, lab)
    found = vetting.try_tests(course, lab)
    findings = [*vetting.leak_findings(course, lab), *vetting.grading_findings(lab, found)]
    return Release(lab, found, _passed(findings))


def enter(course: Course, lab: str) -> None:
    """Make the lab known to the gradebook. One that it knows keeps its due date."""
    with Gradebook(course.directory.db_url, course.directory.course_id) as gradebook:
        gradebook.update_or_create_assignment(lab)
    if course.database_file:
        course.share(course.database_file)


def record(course: Course, release: Release) -> list[str]:
    """Put the release in the gradebook, which must know the lab. Returns what a TA should know."""
    with course.lock(release.lab.name):
        autotests.keep_tests(course, release.lab)
        vetting.keep_vetting(course, release.lab, release.vetting)
        return store.prepare(course, release.lab, releasing=True)


def released_cells(notebook: Notebook) -> list[dict[str, Any]]:
    """The cells that a student gets.

    Validate passes a test cell with no code. In a lab that uses labkit, such a cell gets a line
    that fails it while its exercise is not started.
    """
    uses_labkit = any("labkit.setup()" in cell.text for cell in notebook.code("given"))
    cells = {cell: cell.released for cell in notebook.cells}
    for test in notebook.code("test") if uses_labkit else ():
        names = [min(cell.asks_for, default=cell.id) for cell in notebook.answers_of(test)]
        if names and not statements(test.text):
            lines = [*test.text.splitlines(), *(f"labkit.started({name!r})" for name in names)]
            cells[test] = cell = from_dict(test.released | {"source": "\n".join(lines).strip()})
            cell.metadata.nbgrader.checksum = compute_checksum(cell)
    return list(cells.values())


def student_files(release: Release) -> dict[str, bytes]:
    """The part of labkit that the release imports, with set-up notes. Without it, nothing."""
    lab = release.lab
    code = [cell.text for notebook in lab.notebooks for cell in notebook.cells if cell.is_code]
    modules = {name for text in [*code, *lab.scripts] for name in imported_modules(text)}
    modules = {name for name in modules if name.partition(".")[0] == "labkit"}
    if not modules or "labkit" in lab.own_modules:
        return {}
    examples = {k: v for found in release.vetting.values() for k, v in found.self_checks.items()}
    paths = files_behind(["labkit", "labkit.core", *modules, *_frozen_modules(examples)])
    files = {path.relative_to(PACKAGE).as_posix(): path.read_bytes() for path in paths}
    files["labkit/examples.json"] = f"{json.dumps(examples)}\n".encode()
    for path in (PACKAGE / "template" / "student").iterdir():
        if path.name not in lab.files:  # a lab may bring its own
            notebooks = " ".join(notebook.file for notebook in lab.notebooks)
            files[path.name] = path.read_bytes().replace(b"{lab}.ipynb", notebooks.encode())
    return files


def _passed(findings: list[Finding]) -> list[str]:
    """Their sentences, so long as none of them refuses the release."""
    if reasons := [finding.sentence for finding in findings if finding.refuses]:
        if len(reasons) > MAX_REASONS:
            reasons[MAX_REASONS:] = [f"And {len(reasons) - MAX_REASONS} more."]
        raise CourseError("\n".join(reasons))
    return [finding.sentence for finding in findings]


def _frozen_modules(frozen: Any) -> Iterator[str]:
    """The modules that frozen self-checks name, and so import when they are thawed."""
    match frozen:
        case {"labkit": [str(module), str()]}:
            yield f"labkit.{module}"
        case dict() | list():
            for item in frozen.values() if isinstance(frozen, dict) else frozen:
                yield from _frozen_modules(item)
