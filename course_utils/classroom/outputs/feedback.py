"""A page for each notebook of each student: the total, a table of questions, then the notebook."""

from collections.abc import Sequence
from pathlib import Path

from course_utils.classroom import copies
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.outputs import cells, reasons
from course_utils.classroom.pages import render
from course_utils.grading.notebook.lab import Lab, Notebook

WAITING = "Their earlier feedback stands until you run `course grade {lab}`."


def must_wait(course: Course, lab: Lab, standing: Standing) -> bool:
    """Whether the student has feedback already, and only a placeholder could replace it."""
    pages = course.folder("feedback", lab.name, standing.student).glob("*.html")
    return not is_ready(standing) and any(pages)


def write_feedback(course: Course, lab: Lab, standing: Standing) -> list[Path]:
    """Write the pages where nbgrader's exchange expects them, and return their paths.

    Each member of a group gets a copy.
    """
    pages = {f"{nb.name}.html": page(course, lab, standing, [nb]) for nb in lab.notebooks}
    students = dict.fromkeys([standing.student, *(person.id for person in standing.people)])
    return [path for student in students for path in write_pages(course, lab, student, pages)]


def write_pages(course: Course, lab: Lab, student: str, pages: dict[str, str]) -> list[Path]:
    """Write these pages for one student, with what the exchange needs to return them."""
    folder = course.folder("feedback", lab.name, student)
    for name, content in (course.submission(lab, student).exchange_files() | pages).items():
        course.write(folder / name, content)
    return [folder / name for name in pages]


def page(course: Course, lab: Lab, standing: Standing, shown: Sequence[Notebook]) -> str:
    """The page's HTML. Its table has every question of the lab, and these notebooks follow."""
    sections = []
    for notebook in shown if standing.scores and standing.has_copies else ():
        if file := standing.grade.notebooks[notebook.name].file:
            copy = copies.cells(course, lab, standing.student, notebook)
            sections.append((file, cells.show(lab, notebook, copy)))
    return render(
        "feedback.html",
        lab=lab,
        standing=standing,
        rows={key: reasons.of_question(lab, standing, key) for key in standing.scores},
        sections=sections,
        anchors={cell.key for _, section in sections for cell in section},
        comments=standing.comments,
    )


def whole_lab(course: Course, lab: Lab, standing: Standing) -> bytes:
    """One page with every notebook. For a lab of one, that is what `write_feedback` wrote."""
    if len(lab.notebooks) > 1:
        return page(course, lab, standing, lab.notebooks).encode(errors="replace")
    folder = course.folder("feedback", lab.name, standing.student)
    return (folder / f"{lab.notebooks[0].name}.html").read_bytes()


def is_ready(standing: Standing) -> bool:
    """Whether there is more to say than that the work is still to be graded."""
    return standing.status == "unreadable" or standing.has_copies
