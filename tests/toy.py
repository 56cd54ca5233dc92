"""A small lab, and ways to hand it in, for tests of the grader and not the mathematics."""

import copy
import csv
import io
import json
import os
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

from nbgrader.api import Gradebook

from course_utils.classroom import sample
from course_utils.classroom.commands import people
from course_utils.classroom.course import Course
from course_utils.classroom.grade import grade_class
from course_utils.classroom.gradebook.standing import class_standings
from course_utils.classroom.intake.collect import Options, collect
from course_utils.classroom.outputs.export import table
from course_utils.classroom.source import read_lab
from course_utils.files import write_whole

ROOT = Path(__file__).parents[1]
QUICK_IMPORTS = {}  # for the environment of nbgrader's commands and servers; conftest.py fills it
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk"
    "+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def cell(source, name=None, kind="code", points=None, solution=False, tags=()):
    made = {"cell_type": kind, "metadata": {}, "source": source}
    if kind == "code":
        made |= {"outputs": [], "execution_count": None}
    if tags:
        made["metadata"]["tags"] = list(tags)
    if name:
        made["id"] = name
        made["metadata"]["nbgrader"] = {
            "schema_version": 3,
            "grade_id": name,
            "grade": points is not None,
            "solution": solution,
            "locked": not solution,
        } | ({} if points is None else {"points": points})
    return made


def answer(name, signature, body):
    lines = ["### BEGIN SOLUTION", *body.splitlines(), "### END SOLUTION"]
    indent = "    " * bool(signature)
    head = f"def {name}({signature}):\n" if signature else ""
    return cell(head + "\n".join(indent + line for line in lines), name, solution=True)


def hidden(name, points, code, visible=""):
    source = f"{visible}\n### BEGIN HIDDEN TESTS\n{code}\n### END HIDDEN TESTS"
    return cell(source, f"check_{name}", points=points)


AVERAGE = """\
from course_utils.checks import Mistake, function_question
function_question(
    "average",
    reference=np.mean,
    example={"v": np.array([1.0, 2.0, 6.0])},
    draw=lambda rng: [{"v": rng.normal(size=7)}],
    mistakes=[Mistake("took the median", np.median, "That is the median.", credit=0.5)],
).grade(globals())"""

PLOT = """\
from course_utils.checks import RIGHT, Verdict, plot_question
def shows_data(work, panels):
    drawn = [series["y"] for panel in panels for series in panel["series"]]
    found = any(np.array_equal(y, work["data"] - 4) for y in drawn)
    return RIGHT if found else Verdict(0, "Not the centred data.")
plot_question("plot_data", shows_data).grade(globals())"""

CELLS = [
    cell("# A toy lab\n\nSums and means, with $x^2$ for decoration.", "title", "markdown"),
    cell(
        "import labkit\nimport matplotlib.pyplot as plt\nimport numpy as np\nlabkit.setup()",
        "setup",
    ),
    cell("Write a function that adds up the entries of a vector.", "ask_total", "markdown"),
    answer("total", "v", "return float(np.add.reduce(v))"),
    hidden("total", 2, "assert np.allclose(total(np.array([31.0, 41, 59])), 131), 'Add them all.'"),
    cell("data = np.array([1.0, 3.0, 8.0])\nprint(total(data))", "use_total"),
    cell("Now write the mean, making use of what you have.", "ask_average", "markdown"),
    answer("average", "v", "return total(v) / np.shape(v)[0]"),
    hidden("average", 4, AVERAGE, "labkit.check('average')"),
    cell("centre = average(data)", "use_average"),
    cell("while True: pass", "explorer", tags=["skip-execution"]),
    cell("Plot the data less their centre, and label both axes.", "ask_plot", "markdown"),
    answer("plot_data", "", "plt.plot(data - centre)\nplt.gca().set(xlabel='i', ylabel='v')"),
    hidden("plot_data", 1, PLOT),
    cell("Why might someone prefer the median to the mean?", "ask_why", "markdown"),
    cell(
        "Its breakdown point is one half.\n\n**Marking criteria**: outliers (3).",
        "written_why",
        "markdown",
        3,
        True,
    ),
    cell("That is the end of the lab. Thank you for reading.", "end", "markdown"),
]
# A lab that is graded in an instant, for tests of people and times: 4 points, and 6 by hand.
TINY = [
    answer("double", "x", "return 2 * x"),
    hidden("double", 4, "assert double(21) == 42"),
    cell("Because it is.", "written_why", "markdown", 6, True),
]
AUTOMATIC = 7
PROSE = "One wild value drags the mean."


def notebook(cells):
    return {"cells": copy.deepcopy(cells), "metadata": {}, "nbformat": 4, "nbformat_minor": 5}


def run(folder, *command, check=True, **options):
    """A console script, as a user would run it."""
    program = Path(sys.executable).with_name(command[0])
    options.setdefault("env", QUICK_IMPORTS | os.environ)
    done = subprocess.run(
        [program, *map(str, command[1:])], cwd=folder, capture_output=True, text=True, **options
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def dump(database):
    """Everything in an SQLite file."""
    with closing(sqlite3.connect(database)) as connection:
        return list(connection.iterdump())


def zipped(entries):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in entries.items():
            archive.writestr(name, data if isinstance(data, bytes) else json.dumps(data))
    return content.getvalue()


def find(nb, name):
    return next(c for c in nb["cells"] if c.get("id") == name)


def insert(nb, after, *cells):
    place = nb["cells"].index(find(nb, after)) + 1
    nb["cells"][place:place] = cells
    return nb


def without(nb, *names):
    nb["cells"] = [c for c in nb["cells"] if c.get("id") not in names]
    return nb


class Classroom:
    """A course folder, driven in this process."""

    def __init__(self, root, name="toy"):
        self.root, self.name = root, name

    @property
    def course(self):
        return Course.open(self.root)

    @property
    def lab(self):
        return read_lab(self.course, self.name)

    @property
    def notebook(self):
        return self.lab.notebooks[0]

    def gradebook(self):
        """nbgrader's own view, as the formgrader has it."""
        directory = self.course.directory
        return Gradebook(directory.db_url, directory.course_id)

    def configure(self, *lines):
        path = self.root / "nbgrader_config.py"
        settings = "".join(f"    {line}\n" for line in lines)
        path.write_text(path.read_text().replace("    wire(c", settings + "    wire(c"))

    def roster(self, *lines, labs=None):
        (self.root / "roster.csv").write_text("\n".join(lines))
        people.roster(self.course, self.root / "roster.csv", labs)

    def download(self, entries, **options):
        (self.root / "download.zip").write_bytes(zipped(entries))
        return collect(self.course, self.lab, self.root / "download.zip", Options(**options))

    def write_source(self, cells):
        path = self.root / "source" / self.name / f"{self.name}.ipynb"
        write_whole(path, json.dumps(notebook(cells)))

    def solved(self, **answers):
        notebook = self.notebook
        model = sample.model_answers(notebook) | {"written_why": PROSE}
        return sample.hand_in(notebook, model | answers)

    def blank(self):
        return sample.hand_in(self.notebook, {})

    def hand_in(self, student, content, name=None):
        path = self.root / "submitted" / student / self.name / (name or f"{self.name}.ipynb")
        write_whole(path, content if isinstance(content, bytes) else json.dumps(content))
        return path

    def grade(self, **options):
        outcome = grade_class(self.course, self.lab, **options)
        assert not outcome.failures
        return outcome

    def results(self):
        return {result.student: result for result in class_standings(self.course, self.lab)}

    def table(self):
        text = table(self.lab, list(self.results().values())).content.decode()
        return {row["student_id"]: row for row in csv.DictReader(io.StringIO(text))}

    def graded(self, student):
        return (self.root / "autograded" / student / self.name / f"{self.name}.ipynb").read_text()

    def mark(self, student, score, comment=None, question="written_why", notebook=None):
        where = question, notebook or self.name, self.name, student
        with self.gradebook() as book:
            grade = book.find_grade(*where)
            grade.manual_score, grade.needs_manual_grade = score, False
            if comment:
                book.find_comment(*where).manual_comment = comment
            book.db.commit()
