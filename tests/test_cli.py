"""A TA's slips each get one sentence and a non-zero exit."""

import sqlite3
import subprocess
import sys

import pytest

from course_utils import cli
from course_utils.classroom import scaffold


@pytest.fixture
def refusal(monkeypatch):
    def refuse(folder, *arguments):
        monkeypatch.chdir(folder)
        monkeypatch.setattr(sys, "argv", ["course", *arguments])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert "\n" not in stop.value.code
        return stop.value.code

    return refuse


@pytest.mark.parametrize("command", ["grade", "export", "report", "feedback"])
def test_each_slip_names_its_cause(room, tmp_path, refusal, command):
    assert "no nbgrader_config.py" in refusal(tmp_path, command, "toy")
    assert "this course has huber, rgd_sever, toy" in refusal(room.root, command, "tyo")
    assert "nbgrader generate_assignment huber" in refusal(room.root, command, "huber")
    assert "No one has handed in toy" in refusal(room.root, command, "toy")


def test_a_locked_gradebook_is_named(room, refusal):
    room.hand_in("kim", room.solved())
    room.configure(f"c.CourseDirectory.db_url = 'sqlite:///{room.root}/gradebook.db?timeout=0.1'")
    with sqlite3.connect(room.root / "gradebook.db") as other:
        other.execute("BEGIN EXCLUSIVE")
        assert "database is locked" in refusal(room.root, "grade", "toy")


def test_missing_files_and_broken_settings_are_named(room, refusal):
    assert refusal(room.root, "collect", "toy", "no.zip") == "no.zip: No such file or directory."
    room.configure("c.Grader.cpu_seconds = (")
    assert "nbgrader_config.py cannot be read" in refusal(room.root, "grade", "toy")


@pytest.mark.parametrize("command", ["export", "report"])
@pytest.mark.parametrize("output", ["gradebook.db", "source/toy/toy.ipynb", "source", "."])
def test_an_output_never_replaces_something_else(room, refusal, command, output):
    assert "choose another --output" in refusal(room.root, command, "toy", "--output", output)


def test_an_extension_needs_a_known_student(room, refusal):
    room.hand_in("kim", room.solved())
    assert "no student 'nobody'" in refusal(room.root, "extend", "toy", "nobody", "1")


@pytest.mark.parametrize("command", ["init", "demo"])
def test_an_existing_course_is_never_overwritten(tmp_path, refusal, command):
    scaffold.init(tmp_path)
    assert "is not empty" in refusal(tmp_path, command, ".")


def test_help_imports_nothing_heavy():
    code = "import sys, course_utils.cli; print({'numpy', 'nbgrader'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
