"""The whole week on a made-up class: release, hand in, grade, mark, feedback, report."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from shlex import quote

from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory

from course_utils.classroom import sample, scaffold
from course_utils.classroom.commands import grading, returning
from course_utils.classroom.course import Course
from course_utils.classroom.desk.criteria import rubric_of
from course_utils.classroom.grade import grade_class
from course_utils.classroom.gradebook import marking
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.standing import standings
from course_utils.classroom.source import find_cell, read_lab
from course_utils.classroom.terminal import say
from course_utils.grading.notebook.lab import Lab

MARKER = ".demo"  # only a folder that holds it is ever cleared
MARKED = 0.5  # of the class; the rest is left for the desk


def demo(root: Path, size: int) -> None:
    """Make a course at `root`, in place of an earlier demo, with a class of `size` on each lab."""
    if (root / MARKER).exists():
        shutil.rmtree(root)
    scaffold.init(root)
    (root / MARKER).touch()
    course, pages = Course.open(root), []
    for name in (name for name in course.labs() if sample.samples_of(name).exists()):
        say(f"Releasing {name}, and making up a class of {size}", "bold")
        release(course, name)
        lab = read_lab(course, name)
        deserved = sample.write_class(course, lab, size)
        *_, renamed, cut = (course.folder("submitted", name, s) / f"{name}.ipynb" for s in deserved)
        renamed.rename(renamed.with_stem(f"{name} (1)"))
        cut.write_bytes(cut.read_bytes()[:5000])

        summary = grade_class(course, lab)
        _mark(course, lab, dict(list(deserved.items())[: int(MARKED * size)]))
        grading.summarise(course, lab, replace(summary, standings=standings(course, lab)))
        returning.feedback(course, lab, quiet=True)
        feedback = course.folder("feedback", name, next(iter(deserved))) / f"{name}.html"
        pages.append((name, feedback, returning.report(course, lab, None, quiet=True)))
        say()
    say("The written answers were made up too, and some carry made-up marks.")
    say("They come from a few texts, which is why so many are flagged as near copies.")
    for name, feedback, _ in pages:
        say(f"Open a student's feedback on {name}: {feedback}", "bold")
    for name, _, report in pages:
        say(f"Open the class report on {name}: {report}", "bold")
    command = f"cd {quote(str(root))} && {quote(str(Path(sys.executable).with_name('course')))}"
    say(f"Mark the rest at the desk: {command} mark {pages[0][0]}", "bold")


def release(course: Course, lab: str) -> None:
    """`nbgrader generate_assignment`, without starting another interpreter."""
    directory = CourseDirectory(config=course.config, assignment_id=lab)
    converter = GenerateAssignment(directory, config=course.config)
    converter.log.setLevel("ERROR")
    converter.start()


def _mark(course: Course, lab: Lab, deserved: dict[str, dict[str, float]]) -> None:
    """Tick each rubric's items from the top, as far as the answer's share of the points goes."""
    for standing in standings(course, lab):
        for key, share in deserved.get(standing.student, {}).items():
            place, rubric = lab.places[key], rubric_of(find_cell(lab, key)[1])
            ticked: list[str] = []
            for item in rubric.items:
                if rubric.total(ticked) + item.points <= round(share * rubric.out_of):
                    ticked.append(item.id)
            answer, score = standing.grade.answer(place), rubric.total(ticked)
            mark = HandMark(answer, score, rubric.out_of, None, None, ticked, 0, marker="demo")
            marking.give(course, lab, place, [standing.student], mark, rubric=rubric)
