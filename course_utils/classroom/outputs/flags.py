"""The class's near copies, among the work that stands."""

from course_utils.classroom import copying
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import evidence, groups
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.standing import Standing
from course_utils.grading.notebook.lab import Lab


def near_copies(course: Course, lab: Lab, standings: list[Standing]) -> list[copying.Likeness]:
    """Those among work that has a current grade. Members of one group may share their words."""
    with open_lab(course, lab.name) as db:
        writing, teams = evidence.writing(db, lab.name), groups.read(db, lab.name)
    teams = {student: groups.group_id(team) for student, team in teams.items() if team}
    current = {
        s.student: writing[s.student] for s in standings if s.scores and s.student in writing
    }
    found = copying.near_copies(lab, current)
    return [alike for alike in found if len({teams.get(s, s) for s in alike.students}) > 1]
