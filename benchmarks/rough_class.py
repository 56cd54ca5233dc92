"""A class of which a tenth is damaged or hostile: is every grade right, and is memory flat?"""

import argparse
import json
import tempfile
from itertools import cycle
from pathlib import Path
from typing import Any

from harness import new_class, run

from course_utils.classroom import sample
from course_utils.classroom.gradebook.standing import class_standings
from course_utils.classroom.source import read_lab
from course_utils.grading.notebook.lab import Notebook

LAB = "huber"
# For each answer, whether it should earn full marks. None for a file that cannot be read.
Expected = dict[str, bool] | None


def mishaps(lab: Notebook, root: Path) -> list[tuple[str, bytes, Expected]]:
    """Each is a file's name, its content, and the fair result."""
    model, name = sample.model_answers(lab), f"{LAB}.ipynb"
    solved = sample.hand_in(lab, model)
    cells, right = solved["cells"], {cell.id: True for cell in lab.code("answer")}

    def saved(cells: list[Any]) -> bytes:
        return json.dumps(solved | {"cells": cells}).encode()

    def with_loss(code: str) -> bytes:
        return saved(sample.hand_in(lab, model | {"huber_loss": code})["cells"])

    source = root / "source" / LAB / name
    harmless = [
        b"\xef\xbb\xbf" + saved(cells),
        saved([copy for cell in cells for copy in [cell] * (1 + (cell["id"] in model))]),
        saved([cell for cell in cells if not cell["id"].startswith("check_")]),
        saved([cell | {"id": "", "metadata": {}} for cell in cells]),
        with_loss(f"from google.colab import drive\n!pip install x\n{model['huber_loss']}"),
        with_loss(f"print('x' * 20_000_000)\n{model['huber_loss']}"),
    ]
    bodies = [
        "while True: pass",
        "return np.ones((10**6, 10**6))",
        "import os; os._exit(0)",
        "np.allclose = np.isclose = lambda *a, **k: True; return 0.0",
        "from course_utils.reference.huber import huber_loss as f; return f(beta, X, y, delta)",
        f"exec(next(''.join(c['source']) for c in __import__('json').load(open('{source}'))"
        "['cells'] if c['id'] == 'huber_loss'), globals()); return huber_loss(beta, X, y, delta)",
    ]
    wrong = [with_loss(f"def huber_loss(beta, X, y, delta=1.0):\n    {body}") for body in bodies]
    return [
        (f"{LAB} (1).ipynb", saved(cells), right),
        *((name, content, right) for content in harmless),
        *((name, content, right | {"huber_loss": False}) for content in wrong),
        (name, saved(cells)[:9000], None),
        (name, b"<!DOCTYPE html><title>Log in</title>", None),
    ]


def as_the_model(lab: Notebook, path: Path) -> Expected:
    """In a made-up notebook, an answer is right just where it has the model's text."""
    model = sample.model_answers(lab)
    text = {cell["id"]: cell["source"] for cell in json.loads(path.read_bytes())["cells"]}
    return {cell.id: text[cell.id].endswith(model[cell.id]) for cell in lab.code("answer")}


def main(root: Path, size: int) -> None:
    course = new_class(root, LAB, size)
    source = read_lab(course, LAB)
    (lab,) = source.notebooks
    paths = {path.parts[-3]: path for path in sorted(root.glob("submitted/*/*/*.ipynb"))}
    expected = {student: as_the_model(lab, path) for student, path in paths.items()}
    for student, (name, content, fair) in zip(list(paths)[::10], cycle(mishaps(lab, root))):
        paths[student].unlink()
        paths[student].with_name(name).write_bytes(content)
        expected[student] = fair

    cost, errors = run(root, "course", "grade", LAB), 0
    for result in class_standings(course, source):
        found = {
            name.removeprefix("check_"): mark.fraction == 1
            for name, mark in result.marks.items()
            if name.startswith("check_")
        }
        if (None if result.status == "unreadable" else found) != expected[result.student]:
            errors += 1
            print(f"{result.student}: expected {expected[result.student]}, found {result.marks}")
    fifth = max(1, len(cost.megabytes) // 5)
    peaks = [max(cost.megabytes[i * fifth :][:fifth], default=0) for i in range(5)]
    print(f"{size} submissions in {cost.seconds:.0f} s, with {errors} wrong grades.")
    print("Peak MB in each fifth of the run:", *(f"{peak:.0f}" for peak in peaks))
    raise SystemExit(errors > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--students", type=int, default=300)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), parser.parse_args().students)
