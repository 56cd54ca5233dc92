"""What runs in Gradescope's container: grade one submission, and write results.json.

It imports neither nbgrader nor the gradebook, as memory is short. What it prints is for staff.
"""

import json
import pickle
import sys
import traceback
from dataclasses import dataclass, replace
from os.path import commonpath
from pathlib import Path
from typing import Any

from course_utils.classroom.jobs import job_for
from course_utils.classroom.submission import Submission, is_notebook
from course_utils.errors import CourseError
from course_utils.files import write_whole
from course_utils.grading.job import Graded, Job, Mark
from course_utils.grading.judge.grade import grade
from course_utils.grading.judge.vet import vet
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import Unreadable
from course_utils.grading.notebook.write import plain

PACKED = "lab.pickle"
OUR_FAULT = "Our grader failed, not your work. Please tell the course's staff."
UNFINISHED = "Our grader ran out of time or memory, or failed. Please tell the course's staff."
# The default for the first would be HTML.
AS_TEXT = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")


@dataclass(frozen=True)
class Packed:
    """All that the zip holds of a course."""

    job: Job  # with no student
    work: Submission  # with no folder: which of a student's files the lab takes
    visibility: str


def automatic(lab: Lab) -> dict[str, float]:
    """The points of each question that a test decides, by its key."""
    return {
        lab.key(notebook.name, cell.id): cell.points
        for notebook in lab.notebooks
        for cell in notebook.code("test")
        if cell.points is not None
    }


def not_graded(why: str) -> dict[str, Any]:
    """Results that hold no score at all."""
    text = plain(f"This has no score. {why}")
    notice = {"name": "Not graded", "status": "failed", "output": text, "visibility": "visible"}
    return {"output": text, "tests": [notice], **AS_TEXT}


def results(packed: Packed, graded: Graded) -> dict[str, Any]:
    """What Gradescope shows. The text at the top is seen at once, so it gives nothing away."""
    if graded.cause:
        return not_graded(graded.cause)
    lab, said = packed.job.lab, []
    tests: list[dict[str, Any]] = []
    for notebook in lab.notebooks:
        file = graded.notebooks[notebook.name].file
        said.append(f"Graded {file}." if file else f"{notebook.file} was not handed in.")
    for key, points in automatic(lab).items():
        mark = graded.notebooks[lab.places[key].notebook].marks[lab.places[key].cell]
        about = {"name": plain(lab.titles[key]), "visibility": packed.visibility}
        tests.append(about | _test(mark, points))
    scores = [test["score"] for test in tests if "score" in test]
    if tests and not scores:
        return not_graded("Staff will mark it.") | {"tests": tests}
    if len(lab.questions) > len(tests):
        said.append("Staff mark the written answers.")
    score = round(sum(scores), 2)
    return {"score": score, "output": plain(" ".join(said)), "tests": tests, **AS_TEXT}


def _test(mark: Mark, points: float) -> dict[str, Any]:
    """A question that a person must decide has no score."""
    losses = mark.losses(points) if mark.deductions else []
    reasons = [f"−{lost:g}: {why}" if lost else why for lost, why in losses] or [mark.reason]
    score = mark.score(points)
    test = {
        "max_score": points,
        "status": "passed" if mark.fraction == 1 else "failed",
        "output": plain("\n".join([*reasons, *mark.details])),
    }
    return test | ({"tags": ["needs marking"]} if score is None else {"score": score})


def _student(about: Path) -> str:
    """Who handed it in. That seeds the inputs, so handing in again draws the same ones."""
    users = json.loads(about.read_bytes()).get("users") if about.exists() else None
    return min((str(user.get("email") or user.get("id")) for user in users or ()), default="staff")


def _home(folder: Path) -> Path:
    """The folder that the notebooks are in, as a student may have zipped one around them."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    homes = [path.parent for path in paths if is_notebook(path)]
    return folder / commonpath(homes) if homes else folder


def _grade(packed: Packed, root: Path) -> Graded:
    student = _student(root / "submission_metadata.json")
    work = replace(packed.work, student=student, folder=_home(root / "submission"))
    try:
        graded = grade(job_for(packed.job, work))
    except Unreadable as error:
        return Graded(cause=str(error))
    for name, notebook in graded.notebooks.items():
        faults = [f"{cell}: {mark.fault}" for cell, mark in notebook.marks.items() if mark.fault]
        for line in [*notebook.notes, *faults]:
            print(plain(f"{name}: {line}"))
    return graded


def _check(job: Job) -> None:
    """Raises `CourseError` if the model answers fail a test here that they passed at home."""
    for name, found in vet(job).items():
        for test in sorted(found.failing.keys() - job.vetting[name].failing.keys()):
            raise CourseError(f"Here the model answer fails {test}. {found.failing[test]}")
    print("The model answers pass, and students' code is confined.")


def main(root: Path, only_check: bool) -> None:
    """Grade what is in the autograder's folder, or else only try the model answers."""
    packed = pickle.loads((root / "source" / PACKED).read_bytes())
    packed = replace(packed, job=replace(packed.job, secrets=(str(root),)))
    if only_check:
        return _check(packed.job)
    try:
        outcome = results(packed, _grade(packed, root))
    except Exception:
        traceback.print_exc()
        outcome = not_graded(OUR_FAULT)
    write_whole(root / "results" / "results.json", json.dumps(outcome, indent=1))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--check" in sys.argv[2:])
