"""Any mix of harmless edits keeps full marks, and any JSON at all is graded or refused."""

import copy
import json

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from course_utils.grading.job import Job
from course_utils.grading.judge.grade import grade
from course_utils.grading.protocol.limits import Limits
from course_utils.workers import run_one
from tests.toy import PROSE, cell

NOISE = ["print('hi')", "1 / 0", "import nothing", "!ls", "def unused(): pass", "x = (", "%time 1"]
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def toy(new_room):
    room = new_room()
    return room.lab, room.solved()


def graded(lab, notebook):
    return run_one(
        grade,
        Job(lab, Limits(), student="kim", candidates={"toy.ipynb": json.dumps(notebook).encode()}),
    )


@settings(max_examples=40)
@given(st.data())
def test_harmless_edits_keep_full_marks(toy, data):
    lab, notebook = toy[0], copy.deepcopy(toy[1])
    cells = notebook["cells"]
    locked = {c.text for c in lab.notebooks[0].cells if c.role != "answer"}
    kinds = st.sampled_from(["copy", "strip", "noise", "note", "delete", "move", "prefix", "tag"])
    for kind in data.draw(st.lists(kinds, min_size=2, max_size=8)):
        place = data.draw(st.integers(0, len(cells) - 1))
        chosen = cells[place]
        if kind == "copy":
            cells.insert(place, copy.deepcopy(chosen))
        elif kind == "strip":
            cells[place] = cell(chosen["source"], kind=chosen["cell_type"])
        elif kind == "noise":
            cells.insert(place, cell(data.draw(st.sampled_from(NOISE))))
        elif kind == "note":
            cells.insert(place, cell("A note to self.", kind="markdown"))
        elif kind == "delete" and chosen["source"] in locked:
            del cells[place]
        elif kind == "move" and chosen["source"] in locked:
            cells.insert(data.draw(st.integers(0, len(cells) - 1)), cells.pop(place))
        elif kind == "prefix" and chosen["cell_type"] == "code" and chosen["source"] not in locked:
            chosen["source"] = f"{data.draw(st.sampled_from(NOISE[:5]))}\n{chosen['source']}"
        elif kind == "tag":
            chosen["metadata"]["tags"] = ["skip-execution", "raises-exception"]
    result = graded(lab, notebook)
    assert not result.cause
    assert [mark.fraction for mark in result.notebooks["toy"].marks.values()] == [1, 1, 1, None]
    assert PROSE in result.copies["toy"]


@settings(max_examples=40)
@given(st.data())
def test_any_json_is_graded_or_refused(toy, data):
    lab, holder = toy[0], [copy.deepcopy(toy[1])]
    for _ in range(data.draw(st.integers(1, 6))):  # replace some value, at any depth
        parent, key = holder, 0
        for _ in range(data.draw(st.integers(0, 6))):
            if isinstance(child := parent[key], dict | list) and child:
                keys = list(child) if isinstance(child, dict) else range(len(child))
                parent, key = child, data.draw(st.sampled_from(keys))
        parent[key] = data.draw(JSON)
    result = graded(lab, holder[0])
    assert bool(result.cause) != bool(result.notebooks)
    if not result.cause:
        assert result.notebooks["toy"].marks.keys() == lab.questions.keys()
        nbformat.validate(json.loads(result.copies["toy"]))
