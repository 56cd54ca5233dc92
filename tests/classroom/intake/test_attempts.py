"""Which work stands, and how late it is, in any order of downloads. Nothing here is graded."""

import json
from datetime import datetime

from course_utils.classroom.intake import sheet
from tests.classroom.intake.downloads import ANN, ON_TIME, brightspace, moodle
from tests.toy import answer, hidden, notebook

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

    assert collected(b"final", "Montag, 1. März 2027, 09:05")[1].startswith("Montag")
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
