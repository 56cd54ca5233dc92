"""Plain data round-trips, and no reply from a student process can hurt the judge."""

import gc
import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from course_utils.grading.protocol import wire
from tests.toy import AUTOMATIC

KEYS = st.none() | st.booleans() | st.integers() | st.text() | st.binary()
DTYPES = arrays.floating_dtypes() | arrays.integer_dtypes() | arrays.boolean_dtypes()
LEAVES = KEYS | st.floats() | st.complex_numbers() | st.sets(st.integers(0, 7))
LEAVES |= arrays.arrays(DTYPES, arrays.array_shapes(min_dims=0, min_side=0, max_side=3))
DATA = st.recursive(
    LEAVES, lambda x: st.lists(x) | st.lists(x).map(tuple) | st.dictionaries(KEYS, x), max_leaves=8
)
WORDS = st.sampled_from(["array", "bytes", "dict", "list", "set", "opaque", "function", "<f8", "O"])
FORGED = st.recursive(WORDS | st.integers(-2, 9) | st.booleans(), st.lists, max_leaves=12)


def message(text, block=b""):
    return wire.HEADER.pack(len(text), len(block)) + text + block


@given(DATA)
def test_plain_data_round_trips(value):
    back = wire.unpack(wire.pack(value, None), None)
    assert type(back) is type(value)
    np.testing.assert_equal(back, value)


def test_objects_and_classes_do_not_cross():
    back = wire.unpack(wire.pack([np, dict, object(), np.array([{}, 1])], None), None)
    assert [type(item).__name__ for item in back] == ["module", "type", "object", "list"]
    assert all(isinstance(item, wire.Opaque) for item in back[:3])


@given(st.binary() | FORGED.map(lambda data: message(json.dumps(data).encode(), bytes(64))))
def test_any_bytes_are_read_or_refused(data):
    with suppress(ValueError):
        assert len(wire.pack(wire.unpack(data, lambda *_: None), None)) > wire.HEADER.size


@pytest.mark.parametrize(
    "forged",
    [
        ["array", "O", [1], 0, False],
        ["array", "<f8", [10**12, 0], 0, False],
        ["array", "<f8", [-1], 0, False],
        ["array", "<f8", [2**26, 2**26, 0], 0, False],
        ["array", "<U0", [2**26], 0, False],
        ["array", "<U1", [1], 0, False],
        ["array", "<U0", [-1], 8, True],
        ["array", "M8[D/0]", [1], 0, False],
        ["list", [["bytes", 0, 2**20]] * 100],
    ],
)
def test_a_forged_array_is_refused(forged):
    with pytest.raises(ValueError, match="malformed"):
        wire.unpack(message(json.dumps(forged).encode(), b"\xff" * 2**20), None)


@pytest.mark.parametrize(
    ("dtype", "values"), [("S999999", ["a", "b"]), ("int64", [1]), ("M8[D/0]", [1, 2])]
)
def test_a_forged_table_is_not_filled_out(dtype, values):
    index = [[[None, "int64", [0, 1]]], None]
    plain = [index, index, [[None, dtype, values]] * 2]
    text = b'["table", ' + wire.pack(plain, None)[wire.HEADER.size :] + b"]"
    with pytest.raises(ValueError, match="a column of"):
        wire.unpack(message(text), None)


SEND = """\
import gc, struct
def total(v):
    channel = next(o for o in gc.get_objects() if type(o).__name__ == "Channel")
    head = lambda size, kind=b"r": struct.pack("!c16p?I", kind, b"9", False, size)
    frame = lambda text: head(8 + len(text)) + struct.pack("!II", len(text), 0) + text
    {}
    channel.read(1)"""
REPLIES = {
    "garbage": SEND.format("channel.write(frame(b'\\xff{'))"),
    "huge": SEND.format("channel.write(head(2**32 - 1))"),
    "deep": SEND.format("channel.write(frame(b'[' * 10**6))"),
    "half": SEND.format("channel.write(frame(b'[1, 2]')[:-1])"),
    "pickle": SEND.format("channel.write(frame(b'cos\\ngetpid\\n(tR.'))"),
    "chatter": SEND.format("while True: channel.write(head(0, b'c'))"),
    "large result": "def total(v):\n    return np.zeros(10**7)",
    "endless result": "def total(v):\n    loop = []\n    loop.append(loop)\n    return loop",
}


def test_hostile_replies_cost_only_their_own_question(room):
    room.configure("c.Grader.cpu_seconds = 1")
    for name, code in REPLIES.items():
        room.hand_in(name, room.solved(total=code))
    room.grade()
    assert {s: r.score for s, r in room.results().items()} == dict.fromkeys(REPLIES, AUTOMATIC - 2)


def test_a_message_is_freed_at_once():
    gc.collect()
    wire.unpack(wire.pack([np.ones(3), {"a": (1,)}], None), None)
    assert gc.collect() == 0
