"""One person has one id, whatever came in before the roster did, and a tie is never guessed."""

from datetime import datetime

import pytest

from course_utils.classroom.commands import people, returning
from course_utils.classroom.gradebook import people as stored
from course_utils.classroom.gradebook.database import open_gradebook
from course_utils.classroom.intake import sheet
from course_utils.errors import CourseError
from tests.classroom.intake.downloads import ANN, BOB, CAT, DAN, brightspace, canvas, moodle
from tests.toy import Classroom

NAMES = "id,first_name,last_name,email,lms_user_id,group"


def filed(room):
    return room.course.students_in("submitted", room.name)


def everyone(room):
    with open_gradebook(room.course) as db:
        return {id: (person.name, person.email) for id, person in stored.read(db).items()}


@pytest.mark.parametrize(
    "lines",
    [
        [
            "\ufeffClass list,,",
            "",
            " ID ;First Name;Last Name;E-mail",
            "apoe;Ann;Poe;a@x.edu",
            ";;;",
        ],
        [
            "Student,ID,SIS User ID,SIS Login ID,Section,Email",
            "    Points Possible,,,,,",
            '"Poe, Ann",1002.0,0071,apoe,A,a@x.edu',
            '"Student, Test",1999,,f00,A,',
        ],
        ["name,canvas_user_id,user_id,login_id,email", '"Poe, Ann",1002,0071,apoe,a@x.edu'],
        ["First name,Last name,Username,Email address,Groups", "Ann,Poe,apoe,a@x.edu,Tuesday"],
        [
            "OrgDefinedId,Username,Last Name,First Name,Email,End-of-Line Indicator",
            "#0071,#apoe,Poe,Ann,a@x.edu,#",
        ],
        ["Last Name\tFirst Name\tUsername\tStudent ID\tEmail", "Poe\tAnn\tapoe\t0071\ta@x.edu"],
    ],
)
def test_each_kind_of_class_list_is_read_and_they_all_agree(term, lines):
    term.roster(*lines)
    assert everyone(term) == {"apoe": ("Ann Poe", "a@x.edu")}
    term.roster("id,email", "s71,A@x.edu")  # nbgrader's CSV has the last word on ids
    assert everyone(term) == {"s71": ("Ann Poe", "A@x.edu")}
    term.roster(*lines)
    assert len(everyone(term)) == 1


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["id,last_name", "ann,Poe", "ANN,Roe"], "different rows with the id ann"),
        (["id,lms_user_id", "ann,7", "bob,7"], "different rows with the lms_user_id 7"),
        (["id,last_name", "ann,Poe", ",Roe"], "a row with no id: Roe"),
        (["id,last_name", "ann,Poe", "../bob,Roe"], "cannot name a folder"),
        (["id,last_name", "1.23457E+11,Poe"], "has rounded the id"),
        (["first,last,year", "Ann,Poe,2"], "no id column"),
        (["id,last_name"], "lists no one"),
        (["id,last_name,email", 'ann,"Poe,a@x.edu', "bob,Kim,b@x.edu"], "an unclosed quote"),
        (["id,name,email", "bob,Kim, Bob,b@x.edu"], "more cells than"),
    ],
)
def test_a_bad_roster_is_refused_whole(term, lines, cause):
    with pytest.raises(CourseError, match=cause):
        term.roster(*lines)
    assert everyone(term) == {}


def test_work_and_marks_follow_a_person_even_when_ids_are_swapped(term):
    term.download(canvas(ANN, "a.ipynb", b"a draft"))
    work = {who: term.solved(written_why=who.name) for who in (ANN, BOB, CAT)}
    for who in work:
        term.download(canvas(who, "a.ipynb", work[who], datetime(2027, 3, 2)))
    term.grade()
    for score, who in enumerate(work):
        term.mark(str(who.number), score, who.first)
    people.extend(term.course, Classroom(term.root, "two").lab, "10101", 3)

    term.roster(NAMES, "10102,Ann,Poe,,10101", "10101,Bob,Kim,,10102", "10103,Dan,Li,,10104")
    marks = {s: (r.score, r.comments.get("written_why")) for s, r in term.results().items()}
    assert marks == {
        "10102": (4, "Ann"),
        "10101": (5, "Bob"),
        "10103": (None, None),
        "canvas-10103": (6, "Cát"),
    }
    assert "Not in the roster" in term.results()["canvas-10103"].attention[0]
    assert (term.root / "replaced/10102/toy/001/toy.ipynb").read_bytes() == b"a draft"
    assert term.grade().graded == 0
    again = term.download(
        {k: v for who in work for k, v in canvas(who, "a.ipynb", work[who]).items()}
    )
    assert [(s, what) for s, _, what in again.matched] == [(s, "unchanged") for s in filed(term)]

    (two := Classroom(term.root, "two")).download(canvas(ANN, "a.ipynb", work[ANN]))
    two.grade()
    with term.gradebook() as book:
        assert book.find_submission("two", "10102").extension.days == 3


def test_namesakes_are_never_guessed_and_a_person_can_say(term):
    twin = BOB._replace(number=555)
    term.roster(NAMES, "bk1,Bob,Kim", "bk2,Bob,Kim", "ann,Ann,Poe", "dan,Dan,Li")
    entries = brightspace(BOB, "a.ipynb", b"1") | brightspace(twin, "a.ipynb", b"2")
    entries |= brightspace(DAN, "a.ipynb", b"3") | brightspace(
        DAN._replace(number=9), "a.ipynb", b""
    )
    said = term.download(
        entries | brightspace(ANN._replace(first="ap7 Ann"), "a.ipynb", b"")
    ).notices
    assert filed(term) == ["ann", *(f"brightspace-{n}" for n in (10102, 10104, 555, 9))]
    assert "could be bk1 or bk2" in said[0] and "not the only Dan Li" in said[2]

    people.join(term.course, "brightspace-555", "bk2")
    (two := Classroom(term.root, "two")).download(entries)
    assert (term.root / "submitted/bk2/two/two.ipynb").read_bytes() == b"2"
    assert "bk1" in filed(two)  # the only Bob Kim who is left


def test_different_work_under_two_ids_waits_for_a_person(term, capsys):
    term.download(canvas(ANN, "a.ipynb", b"uploaded"))
    term.download({"ann.ipynb": b"emailed"})
    term.roster(NAMES, "ann,Ann,Poe,,10101")
    assert filed(term) == ["10101", "ann"] and "course join 10101 ann" in capsys.readouterr().out
    people.join(term.course, "10101", "Ann Poe")
    term.download(canvas(ANN, "a.ipynb", b"uploaded"))
    assert filed(term) == ["ann"] and term.results()["ann"].receipt.lms == "Canvas"
    kept = [
        (term.root / f"{f}/toy.ipynb").read_text()
        for f in ("submitted/ann/toy", "replaced/ann/toy/001")
    ]
    assert kept == ["emailed", "uploaded"]


def test_an_anonymous_download_and_a_named_one_are_the_same_people(term):
    work = term.solved()
    anonymous = {"anon_x9Yz2_5001_a.ipynb": work, "LATE_anon_Qq3rT_5002_a.ipynb": b""}
    term.download(anonymous)
    term.grade()
    term.mark("anon_x9Yz2", 5)
    said = term.download({"ann_1001_5001_a.ipynb": work, "bob_1002_5009_a.ipynb": b"new"}).notices
    assert term.results()["1001"].score == 9 and "anon_Qq3rT has uploaded again" in said[0]
    people.join(term.course, "anon_Qq3rT", "1002")
    term.download(anonymous)
    assert filed(term) == ["1001", "1002"]


TEAMS = """\
ID,Vollständiger Name,E-Mail-Adresse,Status,Gruppe,Bewertung,Bestwertung
Teilnehmer/in5,Dan Li,dli@example.edu,,Team 2,,"20,00"
Teilnehmer/in6,Ann Poe,a_poe@example.edu,,Team_1,,"20,00"
Teilnehmer/in7,Bob Kim,bkim@example.edu,,Team_1,,"20,00"
"""


def test_a_moodle_group_s_number_is_no_participant_s(term):
    (worksheet := term.root / "sheet.csv").write_text(TEAMS)

    def grades():
        output = term.root / "up.csv"
        returning.export(term.course, term.lab, "moodle", output, worksheet, "Bewertung")
        return [row.get("Bewertung") for row in sheet.read(output)]

    entries = {"Team 1_5_assignsubmission_file/a.ipynb": term.solved()}
    term.download(entries)
    term.grade()
    term.mark("moodle-toy-5", 1)
    assert grades() == ["", "10", "10"]
    term.download(entries, worksheet=sheet.read(worksheet))
    assert grades() == ["", "10", "10"] and filed(term) == ["group-Team_1"]
    scores = {student: row["score"] for student, row in term.table().items()}
    assert scores == {ANN.email: "5", BOB.email: "5", DAN.email: ""}
    worksheet.write_text(TEAMS.replace("/in", "/in1"))  # another lab's
    with pytest.raises(CourseError, match="right worksheet"):
        grades()
    with pytest.raises(CourseError, match="this lab's grading worksheet"):
        term.download(moodle(CAT, "a.ipynb", b""), worksheet=sheet.read(worksheet))


def test_a_group_with_two_versions_gives_neither_to_the_rest_and_old_labs_keep_their_groups(term):
    term.roster(NAMES, "ann,,,,,A", "bob,,,,,A", "cat,,,,,A", "dan")
    term.download({"ann.ipynb": term.solved()})
    term.grade()
    term.roster(NAMES, "ann,,,,,B", "bob", "cat", "dan,,,,,B")
    assert [row["score"] for row in term.table().values()] == ["4", "4", "4", ""]
    (two := Classroom(term.root, "two")).download({"ann.ipynb": b""})
    assert [person.id for person in two.results()["ann"].people] == ["ann", "dan"]

    term.download({"bob.ipynb": term.blank()})
    term.grade()
    assert [row["score"] for row in term.table().values()] == ["4", "0", "", ""]
    assert "different work under ann, bob" in term.results()["cat"].attention[0]
    people.join(term.course, "bob", "ann", "toy")
    term.download({"bob.ipynb": term.blank()})
    term.roster(NAMES, "eve,,,,,A")
    term.grade()
    assert [row["score"] for row in term.table().values()] == ["4", "4", "4", "", ""]


def test_a_first_roster_s_groups_reach_earlier_work_only_if_it_was_done_in_them(term):
    term.download({f"{name}.ipynb": name.encode() for name in ("ann", "bob", "cat")})
    (two := Classroom(term.root, "two")).download({"ann.ipynb": b"A", "cat.ipynb": b"B"})
    term.roster(NAMES, "ann,,,,,A", "bob,,,,,A", "cat,,,,,B", "dan,,,,,B")
    assert term.results()["dan"].status == "missing"
    assert [person.id for person in two.results()["cat"].people] == ["cat", "dan"]


def test_a_placeholder_is_no_group_and_copies_of_one_group_s_work_count_once(term):
    groups = "ann,Ann,Poe,,,1.11", "bob,Bob,Kim,,,1.11", "cat,Cát,O'Néil,,,-", "dan,Dan,Li,,,N/A"
    term.roster(NAMES, *groups, "eve,,,,,N/A", "fay,,,,,11.1")
    term.download(
        {k: v for who in (ANN, BOB, CAT, DAN) for k, v in canvas(who, "a.ipynb", b"").items()}
    )
    shared = {student: [person.id for person in r.people] for student, r in term.results().items()}
    assert shared == {"ann": ["ann", "bob"]} | {s: [s] for s in ("cat", "dan", "eve", "fay")}


def test_equal_numbers_of_different_kinds_are_not_one_person(term):
    term.roster(NAMES, "10102,Ann,Poe,a@x.edu")
    term.download(canvas(BOB, "a.ipynb", b""))
    assert filed(term) == ["canvas-10102"]
    term.roster(NAMES, "bob,Bob,Kim,b@x.edu,10102")
    assert (filed(term), sorted(everyone(term))) == (["bob"], ["10102", "bob"])


def test_a_match_by_name_gives_way_to_an_id(term):
    term.roster(NAMES, "ann,Ann,Poe")
    term.download(canvas(ANN._replace(number=555), "a.ipynb", b"the other Ann's"))
    rows = '"Poe, Ann",10101,ann,A', '"Poe, Ann",555,ann2,A'
    term.roster("Student,ID,SIS Login ID,Section", *rows)
    assert "course join ann ann2 --lab toy" in term.results()["ann"].attention[-1]
    people.join(term.course, "ann", "ann2", "toy")
    term.download(canvas(ANN, "a.ipynb", b"Ann's"))
    works = [(term.root / f"submitted/{s}/toy/toy.ipynb").read_text() for s in filed(term)]
    assert works == ["Ann's", "the other Ann's"]
