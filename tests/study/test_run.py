"""The study as a user runs it: its files, resuming, and its refusals."""

import csv
import json
import subprocess
import sys
import time

import numpy as np
import pytest
from matplotlib.figure import Figure

from course_utils import study
from course_utils.errors import CourseError
from course_utils.reference import METHODS, high_variance
from course_utils.study import runner

SMALL = {"n": 200, "d": 40, "seeds": 2, "methods": ["sever", "rgd"], "eps": [0.1, 0.5]}


def errors(folder):
    """The lines of results.csv, without their times."""
    return [line.rpartition(",")[0] for line in (folder / "results.csv").read_text().splitlines()]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "draw", lambda *_: None)
        study.run(folder, **SMALL, jobs=1)
    return folder


@pytest.fixture
def copy(finished, tmp_path, monkeypatch):
    """A finished study to damage, whose figures (the slow part) are not drawn."""
    monkeypatch.setattr(runner, "draw", lambda *_: None)
    for path in finished.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    return tmp_path


def test_each_row_is_that_method_on_that_data(finished):
    rows = list(csv.DictReader((finished / "results.csv").read_text().splitlines()))
    assert len(rows) == 2 * 2 * 2 * 3
    key = ["high_variance", "0.1", "1", "sever"]
    [row] = [row for row in rows if list(row.values())[:4] == key]
    X, y, w_star, _ = high_variance(200, 40, 0.1, seed=1)
    error = np.linalg.norm(METHODS["sever"](X, y, 0.4, 0.1) - w_star)
    assert float(row["param_error"]) == pytest.approx(error, rel=1e-5)
    assert float(row["test_mse"]) == pytest.approx(error**2 + 0.1**2, rel=0.15)


def test_a_killed_study_resumes_on_other_workers_to_the_same_results(finished, copy):
    folder = copy / "killed"
    code = (
        "import pathlib, course_utils.study as s;"
        f"s.run(pathlib.Path({str(folder)!r}), **{SMALL}, jobs=1)"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None and not (
            (folder / "results.csv").exists() and errors(folder)[1:]
        ):
            time.sleep(0.01)
        process.kill()
    study.run(folder, **SMALL, jobs=2)
    assert errors(folder) == errors(finished)


def test_a_torn_line_is_redone_and_whole_ones_are_not(finished, copy):
    results = copy / "results.csv"
    before = results.read_text()
    results.write_text(before[:-25])
    study.run(copy, **SMALL)
    assert errors(copy) == errors(finished)
    assert results.read_text().splitlines()[:-1] == before.splitlines()[:-1]


@pytest.mark.parametrize("change", [{"n": 300}, {"eps": [0.2]}, {"methods": ["rgd"]}, {"seeds": 1}])
def test_other_settings_are_refused_and_nothing_is_touched(finished, copy, change):
    with pytest.raises(CourseError, match=f"holds a study with {next(iter(change))} = "):
        study.run(copy, **SMALL | change)
    assert all(path.read_bytes() == (finished / path.name).read_bytes() for path in copy.iterdir())


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("settings.json", json.dumps({"format": 99}), "format 99"),
        ("settings.json", "[", "not a study's settings"),
        ("settings.json", json.dumps({"format": 1, "experiments": {}}), "has no settings"),
        ("results.csv", "header\nnonsense\n", "Line 2"),
        ("published.csv", "a,b\n1,2\n", "needs an attack"),
    ],
)
def test_a_damaged_folder_is_explained(copy, name, text, message):
    (copy / name).write_text(text)
    with pytest.raises(CourseError, match=message):
        study.run(copy, **SMALL)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"methods": ["sver"]}, "no method 'sver'"),
        ({"eps": [0.6]}, "eps must"),
        ({"seeds": 0}, "seeds must"),
        ({"n": 0}, "n must"),
    ],
)
def test_bad_options_are_refused_before_any_file_is_made(tmp_path, bad, message):
    with pytest.raises(CourseError, match=message):
        study.run(tmp_path / "new", **bad)
    assert not (tmp_path / "new").exists()


def test_a_file_is_not_a_folder(copy):
    with pytest.raises(CourseError, match="Cannot keep a study"):
        study.run(copy / "results.csv", **SMALL)


def test_the_quick_study_runs_every_method_and_experiment(tmp_path, monkeypatch):
    monkeypatch.setattr(Figure, "get_layout_engine", lambda _: None)  # most of a figure's time
    pytest.importorskip("sklearn")
    study.run(tmp_path, quick=True)
    assert {line.split(",")[3] for line in errors(tmp_path)[1:]} == {"oracle", *METHODS}
    figures = {"headline", "param_error", "test_mse", "seconds", "heavy_tails", "diabetes"}
    assert {path.stem for path in tmp_path.glob("*.png")} == figures
    assert "`ten_clusters`" in (tmp_path / "tables.md").read_text()
