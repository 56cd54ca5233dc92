"""A release as notebooks that need nothing beside them: for Colab, VS Code or a lone download."""

import base64
import hashlib
import inspect
import io
import json
import zipfile
from contextlib import suppress
from importlib.metadata import packages_distributions
from pathlib import Path
from typing import Any

from nbformat.v4 import new_code_cell

from course_utils.classroom.course import Course
from course_utils.classroom.outputs import release, unpack
from course_utils.classroom.source import PYTHON
from course_utils.errors import CourseError
from course_utils.files import require_replaceable
from course_utils.grading.notebook import kit, safe_html
from course_utils.grading.notebook.lab import Lab, Notebook, scripts_among
from course_utils.grading.notebook.statements import imported_modules
from course_utils.grading.notebook.write import as_file
from course_utils.grading.protocol.limits import MB

SHARE = 1 / 2  # of the size limit on handed-in notebooks; the rest is for the student's output
FOLDED = {"cellView": "form", "jupyter": {"source_hidden": True}}  # in Colab; in JupyterLab
SEAL = "packaged"  # in a notebook's metadata: a digest of its cells, as we wrote them


def package(course: Course, lab: Lab, output: Path | None) -> str:
    """Vet the lab, count it as released, and write each notebook with the kit in it.

    `output` is a file, or a folder if the lab has several notebooks. Returns what to tell the
    instructor. Raises `CourseError`, and writes nothing, if the lab is unfit to hand out.
    """
    paths = _destinations(course, lab, output)
    vetted = release.vet_release(course, lab)
    program = _program(vetted)
    texts = {paths[nb.name]: _alone(vetted.lab, nb, program) for nb in vetted.lab.notebooks}
    _require_room(course, lab, sum(map(len, texts.values())))
    release.enter(course, lab.name)
    lines = [*vetted.notices, *release.record(course, vetted)]
    for path, text in texts.items():
        course.write(path, text)
        lines.append(f"Wrote {path} ({len(text) / 1000:,.0f} kB). It needs nothing beside it.")
    return "\n".join(lines)


def _destinations(course: Course, lab: Lab, output: Path | None) -> dict[str, Path]:
    """Where each notebook goes, by its name. By default it keeps that name, for handing in."""
    if output and len(lab.notebooks) == 1:
        paths = {lab.notebooks[0].name: output}
    elif output and (output.suffix == ".ipynb" or output.is_file()):
        raise CourseError(f"{lab.name} has several notebooks: give a folder as --output.")
    else:
        folder = output or course.root / "reports" / f"{lab.name}-colab"
        paths = {notebook.name: folder / notebook.file for notebook in lab.notebooks}
    sources = [course.folder("source", name).resolve() for name in course.labs()]
    for path in paths.values():
        require_replaceable(path, ".ipynb")
        if any(map(path.resolve().is_relative_to, sources)):
            raise CourseError(f"{path} is in a lab's source folder: choose another --output.")
        if path.exists() and path.stat().st_size and not _is_as_packaged(path):
            raise CourseError(
                f"{path} is not as `course package` wrote it, and may hold someone's work: "
                "move it away, or choose another --output."
            )
    return paths


def _alone(lab: Lab, notebook: Notebook, program: str) -> str:
    """The text of the released notebook, with the kit above its first code cell."""
    cells = [dict(cell) for cell in release.released_cells(notebook)]
    for cell in cells:
        if cell["cell_type"] == "markdown":
            cell["source"] = kit.with_pictures(cell["source"], safe_html.pictures(cell, lab.files))
    code = [place for place, cell in enumerate(cells) if cell["cell_type"] == "code"]
    if program and code:
        metadata = FOLDED | {"editable": False, "deletable": False}
        cells.insert(code[0], new_code_cell(kit.cell_text(program), id=kit.MARK, metadata=metadata))
    # The instructor's own kernel is not on the student's machine.
    return as_file(cells, notebook.metadata | {"kernelspec": PYTHON, SEAL: _seal(cells)}) + "\n"


def _program(vetted: release.Release) -> str:
    """Code that unpacks the lab's files and labkit; empty if it needs neither."""
    lab, files = vetted.lab, release.student_files(vetted)
    labkit = {name: content for name, content in files.items() if name.startswith("labkit/")}
    if not (labkit or lab.files):
        return ""
    # Named for its content, so that two labs, or two releases of one, can share a folder.
    hidden = f".labkit-{hashlib.sha256(_zipped(labkit)).hexdigest()[:10]}" if labkit else ""
    files = lab.files | {f"{hidden}/{name}": content for name, content in labkit.items()}
    archive = base64.b64encode(_zipped(files)).decode()
    return f"{inspect.getsource(unpack)}\nunpack({archive!r}, {hidden!r}, {_packages(lab, labkit)})"


def _zipped(files: dict[str, bytes]) -> bytes:
    """With no dates in it, so that the same files give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name in sorted(files):
            archive.writestr(zipfile.ZipInfo(name), files[name], zipfile.ZIP_DEFLATED, 9)
    return content.getvalue()


def _packages(lab: Lab, labkit: dict[str, bytes]) -> dict[str, str]:
    """The installed packages that a student's copy imports, each with pip's name for it."""

    def imported(code: list[str]) -> set[str]:
        return {name.partition(".")[0] for text in code for name in imported_modules(text)}

    cells = [cell.text for notebook in lab.notebooks for cell in notebook.cells if cell.is_code]
    modules = imported([*cells, *lab.scripts])
    modules |= imported([*scripts_among(labkit).values()]) - {"pandas"}  # only if a lab has tables
    modules -= {"labkit", "course_utils", *lab.own_modules}
    owners = packages_distributions()
    return {module: owners[module][0] for module in sorted(modules & owners.keys())}


def _require_room(course: Course, lab: Lab, size: int) -> None:
    """The kit comes back in every submission, and must not make one too large to grade."""
    limit = course.settings.notebook_mb
    if size > SHARE * limit * MB:
        largest = max(lab.files, key=lambda name: len(lab.files[name]), default="")
        remedy = f"Make {largest} smaller, or raise" if largest else "Raise"
        raise CourseError(
            f"With its files inside, {lab.name} is {size / MB:.1f} MB: over {SHARE:.0%} of the "
            f"{limit} MB that a student may hand in. {remedy} c.Grader.notebook_mb."
        )


def _is_as_packaged(path: Path) -> bool:
    """Whether we wrote this notebook, and nobody has typed in it since."""
    with suppress(ValueError, KeyError, TypeError):
        notebook = json.loads(path.read_bytes())
        return notebook["metadata"][SEAL] == _seal(notebook["cells"])
    return False


def _seal(cells: list[dict[str, Any]]) -> str:
    texts = ["".join(cell["source"]) for cell in cells]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]
