"""From an LMS's download to a file that it imports. The names are made up."""

import csv
import errno
import io
import json
import zipfile
from pathlib import Path

import nbformat
import pytest

from course_utils.classroom.commands import people, returning
from course_utils.classroom.intake import sheet
from course_utils.classroom.intake.collect import Options, collect
from course_utils.classroom.intake.kinds import LMSS
from course_utils.classroom.outputs.export import for_lms
from course_utils.errors import CourseError
from tests.toy import PROSE, answer, notebook, run, zipped

WORKSHEET = [
    ["Identifier", "Full name", "Status", "Grade", "Maximum Grade", "Last modified (grade)"],
    ["Participant 11", "Zoë Roe", "Submitted, late", "", "20.00", "-"],
    ["Participant 12", "=Li Ming", "Submitted", "3.00", "20.00", "Monday, 1 March 2027"],
    ["Participant 13", "No One", "No submission", "", "20.00", "-"],
]
GRADEBOOK = """\
Student;ID;SIS Login ID;Section;Quiz (5);Lab 1: toy (123);Current Score
;;;;Manual Posting;Manual Posting;
    Points Possible;;;;10,00;50,00;(read only)
Roe, Rick;1002;rroe;A;;;
Student, Test;1999;x;A;;;
"""


def download(room, entries, force=False):
    return room.download(entries, force=force)


def rows(text, delimiter=","):
    return list(csv.reader(io.StringIO(text.lstrip("\ufeff")), delimiter=delimiter))


def exported(room, to, worksheet=None, column=None):
    path = room.root / "worksheet.csv"
    path.write_bytes(worksheet or b"")
    book, standings = worksheet and sheet.read(path), list(room.results().values())
    made = for_lms(LMSS[to.title()], room.lab, standings, book, column)
    return made.content.decode(), made.remarks


def test_a_class_goes_from_a_canvas_zip_to_an_import_file(room):
    (room.root / "canvas.zip").write_bytes(
        zipped(
            {
                "roerick_LATE_1002_5002_toy-1.ipynb": room.solved(),
                "roerick_LATE_1002_5003_notes.docx": b"PK",
                "o_néil_3_1003_5004_lab_1_2.ipynb": room.solved(),
                "zipper_1004_5005_work.zip": zipped({"toy/toy.ipynb": room.solved()}),
                "typist_1005_text.html": b"<p>Sorry</p>",
            }
        )
    )
    said = run(room.root, "course", "collect", "toy", "canvas.zip").stdout
    assert "Canvas" in said and "notes.docx: not a notebook" in said
    room.grade()
    room.mark("1002", 1.5, "Name the term.")
    room.mark("1003", 3)
    assert [row["late"] for row in room.table().values()] == ["yes", "", "", ""]

    with pytest.raises(CourseError, match=r"points there are not known.*--worksheet.*--out-of"):
        exported(room, "canvas")
    options = "--to=canvas", "--out-of=20", "--output=up.csv"
    said = run(room.root, "course", "export", "toy", *options).stdout
    assert rows((room.root / "up.csv").read_text()) == [
        ["Student", "ID", "Section", "toy"],
        ["    Points Possible", "", "", "20"],
        ["roerick", "1002", "", "17"],
        ["o_néil_3", "1003", "", "20"],
    ]
    assert "1004: Left out. Still to mark." in said and "1005: Left out. Unreadable." in said

    assert "1002: Included, but check: Canvas flags it as late" in said
    with pytest.raises(CourseError, match="0 assignments"):
        exported(room, "canvas", GRADEBOOK.replace("toy", "toy2").encode())
    with pytest.raises(CourseError, match="no Points Possible"):
        exported(room, "canvas", GRADEBOOK.replace("50,00", "").encode())

    translated = GRADEBOOK.replace("Points Possible", "Mögliche Punkte")
    text, remarks = exported(room, "canvas", translated.encode("utf-8-sig"))
    assert rows(text)[::2] == [
        ["Student", "ID", "Section", "Lab 1: toy (123)"],
        ["Roe, Rick", "1002", "A", "42.5"],
    ]
    assert remarks["1003"].startswith("Left out. Not clearly anyone in Canvas's sheet")
    text, remarks = exported(room, "canvas", GRADEBOOK.replace("A;;;", "A;;EX;", 1).encode())
    assert len(rows(text)) == 2 and "excused" in remarks["1002"]

    returning.feedback(room.course, room.lab)
    returned = zipfile.ZipFile(room.root / "reports/toy-feedback.zip")
    assert returned.namelist() == [
        f"feedback_{ids}_toy.ipynb" for ids in ("1002_5002", "1003_5004")
    ]
    text = returned.read("feedback_1002_5002_toy.ipynb").decode()
    nbformat.validate(json.loads(text))
    assert "8.5 <small>/ 10" in text and PROSE in text and "Name the term." in text
    assert "breakdown" not in text and "131" not in text  # the model answer, and a hidden test

    room.mark("1004", 0)
    returning.feedback(room.course, room.lab)
    returned = zipfile.ZipFile(room.root / "reports/toy-feedback.zip")
    inner = zipfile.ZipFile(io.BytesIO(returned.read("feedback_1004_5005_toy.zip")))
    assert inner.namelist() == ["toy-feedback.html"]


@pytest.fixture(scope="module")
def from_moodle(new_room):
    room = new_room()
    download(
        room,
        {
            "Zoë Roe_11_assignsubmission_file/toy (1).ipynb": room.solved(),
            "=Li Ming_12_assignsubmission_file/toy.ipynb": room.solved(),
        },
    )
    room.grade()
    room.mark("moodle-toy-11", 1.25)
    return room


def saved(table, delimiter=",", encoding="utf-8-sig"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(table)
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize(
    "worksheet",
    [
        saved(WORKSHEET),
        saved(WORKSHEET, encoding="utf-8"),
        saved([["sep=;"], *WORKSHEET[:2], [""] * 6, *WORKSHEET[2:], []], ";"),
        saved([["Grades", "spring", "2027"], *WORKSHEET], "\t", "utf-16"),
    ],
)
def test_a_class_goes_from_a_moodle_zip_to_its_worksheet(from_moodle, worksheet):
    text, remarks = exported(from_moodle, "moodle", worksheet)
    expected = [row.copy() for row in WORKSHEET]
    expected[1][3], expected[2][1] = "16.5", "'=Li Ming"
    assert rows(text) == expected
    assert remarks == {"moodle-toy-12": "Left out. Still to mark."}


def test_a_worksheet_in_another_language_needs_its_column_named(from_moodle):
    german = saved(
        [["ID", "Name", "Bewertung", "Bestwertung"], ["Teilnehmer/in11", "Z", "", "20,00"]]
    )
    with pytest.raises(CourseError, match=r"Bewertung.*--column"):
        exported(from_moodle, "moodle", german)
    assert rows(exported(from_moodle, "moodle", german, "Bewertung")[0])[1][2] == "16,5"


@pytest.mark.parametrize(
    ("worksheet", "cause"),
    [
        (None, "--worksheet"),
        (saved(WORKSHEET, encoding="cp1252"), "CSV UTF-8"),
        (saved([WORKSHEET[0], WORKSHEET[3]]), "right worksheet"),
        (b"nothing", "no row of headings"),
        (
            saved([[*WORKSHEET[0][:4], "Scale"], [*WORKSHEET[1][:4], "Fail\nPass"]]),
            "scale of words",
        ),
    ],
)
def test_a_bad_worksheet_is_refused_with_the_cause(from_moodle, worksheet, cause):
    with pytest.raises(CourseError, match=cause):
        exported(from_moodle, "moodle", worksheet)


def test_an_essay_in_a_worksheet_is_just_a_cell(from_moodle):
    long = [[*WORKSHEET[0], "Online text"], [*WORKSHEET[1], "word " * 40_000]]
    assert rows(exported(from_moodle, "moodle", saved(long))[0])[1][-1] == long[1][-1]


def test_a_name_stays_text_and_a_participant_stays_in_their_lab(from_moodle):
    with from_moodle.gradebook() as book:
        book.add_student("moodle-huber-11")
    names = [row["name"] for row in from_moodle.table().values()]
    assert names == ["Zoë Roe", "'=Li Ming"]


def test_collecting_again_changes_nothing_and_never_loses_work(room):
    first, second = {"kim_1_5_toy.ipynb": b"first"}, {"kim_1_6_toy.ipynb": b"second"}
    steps = [first, first, second, first, {"kim_1_7_toy.pdf": b"", "al_2_8_toy.ipynb": b""}]
    said = [download(room, entries).matched[0][2].split()[0] for entries in steps]
    assert said == ["new", "unchanged", "resubmitted;", "already", "no"]
    assert (room.root / "submitted/1/toy/toy.ipynb").read_bytes() == b"second"
    assert (room.root / "replaced/1/toy/001/toy.ipynb").read_bytes() == b"first"


def test_the_latest_work_stands_whatever_the_order_of_downloads(room):
    def kept(entries, force=False):
        student = download(room, entries, force).matched[0][0]
        return (room.root / "submitted" / student / "toy/toy.ipynb").read_bytes()

    assert kept({"kim_1_6_toy.ipynb": b"new"}) == kept({"kim_1_5_toy.ipynb": b"old"}) == b"new"
    assert kept({"kim_1_5_toy.ipynb": b"old"}, force=True) == b"old"
    # Moodle has no serial numbers. A student may go back; a repeated download does not.
    al, bo = (f"{who}_assignsubmission_file/toy.ipynb" for who in ("Al_1", "Bo_2"))
    steps = [{al: b"A"}, {al: b"B"}, {al: b"A"}, {al: b"A", bo: b""}]
    assert list(map(kept, steps)) == [b"A", b"B", b"B", b"A"]


def test_collecting_again_keeps_what_staff_did_to_the_folder(room):
    entries = {"kim_1_5_a.ipynb": b"a", "kim_1_6_b.ipynb": b"b"}
    download(room, entries)
    folder = room.hand_in("1", b"2027-03-05 10:00", "timestamp.txt").parent
    (folder / "a.ipynb").unlink()
    download(room, entries | {"al_2_7_toy.ipynb": b""})
    assert sorted(path.name for path in folder.iterdir()) == ["b.ipynb", "timestamp.txt"]


@pytest.mark.parametrize(
    ("name", "other", "student"),
    [
        ("kim_1_5_toy.ipynb", "al_2_6_toy.ipynb", "1"),
        ("K_1_assignsubmission_file/a.ipynb", "A_2_assignsubmission_file/a.ipynb", "moodle-toy-1"),
        ("kim.ipynb", "al.ipynb", "kim"),
    ],
)
def test_an_emailed_notebook_outlasts_a_download_with_nothing_new(room, name, other, student):
    reply = download(room, {name: b"uploaded"}).matched[0][1].reply
    (room.root / f"{student}.ipynb").write_text("emailed")
    collect(room.course, room.lab, room.root / f"{student}.ipynb")
    download(room, {name: b"uploaded", other: b""})
    assert (room.root / "submitted" / student / "toy/toy.ipynb").read_text() == "emailed"
    assert room.results()[student].receipt.reply == reply


def test_one_emailed_notebook_can_be_collected(room, tmp_path):
    for student in "kim", "lee":
        (tmp_path / f"{student}.ipynb").write_text("{}")
    assert [row[0] for row in collect(room.course, room.lab, tmp_path / "kim.ipynb").matched] == [
        "kim"
    ]


OTHER_LAB = notebook([answer("twice", "x", "return 2 * x")])


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"kim.ipynb": b"", "../outside.ipynb": b""}, "leads outside"),
        ({"kim.ipynb": b"", "/outside.ipynb": b""}, "leads outside"),
        ({"kim.ipynb": bytes(2**21)}, "limit of 1 MB"),
        (dict.fromkeys(["a.ipynb", "b.ipynb", "c.ipynb"], OTHER_LAB), "not the toy lab"),
        ({"essay.docx": b"", "toy.ipynb": b""}, "It has essay.docx, toy.ipynb"),
    ],
)
def test_a_bad_archive_is_refused_whole(room, entries, cause):
    room.configure("c.Grader.archive_mb = 1")
    with pytest.raises(CourseError, match=cause):
        download(room, entries)
    assert not (room.root / "submitted").exists()


def test_ids_come_out_as_they_went_in_and_a_clash_is_reported(room, tmp_path):
    ids = ["AB12", "AD\\kim", "a,[b]", "ab12", "o'neil", "李明"]
    for student in ids:
        (tmp_path / f"{student}.ipynb").write_text(json.dumps(room.solved()))
    collect(room.course, room.lab, tmp_path)
    with room.gradebook() as book:
        book.add_student("absent")
    room.grade()
    table = room.table()
    assert table.pop("absent").items() >= {"status": "missing", "score": ""}.items()
    assert {student: row["score"] for student, row in table.items()} == dict.fromkeys(ids, "7")
    assert [s for s, result in room.results().items() if result.attention] == ["AB12", "ab12"]


def test_a_full_disk_is_an_error_and_the_earlier_work_stands(room, monkeypatch):
    download(room, {"kim_1_5_toy.ipynb": b"first"})

    def refuse(path, content):
        raise OSError(errno.ENOSPC, "No space left on device")

    (room.root / "more.zip").write_bytes(zipped({"kim_1_6_toy.ipynb": b"second"}))
    monkeypatch.setattr(Path, "write_bytes", refuse)
    with pytest.raises(CourseError, match="work of 1 was not filed"):
        people.collect(room.course, room.lab, room.root / "more.zip", Options())
    assert (room.root / "submitted/1/toy/toy.ipynb").read_bytes() == b"first"
