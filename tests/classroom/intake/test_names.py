"""Whose work a file is depends only on the part of its name that the LMS wrote."""

import shutil
from functools import partial

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from course_utils.classroom.intake import kinds
from course_utils.errors import CourseError
from tests.classroom.intake.downloads import ANN, BOB, blackboard, brightspace, canvas, moodle

FORMS = [
    ("Canvas", canvas),
    ("Moodle", moodle),
    ("Moodle", partial(moodle, joint="_")),
    ("Brightspace", brightspace),
    ("Brightspace", partial(brightspace, joint=" - ")),
    ("Blackboard", blackboard),
]
# What would name Bob, or another place, if it were read.
PIECES = [path for _, form in FORMS for path in form(BOB, "", b"")]
PIECES += [
    "x_LATE_10102_999999_",
    "01_",
    "10102_",
    "_",
    " - ",
    "..",
    ".",
    "../",
    "/",
    "anon_bob_5_",
]
ENDINGS = [".ipynb", ".png", ".txt", "timestamp.txt", "text.html", ""]
chosen_names = st.builds(
    lambda pieces, ending: "".join(pieces) + ending,
    st.lists(
        st.sampled_from(PIECES) | st.text(st.characters(codec="utf-8"), max_size=4), max_size=4
    ),
    st.sampled_from(ENDINGS),
).filter(bool)


@pytest.fixture(scope="module")
def room(new_term):
    room = new_term()
    room.roster("id,first_name,last_name", "a_poe,Ann,Poe", "bkim,Bob,Kim")
    return room


@pytest.fixture(scope="module")
def lab(room):
    return room.lab


def owners(lab, entries, said=None, known=()):
    entries = entries if isinstance(entries, dict) else dict.fromkeys(entries, b"")
    files = {path: partial(bytes, content) for path, content in entries.items()}
    kind, matches = kinds.recognise(files, lab, known.__contains__, said)
    return kind, [matches[path].who.id if path in matches else None for path in entries]


@settings(max_examples=600)
@given(st.sampled_from(FORMS), chosen_names, st.booleans())
@example(FORMS[0], "x_LATE_10102_999999_huber.ipynb", False)
@example(FORMS[2], "Bob Kim_10102_assignsubmission_file_huber.ipynb", False)
def test_no_name_changes_whose_work_it_is(lab, kind_and_form, name, is_alone):
    kind, form = kind_and_form
    if form is canvas:
        name = name.replace("/", "_")  # as Canvas does
    others = {} if is_alone else form(BOB, "toy.ipynb", b"")
    usual, chosen = (form(ANN, file, b"") | others for file in ("toy.ipynb", name))
    assert owners(lab, chosen, said=kind) == owners(lab, usual)
    try:
        assert owners(lab, chosen) == owners(lab, usual)
    except CourseError as error:  # with no one else's files to go by, it may have to ask
        assert is_alone and "--from" in str(error)


@settings(max_examples=40)
@given(st.sampled_from(FORMS), chosen_names)
@example(FORMS[2], "/tmp/outside.png")
@example(FORMS[5], "../x.png")
@example(FORMS[1], "long" * 100 + ".png")
@example(FORMS[5], "timestamp.txt")
def test_no_name_changes_where_it_is_written(room, kind_and_form, name):
    _, form = kind_and_form
    for folder in "submitted", "replaced":
        shutil.rmtree(room.root / folder, ignore_errors=True)
    name = name.replace("/", "_") if form is canvas else name
    entries = form(ANN, "a.ipynb", b"Ann's") | form(ANN, name, b"Ann's") | form(BOB, "b.ipynb", b"")
    try:
        assert not room.download(entries).failures
    except CourseError as error:  # no LMS lets a name hold a folder called ..
        assert "leads outside" in str(error)
        return
    files = [p for p in room.root.parent.rglob("*") if room.root in p.parents and p.is_file()]
    theirs = [path for path in files if path.read_bytes() == b"Ann's"]
    assert theirs and all(room.root / "submitted/a_poe/toy" in path.parents for path in theirs)
    assert not (room.root / "submitted/a_poe/toy/timestamp.txt").exists()
    assert [path.name for path in (room.root / "submitted/bkim/toy").iterdir()] == ["toy.ipynb"]


@pytest.mark.parametrize(
    ("paths", "kind", "students"),
    [
        (["A B_7_assignsubmission_file_/toy.ipynb"], "Moodle", ["moodle-toy-7"]),
        (["A_1_B_7_assignsubmission_file_toy.ipynb"], "Moodle", ["moodle-toy-7"]),
        (["C-Lab/Participant_7_assignsubmission_file/a/b_1_2_c.ipynb"], "Moodle", ["moodle-toy-7"]),
        (["LATE_anon_x9Yz2_55_toy.ipynb"], "Canvas", ["anon_x9Yz2"]),
        (["anon_1002_5002_toy.ipynb"], "Canvas", ["1002"]),
        (["a_2_LATE_10_55_1_toy.ipynb"], "Canvas", ["10"]),
        (["a_1002_5002_01_intro.ipynb", "b_17_5003_01_intro.ipynb"], "Canvas", ["1002", "17"]),
        (["team_2_1002_5002_a.ipynb", "b_1003_5003_a.ipynb"], "Canvas", ["1002", "1003"]),
        (["cs_101_2027_x/a_1002_5002_a.ipynb"], "Canvas", ["1002"]),
        (["5-7 - ab12 A B - 1 maart 2027 2105 - a.ipynb"], "Brightspace", ["brightspace-5"]),
        (
            [f"L_1_{s}_attempt_2027-03-01-09-05-00_a.ipynb" for s in ("a_b", "c")],
            "Blackboard",
            ["a_b", "c"],
        ),
        (
            ["al_2027_03_01.ipynb", "bo_2027_03_01.ipynb"],
            "plain",
            ["al_2027_03_01", "bo_2027_03_01"],
        ),
        (["al_2027_12_15.ipynb"], "plain", ["al_2027_12_15"]),
        (["kim_toy.ipynb", "lee_toy (1).ipynb", "toy (2).ipynb"], "plain", ["kim", "lee", None]),
        (["kim.ipynb", "toy_...ipynb"], "plain", ["kim", None]),
        (["kim.ipynb", f"a{'_' * 300}b.ipynb"], "plain", ["kim", None]),
        (["al_15_12_2027.ipynb"], "plain", ["al_15_12_2027"]),
        (["kim/mine.ipynb", "lee/answers.ipynb"], "plain", ["kim", "lee"]),
        (["kim/toy/toy.ipynb"], "plain", ["kim"]),
        (["late/kim.ipynb", "late/lee.ipynb"], "plain", ["kim", "lee"]),
        (["late/ann.ipynb"], "plain", ["ann"]),
        (["late/ann.ipynb", "kim/mine.ipynb"], "plain", ["ann", "kim"]),
        (["ann/one.ipynb", "ann/other.ipynb"], "plain", ["ann", "ann"]),
        (["ann/bo_1002_5002_a.ipynb"], "plain", ["ann"]),
    ],
)
def test_whose_file_it_is(lab, paths, kind, students):
    assert owners(lab, paths, known=["ann"]) == (kind, students)


@pytest.mark.parametrize(
    ("paths", "option"),
    [
        (["late/alice.ipynb"], "--student"),
        (["al_45_72_x.ipynb", "bo_45_72_x.ipynb"], "--from"),
        (["late/alice.ipynb", "bob.ipynb"], "--from plain"),
        (["s1/al.ipynb", "s1/bo.ipynb", "s2/cy.ipynb"], "--from plain"),
    ],
)
def test_it_asks_when_it_is_not_clear(lab, paths, option):
    with pytest.raises(CourseError, match=option):
        owners(lab, paths)
