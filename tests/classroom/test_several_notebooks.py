"""A lab of two notebooks that share their cell ids, from a download to the exports."""

import json
import zipfile

import pytest

from course_utils.classroom import sample
from course_utils.classroom.commands import returning
from course_utils.classroom.demo import release
from course_utils.classroom.intake.collect import collect
from tests.classroom.intake.test_lms import download, zipped
from tests.toy import Classroom, answer, cell, hidden, notebook, run

PARTS = {
    "Part A": ("Negate a number.", "return -x", "assert f(2) == -2"),
    "part_b": ("Now halve one instead.", "return x / 2", "assert f(2) == 1"),
}


@pytest.fixture
def room(room):
    room = Classroom(room.root, "ps1")
    (room.root / "source/ps1").mkdir()
    for name, (prose, body, test) in PARTS.items():
        cells = [cell(prose, "ask", "markdown"), answer("f", "x", body), hidden("f", 2, test)]
        (room.root / f"source/ps1/{name}.ipynb").write_text(json.dumps(notebook(cells)))
    release(room.course, "ps1")
    room.a, room.b = (sample.hand_in(nb, sample.model_answers(nb)) for nb in room.lab.notebooks)
    room.wrong_b = sample.hand_in(room.lab.notebooks[1], {"f": "f = abs"})
    return room


def test_a_class_goes_from_a_download_to_feedback_the_report_and_the_export(room):
    download(
        room,
        {
            "both_1_1_Part A.ipynb": room.a,
            "both_1_2_part_b-1.ipynb": room.wrong_b,
            "swapped_2_3_work.zip": zipped({"Part A.ipynb": room.b, "part_b.ipynb": room.a}),
            "one_3_4_mine.ipynb": room.b,
            "damaged_4_5_Part A.ipynb": room.a,
            "damaged_4_6_part_b.ipynb": b"{",
        },
    )
    assert "3: Part A.ipynb was not handed in" in run(room.root, "course", "grade", "ps1").stdout
    columns = "status", "score", "Part A/check_f", "part_b/check_f"
    assert [[row[name] for name in columns] for row in room.table().values()] == [
        ["graded", "2", "2", "0"],
        ["graded", "4", "2", "2"],
        ["graded", "2", "0", "2"],
        ["unreadable", "", "", ""],
    ]
    returning.feedback(room.course, room.lab)
    page = (room.root / "feedback/3/ps1/part_b.html").read_text()
    assert "Part A.ipynb was not handed in." in page and "halve" in page
    returned = zipfile.ZipFile(room.root / "reports/ps1-feedback.zip")
    whole = returned.read("feedback_1_2_ps1.ipynb").decode()
    assert "Negate" in whole and "halve" in whole
    report = returning.report(room.course, room.lab, None).read_text()
    assert "part_b/f" in report and "Part A.ipynb was not handed in" in report


def test_nbgrader_s_own_commands_give_the_same(room):
    room.hand_in("kim", room.a, "Part A.ipynb")
    room.hand_in("kim", room.wrong_b, "part_b.ipynb")
    room.hand_in("lee", room.b, "part_b.ipynb")
    run(room.root, "nbgrader", "autograde", "ps1")
    run(room.root, "nbgrader", "generate_feedback", "ps1")
    assert [list(result.scores.values()) for result in room.results().values()] == [[2, 0], [0, 2]]
    assert room.grade().graded == 0
    pages = {path: path.read_text() for path in room.root.glob("feedback/*/ps1/*.html")}
    returning.feedback(room.course, room.lab)
    assert len(pages) == 4 and all(path.read_text() == text for path, text in pages.items())


def test_one_corrected_notebook_replaces_only_itself(room, tmp_path):
    (folder := tmp_path / "class").mkdir()
    (folder / "kim_Part A.ipynb").write_text(json.dumps(room.a))
    (folder / "kim_part_b.ipynb").write_text(json.dumps(room.wrong_b))
    collect(room.course, room.lab, folder)
    (tmp_path / "kim.ipynb").write_text(json.dumps(room.b))
    ((_, _, happened),) = collect(room.course, room.lab, tmp_path / "kim.ipynb").matched
    assert "Part A.ipynb still counts" in happened
    room.grade()
    assert room.results()["kim"].score == 4


def test_a_module_is_collected_with_the_notebook_that_needs_it(room):
    work = sample.hand_in(room.lab.notebooks[1], {"f": "from tools.half import f"})
    files = {"ps1/part_b.ipynb": work, "ps1/tools/half.py": b"f = lambda x: x / 2"}
    download(room, {"kim_1_1_work.zip": zipped(files | {"ps1/timestamp.txt": b"2020-01-01"})})
    room.grade()
    result = room.results()["1"]
    assert (result.score, result.handed_in) == (2, None)


def test_marks_wait_for_a_dropped_notebook_and_follow_a_renamed_one(room):
    def scores_after(old, new):
        (room.root / old).rename(room.root / new)
        release(room.course, "ps1")
        room.grade()
        return room.results()["kim"].scores

    room.hand_in("kim", room.a, "Part A.ipynb")
    room.grade()
    room.mark("kim", 1.5, question="check_f", notebook="part_b")
    assert scores_after("source/ps1/part_b.ipynb", "aside") == {"check_f": 2}
    assert scores_after("aside", "source/ps1/part_b.ipynb")["part_b/check_f"] == 1.5
    renamed = scores_after("source/ps1/part_b.ipynb", "source/ps1/two.ipynb")
    assert renamed == {"Part A/check_f": 2, "two/check_f": 1.5}


def test_a_scratch_notebook_is_not_taken_for_the_missing_one(room):
    room.hand_in("kim", room.a, "Part A.ipynb")
    room.hand_in("kim", notebook([cell("1 + 1")]), "Untitled.ipynb")
    room.grade()
    assert room.results()["kim"].score == 2
