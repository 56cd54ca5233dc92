"""The cells of a graded copy, as feedback, the report and the desk show them."""

from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_utils.grading.notebook import safe_html
from course_utils.grading.notebook.lab import Cell, Lab, Notebook
from course_utils.grading.notebook.prose import tags

NOT_RUN = '<p class="soft">(Grading does not run the experiment that stands here.)</p>'


@dataclass(frozen=True)
class Shown:
    """One cell, for the `cell` macro of work.html. Its code and prose are safe HTML."""

    key: str  # as `Lab.key` has it
    is_own: bool  # whether the student wrote it
    code: str = ""
    prose: str = ""
    outputs: list[dict[str, Any]] = field(default_factory=list)


def show(lab: Lab, notebook: Notebook, cells: list[dict[str, Any]]) -> list[Shown]:
    """These cells of a graded copy of the notebook."""
    source = {cell.id: cell for cell in notebook.cells}
    return [_show(lab, notebook, source, cell) for cell in cells]


def _show(lab: Lab, notebook: Notebook, source: dict[str, Cell], cell: dict[str, Any]) -> Shown:
    graded, text = Cell("", cell), "".join(cell["source"])
    ours, is_own = source.get(graded.id), graded.role == "answer" or "added" in graded.tags
    key = lab.key(notebook.name, graded.id)
    if graded.is_skipped:
        return Shown(key, is_own, prose=NOT_RUN)
    if not graded.is_code:
        if ours and not is_own and not ours.is_code:  # it may have been reworded since
            offers = "".join(text.partition(tags.WRAPPER)[1:])  # stray work, under a task
            return Shown(key, is_own, prose=_given(lab, notebook, ours, offers))
        return Shown(key, is_own, prose=_prose(lab, notebook, cell, text))
    outputs = cell["outputs"]
    if graded.role == "test":
        if ours in notebook.judged_tests or not text.strip():
            return Shown(key, is_own)
        outputs = outputs[:-1]  # the last is its verdict, which is shown apart
    return Shown(key, is_own, code=highlighted(text), outputs=list(map(_output, outputs)))


@lru_cache(maxsize=256)  # the same for nearly the whole class, and its pictures take a while
def _given(lab: Lab, notebook: Notebook, cell: Cell, offers: str) -> str:
    return _prose(lab, notebook, cell.released, f"{cell.text}\n\n{offers}" if offers else cell.text)


def _prose(lab: Lab, notebook: Notebook, cell: dict[str, Any], text: str) -> str:
    return safe_html.render(text, safe_html.pictures(cell, lab.files), safe_html.preamble(notebook))


def _output(output: dict[str, Any]) -> dict[str, Any]:
    if "text" in output:
        return output | {"text": "".join(output["text"])}
    data = {kind: "".join(value) for kind, value in output["data"].items()}
    if "text/html" in data:
        data["text/html"] = safe_html.sanitize(data["text/html"])
    return {"data": data}


@lru_cache(maxsize=1024)
def highlighted(code: str) -> str:
    """Python as safe HTML, in the classes that style.css colours."""
    return highlight(code, PythonLexer(), HtmlFormatter(nowrap=True))
