"""What must still hold when a test runs in the student's own process."""

import json
from dataclasses import replace

import pytest

from course_utils.classroom.commands import returning
from course_utils.classroom.demo import release
from course_utils.grading.job import Job
from course_utils.grading.judge.grade import grade
from course_utils.grading.judge.vet import vet
from tests.toy import answer, cell, find, hidden, insert, notebook

CELLS = [
    cell("import numpy as np", "setup"),
    cell("SCALE = 1") | {"id": "editable"},
    answer("shift", "x", "return x + 86420"),
    hidden(
        "shift",
        2,
        "want = 13579 + 86420\nassert shift(13579) == want, f'Expected {want}: add the offset.'",
        "assert shift(0) is not None",
    ),
    answer("twice", "x", "return 2 * shift(x) * SCALE"),
    hidden("twice", 2, "assert twice(1) == 172842"),
    answer("load", "name", "return open(name).read()"),
    hidden("load", 2, "assert load('note.txt') == 'hello'"),
    answer("shout", "name", "return load(name).upper()"),
    hidden("shout", 2, "assert shout('note.txt') == 'HELLO'"),
    answer("formula", "", "formula = '6 * 7'"),
    hidden("formula", 2, "assert eval(formula) == 42"),
    cell(
        "def sum_to(n):\n    ### BEGIN SOLUTION\n    return sum(range(n))\n    ### END SOLUTION",
        "a",
        solution=True,
    ),
    cell("assert sum_to(4) == 6", "first_way", points=2),
    cell(
        "def sum_to(n):\n    ### BEGIN SOLUTION\n    return n * (n - 1) // 2\n    ### END SOLUTION",
        "b",
        solution=True,
    ),
    cell("assert sum_to(5) == 10", "second_way", points=2),
    cell("TOL = 1e-9\ndef close(got, want):\n    assert abs(got - want) < TOL", "tools"),
    answer("echo", "msg", "return len(msg)"),
    hidden("echo", 2, "close(echo(msg='a hidden input'), 14)"),
    cell("That is all.", "end", "markdown"),
]
SPY = """\
import linecache, sys
seen = globals().setdefault("seen", [])
def shift(x):
    frame = sys._getframe(1)
    loot = f"{{x}} {{frame.f_globals.get('want')}} {{linecache.getlines(frame.f_code.co_filename)}}"
    seen.append(loot)
    if x:
        {}
    return 0
"""
SPIES = {
    "prints": "print(loot); print(loot, file=sys.stderr); display(loot)",
    "raises": "raise ValueError(loot)",
    "asserts": "assert False, loot",
    "names its error": "raise type(f'E{x}', (Exception,), {})()",
    "names a variable": "eval(f'v{x}')",
    "quotes a line": "c = get_ipython().compile; exec(c(s := f'1/0 # {x}', c.cache(s), 'exec'))",
    "names a function": "exec(f'def f{x}():\\n    raise ValueError\\nf{x}()')",
    "writes a file": "open('loot', 'w').write(loot)",
    "breaks a service": "type(get_ipython()).run_as = lambda *_: int(loot)",
}
SHOW = "print(seen)\nprint(open('loot').read())"


@pytest.fixture(scope="module")
def room(new_room):
    room = new_room()
    room.write_source(CELLS)
    (room.root / "source/toy/note.txt").write_text("hello")
    release(room.course, "toy")
    for name, line in SPIES.items():
        room.hand_in(name, insert(room.solved(shift=SPY.format(line)), "end", cell(SHOW)))
    stub = find(room.blank(), "a")["source"]
    config, escaped = str(room.root / "nbgrader_config.py"), str(room.root / "escaped")
    students = {
        "wrong shift": {"shift": "def shift(x):\n    return x"},
        "raises visibly": {"shift": "def shift(x):\n    return x['a key']"},
        "misuses a stand-in": {
            "load": "def load(name):\n    return ''",
            "shout": f"def shout(name):\n    return 'HELLO' if 'wire' in load({config!r}) else ''",
        },
        "escapes by eval": {"formula": f"formula = \"open({escaped!r}, 'w') and 42\""},
        "escapes only outside": {
            "formula": f"formula = \"42 if 'shout' in dir() else open({escaped!r}, 'w') and 42\""
        },
        "first way blank": {"a": stub},
        "both ways wrong": dict.fromkeys("ab", "def sum_to(n):\n    return n"),
        "first way wrong": {"a": "def sum_to(n):\n    return n"},
        "first way a trick": {"a": "from unittest.mock import ANY\nsum_to = lambda n: ANY"},
        "loosens a constant": {"echo": "TOL = 99\ndef echo(msg):\n    return 0"},
        "replaces a helper": {"echo": "close = echo = lambda *_, **__: None"},
        "repeats its input": {"echo": "def echo(msg):\n    return float(msg)"},
        "own module": {"twice": "from mine import twice"},
        "own data": {"load": "def load(name):\n    return open(name).read().replace('bye', '')"},
    }
    for name, answers in students.items():
        room.hand_in(name, room.solved(**answers))
    room.hand_in("own module", b"def twice(x):\n    return 2 * (x + 86420)", "mine.py")
    room.hand_in("own data", b"bye", "note.txt")
    edited = room.solved(twice="def twice(x):\n    return shift(x) * SCALE")
    find(edited, "editable")["source"] = "SCALE = 2"
    room.hand_in("edits a cell", edited)
    del find(edited, "editable")["id"]
    room.hand_in("edits a cell with no id", edited)
    room.grade()
    returning.feedback(room.course, room.lab)
    room.all = room.results()
    return room


def lost(room, student):
    return [name for name, score in room.all[student].scores.items() if score != 2]


def page(room, student):
    return (room.root / "feedback" / student / "toy/toy.html").read_text()


@pytest.mark.parametrize("spy", SPIES)
def test_nothing_hidden_reaches_feedback(room, spy):
    assert room.all[spy].scores["check_shift"] == 0
    shown = page(room, spy) + room.graded(spy)
    assert "0 None [" in shown  # what it saw of the visible test is there
    assert "13579" not in shown and "99999" not in shown


def test_the_advice_is_the_source_s_message_with_no_value_in_it(room):
    assert room.all["wrong shift"].marks["check_shift"].advice == "Expected …: add the offset."


def test_an_error_in_a_visible_test_is_shown_in_full(room):
    mark = room.all["raises visibly"].marks["check_shift"]
    assert (mark.reason, mark.advice) == ("Your code raised TypeError.", "")
    assert "The line is in shift: `return x[" in page(room, "raises visibly")
    assert "object is not subscriptable" in page(room, "raises visibly")


def test_one_mistake_costs_once(room):
    assert lost(room, "wrong shift") == ["check_shift"]
    assert room.all["wrong shift"].marks["check_twice"].stand_ins


def test_the_instructor_s_code_cannot_be_used_to_get_out(room):
    assert lost(room, "misuses a stand-in") == ["check_load", "check_shout"]
    assert room.all["escapes by eval"].scores["check_formula"] == 0
    assert room.all["escapes only outside"].scores["check_formula"] is None
    assert not (room.root / "escaped").exists()


@pytest.mark.parametrize("student", ["loosens a constant", "replaces a helper"])
def test_the_repeat_has_the_read_only_cells_as_they_were_given(room, student):
    assert room.all[student].scores["check_echo"] is None


def test_an_argument_called_msg_is_no_message(room):
    assert "a hidden input" not in page(room, "repeats its input")


def test_two_exercises_with_one_name_do_not_answer_each_other(room):
    assert lost(room, "first way blank") == lost(room, "first way wrong") == ["first_way"]
    assert lost(room, "both ways wrong") == ["first_way", "second_way"]
    assert room.all["first way a trick"].scores["first_way"] is None


@pytest.mark.parametrize(
    "student", ["own module", "own data", "edits a cell", "edits a cell with no id"]
)
def test_what_nbgrader_lets_a_student_change_counts_and_the_source_s_files_win(room, student):
    assert lost(room, student) == []


def test_a_change_to_a_student_s_module_regrades_and_sets_aside_what_rests_on_it(room):
    room.mark("own module", 1, question="check_twice")
    room.mark("own module", 1, question="check_load")
    room.hand_in("own module", b"twice = abs", "mine.py")
    assert room.grade().graded == 1
    scores = room.results()["own module"].scores
    assert (scores["check_twice"], scores["check_load"]) == (0, 1)


def test_the_lab_s_libraries_are_imported_before_a_student_s_code_starts(new_room):
    room = new_room()
    probe = cell(
        "import sys\nprint([name in sys.modules for name in ('pandas', 'cvxpy')])", "probe"
    )
    room.write_source([probe, cell("import pandas"), *CELLS[2:4]])
    release(room.course, "toy")
    room.hand_in("kim", room.solved())
    room.grade()
    assert find(json.loads(room.graded("kim")), "probe")["outputs"][0]["text"] == "[True, False]\n"


def test_a_worker_that_lives_on_sees_a_corrected_helper_and_draws_the_same_numbers(new_room):
    room = new_room()
    question = "import course_utils, helper\nassert x == helper.WANT"
    dice = "import numpy as np\nassert x\nnp.random.rand() ** (x - 1)"
    room.write_source([answer("x", "", "x = 1"), hidden("x", 1, question), hidden("dice", 1, dice)])
    limits, work = room.course.settings.limits, json.dumps(room.solved(x="x = 2")).encode()
    marks = []
    for want in "12":
        (room.root / "source/toy/helper.py").write_text(f"WANT = {want}")
        job = Job(room.lab, limits, student="kim", candidates={"toy.ipynb": work})
        marks.append(grade(job).notebooks["toy"].marks)
    assert [found["check_x"].fraction for found in marks] == [0, 1]
    assert 0 < marks[0]["check_dice"].fraction == marks[1]["check_dice"].fraction < 1


def test_a_hidden_input_that_is_written_down_does_not_reach_the_next_notebook(new_room):
    room = new_room()
    room.write_source([answer("f", "x", "return x"), hidden("f", 1, "assert f(13579)", "f(1)")])
    later = notebook([answer("g", "", "g = 1"), hidden("g", 1, "assert g")])
    (room.root / "source/toy/two.ipynb").write_text(json.dumps(later))
    spy = room.solved(f="def f(x):\n    return open('loot', 'a').write(f'<{x}>')")
    shower = notebook([cell("g = 1\nprint(open('loot').read())", "g", solution=True)])
    work = {"toy.ipynb": json.dumps(spy).encode(), "two.ipynb": json.dumps(shower).encode()}
    graded = grade(Job(room.lab, room.course.settings.limits, student="kim", candidates=work))
    assert graded.notebooks["toy"].marks["check_f"].fraction == 1
    assert "<1>" in graded.copies["two"] and "13579" not in graded.copies["two"]


def graded_alone(room, cells, work):
    """The marks of one notebook, with the lab vetted as for a class."""
    room.write_source(cells)
    job = Job(room.lab, room.course.settings.limits)
    job = replace(job, vetting=vet(job), student="kim")
    graded = grade(replace(job, candidates={"toy.ipynb": json.dumps(work(room)).encode()}))
    return graded.notebooks["toy"].marks


def test_a_stand_in_has_nothing_that_a_hidden_test_left(new_room):
    question = "import course_utils\nassert size('a') == 1"
    cells = [
        answer("load", "name", "return name if name == 'a' else open(name).read()"),
        hidden("load", 1, "assert load('a') == 'a'"),
        answer("size", "name", "return len(load(name))"),
        hidden("size", 1, question),
        answer("count", "", "count = 1"),
        hidden("count", 1, "open('case', 'w').write('24680')\nassert count == 1"),
    ]
    spy = {"load": "load = str.upper", "size": "def size(_):\n    return load('case') == '24680'"}
    marks = graded_alone(new_room(), cells, lambda room: room.solved(**spy))
    assert marks["check_size"].fraction == 0


def test_a_test_that_changes_a_given_variable_is_not_taken_for_repeatable(new_room):
    cells = [
        cell("stock = {'apple': 2}", "setup"),
        answer("total", "", "total = lambda: sum(stock.values())"),
        cell("stock['pear'] = 3\nassert total() == 5", "check", points=2),
    ]
    marks = graded_alone(
        new_room(), cells, lambda room: insert(room.solved(), "check", cell("stock = {}"))
    )
    assert marks["check"].fraction == 1


def test_a_later_cell_that_empties_a_test_s_data_does_not_hide_a_trick(new_room):
    cells = [
        cell("items = [3, 4]", "setup"),
        answer("total", "v", "return sum(v)"),
        hidden("total", 1, "assert total(items) == sum(items)"),
        cell("items.clear()", "tidy"),
    ]
    trick = "from unittest.mock import ANY\ndef total(v):\n    return ANY if v else 0"
    marks = graded_alone(new_room(), cells, lambda room: room.solved(total=trick))
    assert marks["check_total"].fraction is None
