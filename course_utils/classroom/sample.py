"""A made-up class: the model answers, with the slips and the prose in the lab's `samples.toml`."""

import json
import random
import re
import tomllib
from pathlib import Path
from typing import Any

from course_utils.classroom.course import Course
from course_utils.grading.notebook.lab import Lab, Notebook
from course_utils.grading.notebook.write import as_file
from course_utils.imports import PACKAGE

SLIPS = (0, 0, 0, 1, 1, 1, 2, 2, 3, 5)  # how many a student makes, each as likely as the next
GIVES_UP = 0.1  # the chance that a student stops before the end
# One ends each written answer, so that a class has answers that are alike as well as identical.
ASIDES = ("", "", "I am not sure of the last part.", "I hope that is enough.", "That is my answer.")


def hand_in(notebook: Notebook, answers: dict[str, str]) -> dict[str, Any]:
    """The released notebook with these answers typed in."""
    cells = [cell.released | {"source": answers.get(cell.id, cell.text)} for cell in notebook.cells]
    return json.loads(as_file(cells, notebook.metadata))


def model_answers(notebook: Notebook) -> dict[str, str]:
    """The text of each answer as a student would type it, by its id."""
    return {
        cell.id: re.sub(r"(?m)^.*### (BEGIN|END) SOLUTION.*\n?", "", cell.source)
        for cell in notebook.cells
        if cell.role == "answer"
    }


def samples_of(lab: str) -> Path:
    """The file of slips and prose for one of the package's labs. A lab need not have one."""
    return PACKAGE / "checks" / lab / "samples.toml"


def write_class(
    course: Course, lab: Lab, size: int, slips: tuple[int, ...] = SLIPS
) -> dict[str, dict[str, float]]:
    """Hand in `size` notebooks. Returns the share that each one's written answers deserve."""
    stock = tomllib.loads(samples_of(lab.name).read_text("utf-8"))
    deserved, (notebook,) = {}, lab.notebooks
    for number in range(1, size + 1):
        student, answers = f"student{number:02}", model_answers(notebook)
        rng = random.Random(f"{lab.name}/{student}")
        for slip in rng.sample(stock["slip"], rng.choice(slips)):
            answers[slip["cell"]] = answers[slip["cell"]].replace(slip["old"], slip["new"])
        prose = {item["cell"]: item for item in rng.sample(stock["prose"], len(stock["prose"]))}
        answers |= {name: item["text"] for name, item in prose.items()}
        first = next(iter(answers))
        answers[first] = f"# {student}\n{answers[first]}"
        if rng.random() < GIVES_UP:
            answers = dict(list(answers.items())[: rng.randrange(3, len(answers))])
        answers |= {name: answers[name] + rng.choice(ASIDES) for name in prose if name in answers}
        deserved[student] = {name: prose[name]["credit"] for name in prose if name in answers}
        path = course.folder("submitted", lab.name, student) / notebook.file
        course.write(path, json.dumps(hand_in(notebook, answers), indent=1))
    return deserved
