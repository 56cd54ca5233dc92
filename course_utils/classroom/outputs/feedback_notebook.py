"""Feedback as a notebook, for an LMS that returns it under the name of the student's own file."""

import re
from contextlib import suppress
from typing import Any

from course_utils.classroom import copies
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.outputs import reasons
from course_utils.classroom.pages import render
from course_utils.grading.notebook.lab import Cell, Lab, Notebook
from course_utils.grading.notebook.read import Unreadable, read_cells
from course_utils.grading.notebook.write import as_file, plain

Json = dict[str, Any]


def notebook(course: Course, lab: Lab, standing: Standing) -> str:
    """The text of an .ipynb file: the total and its table, then the work with each verdict."""
    rows = {key: reasons.of_question(lab, standing, key) for key in standing.scores}

    def note(key: str) -> Json:
        html = render("feedback_cell.html", lab=lab, standing=standing, rows=rows, key=key)
        return _markdown(" ".join(html.split()))  # one line, so that Markdown leaves it alone

    cells = [note("")]
    for source in lab.notebooks if standing.scores else ():
        if not standing.grade.notebooks[source.name].file:
            continue
        written = _as_written(course, lab, standing, source)
        for cell in copies.cells(course, lab, standing.student, source):
            graded = Cell("", cell)
            key = lab.key(source.name, graded.id)
            if graded.role != "test" and not graded.is_skipped:
                cells.append(cell if graded.is_code else written.get(graded.id, cell))
            if key in rows:
                cells.append(note(key))
            if key in standing.comments:
                cells.append(_markdown(f"**The marker says:**\n\n{standing.comments[key]}"))
    bare = [cell | {"id": f"feedback-{i}", "metadata": {}} for i, cell in enumerate(cells)]
    return as_file(bare, {"kernelspec": lab.notebooks[0].metadata["kernelspec"]})


def _as_written(course: Course, lab: Lab, standing: Standing, source: Notebook) -> dict[str, Json]:
    """The written answers as typed, by id. JupyterLab drops the MathML of a graded copy."""
    answers, found = {cell.id for cell in source.cells if cell.role == "answer"}, {}
    with suppress(Unreadable, KeyError):
        work = course.submission(lab, standing.student).read(course.settings.notebook_mb)
        for cell in read_cells(work[standing.grade.notebooks[source.name].file]):
            addresses = {
                name: re.split("[:;,]", url, maxsplit=3) for name, url in cell.pictures.items()
            }
            pictures = {name: {parts[1]: parts[-1]} for name, parts in addresses.items()}
            for name in answers.intersection(cell.ids):
                found[name] = _markdown(plain(cell.text)) | {"attachments": pictures}
    return found


def _markdown(text: str) -> Json:
    return {"cell_type": "markdown", "source": text}
