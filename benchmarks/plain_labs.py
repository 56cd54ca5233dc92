"""Two ordinary nbgrader assignments, which use nothing of ours, and a class for each."""

import json
import random
import textwrap
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from course_utils.classroom import sample
from course_utils.classroom.course import Course
from course_utils.classroom.source import read_lab
from course_utils.files import write_whole
from course_utils.grading.notebook.write import as_file


@dataclass(frozen=True)
class Exercise:
    head: str  # the `def` line; empty for an answer that sets a variable
    body: str
    slip: tuple[str, str]  # a student's mistake, as a replacement in the body
    visible: str
    hidden: str
    then: str = ""  # a given cell that follows


LIGHT = [
    "import numpy as np\n\nrng = np.random.default_rng(0)\n"
    "A = rng.normal(size=(200, 4))\nb = A @ [1, 2, 3, 4] + rng.normal(size=200)",
    Exercise(
        "def standardise(X):",
        "return (X - X.mean(axis=0)) / X.std(axis=0)",
        ("X.std(axis=0)", "X.var(axis=0)"),
        "assert standardise(A).shape == A.shape",
        "assert np.allclose(standardise(A).mean(axis=0), 0)\n"
        "assert np.allclose(standardise(3 * A).std(axis=0), 1)",
    ),
    Exercise(
        "def correlation(X):",
        "Z = standardise(X)\nreturn Z.T @ Z / len(Z)",
        ("len(Z)", "(len(Z) - 1)"),
        "assert correlation(A).shape == (4, 4)",
        "assert np.allclose(correlation(A), np.corrcoef(A.T))",
        then="print(correlation(A).round(2))",
    ),
    Exercise(
        "def fit(X, y):",
        "return np.linalg.solve(X.T @ X, X.T @ y)",
        ("X.T @ y", "-X.T @ y"),
        "assert fit(A, b).shape == (4,)",
        "assert np.allclose(fit(A, b), np.linalg.lstsq(A, b, rcond=None)[0])\n"
        "assert np.allclose(fit(np.eye(2), np.array([5.0, 7.0])), [5, 7])",
    ),
    Exercise(
        "def rmse(X, y):",
        "return np.sqrt(np.mean((y - X @ fit(X, y)) ** 2))",
        ("np.sqrt", "float"),
        "assert rmse(A, b) > 0",
        "assert np.isclose(rmse(np.ones((2, 1)), np.array([0.0, 4.0])), 2)",
        then='print(f"RMSE: {rmse(A, b):.3f}")',
    ),
    Exercise(
        "def softmax(v):",
        "e = np.exp(v - v.max())\nreturn e / e.sum()",
        (" - v.max()", ""),
        "assert np.isclose(softmax(np.arange(3.0)).sum(), 1)",
        "assert np.allclose(softmax(np.array([1000.0, 1000.0])), 0.5)",
    ),
    Exercise(
        "def moving_average(v, k):",
        'return np.convolve(v, np.ones(k) / k, "valid")',
        ("valid", "same"),
        "assert moving_average(b, 1).shape == b.shape",
        "assert np.allclose(moving_average(np.arange(5.0), 2), [0.5, 1.5, 2.5, 3.5])",
    ),
]

HEAVY = [
    "import matplotlib.pyplot as plt\nimport numpy as np\nimport pandas as pd\n\n"
    'trips = pd.read_csv("trips.csv", parse_dates=["start"])\ntrips.head()',
    Exercise(
        "def clean(table):",
        'kept = table.dropna(subset=["minutes"]).drop_duplicates()\n'
        'return kept.assign(station=kept["station"].str.strip().str.title())',
        (".str.strip()", ""),
        'assert clean(trips.head(50))["minutes"].notna().all()',
        'assert clean(trips)["station"].nunique() == 40',
        then="tidy = clean(trips)\ntidy.describe()",
    ),
    Exercise(
        "def by_station(table):",
        'return table.groupby("station")["minutes"].agg(["size", "median"])',
        ("median", "mean"),
        "assert len(by_station(tidy.head(1))) == 1",
        'found = by_station(tidy)\nassert found["size"].sum() == len(tidy)\n'
        'assert found["median"].between(9, 12).all()',
    ),
    Exercise(
        "def daily(table):",
        'return table.set_index("start")["minutes"].resample("D").sum()',
        (".sum()", ".mean()"),
        "assert len(daily(tidy.head(1))) == 1",
        'assert np.isclose(daily(tidy).sum(), tidy["minutes"].sum())',
        then='daily(tidy).rolling(7).mean().plot(ylabel="minutes a day")\nplt.show()',
    ),
    Exercise(
        "",
        'shares = pd.crosstab(tidy["start"].dt.hour, tidy["rider"], normalize="index")',
        ('"index"', '"columns"'),
        "assert shares.shape == (24, 2)",
        "assert np.allclose(shares.sum(axis=1), 1)",
    ),
    Exercise(
        "def longest(table, k):",
        'return table.sort_values("minutes", ascending=False).groupby("rider").head(k)',
        ("False", "True"),
        "assert len(longest(tidy.head(100), 1)) == 2",
        'assert longest(tidy, 3)["minutes"].max() == tidy["minutes"].max()',
    ),
]
PLAIN = {"light": LIGHT, "heavy": HEAVY}
ROWS = 100_000


def write_source(root: Path, name: str) -> None:
    setup, *exercises = PLAIN[name]
    cells = [_cell("setup", setup)]
    for n, exercise in enumerate(exercises):
        solution = f"### BEGIN SOLUTION\n{exercise.body}\n### END SOLUTION"
        if exercise.head:
            solution = f"{exercise.head}\n{textwrap.indent(solution, '    ')}"
        tests = f"{exercise.visible}\n### BEGIN HIDDEN TESTS\n{exercise.hidden}\n"
        cells += [
            _cell(f"ask{n}", f"## Exercise {n + 1}", kind="markdown"),
            _cell(f"answer{n}", solution, solution=True),
            _cell(f"test{n}", f"{tests}### END HIDDEN TESTS", grade=True, points=2),
        ]
        cells += [_cell(f"then{n}", exercise.then)] if exercise.then else []
    cells.append(_cell("why", "It is so.", "markdown", solution=True, grade=True, points=2))
    write_whole(root / "source" / name / f"{name}.ipynb", as_file(cells, {}))
    if "trips.csv" in setup:
        _trips().to_csv(root / "source" / name / "trips.csv", index=False)


def write_class(course: Course, name: str, size: int) -> None:
    """As in our own labs' classes, seven students in ten make a mistake or several."""
    (notebook,) = read_lab(course, name).notebooks
    exercises = list(enumerate(PLAIN[name][1:]))
    for number in range(1, size + 1):
        student, answers = f"student{number:02}", sample.model_answers(notebook)
        rng = random.Random(f"{name}/{student}")
        for n, exercise in rng.sample(exercises, rng.choice(sample.SLIPS)):
            answers[f"answer{n}"] = answers[f"answer{n}"].replace(*exercise.slip)
        answers = {cell: f"# {student}\n{text}" for cell, text in answers.items()}
        path = course.folder("submitted", name, student) / notebook.file
        write_whole(path, json.dumps(sample.hand_in(notebook, answers)))


def _cell(name: str, source: str, kind: str = "code", **role: object) -> dict:
    about = {"schema_version": 3, "grade_id": name, "grade": False, "solution": False} | role
    about["locked"] = not about["solution"]
    cell = {"cell_type": kind, "id": name, "source": source, "metadata": {"nbgrader": about}}
    return cell | ({"outputs": [], "execution_count": None} if kind == "code" else {})


def _trips() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    names = [f"{pad}dock {n}" for n in range(40) for pad in ("", " ")]
    minutes = rng.exponential(15, ROWS).round(1)
    return pd.DataFrame(
        {
            "start": pd.Timestamp(2026, 1, 1) + pd.to_timedelta(rng.integers(3e7, size=ROWS), "s"),
            "station": rng.choice(names, ROWS),
            "rider": rng.choice(["member", "casual"], ROWS),
            "minutes": np.where(rng.random(ROWS) < 0.02, np.nan, minutes),
        }
    )
