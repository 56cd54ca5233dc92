"""Lateness is right to the second, and penalties follow deadlines without a regrade."""

import pytest

from course_utils.classroom.commands import people
from course_utils.classroom.intake.receipt import Receipt, time_of
from course_utils.classroom.submission import Submission
from course_utils.classroom.times import read_time, zone_named
from course_utils.errors import CourseError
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
        "2027-03-01 13:00 GMT +0100",
        "20270301T130000+0100",
        "2027-03-01 04:00:00.000000 America/Los_Angeles",
        "\ufeff2027-03-01 12:00:00\r\n",
    ],
)
def test_timestamps_are_read_as_utc(tmp_path, stamp):
    (tmp_path / "timestamp.txt").write_text(stamp)
    assert str(time_of(Submission("kim", tmp_path), Receipt(), None)) == NOON


@pytest.mark.parametrize(
    ("text", "utc"),
    [
        ("2027-03-01 07:00", NOON),
        ("2027-07-01 08:00", "2027-07-01 12:00:00"),
        ("2027-11-07 01:30 EDT", "2027-11-07 05:30:00"),
        ("2027-11-07 01:30 EST", "2027-11-07 06:30:00"),
        ("Monday, 1 March 2027, 7:00 AM", NOON),
        ("Mon Mar  1 07:00:00 EST 2027", NOON),
        ("March 1, 2027 at 7:00am", NOON),
        ("2027/3/1 14:00 UTC+2", NOON),
    ],
)
def test_a_time_is_in_the_course_s_zone_unless_it_says(text, utc):
    assert str(read_time(text, zone_named("America/New_York"))) == utc


@pytest.mark.parametrize(
    "text",
    [
        "02/03/2027 12:00 UTC",
        "Mon 02/03/2027",
        "Mon 02/03/2027 12:00",
        "Dec 15 at 6:30pm",
        "March 2027 18:30",
        "Tue 18:30",
        "18:30 GMT +0100",
        "2027-03-01",
        "2027-13-01 12:00",
        "Tuesday, 1 March 2027, 18:30",
        "Dienstag, 1. März 2027, 18:30",
        "2027-03-01 12:00 IST",
        "2027-07-01 12:00 CET",
        "2027-07-01 12:00 EST",
        "2027-03-01 17:00-18:00",
        "2027-03-01 12:00 Europe/Atlantis",
        "2027-03-01 12:00 +0100 +0200",
        "2027-03-01 12:00 cet",
        "2027-03-14 02:30",  # the clocks skip it
        "2027-11-07 01:30",  # and repeat this
        "0001-01-01 00:00 +0100",
    ],
)
def test_a_time_that_is_not_exact_is_refused(text):
    with pytest.raises(ValueError):
        read_time(text, zone_named("America/New_York"))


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
    room.mark("unknown", 3)
    assert [room.results()[s].status for s in ("late", "unknown")] == ["graded", "needs_marking"]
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


def test_an_extension_can_be_given_before_any_work(room, capsys):
    room.configure("c.LatePolicy.percent_per_day = 10")
    with room.gradebook() as book:
        book.update_or_create_assignment("toy", duedate=NOON)
        book.add_student("kim")
    people.extend(room.course, room.lab, "kim", 2)
    assert "not known until" in capsys.readouterr().out
    for student in "kim", "lee":
        room.hand_in(student, room.solved())
        room.hand_in(student, b"2027-03-02 18:00:00 UTC", "timestamp.txt")
    room.grade()
    assert [result.penalty for result in room.results().values()] == [0, 1.4]
    with room.gradebook() as book:
        assert book.find_submission("toy", "kim").extension.days == 2
        book.grant_extension("toy", "kim", days=0)
    assert room.results()["kim"].penalty == 1.4


def test_a_deadline_and_its_extension_go_by_the_course_s_clocks(term):
    with pytest.raises(CourseError, match=r"no time zone: set c\.LatePolicy\.timezone"):
        people.due(term.course, term.lab, "2027-10-30 17:00")
    term.configure("c.LatePolicy.timezone = 'Europe/Berlin'")
    people.due(term.course, term.lab, "2027-10-30 17:00")  # the eve of winter time
    people.extend(term.course, term.lab, "1002", 2)  # with no roster, and nothing handed in
    term.download({"kim_1002_5002_toy.ipynb": term.solved()})
    term.hand_in("1002", b"2027-11-01 17:00:01", "timestamp.txt")
    term.grade()
    assert term.results()["1002"].seconds_late == 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("c.LatePolicy.timezone = 'EST'", "must name a region"),
        ("c.LatePolcy.percent_per_day = 10", "write c.LatePolicy"),
        ("c.latepolicy.percent_per_day = 10", "write c.LatePolicy"),
        ("c.LatePolicy.percent_per_day = 'ten'", "percent_per_day"),
    ],
)
def test_a_mistyped_policy_is_refused(term, line, cause):
    term.configure(line)
    with pytest.raises(CourseError, match=cause):
        term.grade()
