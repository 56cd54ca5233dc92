"""Lateness is right to the second, and penalties follow deadlines without a regrade."""

import pytest

from course_utils.classroom.submission import Submission
from tests.toy import run

NOON = "2027-03-01 12:00:00"


@pytest.mark.parametrize(
    "stamp",
    [
        "2027-03-01 12:00:00.000000 UTC",
        "2027-03-01 14:00:00 +0200",
        "2027-03-01T06:30:00-05:30",
        "2027-03-01 14:00:00 UTC+02:00",
        "2027-03-01 13:00:00 CET",
        "2027-03-01 04:00:00.000000 America/Los_Angeles",
        "\ufeff2027-03-01 12:00:00\r\n",
    ],
)
def test_timestamps_are_read_as_utc(tmp_path, stamp):
    (tmp_path / "timestamp.txt").write_text(stamp)
    assert str(Submission("kim", tmp_path).time()) == NOON


def test_a_date_that_reads_two_ways_is_not_guessed(tmp_path):
    (tmp_path / "timestamp.txt").write_text("02/03/2027 12:00 UTC")
    with pytest.raises(ValueError, match="year first"):
        Submission("kim", tmp_path).time()


def test_the_penalty_follows_marks_extensions_and_the_deadline(room):
    stamps = {"grace": "12:10:00 UTC", "late": "14:10:01 +0200", "unknown": "12:00:00 XYZT"}
    for student, stamp in stamps.items():
        room.hand_in(student, room.solved())
        room.hand_in(student, f"2027-03-01 {stamp}".encode(), "timestamp.txt")
    room.grade()

    def penalties(**due):
        with room.gradebook() as book:
            book.update_or_create_assignment("toy", **due)
        table = room.table()
        return [float(table[student]["late_penalty"]) for student in ("grace", "late")]

    assert penalties(duedate=NOON) == [0, 0]  # no policy by default
    room.configure("c.LatePolicy.percent_per_day = 10", "c.LatePolicy.grace_minutes = 10")
    assert penalties() == [0, 0.7]
    assert room.results()["late"].seconds_late == 601
    assert "lateness is unknown" in room.results()["unknown"].attention[0]
    room.mark("late", 3)
    assert penalties() == [0, 1]
    assert room.table()["late"]["score"] == "9"
    assert penalties(duedate="2027-02-27 12:00:00") == [2.1, 3]
    assert room.grade().graded == 0  # and only now does nbgrader's own view follow
    with room.gradebook() as book:
        assert book.find_submission("toy", "late").late_submission_penalty == 3
    assert "Late penalty: 0." in run(room.root, "course", "extend", "toy", "late", 2.5).stdout
    assert penalties() == [2.1, 0]
    assert penalties(duedate="2026-01-01 12:00:00") == [7, 10]
    (room.root / "submitted/late/toy/timestamp.txt").unlink()
    assert penalties() == [7, 0]


def test_an_extension_can_be_given_before_any_work(room):
    room.configure("c.LatePolicy.percent_per_day = 10")
    with room.gradebook() as book:
        book.update_or_create_assignment("toy", duedate=NOON)
        book.add_student("kim")
    assert "not known until" in run(room.root, "course", "extend", "toy", "kim", 2).stdout
    for student in "kim", "lee":
        room.hand_in(student, room.solved())
        room.hand_in(student, b"2027-03-02 18:00:00 UTC", "timestamp.txt")
    room.grade()
    assert [result.penalty for result in room.results().values()] == [0, 1.4]
    with room.gradebook() as book:
        assert book.find_submission("toy", "kim").extension.days == 2
        book.grant_extension("toy", "kim", days=0)
    assert room.results()["kim"].penalty == 1.4
