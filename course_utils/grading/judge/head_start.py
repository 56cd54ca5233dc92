"""A head start for judges: what each would otherwise do for itself, at its first submission."""

import json
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from course_utils.grading.judge import servers

if TYPE_CHECKING:
    from course_utils.grading.notebook.lab import Lab


def from_source(folder: Path) -> None:
    """Start on the lab that seems to be in this folder, before the course's config has been read.

    If the config has it elsewhere, or adds to it, only some time is lost.
    """
    servers.first()  # before anything else is imported
    from course_utils.grading.notebook.lab import Cell, Lab, Notebook

    import_module("course_utils.grading.judge.grade")
    notebooks = []
    for path in sorted(folder.glob("*.ipynb")):
        saved = json.loads(path.read_bytes())["cells"]
        cells = (cell | {"source": "".join(cell["source"])} for cell in saved)
        notebooks.append(Notebook(path.stem, tuple(Cell(cell["source"], cell) for cell in cells)))
    scripts = {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.py")}
    _import_for(Lab(folder.name, tuple(notebooks), scripts))


def for_lab(lab: "Lab", secrets: tuple[str, ...]) -> None:
    """Start the lab's fork server, import the checks that it uses, and survey the files."""
    from course_utils.grading.judge.survey import survey

    _import_for(lab)
    survey(lab, secrets)


def _import_for(lab: "Lab") -> None:
    servers.for_lab(lab)
    for name in sorted(name for name in lab.modules if name.startswith("course_utils.")):
        with suppress(ImportError):  # it is a name in a module
            import_module(name)
