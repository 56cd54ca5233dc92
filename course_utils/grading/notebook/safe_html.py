"""Markdown as JupyterLab shows it, in HTML that cannot run or fetch anything.

What cannot be typeset or shown appears as its source, or by name. The HTML is one line that starts
with a tag, so a Markdown parser passes it through. `pages/written.css` has its styles.
"""

from functools import lru_cache
from typing import Any

from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.prose import tags
from course_utils.grading.notebook.prose.macros import preamble_of
from course_utils.grading.notebook.prose.pictures import address, is_picture, named_in
from course_utils.grading.notebook.prose.renderer import Renderer
from course_utils.grading.notebook.read import attachments


def render(markdown: str, pictures: dict[str, str] | None = None, preamble: str = "") -> str:
    """Markdown as inert HTML. What is already rendered, as a graded copy's answers are, stays so.

    It may show only these `pictures`, data: addresses by name, and those that are in the text.
    The `preamble` is not shown, but the macros in its formulas hold.
    """
    text, wrapper, rest = markdown.partition(tags.WRAPPER)
    rendered = tags.clean(wrapper + rest)
    if rendered and not text.strip():
        return rendered
    if pictures or "data:" in text:
        return Renderer(preamble).prose(text, pictures or {}) + rendered
    return _render_text(text, preamble) + rendered


def for_staff(text: str, cell: Cell, notebook: Notebook, files: dict[str, bytes]) -> str:
    """Text from a cell's source, such as its model answer, with pictures that students lack."""
    return render(text, pictures({"source": text}, files) | cell.pictures, preamble(notebook))


def sanitize(markup: str) -> str:
    """An output of a graded copy, as inert HTML."""
    return tags.clean(markup) if markup.startswith(tags.WRAPPER) else Renderer().output(markup)


def pictures(cell: dict[str, Any], files: dict[str, bytes]) -> dict[str, str]:
    """What a cell of the source may show, as data: addresses: its attachments, and files beside."""
    text = "".join(cell["source"]).partition(tags.WRAPPER)[0]
    named = named_in(text, filter(is_picture, files))
    return {name: address(files[name]) for name in named} | attachments(cell)


@lru_cache(maxsize=16)
def preamble(notebook: Notebook) -> str:
    """The release's Markdown cells that define macros, as one text."""
    return preamble_of(cell.text for cell in notebook.cells if not cell.is_code)


@lru_cache(maxsize=256)  # a lab's own prose is the same for the whole class
def _render_text(markdown: str, preamble: str) -> str:
    return Renderer(preamble).prose(markdown, {})
