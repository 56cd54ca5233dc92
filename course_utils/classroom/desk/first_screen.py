"""The desk's first screen: the questions with their progress, everyone, and who needs a person."""

from collections.abc import Collection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import boxes, grades, people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.standing import Standing, by_person, standings
from course_utils.classroom.pages import render
from course_utils.classroom.source import find_cell
from course_utils.grading.notebook.lab import Lab


def quick(course: Course, lab: Lab) -> str:
    """Its HTML from the gradebook alone, which knows of no new work and of no doubt."""
    with open_lab(course, lab.name) as db:
        known, graded = people.read(db), grades.stamps(db, lab.name, lab.digest)
    listed = [(s, known[s].name, None) for s in sorted(known.keys() - course.excluded)]
    progress = _progress(course, lab, graded.keys() - course.excluded)
    return render("desk/overview.html", lab=lab, progress=progress, listed=listed, whole=None)


def whole(course: Course, lab: Lab) -> str:
    """Its HTML in full, for which everyone's files are read."""
    everyone = standings(course, lab)
    found = {
        "count": len(everyone),
        "final": sum(standing.status == "graded" for standing in everyone),
        "ungraded": sum(not s.scores and s.status == "needs_marking" for s in everyone),
        "uncopied": sum(bool(s.scores) and not s.has_copies for s in everyone),
        "needy": [standing for standing in everyone if standing.attention],
    }
    progress = _progress(course, lab, {s.student for s in everyone if s.scores})
    listed = _listed(everyone)
    return render("desk/overview.html", lab=lab, progress=progress, listed=listed, whole=found)


def _progress(course: Course, lab: Lab, students: Collection[str]) -> dict[str, tuple[int, int]]:
    """How many of these students' answers are marked, and of how many, for what people mark."""
    with open_lab(course, lab.name) as db:
        by_hand, found = boxes.by_hand(db, lab.name), {}
    for key, points in lab.questions.items():
        scores = [score for s, score in by_hand[lab.places[key]].items() if s in students]
        if points and (scores or find_cell(lab, key)[1].role != "test"):
            found[key] = sum(score is not None for score in scores), len(scores)
    return found


def _listed(everyone: list[Standing]) -> list[tuple[str, str, Standing]]:
    """Each id and name by which some work can be found: a group's, and each of its members'."""
    found = {standing.student: (standing.name, standing) for standing in everyone}
    found |= {p.id: (p.name, s) for p, s in by_person(everyone) if p.id != s.student}
    return [(student, *found[student]) for student in sorted(found)]
