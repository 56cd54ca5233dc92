"""A contest that is worth no points: it is ranked, and it costs nothing to skip or to fail."""

import json

import pytest
from bs4 import BeautifulSoup
from nbgrader.validator import Validator

from course_utils.classroom.commands import returning
from course_utils.classroom.demo import release
from tests.toy import answer, cell, hidden

CONTEST = """\
from course_utils.checks import Goal, Problem, outcome_question
outcome_question(
    "guess",
    measure=lambda result, problem: abs(result - problem.truth),
    goal=Goal("It is off by {}", full=1, zero=100, is_contest=True),
    example=[Problem({"a": 1.0})],
    draw=lambda rng: [Problem({"a": 2.0}, truth=50)],
).grade(globals())"""
ENTRIES = {
    "ann": "return 60",
    "bob": "return 50.25",
    "cy": "return 40",
    "di": "return 950",
    "raises": "return 1 / 0",
    "spins": "while True: pass",
}


def cells(points):
    return [
        cell("import labkit\nlabkit.setup()", "setup"),
        answer("one", "", "one = 1"),
        hidden("one", 1, "assert one == 1"),
        answer("guess", "a", "return 25 * a + 0.5"),
        hidden("guess", points, CONTEST, "labkit.check('guess', optional=True)"),
    ]


@pytest.fixture(scope="module")
def room(new_room):
    room = new_room()
    room.configure("c.Grader.cpu_seconds = 0.5")
    room.write_source(cells(0))
    release(room.course, "toy")
    stub = room.notebook.code("answer")[-1].text
    room.hand_in("skips", room.solved(guess=stub))
    for student, body in ENTRIES.items():
        room.hand_in(student, room.solved(guess=f"def guess(a):\n    {body}"))
    room.grade()
    return room


def test_everyone_has_a_final_grade_with_full_marks(room):
    assert {(s.score, s.status, *s.attention) for s in room.results().values()} == {(1, "graded")}


def test_the_report_ranks_the_results_and_does_not_ask_to_reteach_them(room):
    page = BeautifulSoup(returning.report(room.course, room.lab, None).read_text(), "html.parser")
    table = page.find("h2", string="Best results in guess").find_next("table")
    assert [row.get_text(" ", strip=True) for row in table.find_all("tr")[1:]] == [
        "1 0.250 bob",
        "2 10.0 ann, cy",
        "4 900 di",
    ]
    assert not page.select(".mistake")


def test_feedback_does_not_call_a_skipped_challenge_wrong(room):
    returning.feedback(room.course, room.lab)
    page = (room.root / "feedback/skips/toy/toy.html").read_text()
    assert "Not attempted, which costs nothing." in page
    assert 'class="note wrong"' not in page


def test_validate_passes_over_it(room):
    path = room.root / "release/toy/work.ipynb"
    path.write_text(json.dumps(room.solved(guess="def guess(a):\n    return 1 / 0")))
    assert Validator().validate(str(path)) == {}


def test_points_given_later_go_by_how_near_each_came(room):
    room.write_source(cells(4))
    room.grade()
    scores = {student: s.scores["check_guess"] for student, s in room.results().items()}
    assert scores == {"ann": 2, "bob": 4, "cy": 2, "di": 0, "raises": 0, "skips": 0, "spins": 0}
