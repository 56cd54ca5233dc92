"""Turn `### AUTOTEST` lines into tests, with nbgrader's own preprocessor."""

import logging
import tempfile
from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import Any

from nbformat import NotebookNode, from_dict
from nbgrader.preprocessors import InstantiateTests
from nbgrader.preprocessors.instantiatetests import CellExecutionError
from nbgrader.utils import is_grade

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import memos
from course_utils.classroom.source import read_lab
from course_utils.errors import CourseError
from course_utils.files import write_whole
from course_utils.grading.notebook.lab import Cell, Lab, Notebook, Place


class _Instantiate(InstantiateTests):
    """Holds an error back until nbgrader has shut its kernel down, and names its cell."""

    def preprocess(self, nb: NotebookNode, resources: Any) -> Any:
        """Raises ValueError if a cell did."""
        self._failure = ""
        nb, resources = super().preprocess(nb, resources)
        self._client.stop_channels()
        if self._failure:
            raise ValueError(self._failure)
        return nb, resources

    def preprocess_cell(self, cell: NotebookNode, resources: Any, index: int) -> Any:
        """Does nothing once a cell has failed."""
        self._client = self.kc
        try:
            if not self._failure:
                return super().preprocess_cell(cell, resources, index)
        except CellExecutionError as error:
            self._failure = f"in {Cell('', cell).label}, {error.ename}: {error.evalue}"
            self.kc.kernel_info(reply=True)  # it answers once it is through with that cell
        except Exception as error:
            cause = str(error) if is_grade(cell) else "there is an AUTOTEST line, but no points"
            self._failure = f"in {Cell('', cell).label}, {cause}"
        return cell, resources


def with_new_tests(course: Course, lab: Lab) -> Lab:
    """The lab with its tests made afresh. If it has any, its model answers run in a kernel."""
    generated: dict[Place, str] = {}
    for notebook in lab.notebooks:
        generated |= _generate(course, lab, notebook)
    return _with(course, lab, generated)


def with_kept_tests(course: Course, lab: Lab) -> Lab:
    """The lab with the tests that were released. They are made again if its code has changed."""
    kept = memos.recall(course, lab.name, "autotests", lab.digest)
    if kept is None:
        lab = with_new_tests(course, lab)
        keep_tests(course, lab)
        return lab
    return _with(course, lab, {Place(notebook, cell): text for notebook, cell, text in kept})


def keep_tests(course: Course, lab: Lab) -> None:
    """Keep the lab's generated tests in the gradebook, for `with_kept_tests`."""
    tests = [(nb.name, c.id, c.source) for nb in lab.notebooks for c in nb.cells if c.generated]
    memos.keep(course, lab.name, "autotests", lab.digest, tests)


def _with(course: Course, lab: Lab, generated: dict[Place, str]) -> Lab:
    return replace(read_lab(course, lab.name, generated), digest=lab.digest) if generated else lab


def _generate(course: Course, lab: Lab, notebook: Notebook) -> dict[Place, str]:
    stage = _Instantiate(config=course.config, log=logging.Logger("unheard", logging.CRITICAL))
    if not any(stage.autotest_delimiter in cell.source for cell in notebook.cells if cell.is_code):
        return {}
    cells = [cell.released | {"source": cell.source} for cell in notebook.cells]
    nb = from_dict({"cells": cells, "metadata": notebook.metadata})
    # It runs in a copy, as the model answers may write files. Its templates may be in the root.
    with tempfile.TemporaryDirectory() as folder, chdir(course.root):
        for name, content in lab.files.items():
            write_whole(Path(folder, name), content)
        try:
            nb, _ = stage.preprocess(nb, {"metadata": {"path": folder}})
        except Exception as error:
            cause = " ".join(str(error).split())[:300]
            raise CourseError(f"AUTOTEST failed on {notebook.file}: {cause}.") from None
    return {
        Place(notebook.name, cell.id): made.source
        for cell, made in zip(notebook.cells, nb.cells, strict=True)
        if made.source != cell.source
    }
