"""What feedback and the report say, and what they never say."""

import pytest

from course_utils.classroom.commands import returning
from tests.toy import PROSE, run

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def room(new_room):
    room = new_room()
    raising = f"def total(v):\n    raise ValueError({SCRIPT!r})"
    room.hand_in("kim", room.solved(total=raising, average="average = np.median"))
    room.hand_in("lee", room.solved(total="total = len", average="average = np.median"))
    room.hand_in("<b>max", b"")
    room.grade()
    room.mark("kim", 2, f"Say **why**. {SCRIPT}")
    returning.feedback(room.course, room.lab)
    return room


def page(room, student):
    return (room.root / "feedback" / student / "toy/toy.html").read_text()


def test_feedback_gives_points_reasons_advice_and_comments(room):
    kim = page(room, "kim")
    for expected in (
        ">5 <small>/ 10",
        "That is the median.",
        "Say <strong>why</strong>.",
        PROSE,
        "<math",
        "image/png",
    ):
        assert expected in kim
    assert "Add them all." in page(room, "lee")
    assert "is empty" in page(room, "<b>max")


@pytest.mark.parametrize("secret", ["<script", "131)", "add.reduce", "breakdown", "course_utils"])
def test_feedback_has_no_script_test_answer_or_traceback(room, secret):
    assert secret not in page(room, "kim") + page(room, "lee")


def test_nbgrader_writes_the_same_feedback(room):
    before = page(room, "kim")
    (room.root / "feedback/kim/toy/toy.html").write_text("out of date")
    run(room.root, "nbgrader", "generate_feedback", "toy")
    assert page(room, "kim") == before


def test_the_report_counts_mistakes_and_holds_its_own_examples(room):
    report = returning.report(room.course, room.lab, None).read_text()
    example = report.partition("<b>2</b> took the median")[2].partition("</details>")[0]
    assert ">median</span>" in example and "That is the median." in example
    assert "&lt;b&gt;max" in report and "href" not in report
