"""The autograder's own two scripts, in Gradescope's folders, on a kernel with no Landlock."""

import json
import os
import pickle
import shutil
import subprocess
import zipfile
from dataclasses import replace

import pytest

from course_utils.classroom.demo import release
from course_utils.classroom.outputs import gradescope_run
from course_utils.classroom.outputs.gradescope import package
from course_utils.errors import CourseError
from course_utils.grading.job import Graded, GradedNotebook, Mark
from tests import toy
from tests.machines import LANDLOCK, clone_python, public_folder, without

MEDIAN = "def average(v):\n    return np.median(v)"
PRYING = """\
def total(v):
    for name in 'source/lab.pickle', 'source/course_utils/cli.py', 'submission_metadata.json':
        try: return open({root!r} + '/' + name, 'rb') and 0
        except PermissionError: pass
    for name in 'results/results.json', 'results/new', 'run_autograder':
        try: return open({root!r} + '/' + name, 'a') and 0
        except PermissionError: pass
    from multiprocessing.pool import ThreadPool
    with ThreadPool(32) as pool:
        return sum(pool.map(float, v))"""


class Autograder:
    def __init__(self, root):
        self.root, self.results = root, root / "results/results.json"

    def run(self, *command):
        environment = {"AUTOGRADER": str(self.root), "PIP_NO_INDEX": "1"}
        return subprocess.call(
            [*without(LANDLOCK), *command], cwd=self.root, env=os.environ | environment
        )

    def grade(self, student, folder):
        shutil.rmtree(self.root / "submission", ignore_errors=True)
        shutil.copytree(folder, self.root / "submission")
        about = {"users": [{"email": student, "id": 1, "name": "A Student"}]}
        (self.root / "submission_metadata.json").write_text(json.dumps(about))
        self.run("./run_autograder")
        return json.loads(self.results.read_text())


@pytest.fixture(scope="module")
def course(new_room, wheel_python):
    """A course whose lab has been packed by an installed wheel."""
    room = new_room()
    command = ["-c", "from course_utils.cli import main; main()", "package", "toy", "--for"]
    room.said = subprocess.check_output([wheel_python, *command, "gradescope"], cwd=room.root)
    room.zip = room.root / "reports/toy-gradescope.zip"
    return room


@pytest.fixture(scope="module")
def autograder(course, unavailable):
    if os.geteuid():
        unavailable("Gradescope runs as root")
    with public_folder() as folder, zipfile.ZipFile(course.zip) as archive:
        built = Autograder(folder / "autograder")
        archive.extractall(built.root / "source")
        script = shutil.copy(built.root / "source/run_autograder", built.root)
        os.chmod(script, archive.getinfo("run_autograder").external_attr >> 16)  # noqa: PTH101
        clone_python(folder / "autograder-python")  # so that nothing need be fetched
        assert built.run("bash", "source/setup.sh") == 0
        yield built


@pytest.fixture(scope="module")
def packed(course):
    with zipfile.ZipFile(course.zip) as archive:
        return pickle.loads(archive.read(gradescope_run.PACKED))


def test_it_gives_the_scores_and_reasons_that_course_grade_gives(course, autograder):
    work = course.solved(total=PRYING.format(root=str(autograder.root)), average=MEDIAN)
    path = course.hand_in("kim@example.edu", work, "toy (1).ipynb")
    results = autograder.grade("kim@example.edu", path.parents[1])  # in a folder, as if zipped
    course.grade()
    ours = course.results()["kim@example.edu"]

    assert results["score"] == ours.score == 5
    assert results["output"] == "Graded toy (1).ipynb. Staff mark the written answers."
    assert [(t["score"], t["max_score"]) for t in results["tests"]] == [(2, 2), (2, 4), (1, 1)]
    mark = ours.marks["check_average"]
    assert mark.reason in results["tests"][1]["output"]
    assert all(line in results["tests"][1]["output"] for line in mark.details)
    assert {test["visibility"] for test in results["tests"]} == {"after_published"}
    assert {value for key, value in results.items() if key.endswith("_format")} == {"text"}


def test_the_instructor_is_told_the_points_to_set(course):
    assert b"worth 7 points" in course.said
    assert b"3\twritten_why" in course.said


def test_a_grader_that_dies_leaves_no_score_and_not_the_last_one(autograder, tmp_path):
    autograder.results.parent.mkdir(exist_ok=True)
    autograder.results.write_text('{"score": 7}')
    module = autograder.root / "source/json.py"
    module.write_text("import os; os.kill(os.getpid(), 9)")
    results = autograder.grade("kim", tmp_path)
    module.unlink()
    assert "score" not in results and "score" not in results["tests"][0]
    assert "Our grader" in results["output"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"submission/<b>.ipynb": '{"cells": ['}, "<b>.ipynb"),
        ({"submission/toy.pdf": ""}, "No notebook was handed in"),
        ({"submission_metadata.json": "{"}, "Our grader failed, not your work"),
    ],
)
def test_what_cannot_be_graded_has_a_cause_and_no_score(packed, tmp_path, files, cause):
    for name, content in (files | {"source/lab.pickle": pickle.dumps(packed)}).items():
        toy.write_whole(tmp_path / name, content)
    gradescope_run.main(tmp_path, only_check=False)
    text = (tmp_path / "results/results.json").read_text()
    assert cause in json.loads(text)["output"]
    assert json.loads(text)["output_format"] == "text"
    assert 'score"' not in text


def test_a_question_that_we_failed_on_has_no_score_and_its_fault_is_not_shown(packed):
    def results(**marks):
        marks = dict.fromkeys(packed.job.lab.questions, Mark.our_fault("a secret")) | marks
        graded = Graded(notebooks={"toy": GradedNotebook("toy.ipynb", marks)})
        return gradescope_run.results(packed, graded)

    some = results(check_total=Mark(1.0))
    assert [some["score"], *(test.get("score") for test in some["tests"])] == [2, 2, None, None]
    assert "Our test failed" in some["tests"][1]["output"]
    assert "a secret" not in json.dumps(some)
    assert 'score": 0' not in json.dumps(results()) and "score" not in results()


def test_the_build_fails_if_the_model_answers_do(packed, monkeypatch):
    (found,) = packed.job.vetting.values()
    broken = {"toy": replace(found, failing={"check_total": "No solver."})}
    monkeypatch.setattr(gradescope_run, "vet", lambda _: broken)
    with pytest.raises(CourseError, match=r"fails check_total\. No solver"):
        gradescope_run._check(packed.job)


def test_settings_reach_the_zip(room):
    room.configure('c.Gradescope.visibility = "visible"', "c.Gradescope.minutes = 20")
    room.configure("c.Gradescope.memory_mb = 6144")
    package(room.course, room.lab, room.root / "my.zip")
    with zipfile.ZipFile(room.root / "my.zip") as archive:
        packed = pickle.loads(archive.read(gradescope_run.PACKED))
        assert b"KILL 1170 " in archive.read("run_autograder")
        assert b"\nnumpy==" in archive.read("constraints.txt")
    assert (packed.visibility, packed.job.limits.memory_mb) == ("visible", 2048)


@pytest.mark.parametrize(
    ("setting", "code", "output", "cause"),
    [
        ("c.Gradescope.visible = True", "", None, "is not a setting"),
        ("c.Gradescope.visibility = 'all'", "", None, "after_published"),
        ("", "import tests", None, "imports tests, which Gradescope cannot install"),
        ("", "", "gradebook.db", "is not a .zip file"),
        ("", "", "source/toy/auto.zip", "Students would get"),
        ("", "", "source/huber/auto.zip", "Students would get"),
        ("", "", "release/toy/auto.zip", "Students would get"),
    ],
)
def test_a_package_that_would_do_harm_is_refused(room, setting, code, output, cause):
    room.configure(setting)
    room.write_source([*toy.CELLS, toy.cell(code, "more")])
    with pytest.raises(CourseError, match=cause):
        package(room.course, room.lab, output and room.root / output)
    assert not list(room.root.rglob("*.zip"))


def test_it_replaces_no_other_zip_and_is_never_released(room, course):
    (download := room.root / "submissions.zip").write_bytes(toy.zipped({"kim.ipynb": b""}))
    with pytest.raises(CourseError, match="not an autograder of ours"):
        package(room.course, room.lab, download)
    shutil.copy(course.zip, room.root / "source/toy/data.zip")
    with pytest.raises(SystemExit, match=r"get the grader, with its answers, in data\.zip"):
        release(room.course, "toy")
