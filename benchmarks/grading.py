"""Our grading against stock `nbgrader autograde`, on the same classes in one run."""

import argparse
import shutil
import tempfile
from pathlib import Path
from statistics import median

import plain_labs
from harness import LABS, new_class, run
from nbgrader.api import Gradebook

from course_utils.classroom import sample, scaffold
from course_utils.classroom.course import CONFIG, Course
from course_utils.classroom.demo import release
from course_utils.classroom.source import read_lab

CLASSES = [*LABS, *(f"{lab}:mistaken" for lab in LABS), *plain_labs.PLAIN]
MISTAKEN = (1, 2, 2, 3, 3, 4)  # slips: every student makes some
REGRADES = 3  # students, one at a time


def make_class(root: Path, kind: str, size: int) -> str:
    """Returns the lab's name."""
    lab, _, mistaken = kind.partition(":")
    if lab in plain_labs.PLAIN:
        scaffold.init(root)
        plain_labs.write_source(root, lab)
        release(course := Course.open(root), lab)
        plain_labs.write_class(course, lab, size)
    elif mistaken:
        course = new_class(root, lab, 0)
        sample.write_class(course, read_lab(course, lab), size, MISTAKEN)
    else:
        new_class(root, lab, size)
    return lab


def compare(scratch: Path, kind: str, size: int) -> None:
    ours, wired, stock = (scratch / name for name in ("ours", "wired", "stock"))
    lab = make_class(ours, kind, size)
    shutil.copytree(ours, wired)
    for folder in "source", "submitted":
        shutil.copytree(ours / folder, stock / folder)
    (stock / CONFIG).touch()
    run(stock, "nbgrader", "generate_assignment", lab)

    print(f"{kind}, {size} submissions\n{'':34}{'seconds':>8}{'ratio':>8}{'mean score':>12}")
    commands = [("nbgrader autograde, empty config", stock, ("nbgrader", "autograde"))]
    commands += [("course grade", ours, ("course", "grade"))]
    if kind in LABS:
        commands += [("nbgrader autograde, our config", wired, ("nbgrader", "autograde"))]
    baseline = None
    for label, root, command in commands:
        seconds = run(root, *command, lab).seconds
        baseline = baseline or seconds
        with Gradebook(Course.open(root).directory.db_url) as gradebook:
            mean = sum(work.score for work in gradebook.assignment_submissions(lab)) / size
        print(f"{label:34}{seconds:8.1f}{baseline / seconds:7.1f}×{mean:12.1f}", flush=True)
    if kind in LABS:
        regrade(ours, stock, lab)


def regrade(ours: Path, stock: Path, lab: str) -> None:
    """One student hands in again. It is the median over the first few."""
    course, theirs, mine = Course.open(ours), [], []
    for student in course.students_in("submitted", lab)[:REGRADES]:
        with (course.folder("submitted", lab, student) / f"{lab}.ipynb").open("a") as file:
            file.write("\n")
        again = "--student", student, "--force"
        theirs.append(run(stock, "nbgrader", "autograde", lab, *again).seconds)
        mine.append(run(ours, "course", "grade", lab).seconds)
    baseline, seconds = median(theirs), median(mine)
    print(f"{'one student again, stock':34}{baseline:8.1f}")
    print(f"{'one student again, course grade':34}{seconds:8.1f}{baseline / seconds:7.1f}×")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("classes", nargs="*", default=CLASSES, help=f"of {', '.join(CLASSES)}")
    parser.add_argument("--students", type=int, default=40)
    options = parser.parse_args()
    for name in options.classes:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), name, options.students)
