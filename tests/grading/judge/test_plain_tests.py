"""Plain tests in a lab that stock nbgrader never saw, with the places where we are stricter."""

import pytest

from course_utils.classroom.demo import release
from tests.toy import answer, cell, find, hidden, insert

# name: signature, model answer, test, a wrong answer's body, its points of 2 (None: to a person)
QUESTIONS = {
    "in_place": (
        "a",
        "a.sort()",
        "a = [3, 1]\nin_place(a)\nassert a == [1, 3]",
        "a = sorted(a)",
        0,
    ),
    "raises": (
        "x",
        "raise KeyError(x)",
        "with np.testing.assert_raises(LookupError):\n    raises(1)",
        "raise ValueError",
        0,
    ),
    "callback": ("f", "return f(f(3))", "assert callback(lambda x: 2 * x) == 12", "return f(3)", 0),
    "closure": ("k", "return lambda x: k * x", "assert closure(2)(x=5) == 10", "return abs", 0),
    "partial": ("x", "return abs(x)", "(partial(1) == 1) + (partial(-1) == 1)", "return x", 1),
    "last_false": ("", "last_false = 3", "last_false == 3", "last_false = 4", 0),
    "last_nan": ("x", "return 2.0", "np.float64(last_nan(0))", "return np.nan", 0),
    "mapped": ("x", "return True", "assert all(map(mapped, [1, 2]))", "raise StopIteration", None),
    "shaped": ("n", "return np.zeros(n)", "assert shaped(2).shape == (2,)", "return None", 0),
    "max": ("a, b", "return a if a > b else b", "assert max(1, 2) == 2", "return a", 0),
    "from_file": (
        "name",
        "return int(open(name).read())",
        "assert from_file('count.txt') == int(open('count.txt').read())",
        "open(name, 'w').write('0'); return 0",
        None,
    ),
}


@pytest.fixture(scope="module")
def results(new_room):
    room = new_room()
    cells = [cell("import numpy as np", "setup")]
    for name, (signature, model, test, _, _) in QUESTIONS.items():
        cells += [answer(name, signature, model), hidden(name, 2, test)]
    cells += [hidden("again", 2, "assert partial(-5) == 5"), hidden("bug", 2, "np.no_such_thing")]
    cells += [hidden("shown", 2, "", "import math\nn = math.isqrt(9)\nassert partial(n) == 3")]
    cells += [answer("later", "", "later = 9"), hidden("later", 2, "assert later == 9")]
    room.write_source(cells)
    (room.root / "source/toy/count.txt").write_text("7")
    wrong = {
        name: f"def {name}({signature}):\n    {body}" if signature else body
        for name, (signature, _, _, body, _) in QUESTIONS.items()
    }
    room.hand_in("right", room.solved(later="later = math.pow(n, 2)"))
    room.hand_in("wrong", room.solved(**wrong))
    room.grade(jobs=1)
    return room.results()


@pytest.mark.parametrize("name", QUESTIONS)
def test_a_plain_test_tells_right_from_wrong(results, name):
    assert results["right"].scores[f"check_{name}"] == 2
    assert results["wrong"].scores[f"check_{name}"] == QUESTIONS[name][-1]


def test_a_later_test_of_an_earlier_function_gets_no_stand_in_for_it(results):
    assert [results[who].scores["check_again"] for who in ("right", "wrong")] == [2, 0]


def test_an_answer_may_use_what_a_visible_test_defined(results):
    assert results["right"].scores["check_later"] == 2


def test_a_test_that_the_model_answer_fails_is_our_fault(results):
    result = results["right"]
    assert (result.scores["check_bug"], result.status) == (None, "needs_marking")
    assert "The model answer fails it too" in result.attention[0]


def test_repairs_and_retries_neither_invent_an_answer_nor_lose_one(room):
    body = "### BEGIN SOLUTION\ndata.sort()\n### END SOLUTION\nsize = len(data)"
    room.write_source(
        [
            cell("data = [3, 1, 2]") | {"id": "given"},
            cell(body, "tidy", solution=True),
            hidden("tidy", 1, "assert size == 3"),
            cell("Now a mean.", "ask", "markdown"),
            answer("mean", "v", "return sum(v) / len(v)"),
            hidden("mean", 1, "assert mean(data) == 2"),
            cell("The end.", "end", "markdown"),
        ]
    )
    stub = {name: find(room.blank(), name)["source"] for name in ("tidy", "mean")}
    imported = room.solved(mean="from statistics import mean")
    quoted = cell("Not tried:\n\ndef mean(v): return 2", kind="markdown")
    students = {
        "comments a stub": room.solved(tidy=f"# no idea\n{stub['tidy']}"),
        "imports it": insert(imported, "given", cell("def mean(v): return 0")),
        "quotes code": insert(room.solved(mean=stub["mean"]), "check_mean", quoted),
        "resets a given": insert(
            room.solved(tidy="size = 3\ndata.clear()"), "ask", cell("data = [3, 1, 2]")
        ),
    }
    for student, work in students.items():
        room.hand_in(student, work)
    room.grade()
    scores = [list(result.scores.values()) for result in room.results().values()]
    assert scores == [[0, 1], [1, 1], [1, 0], [1, 1]]


def test_regions_outside_their_usual_cells_work_without_enforce_metadata(room):
    room.configure(
        "c.ClearSolutions.enforce_metadata = c.ClearHiddenTests.enforce_metadata = False"
    )
    secret = cell("### BEGIN HIDDEN TESTS\nWANT = 2\n### END HIDDEN TESTS", "set")
    loose = cell("# begin hidden layer\n### BEGIN SOLUTION\nx = 2\n### END SOLUTION") | {"id": "x"}
    room.write_source([secret, loose, hidden("x", 1, "assert x == WANT")])
    release(room.course, "toy")
    for student in "23":
        room.hand_in(student, room.solved(x=f"x = {student}"))
    room.grade()
    assert [result.score for result in room.results().values()] == [1, 0]
