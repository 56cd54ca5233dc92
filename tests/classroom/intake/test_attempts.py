"""Which work stands, and how late it is, in any order of downloads. Nothing here is graded."""

import json
import os
from datetime import datetime

import pytest

from course_utils.classroom.intake import sheet
from course_utils.classroom.intake.collect import Options, collect
from course_utils.classroom.intake.receipt import Receipt
from course_utils.errors import CourseError
from tests.classroom.intake.downloads import ANN, ON_TIME, brightspace, canvas, moodle
from tests.toy import TINY, answer, hidden, notebook, zipped

LATE, DRAFT = datetime(2027, 3, 4, 9, 5), datetime(2027, 2, 20, 9, 5)


def worksheet(room, time, extra=""):
    written = time if isinstance(time, str) else f"{time:%A, %d %B %Y, %I:%M %p}"
    rows = [
        ["Identifier", "Full name", "Email address", "Last modified (submission)", "Online text"]
    ]
    rows.append([f"Participant {ANN.number}", ANN.name, ANN.email, written, ""])
    rows.append(["Participant 2", "Eve Berg", "eve@example.edu", "-", extra])
    (room.root / "sheet.csv").write_text(sheet.write(rows))
    return sheet.read(room.root / "sheet.csv")


def stands(room, entries, **options):
    """Ann's notebook, and the time that counts for it."""
    ((student, receipt, _),) = room.download(entries, **options).matched
    return (room.root / f"submitted/{student}/toy/toy.ipynb").read_bytes(), receipt.time


def test_a_lab_of_two_notebooks_is_as_late_as_the_last_to_first_come(term):
    second = notebook([answer("halve", "x", "return x / 2"), hidden("halve", 1, "assert halve(2)")])
    (term.root / "source/toy/second.ipynb").write_text(json.dumps(second))
    one, two = ("toy.ipynb", term.solved(), ON_TIME), ("second.ipynb", second)
    entries = brightspace(ANN, *one) | brightspace(ANN, *two, datetime(2027, 3, 1, 10))
    entries |= brightspace(ANN, *one[:2], LATE) | brightspace(ANN, *two, LATE)
    assert stands(term, entries)[1] == "2027-03-01 10:00:00"
    entries |= brightspace(ANN, "proof.png", b"", datetime(2027, 3, 5))
    entries |= brightspace(ANN, *one[:2], datetime(2027, 3, 6))
    assert stands(term, entries)[1] == "2027-03-05 00:00:00"
    assert (term.root / "submitted/brightspace-10101/toy/proof.png").exists()


def test_moodle_s_time_is_only_ever_that_of_the_work_that_stands(term):
    def collected(content, time, **options):
        book = time and worksheet(term, time, extra=ANN.name)  # which is no group's name
        return stands(term, moodle(ANN, "a.ipynb", content), worksheet=book, **options)

    assert collected(b"final", "1/3/27, 09:05")[1] == "1/3/27, 09:05"
    assert collected(b"final", ON_TIME) == collected(b"draft", DRAFT) == (b"final", str(ON_TIME))
    assert collected(b"later", ON_TIME) == collected(b"later", None) == (b"later", "unknown")
    assert collected(b"later", LATE) == (b"later", str(LATE))
    assert collected(b"later", datetime(2027, 3, 9)) == (b"later", str(LATE))
    assert collected(b"later", datetime(2027, 3, 9), force=True)[1] == "2027-03-09 00:00:00"
    assert term.course.students_in("submitted", "toy") == [ANN.email]


def test_an_emailed_correction_keeps_its_time_and_outlasts_the_old_bytes(term):
    term.roster("id,first_name,last_name", "ann,Ann,Poe")
    entries = brightspace(ANN, "a.ipynb", b"broken")
    term.download(entries)
    assert stands(term, {"ann.ipynb": b"mended"}) == (b"mended", str(ON_TIME))
    for content in b"broken", b"mended":
        again = entries | brightspace(ANN, "a.ipynb", content, LATE)
        assert stands(term, again) == (b"mended", str(ON_TIME))


def collect_saved(room, name, content, day, **options):
    """Collect a file that was saved on this day of March 2027."""
    path, saved = room.root / name, datetime(2027, 3, day).timestamp()
    path.write_bytes(content)
    os.utime(path, (saved, saved))
    ((_, receipt, said),) = collect(room.course, room.lab, path, Options(**options)).matched
    return (room.root / "submitted/ann/toy/toy.ipynb").read_bytes(), receipt, said


@pytest.mark.parametrize(
    ("form", "sent", "downloaded", "standing"),
    [
        (canvas, ON_TIME, 2, b"emailed"),
        (canvas, ON_TIME, 9, b"uploaded"),  # which has no time, and may be the later
        (brightspace, ON_TIME, 9, b"emailed"),
        (brightspace, datetime(2027, 3, 8), 9, b"uploaded"),
    ],
)
def test_an_emailed_notebook_outlasts_older_work(term, form, sent, downloaded, standing):
    term.roster("id,first_name,last_name", "ann,Ann,Poe")
    collect_saved(term, "ann.ipynb", b"emailed", 5)
    download = "lms.zip", zipped(form(ANN, "a.ipynb", b"uploaded", sent)), downloaded
    for _ in range(2):
        work, receipt, _ = collect_saved(term, *download)
        assert (work, receipt.time) == (standing, "" if form is canvas else str(sent))
        assert receipt.reply  # feedback still goes back through the LMS
    shelved = {path.read_bytes() for path in term.root.glob("replaced/ann/toy/*/toy.ipynb")}
    assert shelved | {work} == {b"emailed", b"uploaded"}
    assert collect_saved(term, *download, force=True)[0] == b"uploaded"


def test_what_was_not_emailed_is_still_taken_from_an_older_download(term):
    draft, emailed = term.blank(), json.dumps(term.solved()).encode()
    second = notebook([answer("halve", "x", "return x / 2"), hidden("halve", 1, "assert halve(2)")])
    (term.root / "source/toy/second.ipynb").write_text(json.dumps(second))
    term.roster("id,first_name,last_name", "ann,Ann,Poe")
    collect_saved(term, "toy.ipynb", emailed, 5, student="ann")
    term.hand_in("ann", b"2027-02-01 10:00 UTC", "timestamp.txt")
    files = {"toy.ipynb": draft, "second.ipynb": second, "proof.png": b"x"}
    entries = {k: v for file in files.items() for k, v in brightspace(ANN, *file).items()}
    assert collect_saved(term, "lms.zip", zipped(entries), 9)[0] == emailed
    assert {path.name for path in (term.root / "submitted/ann/toy").iterdir()} == {
        *files,
        "timestamp.txt",
    }


def test_two_numbers_in_an_emailed_file_s_name_are_not_taken_for_canvas_s(term):
    term.roster("id,first_name,last_name,lms_user_id", "ann,Ann,Poe,2", "bo,Bo,Li,1")
    with pytest.raises(CourseError, match=r"--student.*--from canvas"):
        collect_saved(term, "toy_ann_1_2_final.ipynb", b"hers", 1)
    assert collect_saved(term, "toy_ann_1_2_final.ipynb", b"hers", 1, student="ann")[0] == b"hers"
    assert collect_saved(term, "poeann_2_77_toy.ipynb", b"new", 2, kind="canvas")[0] == b"new"


def test_the_kit_in_a_student_s_folder_is_left_out_in_silence(term):
    entries = dict.fromkeys(["ann/toy.ipynb", "ann/labkit/core/a.pyc", "bo/toy.ipynb"], b"")
    term.write_source([*TINY, hidden("kit", 0, "import course_utils")])
    assert list(term.download(entries | {"ann/essay.docx": b""}).skipped) == ["ann/essay.docx"]


def test_a_receipt_of_version_2_opens_whole(tmp_path):
    fields = {"name": "Ann Poe", "late": True, "reply": "feedback_7_501_toy.ipynb", "serial": 501}
    fields |= {"work": "a", "latest": {"Canvas": "a"}, "downloads": ["b"], "lms": "Canvas"}
    fields |= {"sender": "7", "time": "", "firsts": {"c": ""}, "stamp": "", "given_to": ""}
    (tmp_path / "toy.json").write_text(json.dumps({"version": 2} | fields))
    assert vars(Receipt.read(tmp_path / "toy.json")) == fields | {"saved": 0, "emailed": []}
