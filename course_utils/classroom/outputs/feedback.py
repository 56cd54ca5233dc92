"""A page for each notebook of each student: the total, a table of questions, then the notebook."""

import zipfile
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


def _whole_lab(course: Course, lab: Lab, standing: Standing) -> bytes:
    """One page with every notebook. For a lab of one, that is the page already written."""
    if len(lab.notebooks) > 1:
        return page(course, lab, standing, lab.notebooks).encode(errors="replace")
    folder = course.folder("feedback", lab.name, standing.student)
    return (folder / f"{lab.notebooks[0].name}.html").read_bytes()


def _is_ready(standing: Standing) -> bool:
    return standing.status == "unreadable" or standing.has_copies
