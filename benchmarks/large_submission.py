"""Does grading one submission take time and memory in proportion to its size?"""

import argparse
import base64
import json
import os
import tempfile
from pathlib import Path

from harness import new_class, run

from course_utils.classroom import sample
from course_utils.classroom.source import read_lab
from course_utils.files import write_whole
from course_utils.grading.notebook.lab import Notebook

LAB = "huber"
PROSE = "The residual $r_i = y_i - x_i^T \\beta$ is **small** for most rows, in try {n}. " * 8
SCRATCH = (
    "def helper{n}(v):\n    return np.abs(v).sum() + {n}\n\n"
    "seen{n} = helper{n}(np.arange(9))\nprint(seen{n})"
)


def swollen(notebook: Notebook, times: int) -> str:
    """A notebook with a mistake, so that retries run. Each cell is followed by `times - 1` more."""
    answers = sample.model_answers(notebook)
    answers["huber_gradient"] = answers["huber_gradient"].replace("-X.T", "X.T")
    solved, cells = sample.hand_in(notebook, answers), []
    for cell in solved["cells"]:
        cells.append(cell)
        for n in range(len(cells), len(cells) + times - 1):
            if cell["cell_type"] == "code":
                saved = {"image/png": base64.b64encode(os.urandom(10_000)).decode()}
                added = {"source": SCRATCH.format(n=n), "outputs": [{"data": saved}]}
            else:
                added = {"source": PROSE.format(n=n)}
            cells.append({"cell_type": cell["cell_type"], "metadata": {}} | added)
    return json.dumps(solved | {"cells": cells})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", nargs="*", type=int, default=[1, 10, 20])
    with tempfile.TemporaryDirectory() as folder:
        course = new_class(Path(folder, "course"), LAB, 0)
        (notebook,) = read_lab(course, LAB).notebooks
        print(f"{'cells':>6}{'file, MB':>10}{'grade, s':>10}{'MB':>6}{'feedback, s':>13}")
        for times in parser.parse_args().times:
            text = swollen(notebook, times)
            write_whole(course.folder("submitted", LAB, "student") / notebook.file, text)
            grade = run(course.root, "course", "grade", LAB)
            feedback = run(course.root, "course", "feedback", LAB)
            size = f"{times * len(notebook.cells):6}{len(text) / 2**20:10.1f}"
            print(f"{size}{grade.seconds:10.1f}{max(grade.megabytes):6.0f}{feedback.seconds:13.1f}")
