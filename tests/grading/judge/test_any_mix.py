"""Seeded properties: no mix of accidents costs a right notebook a point, or earns a blank one any.

MIXES=300 runs the long version.
"""

import json
import os
from dataclasses import replace

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from course_utils.classroom import sample
from course_utils.grading.job import Job, Mark
from course_utils.grading.judge.grade import grade
from course_utils.labkit.core.verdict import Verdict, combine, scaled
from tests.toy import CELLS, cell, find, insert

MIXES = settings(max_examples=int(os.environ.get("MIXES", "10")), phases=[Phase.generate])
PLACES = [one["id"] for one in CELLS[1:]]
SCRATCH = [
    *("sum = len = float = 0", "data = data[:1]", "centre = 0", "np = plt = None"),
    *("plt.xlabel = 'x'", "np.mean = np.shape = None", "total = total(data)", "average = 4.0"),
    *("1 / 0", "import nothing", "def broken(:", "del data", "%reset -f", "import os\nos._exit(0)"),
    *("while True: pass", "import time\ntime.sleep(9)", "plt.plot(data, '.')"),
    "plt.rcParams['text.usetex'] = True",
]
# For each answer: a cell of helpers and the rest; a wrong first version; the whole, when right.
ANSWERS = {
    "total": (
        "def add(v):\n    return float(sum(v))",
        "def total(v):\n    return add(v)",
        "total = len",
    ),
    "average": ("count = len", "def average(v):\n    return total(v) / count(v)", "average = max"),
    "plot_data": (
        "shifted = []\nfor value in data:\n    shifted.append(value - centre)",
        "plt.plot(shifted)\nplt.xlabel('i')\nplt.ylabel('v')",
        "plt.plot(data)",
    ),
}
HABITS = ["as asked", "moved", "helpers elsewhere", "corrected later"]
edits = st.tuples(
    st.fixed_dictionaries(
        {n: st.tuples(st.sampled_from(HABITS), st.integers(0, 99)) for n in ANSWERS}
    ),
    st.lists(st.tuples(st.sampled_from(PLACES), st.sampled_from(SCRATCH)), max_size=5),
)


@pytest.fixture(scope="module")
def marks(new_room):
    room = new_room()
    job = Job(room.lab, replace(room.course.settings.limits, cpu_seconds=0.4), student="kim")
    return lambda *edits: marks_after(job, *edits)


def marks_after(job, habits, scratch, is_blank):
    (notebook,) = job.lab.notebooks
    work = sample.hand_in(notebook, {})
    for name, (habit, pick) in habits.items():
        own, (helpers, rest, wrong) = find(work, name), ANSWERS[name]
        if is_blank:
            helpers, rest, wrong = "", own["source"], own["source"]
        right = f"{helpers}\n{rest}"
        places = PLACES[PLACES.index(name) :] if habit == "corrected later" else PLACES
        kept = {"as asked": right, "helpers elsewhere": rest, "corrected later": wrong}
        own["source"] = kept.get(habit, own["source"])
        if habit != "as asked":
            moved = helpers if habit == "helpers elsewhere" else right
            insert(work, places[pick % len(places)], cell(moved))
    for place, text in scratch:
        insert(work, place, cell(text))
    graded = grade(replace(job, candidates={"toy.ipynb": json.dumps(work).encode()}))
    return {n: m for n, m in graded.notebooks["toy"].marks.items() if n.startswith("check_")}


@MIXES
@given(edits)
def test_a_right_notebook_keeps_full_marks(marks, edits):
    assert [mark for mark in marks(*edits, False).values() if mark.fraction != 1] == []


@MIXES
@given(edits)
def test_a_blank_notebook_earns_nothing(marks, edits):
    assert [mark for mark in marks(*edits, True).values() if mark.fraction != 0] == []


@given(
    st.lists(st.tuples(st.floats(0, 0.99), st.floats(0.01, 1)), min_size=1, max_size=8),
    st.floats(0.25, 100).map(lambda points: round(points, 2)),
)
def test_the_deductions_shown_add_up_to_the_points_lost(faults, points):
    parts = [scaled(Verdict(kept, f"Fault {i}."), share) for i, (kept, share) in enumerate(faults)]
    mark = Mark.of(combine(parts))
    losses = mark.losses(points)
    assert [reason for _, reason in losses] == [part.reason for part in parts]
    assert sum(lost for lost, _ in losses) == pytest.approx(points - mark.score(points))
