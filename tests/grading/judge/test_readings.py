"""What each reading runs, which are tried, and whose mark counts. No student code runs here."""

import pytest

from course_utils.grading.job import Mark
from course_utils.grading.judge import policy
from course_utils.grading.judge.readings import Part, Reading, Readings
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.step import Step
from tests.toy import cell


def source(name, text, stub=None, points=None, tags=()):
    return Cell(text, cell(stub or text, name, points=points, solution=bool(stub), tags=tags))


def exercise(name, body):
    head = f"def {name}(v):"
    return source(name, f"{head} return {body}", f"{head} raise NotImplementedError()")


CELLS = (
    source("given", "data = [1]"),
    source("skipped", "nudge = 2\nwhile True: pass", tags=["skip-execution"]),
    exercise("f", "v"),
    exercise("g", "v"),
    exercise("h", "f(v)"),
    source("test", "assert h(data)", points=1),
    source("later", "k = 3", "raise NotImplementedError()"),
)
NOTEBOOK, BY_ID = Notebook("n", CELLS), {one.id: one for one in CELLS}
TEST = BY_ID["test"]
F, G, H = "def f(v): return v", "def g(v): return v", "def h(v): return use(v)"


def readings(**work):
    """Each keyword is a cell's id: its text, or with `after_` a cell added below it."""
    steps = []
    for one in CELLS:
        steps.append(Step(one, SubmittedCell(work[one.id], True) if one.id in work else None))
        if added := work.get(f"after_{one.id}"):
            steps.append(Step(None, SubmittedCell(added, True)))
    return Readings(NOTEBOOK, steps, {TEST: TEST.source})


def runs(reading):
    return "; ".join(part.text.replace("\n", "; ") for part in reading.parts)


@pytest.mark.parametrize(
    ("work", "as_it_ends", "alone"),
    [
        ({"f": F, "g": G, "h": "h = f"}, f"{F}; h = f", None),
        ({"after_given": "range = 1; data = 0; h = 2", "h": "h = range"}, "h = range", None),
        ({"h": "h = nudge"}, "nudge = 2; h = nudge", None),
        ({"h": H, "after_later": "junk()\nuse = abs"}, f"{H}; use = abs", None),
        ({"h": H, "after_g": "use = 0", "after_test": "use = 1"}, f"{H}; use = 1", f"use = 0; {H}"),
        ({"h": "h = abs", "after_test": "h = min"}, "h = abs; h = min", "h = abs"),
        ({"h": "h = abs", "after_h": "h = h(1)"}, "h = abs", None),
        ({"h": "h = k", "after_g": "k = 1", "later": "k = 2"}, "k = 1; h = k", None),
        (
            {"h": "h = a", "after_g": "a = []", "after_test": "for i in b: a.append(i)\nb = [1]"},
            "a = []; b = [1]; for i in b: a.append(i); h = a",
            "a = []; h = a",
        ),
        (
            {"h": H, "f": "def use(v): pass", "after_g": "use = use(1)"},
            f"def use(v): pass; {H}",
            None,
        ),
        (
            {"h": "h = a", "after_g": "a = []\ndef fill(): a.append(1)\nfill()"},
            "a = []; def fill(): a.append(1); fill(); h = a",
            None,
        ),
        ({"h": "h = a", "after_g": "data = 2; b = 3; a = data"}, "data = 2; a = data; h = a", None),
        (
            {"h": "h = sqrt", "after_test": "from math import *"},
            "from math import *; h = sqrt",
            None,
        ),
    ],
)
def test_a_reading_has_the_given_cells_and_what_the_answer_needs(work, as_it_ends, alone):
    found = [runs(reading) for reading in readings(**work).retries(TEST, frozenset())]
    assert found == [f"data = [1]; {as_it_ends}", f"data = [1]; {alone or as_it_ends}"]


def test_in_place_is_all_that_stands_above_but_skipped_cells():
    found = readings(f=F, g=G, after_g="junk()", h=H, after_test="use = 1").in_place(TEST, {})
    assert runs(found) == f"data = [1]; {F}; {G}; junk(); {H}"


@pytest.mark.parametrize(
    ("work", "lent"),
    [
        ({"h": "h = f"}, {"f"}),  # the model answer uses it too
        ({"h": "h = g"}, set()),
        ({"h": "h = g", "g": "def g(v): pass"}, set()),
        ({"h": "h = g", "g": "def g(v): return -v"}, {"g"}),
        ({"h": "h = abs", "g": G}, set()),
    ],
)
def test_a_stand_in_replaces_only_what_was_attempted_or_what_the_model_uses(work, lent):
    for reading in readings(**work).retries(TEST, frozenset(CELLS)):
        assert {one.id for one in reading.stand_ins} == lent


@pytest.mark.parametrize(
    ("work", "is_new"),
    [
        ({"f": F, "g": G, "h": "h = f"}, False),
        ({"g": "print(slow())", "h": "h = abs", "after_test": "junk()"}, False),
        ({"after_g": "junk()", "h": "h = abs"}, True),
        ({"g": "data.clear()", "h": "h = abs"}, True),
        ({"h": H, "after_test": "use = abs"}, True),
    ],
)
def test_a_reading_knows_when_it_would_only_repeat_the_first(work, is_new):
    assert next(readings(**work).retries(TEST, frozenset())).is_new == is_new


OWN = Part(Step(BY_ID["h"], SubmittedCell(H, True)), H)
IN_PLACE = Reading("in place", ())
ALONE = Reading("alone", (OWN,))
HELPED = Reading("alone", (OWN,), frozenset([BY_ID["f"]]))
LAST = Reading("alone", (OWN,), frozenset([BY_ID["g"]]), is_last_resort=True)
WRONG, RAISED = Mark(0, mistake="wrong value"), Mark(0, mistake="raised an error")
NAMED, HALF = Mark(0, mistake="wrong sign"), Mark(0.5, mistake="doubled")
UNREACHED, FAULT = Mark(None), Mark.our_fault("oops")


@pytest.mark.parametrize(
    ("reading", "tried", "is_tried"),
    [
        (ALONE, [(IN_PLACE, NAMED)], True),
        (Reading("alone", (Part(Step(BY_ID["h"]), ""),)), [(IN_PLACE, WRONG)], False),
        (Reading("alone", (OWN,), is_new=False), [(IN_PLACE, WRONG)], False),
        (Reading("alone", (OWN,), is_new=False), [(IN_PLACE, UNREACHED)], True),
        (ALONE, [(IN_PLACE, WRONG), (Reading("as it ends", (OWN,)), WRONG)], False),
        (LAST, [(IN_PLACE, WRONG), (ALONE, RAISED)], True),
        (LAST, [(IN_PLACE, RAISED), (ALONE, NAMED)], False),
        (LAST, [(IN_PLACE, Mark(0, mistake="hit a limit"))], False),
    ],
)
def test_a_reading_is_tried_only_if_it_could_end_otherwise(reading, tried, is_tried):
    assert policy.is_worth_trying(reading, tried, [BY_ID["h"]]) == is_tried


@pytest.mark.parametrize(
    ("first", "retry", "is_attempted", "counts"),
    [
        (WRONG, (ALONE, HALF), True, HALF),
        (HALF, (HELPED, WRONG), True, HALF),
        (NAMED, (HELPED, WRONG), True, WRONG),  # the name was an earlier answer's mistake
        (WRONG, (ALONE, RAISED), True, WRONG),
        (RAISED, (ALONE, NAMED), True, NAMED),
        (WRONG, (ALONE, HALF), False, WRONG),
        (UNREACHED, (ALONE, HALF), True, UNREACHED),
        (FAULT, (HELPED, HALF), True, HALF),
        (WRONG, (HELPED, FAULT), True, FAULT),
    ],
)
def test_the_mark_that_counts(first, retry, is_attempted, counts):
    best = policy.best([(IN_PLACE, first), retry], is_attempted)
    assert (best.fraction, best.mistake, best.fault) == (
        counts.fraction,
        counts.mistake,
        counts.fault,
    )


@pytest.mark.parametrize(("place", "tags"), [(1, ["skip-execution"]), (len(CELLS), [])])
def test_a_cell_that_is_skipped_or_below_the_test_does_not_alter_a_given_variable(place, tags):
    cells = (*CELLS[:place], source("shown", "data.append(2)", tags=tags), *CELLS[place:])
    all_of = Readings(Notebook("n", cells), list(map(Step, cells)), {TEST: TEST.source})
    assert "data.append" not in runs(all_of.apart("as it ends", TEST, frozenset()))
