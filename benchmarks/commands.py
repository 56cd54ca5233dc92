"""Every `course` command, and nbgrader's that we extend, on a small class and a large one."""

import argparse
import json
import random
import re
import shutil
import tempfile
import zipfile
from pathlib import Path

from harness import new_class, run

LAB, SIZES = "huber", [30, 3000]
FIRST = 1000  # Canvas's id for the first student


def hand_in(root: Path, size: int) -> None:
    """A course with Canvas's download and a roster. No two written answers are the same."""
    new_class(root, LAB, size)
    with zipfile.ZipFile(root / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number, path in enumerate(sorted(root.glob("submitted/*/*/*.ipynb"))):
            notebook, rng = json.loads(path.read_bytes()), random.Random(number)
            for cell in notebook["cells"]:
                if cell["id"].startswith("written_") and "YOUR ANSWER" not in cell["source"]:
                    words = re.findall(r"[a-z]{3,}", cell["source"])
                    cell["source"] += " ".join(["\n", *rng.choices(words, k=12)])
            name = f"name_{FIRST + number}_{50000 + number}_{path.name}"
            download.writestr(name, json.dumps(notebook, indent=1))
    shutil.rmtree(root / "submitted")
    rows = (f"student{number},{FIRST + number}\n" for number in range(size))
    (root / "roster.csv").write_text("id,lms_user_id\n" + "".join(rows) + "newcomer,\n")


def resubmit(root: Path) -> None:
    with (root / f"submitted/student0/{LAB}/{LAB}.ipynb").open("a") as notebook:
        notebook.write("\n")


def week(root: Path, size: int) -> None:
    """It leaves the class graded, and still to be marked."""

    def step(label: str, command: str) -> None:
        cost = run(root, *command.split())
        peak = f"{max(cost.megabytes):.0f}" if cost.megabytes else ""
        print(f"{label:42}{cost.seconds:8.2f}{peak:>9}", flush=True)

    hand_in(root, size)
    print(f"{f'{LAB}, {size} students':42}{'seconds':>8}{'peak MB':>9}")
    step("--help", "course --help")
    step("adopt", "course adopt")
    step("collect", f"course collect {LAB} canvas.zip")
    step("roster, which joins everyone's work", "course roster roster.csv")
    step("roster again", "course roster roster.csv")
    step("collect again", f"course collect {LAB} canvas.zip")
    step("grade", f"course grade {LAB}")
    step("grade, nothing to do", f"course grade {LAB}")
    resubmit(root)
    step("grade, one student", f"course grade {LAB}")
    step("nbgrader autograde, one student", f"nbgrader autograde {LAB} --student student0 --force")
    step("join", "course join student1 newcomer")
    step("due", f"course due {LAB} 2027-03-01T17:00Z")
    step("extend", f"course extend {LAB} student0 2")
    step("feedback", f"course feedback {LAB}")
    step("nbgrader generate_feedback", f"nbgrader generate_feedback {LAB}")
    step("report", f"course report {LAB}")
    step("export", f"course export {LAB}")
    step("export --to canvas", f"course export {LAB} --to canvas --out-of 100")
    step("export --all", "course export --all")
    step("nbgrader export", "nbgrader export")
    step("package --for gradescope", f"course package {LAB} --for gradescope")
    step("package --for colab", f"course package {LAB} --for colab")


def options(description: str) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("sizes", nargs="*", type=int, default=SIZES)
    parser.add_argument("--keep", type=Path, help="a folder for the classes, which desk.py can use")
    return parser.parse_args()


if __name__ == "__main__":
    chosen = options(__doc__)
    for students in chosen.sizes:
        with tempfile.TemporaryDirectory() as folder:
            week((chosen.keep or Path(folder)).resolve() / str(students), students)
