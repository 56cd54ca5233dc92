"""Work on a few students touches only theirs, and gives what work on the whole class would."""

from collections import Counter

import pytest

from course_utils.classroom.gradebook import grades, ledger, questions, store
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.standing import by_person, standings
from course_utils.classroom.intake.receipt import Receipt
from tests.classroom.intake.downloads import CLASS, DAN, canvas

TEAM = "Team #1 (a-b)"


@pytest.fixture(scope="module")
def first_marked(new_term):
    """Two share what came under their group's name, and one's work is filed as another's."""
    room = new_term()
    teams = [TEAM, TEAM, "", "", "Team 10"]
    rows = (f"{s.login},{s.number},{team}" for s, team in zip(CLASS, teams, strict=True))
    room.roster("id,lms_user_id,group", *rows, "fay,,Team 10", "gus,,")
    for who in CLASS[2:]:
        room.download(canvas(who, "toy.ipynb", room.solved(written_why=who.name)))
    room.hand_in("group-Team-1-a-b-", room.solved())
    for suffix in "", ".json":
        folders = (room.root / f"submitted/{student}" for student in (DAN.login, "gus"))
        source, target = (folder / f"toy{suffix}" for folder in folders)
        target.parent.mkdir(exist_ok=True)
        source.rename(target)
    room.grade()
    room.mark("eve", 5)
    return room


def test_each_student_stands_alone_as_they_do_in_the_class(marked, monkeypatch):
    course, lab = marked.course, marked.lab
    monkeypatch.setattr(ledger, "BATCH", 2)
    everyone = standings(course, lab)
    whose = {person.id: standing for person, standing in by_person(everyone)}
    assert whose["bkim"].student == "group-Team-1-a-b-" and whose["fay"].score == 9
    assert "It came from dli's account" in whose["gus"].attention[0]
    for student, standing in (whose | {s.student: s for s in everyone}).items():
        (alone,) = standings(course, lab, student)
        assert (alone.student, alone.people) == (standing.student, standing.people)
        assert (alone.scores, alone.attention) == (standing.scores, standing.attention)


def test_a_receipt_is_read_once_and_only_for_those_asked_about(marked, monkeypatch):
    read, counts = Receipt.read, Counter()
    monkeypatch.setattr(Receipt, "read", lambda p: counts.update([p.parent.name]) or read(p))
    standings(marked.course, marked.lab, "cn3")
    assert counts == {"cn3": 1}
    counts.clear()
    standings(marked.course, marked.lab)
    assert set(counts.values()) == {1}


def test_grading_locks_only_those_with_something_to_take_in(marked, monkeypatch):
    read, locked = ledger.read, []

    def spy(db, lab, only=None, lock=False, **rest):
        locked.extend([only] * lock)
        return read(db, lab, only, lock, **rest)

    monkeypatch.setattr(ledger, "read", spy)
    store.prepare(marked.course, marked.lab)
    assert locked == [["eve"], ["eve"]]
    with open_lab(marked.course, "toy") as db:
        assert not questions.have_changed(db, marked.lab)


def test_a_roster_joins_two_ids_to_one_person_at_once(term):
    work = term.solved()
    term.download(canvas(DAN, "toy.ipynb", work))
    term.hand_in(DAN.email, work)
    term.grade()
    term.mark(DAN.email, 5, "Good.")
    term.roster("id,email,lms_user_id", f"dli,{DAN.email},{DAN.number}")
    term.grade()
    (result,) = term.results().values()
    assert (result.student, result.score, result.comments) == ("dli", 9, {"written_why": "Good."})
    with open_lab(term.course, "toy") as db:
        assert grades.in_turn(db, "toy") == ["dli"]
