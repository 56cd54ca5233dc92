"""The two real labs, from source to release to grades."""

import json
import re
import shutil
import subprocess
import sysconfig
import tomllib
import venv

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.validator import Validator

from course_utils.classroom import sample, scaffold
from course_utils.classroom.course import Course
from course_utils.classroom.demo import release
from course_utils.classroom.leaks import hidden_lines
from tests.toy import ROOT, Classroom, run

LABS = Course.open(ROOT).labs()
pytestmark = pytest.mark.parametrize("room", LABS, indirect=True, scope="module")


@pytest.fixture(scope="module")
def room(request, tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"), request.param)
    scaffold.init(room.root)
    release(room.course, room.name)
    return room


def files(folder):
    found = (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
    return {str(path.relative_to(folder)): path.read_text() for path in found}


def test_the_committed_release_is_fresh(room):
    fresh, committed = (files(root / "release" / room.name) for root in (room.root, ROOT))
    stale = {name for name in fresh | committed if fresh.get(name) != committed.get(name)}
    assert not stale, "run `make release`"


def test_a_release_ships_no_file_of_the_other_lab_s(room):
    others = [files(ROOT / "release" / lab) for lab in LABS if lab != room.name]
    shared = set(files(room.root / "release" / room.name)).intersection(*others)
    assert {name for name in shared if not name.startswith("labkit/core/")} == {
        "README.md",
        "environment.yml",
        "labkit/__init__.py",
        "labkit/examples.json",
        "labkit/scipy_fit.py",
    }


def test_no_release_repeats_a_line_of_a_model_answer(room):
    shown = ""
    for name, text in (item for lab in LABS for item in files(ROOT / "release" / lab).items()):
        is_notebook = name.endswith(".ipynb")
        shown += (
            "".join("".join(c["source"]) for c in json.loads(text)["cells"])
            if is_notebook
            else text
        )
    shown = "".join(shown.split())
    lines = [line for cell in room.notebook.cells for line in hidden_lines(cell)]
    assert len(lines) > 50
    assert [line for line in lines if line in shown] == []
    assert "course_utils" not in shown


def test_every_question_has_a_heading_of_its_own_that_gives_its_points(room):
    above = ""
    for cell in room.notebook.cells:
        if cell.points is not None:
            assert re.search(rf"(?m)^### .*\b{cell.points:g} points", above), cell.id
            above = ""
        elif not cell.is_code:
            above += f"\n{cell.text}"


def test_both_commands_give_the_model_every_automatic_point_and_a_blank_none(room):
    lab = room.lab
    automatic = sum(cell.points for cell in room.notebook.code("test"))
    assert (automatic, sum(lab.questions.values())) == (75, 100)
    room.hand_in("model", room.solved())
    room.hand_in("blank", room.blank())
    for command in ("nbgrader", "autograde"), ("course", "grade", "--force"):
        run(room.root, *command, room.name)
        with room.gradebook() as book:
            scores = [book.find_submission(room.name, who).score for who in ("model", "blank")]
        assert scores == [automatic, 0]


def test_each_sample_slip_costs_points_on_its_own_question_alone(room):
    model = sample.model_answers(room.notebook)
    slips = tomllib.loads(sample.samples_of(room.name).read_text())["slip"]
    for number, slip in enumerate(slips):
        wrong = model[slip["cell"]].replace(slip["old"], slip["new"])
        room.hand_in(f"slip{number}", room.solved(**{slip["cell"]: wrong}))
    room.grade()
    results = room.results()
    for number, slip in enumerate(slips):
        marks = results[f"slip{number}"].marks
        lost = [name for name, mark in marks.items() if mark.fraction not in (1, None)]
        assert lost == [f"check_{slip['cell']}"], slip


@pytest.fixture
def desk(room, tmp_path, monkeypatch):
    """The release folder, and a kernel that has every package but course_utils."""
    venv.create(tmp_path / "env", symlinks=True)
    packages = next(tmp_path.glob("env/lib/python*/site-packages"))
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = tmp_path / "env/bin/python"
    assert subprocess.run([python, "-c", "import course_utils"], cwd=tmp_path).returncode
    (tmp_path / "kernels/python3").mkdir(parents=True)
    kernel = {
        "argv": [str(python), "-m", "ipykernel", "-f", "{connection_file}"],
        "language": "python",
    }
    (tmp_path / "kernels/python3/kernel.json").write_text(
        json.dumps(kernel | {"display_name": "3"})
    )
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    return shutil.copytree(room.root / "release" / room.name, tmp_path / room.name)


def run_all(notebook, folder):
    """Every cell, explorers too. An error fails the test. Returns what was printed."""
    notebook = nbformat.reads(json.dumps(notebook), 4)
    options = {"skip_cells_with_tag": "none", "resources": {"metadata": {"path": folder}}}
    outputs = [
        o for c in NotebookClient(notebook, **options).execute().cells for o in c.get("outputs", [])
    ]
    assert [o for o in outputs if o.output_type == "error" or o.get("name") == "stderr"] == []
    return "".join(output.get("text", "") for output in outputs)


def test_a_solved_release_runs_and_passes_its_self_checks(room, desk):
    assert run_all(room.solved(), desk).count("✓") == len(room.notebook.code("test"))


def test_an_untouched_release_says_not_started_without_a_traceback(room, desk):
    printed = run_all(room.blank(), desk)
    assert all(
        f"○ {cell.id.removeprefix('check_')}" in printed for cell in room.notebook.code("test")
    )


def test_validate_fails_just_where_a_self_check_does(room, desk):
    last = [cell for cell in room.notebook.code("answer") if cell.id.startswith("plot_")][-1].id
    (desk / "work.ipynb").write_text(json.dumps(room.solved(**{last: "plt.plot([1, 2])"})))
    (failed,) = Validator().validate(str(desk / "work.ipynb"))["failed"]
    assert f"✗ {last}" in failed["raw_error"]
