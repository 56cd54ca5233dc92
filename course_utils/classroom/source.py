"""Read a lab's source notebooks, and strip them as nbgrader does to see what a student gets."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import chdir
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from nbformat import NotebookNode, from_dict
from nbformat.v4.rwbase import rejoin_lines
from nbgrader import preprocessors as stock
from nbgrader.converters import GenerateAssignment
from nbgrader.nbgraderformat import MetadataValidator, SchemaTooOldError
from nbgrader.utils import find_all_files
from traitlets.utils.importstring import import_item

from course_utils.classroom.course import Course
from course_utils.classroom.names import require_findable
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Cell, Lab, Notebook, Place, scripts_among
from course_utils.grading.notebook.read import attachments
from course_utils.grading.notebook.statements import canonical

PYTHON = {"name": "python3", "display_name": "Python 3", "language": "python"}
MADE_UP_ID = "auto-"  # starts the id of a cell that the source gives none
FOR_PEOPLE = {".md", ".rst", ".pdf", ".html", ".docx", ".png", ".jpg", ".jpeg", ".gif", ".svg"}
# By these, code may read a file that it never names.
LISTING = r"\b(r?glob|listdir|iterdir|scandir|walk)\("
STRIPPING = (stock.ClearSolutions, stock.ClearHiddenTests, stock.ClearMarkScheme)
DONE_ELSEWHERE = (stock.InstantiateTests, stock.SaveCells, stock.CheckCellMetadata)


def read_lab(course: Course, name: str, generated: Mapping[Place, str] | None = None) -> Lab:
    """The lab, as the config's `GenerateAssignment.preprocessors` would release it. Nothing runs.

    AUTOTEST lines stay as comments, except in the cells whose text is in `generated`.
    """
    if name not in course.labs():
        labs = ", ".join(course.labs()) or "none"
        raise CourseError(f"There is no lab called {name!r}; this course has {labs}.")
    require_findable(name, "lab")
    folder = course.folder("source", name)
    paths = sorted(path for path in folder.glob("*.ipynb") if not path.name.startswith("."))
    notebooks = tuple(_read_notebook(course, path, generated or {}) for path in paths)
    beside = map(Path, find_all_files(str(folder), [*course.directory.ignore, "*.ipynb"]))
    files = {str(file.relative_to(folder)): file.read_bytes() for file in sorted(beside)}
    replaceable = frozenset(course.config.Autograde.get("exclude_overwriting", {}).get(name, ()))
    ignore = stock.IgnorePattern(config=course.config)
    stderr = ignore.pattern if ignore.enabled else ""
    parts = [*_what_grades(course, notebooks, files), sorted(replaceable), stderr]
    digest = hashlib.sha256(repr(parts).encode()).hexdigest()
    return Lab(name, notebooks, files, digest, replaceable, stderr)


def find_cell(lab: Lab, key: str) -> tuple[Notebook, Cell]:
    """The question with this `Lab.key`, and its notebook. Raises `CourseError` if there is none."""
    if key not in lab.questions:
        raise CourseError(f"{lab.name} has no question called {key!r}.")
    notebook = lab.notebook(lab.places[key].notebook)
    return notebook, next(cell for cell in notebook.cells if cell.id == lab.places[key].cell)


def _read_notebook(course: Course, path: Path, generated: Mapping[Place, str]) -> Notebook:
    try:
        source = rejoin_lines(from_dict(json.loads(path.read_bytes())))
        # Other metadata, such as saved widgets, can hold the model answers' output.
        kernel = dict(source.metadata.get("kernelspec", PYTHON))
        _require_python(path, kernel, source.metadata.get("language_info", {}))
        with chdir(course.root):  # the header's path starts there
            cells = tuple(_strip(course, path, source, generated))
    except CourseError:
        raise
    except SchemaTooOldError:
        raise CourseError(f"{path} has old metadata: run `nbgrader update` on it.") from None
    except Exception as error:
        cause = str(error).strip().partition("\n")[0][:300]
        raise CourseError(f"{path} is not a valid nbgrader notebook: {cause}") from None
    return Notebook(path.stem, cells, {"kernelspec": kernel, "language_info": {"name": "python"}})


def _require_python(path: Path, kernel: dict[str, str], info: dict[str, str]) -> None:
    language = kernel.get("language") or info.get("name") or "python"
    if not language.lower().startswith("python"):
        raise CourseError(
            f"{path} has the kernel {kernel.get('name')!r}, for {language}, and this grader runs "
            "only Python. Keep that lab in a course folder of its own, under stock nbgrader."
        )


def _strip(
    course: Course, path: Path, nb: NotebookNode, generated: Mapping[Place, str]
) -> Iterator[Cell]:
    """Run the release's stages. A cell's source is its text before anything is taken out."""
    about = {"assignment": path.parent.name, "notebook": path.stem, "student": "."}
    resources = {"nbgrader": about, "metadata": {"path": str(path.parent), "name": path.stem}}
    listed = GenerateAssignment(course.directory, config=course.config).preprocessors
    stages = [import_item(stage) if isinstance(stage, str) else stage for stage in listed]
    stages = [stage for stage in stages if stage not in DONE_ELSEWHERE]
    first = next((i for i, stage in enumerate(stages) if issubclass(stage, STRIPPING)), len(stages))

    for stage in stages[:first]:
        nb, resources = stage(config=course.config)(nb, resources)
    MetadataValidator().validate_nb(nb)
    _give_ids(nb)
    originals = {}
    for cell in nb.cells:
        place = Place(path.stem, cell.metadata.get("nbgrader", {}).get("grade_id", cell.id))
        cell.source = generated.get(place, cell.source)
        originals[cell.id] = cell.source, attachments(cell), place in generated
    for stage in stages[first:]:
        nb, resources = _naming_the_cell(stage(config=course.config), nb, resources)
    _give_ids(nb)
    for cell in nb.cells:
        text, pictures, is_generated = originals.get(cell.id, (cell.source, {}, False))
        yield Cell(text, _tidy(json.loads(json.dumps(cell))), pictures, is_generated)


def _naming_the_cell(stage: Any, nb: NotebookNode, resources: dict) -> tuple[NotebookNode, dict]:
    """Run a stage. nbgrader's errors do not say where, so each cell is then tried alone."""
    stage.log.disabled, was_disabled = True, stage.log.disabled
    texts = [cell.source for cell in nb.cells]
    try:
        return stage(nb, resources)
    except RuntimeError:
        for cell, text in zip(nb.cells, texts, strict=True):
            cell.source = text
            try:
                stage(from_dict({"cells": [cell], "metadata": nb.metadata}), resources)
            except RuntimeError as error:
                cause = " ".join(str(error).split()).rstrip(".")
                raise ValueError(f"in {Cell('', cell).label}, {cause}.") from None
        raise
    finally:
        stage.log.disabled = was_disabled


def _give_ids(nb: NotebookNode) -> None:
    """A made-up id comes from the cell's text, so that it does not change when others are added."""
    taken = set()
    for cell in nb.cells:
        name = cell.metadata.get("nbgrader", {}).get("grade_id") or cell.source
        while not cell.get("id") or cell.id in taken:
            name = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:12]
            cell["id"] = MADE_UP_ID + name
        taken.add(cell.id)


def _tidy(cell: dict[str, Any]) -> dict[str, Any]:
    kept = ("nbgrader", "tags", "editable", "deletable", "jupyter")
    cell["metadata"] = {key: cell["metadata"][key] for key in kept if key in cell["metadata"]}
    # A picture in a model answer goes with the answer.
    shown = {unquote(name) for name in re.findall(r"attachment:([^)\"'>]+)", cell["source"])}
    if pictures := {k: v for k, v in cell.pop("attachments", {}).items() if k in shown}:
        cell["attachments"] = pictures
    return cell


def _what_grades(
    course: Course, notebooks: tuple[Notebook, ...], files: dict[str, bytes]
) -> Iterator[object]:
    """All in a lab that can change a grade: no prose, no comment, and no cell that is skipped."""
    autotest = stock.InstantiateTests(config=course.config)
    templates = course.root / autotest.autotest_filename
    for notebook in notebooks:
        yield notebook.name, list(notebook.questions.items())
        for cell in notebook.code("given", "answer", "test"):
            yield cell.role, cell.role != "given" and cell.id, cell.is_editable, cell.is_intended
            for text in cell.source, cell.text:
                yield canonical(text)
                if lines := re.findall(f".*{re.escape(autotest.autotest_delimiter)}.*", text):
                    yield lines, templates.exists() and templates.read_bytes()
    cells = (cell for notebook in notebooks for cell in notebook.code("given", "answer", "test"))
    scripts = scripts_among(files)
    code = "\n".join(map(canonical, [*scripts.values(), *(cell.source for cell in cells)]))
    for name, content in files.items():
        if name in scripts:
            yield name, canonical(scripts[name])
        elif _may_be_data(Path(name), code):
            yield name, hashlib.sha256(content).hexdigest()


def _may_be_data(path: Path, code: str) -> bool:
    """A handout, a picture or a hidden file is data only if the code shows signs of reading it."""
    if not (path.suffix.lower() in FOR_PEOPLE or path.name.startswith((".", "README"))):
        return True
    return bool(re.search(rf"{re.escape(path.suffix or path.name)}\b|{LISTING}", code))
