"""Corrected tests, resubmissions, and runs that are killed or that collide."""

import copy
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from nbgrader.converters import Autograde

from course_utils.classroom import course
from course_utils.classroom.demo import release
from course_utils.classroom.gradebook import ledger
from tests.converters import convert
from tests.toy import AUTOMATIC, CELLS, answer, cell, find, hidden, insert, without

GRADE = [Path(sys.executable).with_name("course"), "grade", "toy"]


@pytest.fixture(scope="module")
def first_marked(new_room):
    room = new_room()
    room.hand_in("kim", room.solved())
    room.hand_in("lee", room.solved(total="def total(v):\n    return sum(abs(v))"))
    room.grade()
    room.mark("kim", 2, "Say why.")
    return room


def source():
    return {"cells": copy.deepcopy(CELLS)}


def test_only_stale_work_is_regraded(marked, monkeypatch):
    assert marked.grade().graded == 0
    marked.hand_in("lee", marked.solved())
    assert marked.results()["lee"].score is None
    assert marked.grade().graded == 1
    monkeypatch.setattr(course, "grader_fingerprint", lambda *_: "other checks")
    assert marked.results()["kim"].status == "graded"
    assert marked.grade().graded == 2
    assert marked.results()["kim"].status == "graded"


def test_a_corrected_test_updates_scores_and_keeps_hand_marks(marked):
    changed = source()
    find(changed, "check_total").update(hidden("total", 2, "assert total(np.array([-1.0])) == -1"))
    marked.write_source(changed["cells"])
    assert marked.results()["lee"].score is None
    marked.grade()
    results = marked.results()
    assert results["lee"].scores["check_total"] == 0
    assert (results["kim"].score, results["kim"].status) == (AUTOMATIC + 2, "graded")
    assert results["kim"].comments == {"written_why": "Say why."}


def test_questions_can_be_added_removed_and_reweighted(marked):
    changed = without(source(), "plot_data", "check_plot_data")
    find(changed, "written_why")["metadata"]["nbgrader"]["points"] = 6
    changed["cells"] += [
        answer("twice", "x", "return 2 * x"),
        hidden("twice", 5, "assert twice(2) == 4"),
    ]
    marked.write_source(changed["cells"])
    assert "scaled" in marked.grade().notices[0]
    release(marked.course, "toy")
    expected = {"check_total": 2, "check_average": 4, "written_why": 4, "check_twice": 0}
    assert marked.results()["kim"].scores == expected
    with marked.gradebook() as book:
        work = book.find_submission("toy", "kim")
        assert (work.score, work.max_score) == (10, 17)


def test_a_removed_question_gets_its_hand_marks_back_when_it_returns(marked):
    marked.write_source(without(source(), "written_why")["cells"])
    marked.grade()
    assert marked.results()["kim"].score == AUTOMATIC
    marked.write_source(CELLS)
    marked.grade()
    result = marked.results()["kim"]
    assert (result.scores["written_why"], result.comments) == (2, {"written_why": "Say why."})


def test_hand_marks_outlast_a_spell_at_no_points(marked):
    for points, score in (0, 0), (6, 4):
        changed = source()
        find(changed, "written_why")["metadata"]["nbgrader"]["points"] = points
        marked.write_source(changed["cells"])
        marked.grade()
        kim = marked.results()["kim"]
        assert (kim.score, kim.status, kim.attention) == (AUTOMATIC + score, "graded", [])
        marked.mark("kim", 0)


def test_an_override_goes_when_only_the_indentation_changes(marked):
    loop = "def total(v):\n    t = 0\n    for x in v:\n        t += x\n    {}return t"
    marked.hand_in("kim", marked.solved(total=loop.format("    ")))
    marked.grade()
    marked.mark("kim", 0.5, question="check_total")
    marked.hand_in("kim", marked.solved(total=loop.format("")))
    marked.grade()
    assert marked.results()["kim"].scores["check_total"] == 2


def test_a_written_answer_in_a_code_cell_reaches_a_person(room):
    words = "one wild value can drag the mean as far as it likes"
    cells = {"comment": f"# {words}", "string": f"print({words!r})", "bare": words, "code": "x = 1"}
    for student, text in cells.items():
        work = room.solved(written_why=find(room.blank(), "written_why")["source"])
        room.hand_in(student, insert(work, "title", cell(text)))
    room.grade()
    assert [s for s, result in room.results().items() if result.status == "graded"] == ["code"]


@pytest.mark.parametrize("command", ["course", "nbgrader"])
def test_hand_marks_stay_only_on_answers_that_did_not_change(marked, command):
    marked.mark("lee", 1)
    marked.hand_in("lee", marked.solved())
    marked.hand_in("kim", marked.solved(written_why="A new argument."))
    if command == "course":
        marked.grade()
    else:
        convert(marked, Autograde, force=True)
    kim, lee = marked.results().values()
    assert (lee.score, lee.status, lee.attention) == (AUTOMATIC + 1, "graded", [])
    assert (kim.scores["written_why"], kim.comments) == (None, {})
    assert "written_why changed since it was marked (it had 2.0, 'Say why.')" in kim.attention[0]


def test_an_unreadable_resubmission_has_no_score_and_loses_no_marks(marked):
    marked.hand_in("kim", b"")
    marked.grade()
    assert marked.table()["kim"]["score"] == ""
    marked.hand_in("kim", marked.solved())
    marked.grade()
    assert marked.results()["kim"].score == AUTOMATIC + 2


def test_a_check_that_raises_is_our_fault_and_costs_nothing(marked):
    check = "from course_utils.checks import *\n"
    check += "Question('total', lambda *_: 1 / 0, None).grade(globals())"
    changed = source()
    find(changed, "check_total").update(hidden("total", 2, check))
    marked.write_source(changed["cells"])
    marked.grade()
    result = marked.results()["kim"]
    assert (result.scores["check_total"], result.status) == (None, "needs_marking")
    assert "ZeroDivisionError" in result.attention[0]
    assert "ZeroDivisionError" not in marked.graded("kim")


def test_a_run_that_dies_while_storing_leaves_no_half_written_grade(marked, monkeypatch):
    marked.hand_in("kim", marked.solved(total="def total(v):\n    return 0"))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(ledger, "mirror", lambda *_, rescore=False: 1 / (not rescore))
        marked.grade()
    assert marked.results()["kim"].score is None
    marked.grade()
    assert marked.results()["kim"].score == AUTOMATIC


def wait_for(condition):
    for _ in range(600):
        if found := condition():
            return found
        time.sleep(0.1)
    pytest.fail("it never happened")


def test_a_killed_grader_leaves_nothing_behind_and_a_rerun_finishes(room, tmp_path):
    room.configure("c.Grader.cpu_seconds = 500", "c.Grader.notebook_seconds = 500")
    room.hand_in("a", room.solved())
    stuck = room.solved()
    stuck["cells"].append(cell("open('started', 'w')\nwhile True: pass"))
    room.hand_in("b", stuck)
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    grader = psutil.Popen([*GRADE, "--jobs=1"], cwd=room.root, env=environment)
    wait_for(lambda: list(tmp_path.glob("**/started")))
    family = grader.children(recursive=True)
    assert len(family) == 6  # two for the judge, three fork servers, and the student process
    grader.send_signal(signal.SIGKILL)
    grader.wait()

    def ended(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(lambda: all(map(ended, family)) and not list(tmp_path.iterdir()))
    room.hand_in("b", room.solved())
    room.grade()
    assert [result.score for result in room.results().values()] == [AUTOMATIC] * 2


def test_two_runs_at_once_grade_each_submission_once(new_term):
    room = new_term()
    for student in "abcd":
        room.hand_in(student, room.solved())
    runs = [subprocess.Popen(GRADE, cwd=room.root, stdout=subprocess.PIPE, text=True) for _ in "12"]
    said = [process.communicate()[0] for process in runs]
    assert [process.returncode for process in runs] == [0, 0]
    assert sorted("4 graded now" in text for text in said) == [False, True]
    assert [result.score for result in room.results().values()] == [4] * 4


def test_time_without_a_core_does_not_count(room, tmp_path):
    room.configure("c.Grader.cpu_seconds = 2")
    paused = "import os\nopen('started', 'w')\nwhile os.path.exists('started'): pass"
    work = room.solved()
    work["cells"].append(cell(paused))  # after the last plain test, so that it runs just once
    room.hand_in("kim", work)
    grader = psutil.Popen(GRADE, cwd=room.root, env=os.environ | {"TMPDIR": str(tmp_path)})
    (flag,) = wait_for(lambda: list(tmp_path.glob("**/started")))
    student = max(grader.children(recursive=True), key=lambda process: len(process.parents()))
    student.suspend()  # as on a machine too busy to run it, for twice its limit
    time.sleep(4)
    flag.unlink()
    student.resume()
    assert grader.wait() == 0
    result = room.results()["kim"]
    assert (result.score, result.notes) == (AUTOMATIC, [])
