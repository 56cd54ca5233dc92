"""Write a graded notebook. It holds no hidden test, no model answer, and nothing that runs."""

import base64
import json
import re
from typing import Any

from course_utils.grading.notebook.prose.renderer import Renderer
from course_utils.grading.notebook.step import Step
from course_utils.grading.notebook.written import Written

CELLS_OF_OUTPUT = 20  # a whole notebook keeps this many times one cell's limit
MAX_OUTPUTS = 500  # of one cell
ANSI = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f]")


def graded_copy(
    steps: list[Step],
    outputs: dict[Step, object],
    remarks: dict[Step, str],
    metadata: dict[str, Any],
    output_kb: int,
) -> str:
    """The text of the notebook as the grader ran it.

    `outputs` are as a student process sent them, so any part may be junk. A remark is ours, and
    comes last under its cell: a test's verdict, or why another cell was stopped.
    """
    room = CELLS_OF_OUTPUT * 1024 * output_kb
    cut = _stream("stderr", f"Output cut at the limit of {output_kb} kB.")
    cells, written = [], Written(steps)
    for number, step in enumerate(steps):
        cell = _cell(step, number)
        if not step.is_code:
            cell["source"] = written.source(step)
        else:
            sent = outputs.get(step)
            items = sent[:MAX_OUTPUTS] if isinstance(sent, list) else []
            shown = [output for item in items if (output := _output(item, cut, written.renderer))]
            room -= len(json.dumps(shown))
            cell["outputs"] = [cut] if room < 0 and shown else shown
            has_drawn = any("image/png" in output.get("data", ()) for output in cell["outputs"])
            saved = written.pictures(step.work) if step.work and not has_drawn else ""
            for markup in filter(None, [saved, written.offers(step)]):
                cell["outputs"].append(_display("text/html", markup))
            if step in remarks:
                stream = "stdout" if step.role == "test" else "stderr"
                cell["outputs"].append(_stream(stream, remarks[step]))
        cells.append(cell)
    return as_file(cells, metadata, indent=None)  # indenting takes ten times as long


def as_file(cells: list[dict[str, Any]], metadata: dict[str, Any], indent: int | None = 1) -> str:
    """The text of an .ipynb file with these cells."""
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
    return json.dumps(notebook, indent=indent)


def plain(text: str) -> str:
    """The text without escape codes, or characters that cannot be saved."""
    return ANSI.sub("", text).encode(errors="replace").decode()


def _cell(step: Step, number: int) -> dict[str, Any]:
    added: dict[str, Any] = {
        "cell_type": "code" if step.is_code else "markdown",
        "id": f"added-{number}",
        "metadata": {"tags": ["added"]},
    }
    cell = (step.cell.released if step.cell else added) | {"source": step.text}
    if step.is_code:
        cell["execution_count"] = None
    return cell


def _output(item: Any, cut: dict[str, Any], renderer: Renderer) -> dict[str, Any] | None:
    match item if isinstance(item, list) and item and isinstance(item[0], str) else None:
        case ["stdout" | "stderr" as name, str(text)]:
            return _stream(name, text)
        case ["error", str(text)]:
            return _stream("stderr", text + "\n")
        case ["cut", _]:
            return cut
        case ["image/png", bytes(png)]:
            return _display("image/png", base64.b64encode(png).decode())
        case ["text/plain", str(text)]:
            return _display("text/plain", plain(text))
        case ["text/html", str(text)]:
            return _display("text/html", renderer.output(plain(text)))
        case ["text/markdown" | "text/latex", str(text)]:
            return _display("text/html", renderer.work(plain(text), {}))
    return None


def _stream(name: str, text: str) -> dict[str, Any]:
    return {"output_type": "stream", "name": name, "text": plain(text)}


def _display(kind: str, content: str) -> dict[str, Any]:
    return {"output_type": "display_data", "data": {kind: content}, "metadata": {}}
