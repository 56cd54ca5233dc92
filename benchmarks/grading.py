"""Both grading commands against stock `nbgrader autograde`, on one class in one run."""

import argparse
import shutil
import tempfile
from pathlib import Path

from harness import LABS, new_class, run
from nbgrader.api import Gradebook

from course_utils.classroom.course import CONFIG, Course


def compare(scratch: Path, lab: str, size: int) -> None:
    ours = new_class(scratch / "ours", lab, size).root
    wired, stock = shutil.copytree(ours, scratch / "wired"), scratch / "stock"
    for folder in "source", "submitted":
        shutil.copytree(ours / folder, stock / folder)
    (stock / CONFIG).touch()
    run(stock, "nbgrader", "generate_assignment", lab)

    print(f"{lab}, {size} submissions\n{'':34}{'seconds':>8}{'ratio':>8}{'mean score':>12}")
    baseline = None
    for label, root, command in [
        ("nbgrader autograde, empty config", stock, ("nbgrader", "autograde")),
        ("nbgrader autograde, our config", wired, ("nbgrader", "autograde")),
        ("course grade", ours, ("course", "grade")),
    ]:
        seconds = run(root, *command, lab).seconds
        baseline = baseline or seconds
        with Gradebook(Course.open(root).directory.db_url) as gradebook:
            mean = sum(work.score for work in gradebook.assignment_submissions(lab)) / size
        print(f"{label:34}{seconds:8.1f}{baseline / seconds:7.1f}×{mean:12.1f}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", default=LABS)
    parser.add_argument("--students", type=int, default=40)
    options = parser.parse_args()
    for name in options.labs:
        with tempfile.TemporaryDirectory() as folder:
            compare(Path(folder), name, options.students)
