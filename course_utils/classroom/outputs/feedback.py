"""A page for each notebook of each student: the total, a table of questions, then the notebook."""

import zipfile
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

from course_utils.classroom import copies
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.pages import render
from course_utils.grading.notebook import safe_html
from course_utils.grading.notebook.lab import Cell, Lab, Notebook

FORMATTER = HtmlFormatter(nowrap=True, style="friendly")
NOT_RUN = '<p class="soft">(Grading does not run the experiment that stands here.)</p>'
WAITING = "Their earlier feedback stands until you run `course grade {lab}`."


def must_wait(course: Course, lab: Lab, standing: Standing) -> bool:
    """Whether the student has feedback already, and only a placeholder could replace it."""
    pages = course.folder("feedback", lab.name, standing.student).glob("*.html")
    return not _is_ready(standing) and any(pages)


def write_feedback(course: Course, lab: Lab, standing: Standing) -> list[Path]:
    """Write the student's pages where nbgrader's exchange expects them, and return their paths."""
    folder = course.folder("feedback", lab.name, standing.student)
    pages = {folder / f"{notebook.name}.html": notebook for notebook in lab.notebooks}
    for path, notebook in pages.items():
        course.write(path, page(course, lab, standing, [notebook]))
    for name, content in course.submission(lab, standing.student).exchange_files().items():
        course.write(folder / name, content)
    return list(pages)


def pack_for_lms(course: Course, lab: Lab, standings: list[Standing], archive: Path) -> int:
    """Zip a page for each finished student, named as their LMS expects. Returns how many.

    Call `write_feedback` for them first.
    """
    final = [s for s in standings if s.receipt.reply and s.status in ("graded", "unreadable")]
    ready = list(filter(_is_ready, final))
    if not final:
        archive.unlink(missing_ok=True)
    if ready:
        archive.parent.mkdir(exist_ok=True)
        part = archive.with_name(f".{archive.name}.part")
        with zipfile.ZipFile(part, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for standing in ready:
                file.writestr(standing.receipt.reply, _whole_lab(course, lab, standing))
        course.share(part.replace(archive))
    return len(ready)


def page(course: Course, lab: Lab, standing: Standing, shown: Sequence[Notebook]) -> str:
    """The page's HTML. Its table has every question of the lab, and these notebooks follow."""
    sections = []
    for notebook in shown if standing.scores and standing.has_copies else ():
        if file := standing.grade.notebooks[notebook.name].file:
            source = {cell.id: cell for cell in notebook.cells}
            cells = copies.cells(course, lab, standing.student, notebook)
            sections.append((file, [_cell(lab, notebook, source, cell) for cell in cells]))
    return render(
        "feedback.html",
        lab=lab,
        standing=standing,
        rows={key: _row(lab, standing, key) for key in standing.scores},
        sections=sections,
        anchors={cell["key"] for _, cells in sections for cell in cells},
        comments={key: safe_html.render(text) for key, text in standing.comments.items()},
        code_style=_code_style(),
    )


def _whole_lab(course: Course, lab: Lab, standing: Standing) -> bytes:
    """One page with every notebook. For a lab of one, that is the page already written."""
    if len(lab.notebooks) > 1:
        return page(course, lab, standing, lab.notebooks).encode(errors="replace")
    folder = course.folder("feedback", lab.name, standing.student)
    return (folder / f"{lab.notebooks[0].name}.html").read_bytes()


def _is_ready(standing: Standing) -> bool:
    return standing.status == "unreadable" or standing.has_copies


def _row(lab: Lab, standing: Standing, key: str) -> dict[str, Any]:
    score, points, mark = standing.scores[key], lab.questions[key], standing.marks[key]
    reason, details = mark.reason, mark.details
    losses = mark.losses(points) if mark.deductions else []
    if key in standing.by_hand and standing.by_hand[key].score is not None:
        reason, details, losses = "Marked by hand.", [], []
    share = score / points if score is not None and points else mark.fraction
    if score is None:
        tone, sign, reason = "open", "?", reason or "Still to be marked."
    elif share is None:  # worth nothing, and not for the grader to judge
        tone, sign = "open", "–"
    elif share >= 1:
        tone, sign = "right", "✓"
    else:
        tone, sign = ("part", "◐") if share else ("wrong", "✗")
    row = {"score": score, "points": points, "tone": tone, "sign": sign, "reason": reason}
    return row | {"details": details, "losses": losses}


def _cell(
    lab: Lab, notebook: Notebook, source: dict[str, Cell], cell: dict[str, Any]
) -> dict[str, Any]:
    """What the template shows of a cell of the graded copy."""
    graded, text = Cell("", cell), "".join(cell["source"])
    ours, own = source.get(graded.id), graded.role == "answer" or "added" in graded.tags
    key = lab.key(notebook.name, graded.id)
    shown = {"key": key, "own": own, "code": "", "prose": "", "outputs": []}
    if graded.is_skipped:
        return shown | {"prose": NOT_RUN}
    if not graded.is_code:
        if ours and not own and not ours.is_code:  # it may have been reworded since
            cell, text = ours.released, ours.text
        pictures, preamble = safe_html.pictures(cell, lab.files), safe_html.preamble(notebook)
        return shown | {"prose": safe_html.render(text, pictures, preamble)}
    if graded.role == "test":
        if ours in notebook.judged_tests or not text.strip():
            return shown
        cell = cell | {"outputs": cell["outputs"][:-1]}  # the last is its verdict, which follows
    outputs = [
        output | {"text": "".join(output["text"])}
        if "text" in output
        else {"data": {kind: "".join(value) for kind, value in output["data"].items()}}
        for output in cell["outputs"]
    ]
    for data in (output.get("data", {}) for output in outputs):
        if "text/html" in data:
            data["text/html"] = safe_html.sanitize(data["text/html"])
    return shown | {"code": _highlight(text), "outputs": outputs}


@lru_cache(maxsize=256)
def _highlight(code: str) -> str:
    return highlight(code, PythonLexer(), FORMATTER)


@cache
def _code_style() -> str:
    return "\n".join(FORMATTER.get_token_style_defs(".code"))
