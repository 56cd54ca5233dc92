"""Questions that an instructor writes, on any plain data: graded, self-checked and validated."""

import json
import re

import pytest
from nbgrader.validator import Validator

from course_utils.classroom.demo import release
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.frozen import thaw
from course_utils.labkit.core.verdict import decide
from tests.toy import ROOT, answer, cell, hidden, run

SETUP = """\
import labkit, matplotlib.pyplot as plt, numpy as np, pandas as pd
from collections import namedtuple
labkit.setup()
Span = namedtuple("Span", "low high")"""
FRAME = "pd.DataFrame({'k': list('aba'), 'x': [1.5, 2, np.nan], 't': pd.Timestamp(2020, 1, 1)})"
CHANGED, VALUE, TYPE = "changed its arguments", "wrong value", "wrong type or shape"
# name: an input, the model's result, and wrong bodies with what each is called
QUESTIONS = {
    "a_list": ("[3, 1, 0]", "sum(v)", {"v.pop(); return sum(v)": CHANGED, "return '4'": TYPE}),
    "nested": ("([1], [2, 3])", "[x[::-1] for x in v]", {"v[1].reverse(); return v": CHANGED}),
    "a_dict": (
        "{'a': 1, (1, 2): 0.5}",
        "{k: x / 3 for k, x in v.items()}",
        {"return {'a': 1 / 3}": VALUE, "return [v.pop('a')]": CHANGED},
    ),
    "a_mask": ("np.array([1, -1])", "v > 0", {"return v < 0": VALUE, "return 1 * (v > 0)": TYPE}),
    "a_boolean": ("{1, 2}", "3 in v", {"return True": VALUE, "v.add(0); return False": CHANGED}),
    "a_string": ("'ab cd'", "v.split()", {"return ['ab', 'Cd']": VALUE, "return v": TYPE}),
    "named": (
        "Span(1e-9, 5.0)",
        "Span(2 * v.low, v.high)",
        {"return v": VALUE, "return namedtuple('S', 'a b')(2e-9, 5)": VALUE},
    ),
    "a_frame": (
        FRAME,
        "v.assign(y=v.x / 3).set_index('k')",
        {
            "v['y'] = v.x / 3; return v.set_index('k')": CHANGED,
            "return v.assign(y=v.x / 3)": VALUE,
            "return v.assign(y=v.x / 4).set_index('k')": VALUE,
        },
    ),
    "integers": ("[1234567, 2]", "sum(v)", {"return sum(v) + 1": VALUE}),
    "two_sizes": ("2e6", "(v, 0.5)", {"return v, 1.5": VALUE, "return v": TYPE}),
    "maybe": ("{}", "v.get('a')", {"return 0": TYPE}),
    "binned": (FRAME, "pd.cut(v.x, [0, 1.5, 2])", {"return pd.cut(v.x, [0, 1, 2])": VALUE}),
    "a_series": (FRAME, "v.groupby('k').x.mean()", {"return [1.5, 2.0]": TYPE}),
}
QUESTION = """\
from collections import namedtuple
from course_utils.checks import Mistake, function_question
Span = namedtuple("Span", "low high")
function_question(
    {!r}, reference=lambda v: {}, example={{"v": {}}}, draw=lambda rng: []
).grade(globals())"""
UNLUCKY = """\
from course_utils.checks import function_question
function_question(
    "unlucky", reference=abs, example={"v": 1.0}, draw=lambda rng: [{"v": rng.normal()}]
).grade(globals())"""
WRONG = [(name, body) for name, (_, _, bodies) in QUESTIONS.items() for body in bodies]


def documented():
    """The cells that the instructors' manual gives as examples."""
    manual = (ROOT / "docs/instructors.md").read_text()
    blocks = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    for number, code in enumerate(blocks):
        kind = {"solution": "BEGIN SOLUTION" in code, "points": 1 if "HIDDEN" in code else None}
        yield cell(code, f"manual_{number}", **kind)


@pytest.fixture(scope="module")
def room(new_room):
    room, cells = new_room(), [cell(SETUP, "setup")]
    for name, (example, result, _) in QUESTIONS.items():
        test = hidden(name, 1, QUESTION.format(name, result, example), f"labkit.check({name!r})")
        cells += [answer(name, "v", f"return {result}"), test]
    room.write_source([*cells, *documented()])
    release(room.course, "toy")
    room.hand_in("right", room.solved())
    for turn in range(3):
        bodies = {name: list(q[2])[turn % len(q[2])] for name, q in QUESTIONS.items()}
        room.hand_in(str(turn), room.solved(**{n: f"def {n}(v): {b}" for n, b in bodies.items()}))
    room.grade()
    room.all = room.results()
    room.frozen = json.loads((room.root / "release/toy/labkit/examples.json").read_text())
    return room


def self_check(room, name, body):
    names = {}
    exec(f"{SETUP.replace('labkit.setup()', '')}\ndef {name}(v): {body}", names)
    return decide(thaw(room.frozen[name]), Answer(names, name))


def test_right_answers_pass_and_so_do_the_manual_s_examples(room):
    assert room.all["right"].score == room.lab.total == len(QUESTIONS) + 5
    for name, (_, result, _) in QUESTIONS.items():
        assert self_check(room, name, f"return {result}").fraction == 1


@pytest.mark.parametrize(("name", "body"), WRONG)
def test_a_wrong_answer_is_told_the_same_by_the_grader_and_the_self_check(room, name, body):
    bodies = QUESTIONS[name][2]
    mark = room.all[str(list(bodies).index(body))].marks[f"check_{name}"]
    assert (mark.fraction, mark.mistake) == (0, bodies[body]), mark
    assert self_check(room, name, body).reason == mark.reason


def test_inputs_that_the_model_answer_fails_on_are_our_fault(new_room):
    room = new_room()
    room.write_source([answer("unlucky", "v", "return v"), hidden("unlucky", 1, UNLUCKY)])
    for student in "abcdef":
        room.hand_in(student, room.solved())
    room.grade()
    results = room.results().values()
    assert {result.scores["check_unlucky"] for result in results} == {1, None}
    assert any("on this student's inputs" in " ".join(result.attention) for result in results)


def test_the_release_says_which_mistakes_an_example_confuses(new_room):
    room = new_room()
    twins = "mistakes=[Mistake('a', round, 'A.'), Mistake('b', int, 'B.')], draw="
    question = QUESTION.format("f", "v", 1.25).replace("draw=", twins)
    room.write_source([answer("f", "v", "return v"), hidden("f", 1, question)])
    log = run(room.root, "nbgrader", "generate_assignment", "toy", "--force").stderr
    assert "On the public example of f: The mistakes 'a' and 'b' give the same result." in log


def test_validate_fails_each_exercise_that_is_not_started_whatever_its_test(new_room):
    room = new_room()
    room.write_source(
        [
            cell("import labkit\nlabkit.setup()", "setup"),
            *(answer("seen", "v", "return v + 1"), hidden("seen", 1, "", "assert seen(1) == 2")),
            *(answer("unseen", "v", "return v + 2"), hidden("unseen", 1, "assert unseen(1) == 3")),
            *(answer("value", "", "value = 4"), hidden("value", 1, "assert value == 4")),
            *(answer("done", "", "done = 5"), hidden("done", 1, "assert done == 5")),
        ]
    )
    release(room.course, "toy")
    path = room.root / "release/toy/toy.ipynb"
    work = json.loads(path.read_text())
    work["cells"][-2]["source"] = "done = 5"
    path.write_text(json.dumps(work))
    found = Validator().validate(str(path))
    assert list(found) == ["failed"]
    for name, failure in zip(["seen", "unseen", "value"], found["failed"], strict=True):
        assert name in failure["raw_error"]
    room.hand_in("kim", work)
    room.grade()
    assert (room.results()["kim"].score, room.results()["kim"].notes) == (1, [])
