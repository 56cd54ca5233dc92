"""A release is refused, with the reason, if it would leak or misgrade."""

import copy
import json

import pytest
from nbgrader.converters import GenerateAssignment

from course_utils.classroom.demo import release
from course_utils.errors import CourseError
from tests.converters import convert
from tests.stock.traits import AUTOTESTS
from tests.toy import CELLS, PIXEL, answer, cell, find, hidden, insert, notebook, run


def retext(name, old, new):
    def change(nb):
        find(nb, name)["source"] = find(nb, name)["source"].replace(old, new)

    return change


FAULTS = {
    "model answer fails check_total": retext("total", "add", "multiply"),
    "Before that, setup raised ModuleNotFoundError": retext(
        "setup", "import labkit", "import lab_kit"
    ),
    "blank notebook earns points in check_free": lambda nb: insert(
        nb, "end", hidden("free", 1, "")
    ),
    "would see the model answer to total in hint": lambda nb: insert(
        nb, "title", cell("Try `return float(np.add.reduce( v ))`.", "hint", "markdown")
    ),
    "would see what follows": retext("check_total", "HIDDEN TESTS", "hidden tests"),
    "in total, no end solution": retext("total", "### END SOLUTION", ""),
    "Duplicate grade id": lambda nb: insert(nb, "end", find(nb, "title") | {"id": "again"}),
}


@pytest.mark.parametrize("reason", FAULTS)
def test_a_faulty_lab_is_refused_and_leaves_no_release(room, reason):
    nb = {"cells": copy.deepcopy(CELLS)}
    FAULTS[reason](nb)
    room.write_source(nb["cells"])
    with pytest.raises(SystemExit, match=f"(?s)^[^\n]*{reason}.*earlier release is removed.$"):
        release(room.course, "toy")
    assert not (room.root / "release/toy").exists()


@pytest.mark.parametrize("name", ["toy.py", "toy-Copy1.ipynb"])
def test_a_paired_or_copied_source_is_refused(room, name):
    (room.root / "source/toy" / name).write_bytes((room.root / "source/toy/toy.ipynb").read_bytes())
    with pytest.raises(SystemExit, match=name):
        release(room.course, "toy")
    assert not (room.root / "release/toy").exists()


def test_a_picture_in_a_model_answer_stays_out_and_one_in_a_question_stays_in(room):
    nb = {"cells": copy.deepcopy(CELLS)}
    for name in "ask_why", "written_why":
        find(nb, name)["source"] += "\n![](attachment:a%20b.png)"
        find(nb, name)["attachments"] = {"a b.png": {"image/png": PIXEL}}
    room.write_source(nb["cells"])
    release(room.course, "toy")
    released = json.loads((room.root / "release/toy/toy.ipynb").read_text())
    assert [c["id"] for c in released["cells"] if PIXEL in json.dumps(c)] == ["ask_why"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("c.Grader.cpu_second = 1", "c.Grader.cpu_second is not a setting"),
        ("import no_such_module", "could not set up the course's grader"),
        (" c.Grader.cpu_seconds = 1", "nbgrader_config.py cannot be read: unexpected indent"),
    ],
)
def test_a_config_that_fails_stops_nbgrader(room, line, cause):
    room.hand_in("kim", room.solved())
    room.configure(line)
    done = run(room.root, "nbgrader", "autograde", "toy", check=False)
    assert done.returncode == 1
    assert cause in done.stderr.splitlines()[-1]
    assert not (room.root / "autograded/kim").exists()


def test_an_instructor_s_own_lab_gets_the_core_of_labkit_and_none_of_our_labs(room):
    names = {path.name for path in (room.root / "release/toy/labkit").iterdir()}
    assert names == {"__init__.py", "core", "examples.json"}


HINT = cell("Try `return float(np.add.reduce( v ))`.", "hint", "markdown", tags=["intended"])


def test_the_tag_intended_waives_a_leak_and_a_free_point_and_the_release_says_so(room):
    free = cell("assert True", "check_free", points=1, tags=["intended"])
    room.write_source([*CELLS, HINT, free])
    said = convert(room, GenerateAssignment)
    assert "answer to total in hint. The tag `intended` allows it." in said
    assert "points in check_free. The tag `intended` allows it." in said
    room.hand_in("kim", room.blank())
    room.grade()
    assert room.results()["kim"].scores["check_free"] == 1


def test_the_tag_does_not_waive_a_failing_model_answer(room):
    room.write_source([*CELLS, cell("assert 0, 'no'", "check_no", points=1, tags=["intended"])])
    done = run(room.root, "nbgrader", "generate_assignment", "toy", check=False)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert done.stderr.startswith("The model answer fails check_no. It raised AssertionError: no.")


def test_a_cell_that_raises_on_purpose_is_not_blamed(room):
    cells = [cell("1 / 0"), cell("limit = int('ten')"), answer("f", "", "f = limit")]
    room.write_source([*cells, hidden("f", 1, "assert f == 10")])
    with pytest.raises(
        SystemExit, match=r"Before that, the cell that starts .limit = .* ValueError"
    ):
        release(room.course, "toy")


def test_starter_code_that_an_answer_builds_on_is_no_leak(room):
    steps = ["count = len(values)", "result = [0] * count", "for index in range(count):"]
    starter = cell("values = [1]\n" + "\n".join(steps) + "\n    pass")
    last = "    result[index] = sum(value * value for value in values[: index + 1]) / (index + 1)"
    model = answer("running", "values", "\n".join([*steps, last, "return result"]))
    room.write_source([starter, model, hidden("running", 1, "assert running([2]) == [4]")])
    release(room.course, "toy")
    assert [path.name for path in (room.root / "release/toy").iterdir()] == ["toy.ipynb"]


def test_a_mistyped_marker_of_the_course_s_own_is_refused(room):
    room.configure("c.ClearHiddenTests.begin_test_delimeter = 'SECRET STARTS'")
    room.write_source([answer("f", "", "f = 1"), cell("# secret starts\nassert f", "t", points=1)])
    with pytest.raises(SystemExit, match="what follows `# secret starts` in t"):
        release(room.course, "toy")


def test_the_course_s_own_release_stages_are_run(room):
    room.configure(
        "c.TagRemovePreprocessor.remove_cell_tags = {'staff'}",
        "c.TagRemovePreprocessor.enabled = True",
        "c.GenerateAssignment.preprocessors.append('nbconvert.preprocessors.TagRemovePreprocessor')",
    )
    room.write_source([*CELLS, cell("For staff only.", kind="markdown", tags=["staff"])])
    release(room.course, "toy")
    assert "For staff only" not in (room.root / "release/toy/toy.ipynb").read_text()


def test_another_kernel_is_refused(room):
    kernel = {"kernelspec": {"name": "ir", "language": "R", "display_name": "R"}}
    (room.root / "source/toy/toy.ipynb").write_text(
        json.dumps(notebook(CELLS) | {"metadata": kernel})
    )
    with pytest.raises(SystemExit, match="for R, and this grader runs only Python"):
        release(room.course, "toy")
    with pytest.raises(CourseError, match="for R, and this grader runs only Python"):
        room.grade()


def test_an_autotest_that_fails_names_its_cell(room):
    (room.root / "autotests.yml").write_text(AUTOTESTS)
    room.write_source([answer("f", "", "f = 1"), cell("### AUTOTEST g", "check_f", points=1)])
    with pytest.raises(SystemExit, match=r"AUTOTEST failed on toy\.ipynb: in check_f, NameError"):
        release(room.course, "toy")


def test_grading_sends_a_test_that_was_never_vetted_to_a_person(room):
    room.write_source(
        [*CELLS, hidden("free", 1, "assert True"), hidden("broken", 1, "assert mine")]
    )
    room.hand_in("kim", insert(room.solved(), "title", cell("mine = 1")))
    notices = " ".join(room.grade().notices)
    assert "fails check_broken" in notices and "earns points in check_free" in notices
    scores = room.results()["kim"].scores
    assert (scores["check_total"], scores["check_free"], scores["check_broken"]) == (2, None, None)
