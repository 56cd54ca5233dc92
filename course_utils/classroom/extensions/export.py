"""`nbgrader export`, from where each student stands. Stock nbgrader gives 0 for want of a grade."""

from datetime import datetime
from pathlib import Path

from nbgrader.api import Gradebook
from nbgrader.plugins import ExportPlugin

from course_utils.classroom.course import Course
from course_utils.classroom.extensions.stages import stopping
from course_utils.classroom.gradebook.people import Person
from course_utils.classroom.gradebook.standing import Standing, by_person, standings
from course_utils.classroom.intake import sheet
from course_utils.classroom.settings import check_settings
from course_utils.classroom.source import read_lab
from course_utils.files import write_whole
from course_utils.grading.notebook.lab import Lab

COLUMNS = "assignment", "duedate", "timestamp", "student_id", "last_name", "first_name", "email"
SCORES = "raw_score", "late_submission_penalty", "score", "max_score"


class FinalGrades(ExportPlugin):
    """nbgrader's own columns and then `status`. A score that is not final is left empty."""

    def export(self, gradebook: Gradebook) -> None:
        """What nbgrader calls. `--to`, `--student` and `--assignment` work as they do there."""
        course, rows = Course(self.config), [[*COLUMNS, *SCORES, "status"]]
        students, labs = set(map(str, self.student)), set(map(str, self.assignment))
        with stopping():
            check_settings(self.config)
            for assignment in gradebook.assignments:
                if labs and assignment.name not in labs:
                    continue
                if assignment.name not in course.labs() or not assignment.notebooks:
                    self.log.warning("Left out, as no release has its source: %s", assignment.name)
                    continue
                lab = read_lab(course, assignment.name)
                rows += [
                    _row(lab, assignment.duedate, person, standing)
                    for person, standing in by_person(standings(course, lab))
                    if not students or person.id in students
                ]
        self.log.info("Exporting grades to %s", self.to or "grades.csv")
        write_whole(Path(self.to or "grades.csv"), sheet.write(rows))


def _row(lab: Lab, due: datetime | None, person: Person, standing: Standing) -> list[str]:
    about = lab.name, due, standing.handed_in, person.id
    texts = *about, person.last_name, person.first_name, person.email
    scores = ["", "", ""]
    if standing.status == "graded":
        final = standing.earned, standing.penalty, standing.score or 0
        scores = [str(round(float(score), 2)) for score in final]
    return [*(sheet.as_text(str(t or "")) for t in texts), *scores, str(lab.total), standing.status]
