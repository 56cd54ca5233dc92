"""A course that an earlier version left opens whole. `make_version*.py` say who is in each."""

import json
import shutil
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from course_utils.classroom import scaffold
from course_utils.classroom.commands import returning
from course_utils.classroom.demo import release
from course_utils.errors import CourseError
from tests.marker import Marker, write_model
from tests.toy import AUTOMATIC, Classroom, cell, dump, find, insert, run

KILL = """
import os, signal, sys
from sqlalchemy import Engine, event
from course_utils.cli import main

@event.listens_for(Engine, "after_cursor_execute")
def kill(connection, cursor, statement, *_, after=sys.argv.pop(1)):
    if after in statement:
        os.kill(os.getpid(), signal.SIGKILL)

main()
"""


@pytest.fixture
def old(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version1.zip"), tmp_path)
    return Classroom(tmp_path)


def exports_are_identical(old):
    for path in (old.root / "exported").iterdir():
        lab, kind = path.stem.split("-")
        room, output = Classroom(old.root, lab), old.root / "new.csv"
        scale = {"to": kind, "out_of": room.lab.total} if kind == "canvas" else {}
        returning.export(room.course, room.lab, output=output, **scale)
        assert output.read_bytes() == path.read_bytes(), path.name
    return True


def work(old, student, folder="submitted/{}/toy"):
    return json.loads((old.root / folder.format(student) / "toy.ipynb").read_text())


def test_it_opens_with_identical_exports_and_a_copy_of_the_database(old):
    before = dump(old.root / "gradebook.db")
    assert exports_are_identical(old)
    (backup,) = old.root.glob("gradebook.db.backup-*")
    assert dump(backup) == before
    assert "gradebook.db.backup-*" in (old.root / ".gitignore").read_text()


def test_comments_receipts_and_marks_set_aside_are_there(old):
    results = old.results()
    assert results["101"].comments == {"written_why": "Say why, 101."}
    assert results["105"].receipt.reply == "feedback_105_5_toy.html"
    assert results["103"].attention == [
        "check_total changed since it was marked (it had 1.0).",
        "written_why changed since it was marked (it had 2.0, 'Say why, 103.').",
    ]
    returning.feedback(old.course, old.lab)
    page = (old.root / "feedback/101/toy/toy.html").read_text()
    assert "Say why, 101." in page and "Goodbye." in page and "image/png" in page


def test_only_what_was_stale_is_regraded_and_it_keeps_its_marks(old):
    assert (old.grade().graded, Classroom(old.root, "huber").grade().graded) == (1, 0)
    assert old.results()["107"].score == AUTOMATIC - 2 + 2


def test_its_own_config_and_notebooks_release_and_grade_to_the_same_scores(old):
    for lab in "rgd_sever", "huber", "toy":
        release(old.course, lab)
    stale = old.root / "submitted/107"
    stale.rename(old.root / "aside")
    for lab in "huber", "toy":
        Classroom(old.root, lab).grade(force=True)
    (old.root / "aside").rename(stale)
    assert exports_are_identical(old)


def test_marks_that_were_set_aside_come_back_with_their_answers(old):
    for student in "103", "106":
        old.hand_in(student, work(old, student, "replaced/{}/toy/001"))
    source = json.loads((old.root / "source/toy/toy.ipynb").read_text())
    insert(source, "end", cell("More.", "written_more", "markdown", 4, True))
    old.write_source(source["cells"])
    old.grade()
    results = old.results()
    assert [results["103"].scores[name] for name in ("check_total", "written_why")] == [1, 2]
    assert results["106"].comments == {"written_why": "Say why, 106."}
    assert results["101"].scores["written_more"] == 3


@pytest.mark.parametrize(("helper", "score"), [("add = len  # for now", 0.5), ("add = sum", 2)])
def test_an_old_override_lasts_as_long_as_the_code_behind_it(old, helper, score):
    old.results()
    edited = work(old, "102")
    next(c for c in edited["cells"] if c["source"] == "add = len")["source"] = helper
    find(edited, "total")["source"] += "  # tidied"
    old.hand_in("102", edited)
    old.grade()
    assert old.results()["102"].scores["check_total"] == score


@pytest.mark.parametrize(
    "after", ["CREATE TABLE course_grade", "INSERT INTO course_hand_mark", "INTO course_version"]
)
def test_a_migration_that_is_killed_halfway_loses_nothing(old, after):
    before = dump(old.root / "gradebook.db")
    killed = subprocess.run([sys.executable, "-c", KILL, after, "export", "toy"], cwd=old.root)
    assert killed.returncode == -9
    assert dump(old.root / "gradebook.db") == before
    assert exports_are_identical(old)


def test_a_gradebook_that_was_restored_before_the_upgrade_is_not_trusted(old):
    with closing(sqlite3.connect(old.root / "gradebook.db")) as database, database:
        database.execute("UPDATE grade SET auto_score = 1 WHERE auto_score = 4")
    assert old.table()["101"]["score"] == ""
    old.grade()
    assert old.results()["101"].score == AUTOMATIC + 2.25


def test_a_mark_that_a_restore_brought_back_from_being_set_aside_is_flagged(old):
    old.mark("103", 2, "Say why, 103.")
    assert "check that the hand marks still fit" in old.results()["103"].attention[-1]


def test_marks_whose_record_was_deleted_are_kept_and_flagged(old):
    shutil.rmtree(old.root / "autograded")
    old.grade()
    result = old.results()["104"]
    assert result.score == AUTOMATIC + 2
    assert "check that the hand marks still fit" in result.attention[0]


def test_a_gradebook_from_a_later_version_is_left_alone(old):
    run(old.root, "course", "export", "toy")
    with closing(sqlite3.connect(old.root / "gradebook.db")) as database, database:
        database.execute("UPDATE course_version SET version = 99")
    with pytest.raises(CourseError, match="newer"):
        old.grade()


def test_version_2_survives_a_killed_migration_then_opens_whole_and_is_marked(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version2.zip"), tmp_path)
    room, before = Classroom(tmp_path), dump(tmp_path / "gradebook.db")
    killing = [sys.executable, "-c", KILL, "ALTER TABLE", "export", "toy"]
    assert subprocess.run(killing, cwd=tmp_path).returncode == -9
    assert dump(tmp_path / "gradebook.db") == before

    returning.export(room.course, room.lab, "csv", tmp_path / "new.csv", None, None)
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "exported.csv").read_bytes()
    assert dump(max(tmp_path.glob("gradebook.db.backup-*"))) == before

    write_model(room)
    ta = Marker(room)
    assert "by ta" in ta.open("named").html and ta.answer["mark"]["extra"] == 0.5
    assert "This is a resubmission" in ta.open("changed").html
    ta.open("waiting").save(2)
    assert room.table()["waiting"]["written_why"] == "1"


def test_version_3_opens_whole_and_its_canvas_ids_join_a_roster(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("version3.zip"), tmp_path)
    room, before = Classroom(tmp_path), dump(tmp_path / "gradebook.db")
    returning.export(room.course, room.lab, output=tmp_path / "new.csv")
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "exported.csv").read_bytes()
    assert dump(max(tmp_path.glob("gradebook.db.backup-*"))) == before

    room.roster("id,first_name,last_name,lms_user_id", "rroe,Rick,Roe,1002", "apoe,Ann,Poe,1003")
    results = room.results()
    assert {s: r.score for s, r in results.items()} == {
        "apoe": AUTOMATIC + 1,
        "rroe": AUTOMATIC + 2,
    }
    assert results["rroe"].comments == {"written_why": "Say why."} and results["rroe"].has_copies
    with room.gradebook() as book:
        assert book.find_submission("toy", "rroe").extension.days == 2
    returning.feedback(room.course, room.lab)
    returned = zipfile.ZipFile(tmp_path / "reports/toy-feedback.zip").namelist()
    assert returned == ["feedback_1003_5003_toy.ipynb", "feedback_1002_5002_toy.ipynb"]

    assert "raise SystemExit(f" in (tmp_path / "nbgrader_config.py").read_text()
    scaffold.adopt(tmp_path)
    ending = scaffold.config_text(is_new=True).partition("except")[2]
    assert (tmp_path / "nbgrader_config.py").read_text().endswith(ending)
