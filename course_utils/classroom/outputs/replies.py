"""The zip that returns feedback through an LMS, each file named as that LMS expects."""

import io
import zipfile
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.intake import canvas, moodle
from course_utils.classroom.outputs import feedback, feedback_notebook
from course_utils.grading.notebook.lab import Lab


@dataclass
class Packed:
    """Who has final feedback."""

    students: list[str] = field(default_factory=list)  # in the zip
    by_hand: list[str] = field(default_factory=list)  # whom their LMS cannot reach that way


def pack(course: Course, lab: Lab, standings: list[Standing], archive: Path) -> Packed:
    """Zip the feedback on all finished work. Call `write_feedback` for it first."""
    final = [standing for standing in standings if standing.status in ("graded", "unreadable")]
    packed, named = Packed(), []
    for standing in filter(feedback.is_ready, final):
        replies = _replies(lab, standing)
        named += [(name, standing) for name in dict.fromkeys(replies.values())]
        packed.students += replies
        packed.by_hand += [person.id for person in standing.people if person.id not in replies]
    if not any(standing.receipt.reply for standing in final):
        archive.unlink(missing_ok=True)
    if named:
        archive.parent.mkdir(exist_ok=True)
        part = archive.with_name(f".{archive.name}.part")
        with zipfile.ZipFile(part, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as file:
            for name, standing in named:
                file.writestr(name, _content(course, lab, standing, PurePosixPath(name).suffix))
        course.share(part.replace(archive))
    return packed


def _replies(lab: Lab, standing: Standing) -> dict[str, str]:
    """The name in the zip that reaches each of those whose work it is, where one does."""
    receipt, found = standing.receipt, {}
    reply = receipt.reply.replace("_assignsubmission_file/", "_assignsubmission_file_/")
    if receipt.lms == canvas.NAME and reply.endswith(".html"):  # as version 1 of a receipt has it
        reply = f"{reply.removesuffix('.html')}.ipynb"
    is_a_group = all(person.id != standing.student for person in standing.people)
    for person in standing.people:
        numbers = [v for k, v in person.ids if k == moodle.NAME and moodle.lab_of(v) == lab.name]
        if reply and (is_a_group or person.id == standing.student):
            found[person.id] = reply
        elif numbers:  # Moodle goes by the number alone, so it reaches even one who sent nothing
            found[person.id] = moodle.reply("Participant", numbers[0].rpartition("-")[2], lab.name)
    return found


def _content(course: Course, lab: Lab, standing: Standing, suffix: str) -> bytes:
    """Canvas gives the file the name of the student's upload, so it must be of the same kind."""
    if suffix == ".html":
        return feedback.whole_lab(course, lab, standing)
    if suffix != ".zip":
        return feedback_notebook.notebook(course, lab, standing).encode()
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr(f"{lab.name}-feedback.html", feedback.whole_lab(course, lab, standing))
    return content.getvalue()
