"""Marking criteria, as source notebooks old and new write them."""

import pytest

from course_utils.classroom.desk.criteria import as_source, model_answer, rubric_of
from course_utils.classroom.leaks import find_leaks
from course_utils.grading.notebook.lab import Cell
from tests.toy import CELLS, ROOT, Classroom, cell


def question(source, kind="markdown"):
    return Cell(source, cell("", "why", kind, 5, True))


def items(source, kind="markdown"):
    return [(i.points, i.label, i.guidance) for i in rubric_of(question(source, kind)).items]


@pytest.mark.parametrize(
    ("line", "item"),
    [
        ('- 2 points, shown as "Signs": both tails.', (2, "Signs", "both tails.")),
        ("* 0.5 marks, shown as “Signs”", (0.5, "Signs", "")),
        ("- -1 point: no units", (-1, "", "no units")),
        ("- 2 points: **OLS**: the\n  limit (1).", (2, "", "**OLS**: the limit (1).")),
        ("- 1 point each: 4 and 320", (1, "", "each: 4 and 320")),
        ('1. ½ point shown as "Units" - any', (0.5, "Units", "any")),
        ('- **–1/4 points**, shown as "No units".', (-0.25, "No units", "")),
        ("- 1 point: goes\non\n- 1 or so", (1, "", "goes on")),
        ("    # - 1 point: in a\n    #   function\n    return 1", (1, "", "in a function")),
        (
            '- 1 point, shown as "Sign: it is "minus": yes',
            (1, "", 'shown as "Sign: it is "minus": yes'),
        ),
    ],
)
def test_only_what_is_declared_a_label_is_one(line, item):
    assert items(f"The answer.\n\n**Marking criteria**\n\n{line}\n") == [item]


def test_mark_schemes_and_comments_hold_criteria_too():
    scheme = "Be tidy.\n=== BEGIN MARK SCHEME ===\n- 1 point: names\n=== END MARK SCHEME ==="
    assert items(scheme) == [(1, "", "names")]
    code = "x = 1\n# Marking criteria\n# - 2 pts: no\n#   loop\n# - 3 pts: short"
    assert items(code, "code") == [(2, "", "no loop"), (3, "", "short")]


@pytest.mark.parametrize(
    "text", ["- 3 points: lie on a line", "Yes.\n\nMarking criteria: any (3)."]
)
def test_other_prose_gives_no_rubric_and_stays_in_the_model_answer(text):
    assert (items(text), model_answer(question(text))) == ([], text)


def test_twin_criteria_are_two_items():
    rubric = rubric_of(question("Marking criteria\n- 1 point: an example\n- 1 point: an example"))
    assert rubric.total([rubric.items[0].id]) == 1


@pytest.mark.parametrize("name", ["huber", "rgd_sever"])
def test_each_lab_s_rubrics_are_labelled_add_up_and_can_be_copied_out(name):
    written = [c for c in Classroom(ROOT, name).notebook.cells if c.points and c.role == "answer"]
    assert len(written) >= 3
    for one in written:
        rubric = rubric_of(one)
        assert sum(item.points for item in rubric.items) == one.points
        assert all(item.label and item.guidance for item in rubric.items)
        assert len(rubric.items) <= 9  # a number key each
        assert rubric_of(question(as_source(rubric))).items == rubric.items
        assert "criteria" not in model_answer(one)


def test_labelled_criteria_in_a_released_cell_are_a_leak(room):
    public, private = "- 1 point: clarity", '- 2 points, shown as "Signs": it is minus'
    room.write_source([*CELLS, cell(f"Marking criteria\n{public}\n{private}", "open", "markdown")])
    assert [leak.sentence for leak in find_leaks(room.lab, room.course.config)] == [
        "Students would see the markers' guidance on 'Signs' in open."
    ]


def test_any_criteria_left_outside_an_answer_s_solution_are_a_leak(room):
    code = "### BEGIN SOLUTION\nx = 1\n### END SOLUTION\n# Marking criteria\n# - 3 points: it is 1"
    room.write_source([*CELLS, cell(code, "open", points=3, solution=True)])
    assert [leak.sentence for leak in find_leaks(room.lab, room.course.config)] == [
        "Students would see the markers' guidance on 'it is 1' in open."
    ]


@pytest.mark.parametrize("points", ["1000000", "123.4567", "-0.0001"])
def test_points_are_copied_out_whole(points):
    rubric = rubric_of(question(f"Marking criteria\n- {points} points: why."))
    assert as_source(rubric).endswith(f"- {points} points: why.")


def test_twins_have_their_own_ids_and_an_endless_number_is_no_criterion():
    lines = ["Marking criteria", *["- 1 point: the same."] * 3, f"- {'9' * 400} points"]
    items = rubric_of(question("\n".join(lines))).items
    assert len({item.id for item in items}) == len(items) == 3
