"""What a TA sees in the formgrader besides the work. It is added on viewing, and never stored."""

from urllib.parse import quote

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from course_utils.classroom.pages import render
from course_utils.grading.notebook import safe_html
from course_utils.grading.notebook.lab import Cell, Lab, Notebook


def add_guides(nb: NotebookNode, lab: Lab, notebook: Notebook, base_url: str) -> None:
    """Put the repairs at the top of a graded copy, and the model answer under each one to mark."""
    source = {cell.id: cell for cell in notebook.cells}
    to_mark = [
        cell.id for cell in notebook.cells if cell.points is not None and cell.role != "test"
    ]
    preamble = safe_html.preamble(notebook)
    about = nb.metadata.get("course", {})
    desk = f"{base_url}/desk/{quote(lab.name)}"
    cells = [_box("marking_notes.html", about=about, to_mark=to_mark, desk=desk)]
    for cell in nb.cells:
        ours = source.get(Cell("", cell).id)
        if ours and ours.is_skipped:
            continue
        if cell.cell_type == "markdown":  # formulas then need no script from the internet
            pictures = safe_html.pictures(cell, lab.files)
            cell.source = safe_html.render(cell.source, pictures, preamble)
        cells.append(cell)
        if ours and ours.id in to_mark:
            text = f"```python\n{ours.source}\n```" if ours.is_code else ours.source
            guide = safe_html.for_staff(text, ours, notebook, lab.files)
            cells.append(_box("marking_guide.html", guide=guide))
    nb.cells = cells


def _box(template: str, **values: object) -> NotebookNode:
    return new_markdown_cell(" ".join(render(template, **values).split("\n")))
