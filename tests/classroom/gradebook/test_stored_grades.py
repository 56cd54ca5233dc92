"""A grade has one owner: backups, hand marks, what is regraded, and people working at once."""

import copy
import json
import re
import shutil
import stat
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from nbgrader.converters import Autograde, GenerateFeedback

from course_utils import imports
from course_utils.classroom import copies, scaffold
from course_utils.classroom.commands import grading, returning
from course_utils.classroom.demo import release
from course_utils.classroom.grade import grade_class
from course_utils.classroom.gradebook import hand_marks, marking, people
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.intake.collect import collect
from course_utils.errors import CourseError
from course_utils.grading.notebook import answers
from course_utils.grading.notebook.lab import Place
from course_utils.grading.notebook.read import read_cells
from course_utils.grading.notebook.repair import repair
from tests.converters import convert
from tests.toy import AUTOMATIC, CELLS, ROOT, TINY, Classroom, cell, dump, find, hidden, insert, run

WRONG = "def total(v):\n    return 0"
WHY = Place("toy", "written_why")


@pytest.fixture(scope="module")
def first_marked(new_room):
    room = new_room()
    room.hand_in("kim", room.solved(total=WRONG))
    room.grade()
    room.mark("kim", 2, "Say why.")
    return room


def edited_source(room, name, old, new):
    source = {"cells": copy.deepcopy(CELLS)}
    assert old in find(source, name)["source"]
    find(source, name)["source"] = find(source, name)["source"].replace(old, new)
    room.write_source(source["cells"])


def history(room, student, place=WHY):
    with open_lab(room.course, "toy") as db:
        return hand_marks.read(db, "toy")[student][place]


def test_a_restored_backup_exports_no_old_score_and_is_regraded(marked):
    database = marked.root / "gradebook.db"
    backup = database.read_bytes()
    marked.hand_in("kim", marked.solved())
    marked.grade()
    database.write_bytes(backup)
    assert marked.table()["kim"].items() >= {"status": "needs_marking", "score": ""}.items()
    assert marked.grade().graded == 1
    assert marked.table()["kim"].items() >= {"status": "graded", "score": "9"}.items()


def test_a_restored_grade_is_never_shown_beside_another_s_notebook(marked):
    database = marked.root / "gradebook.db"
    backup = database.read_bytes()
    marked.hand_in("kim", marked.solved())
    marked.grade()
    marked.hand_in("kim", marked.solved(total=WRONG))
    database.write_bytes(backup)
    assert not marked.results()["kim"].has_copies
    assert marked.grade().graded == 1
    assert "return 0" in marked.graded("kim")


HELPERS = {
    "a function": ("def add(v):\n    return {}", "0", "sum(v)"),
    "a helper's helper": ("def add(v):\n    return sum(v) * UNIT\nUNIT = {}", "2", "1"),
    "a changed list": ("ways = []\nways.append({})\nadd = lambda v: ways[0](v)", "len", "sum"),
}


@pytest.mark.parametrize("kind", HELPERS)
def test_an_override_is_set_aside_when_a_helper_is_mended(room, kind):
    helper, wrong, right = HELPERS[kind]
    for version in wrong, right:
        work = room.solved(total="def total(v):\n    return add(v)")
        room.hand_in("kim", insert(work, "setup", cell(helper.format(version))))
        room.grade()
        if version is wrong:
            room.mark("kim", 0.5, question="check_total")
    result = room.results()["kim"]
    assert result.scores["check_total"] == 2
    assert result.attention == ["check_total changed since it was marked (it had 0.5)."]


def test_marks_stay_when_a_resubmission_leaves_their_answers_alone(room):
    blank = find(room.blank(), "written_why")["source"]
    edits = {
        "scratch cell": lambda nb: insert(nb, "total", cell("x = 1\nprint(total(data))")),
        "comment cell": lambda nb: insert(nb, "end", cell("# sorry for the late resubmission")),
        "comment": lambda nb: find(nb, "total").update(source=f"# mine\n{WRONG}  # hmm"),
        "another answer": lambda nb: find(nb, "average").update(source="average = np.mean"),
    }
    for student in edits:
        room.hand_in(student, room.solved(total=WRONG, written_why=blank))
    room.grade()
    for student, edit in edits.items():
        room.mark(student, 1, "Seen in class.")
        room.mark(student, 0.5, question="check_total")
        edit(work := room.solved(total=WRONG, written_why=blank))
        room.hand_in(student, work)
    assert room.grade().graded == len(edits)
    for result in room.results().values():
        assert (result.score, result.attention) == (AUTOMATIC - 2 + 1.5, []), result.student


@pytest.mark.parametrize("lab", ["huber", "rgd_sever"])
@pytest.mark.parametrize(
    "scratch", ["import numpy as np", "x = r = delta = 1", "fig, ax = plt.subplots()\nax.plot(1)"]
)
def test_a_last_scratch_cell_changes_no_answer_of_the_real_labs(lab, scratch):
    room = Classroom(ROOT, lab)
    notebook, work = room.notebook, room.solved()

    def digests():
        steps = repair(notebook, read_cells(json.dumps(work).encode()), lab).steps
        return answers.digests(notebook, steps, {})

    before = digests()
    work["cells"].append(cell(scratch))
    assert digests() == before
    first = notebook.code("answer")[0].id
    find(work, first)["source"] += "\nmore = 1"
    assert [name for name, new in digests().items() if new != before[name]] == [
        first,
        f"check_{first}",
    ]


def test_what_is_typed_while_a_question_is_worth_nothing_is_added_to_its_mark(marked):
    for points in 0, 3:
        source = {"cells": copy.deepcopy(CELLS)}
        find(source, "written_why")["metadata"]["nbgrader"]["points"] = points
        marked.write_source(source["cells"])
        marked.grade()
        if not points:
            marked.mark("kim", 0, "Bonus.")
    result = marked.results()["kim"]
    assert (result.scores["written_why"], result.comments) == (2, {"written_why": "Bonus."})


def test_only_the_files_beside_a_lab_that_it_may_read_make_a_grade_stale(marked):
    def digest_with(name, text):
        (marked.root / "source/toy" / name).write_text(text)
        return marked.lab.digest

    before = digest_with("helper.py", "N = 1")
    for name, text in ("helper.py", "N = 1  # one"), ("handout.md", "Hi."), (".DS_Store", "x"):
        assert digest_with(name, text) == before
    reading = digest_with("helper.py", "N = open('handout.md')")
    assert len({before, reading, digest_with("handout.md", "Ho."), digest_with("a.csv", "1")}) == 4


def test_a_draft_in_the_source_folder_scores_no_one_0(marked):
    shutil.copy(marked.root / "source/toy/toy.ipynb", marked.root / "source/toy/draft.ipynb")
    with pytest.raises(CourseError, match=r"draft\.ipynb has not been released"):
        marked.grade()
    assert marked.table()["kim"]["score"] == ""


def test_a_submission_that_nbgrader_removed_is_graded_again_with_its_marks(marked):
    marked.grade()
    with marked.gradebook() as book:
        book.remove_submission("toy", "kim")
    assert marked.results()["kim"].score is None
    marked.grade()
    assert marked.results()["kim"].scores["written_why"] == 2


def test_an_override_that_a_corrected_test_outdoes_is_pointed_out(marked):
    marked.mark("kim", 1, question="check_total")
    edited_source(marked, "check_total", "31.0, 41, 59])), 131", "0.0])), 0")
    marked.grade()
    assert marked.results()["kim"].attention == [
        "check_total was marked 1 by hand, but now earns 2."
    ]


@pytest.mark.parametrize(
    ("name", "old", "new", "regraded"),
    [
        ("ask_total", "Write a", "Please write a", 0),
        ("written_why", "outliers (3)", "wild values (3)", 0),
        ("use_total", "print(", "# Try it.\nprint( ", 0),
        ("explorer", "pass", "print()", 0),
        ("use_total", "8.0", "8.0, 4.0", 1),
        ("check_total", "Add them all", "Add every one", 1),
    ],
)
def test_only_a_change_that_can_alter_a_grade_regrades(marked, name, old, new, regraded):
    edited_source(marked, name, old, new)
    assert (marked.results()["kim"].score is None) == bool(regraded)
    assert marked.grade().graded == regraded
    assert marked.results()["kim"].score == AUTOMATIC


def test_new_prose_regrades_no_one_and_reaches_the_feedback(marked):
    source = insert({"cells": copy.deepcopy(CELLS)}, "title", cell("A hint.", kind="markdown"))
    find(source, "end")["source"] = "Reworded."
    marked.write_source(source["cells"])
    Classroom(marked.root, "huber").write_source([hidden("other", 1, "assert 0")])
    assert marked.grade().graded == 0
    convert(marked, GenerateFeedback)
    assert "Reworded." in (marked.root / "feedback/kim/toy/toy.html").read_text()


def test_a_lab_depends_on_no_file_of_the_other_lab_s():
    def needs(lab):
        files = imports.files_behind(Classroom(ROOT, lab).lab.modules)
        return {path.relative_to(imports.PACKAGE).as_posix() for path in files}

    huber, rgd_sever = needs("huber"), needs("rgd_sever")
    assert {"checks/huber/irls.py", "reference/huber.py", "labkit/huber_checks.py"} <= huber
    assert {"checks/rgd_sever/loop.py", "reference/means.py", "labkit/attacks.py"} <= rgd_sever
    assert [name for name in huber if "rgd" in name or "attacks" in name] == []
    assert [name for name in rgd_sever if "checks/huber" in name or "labkit/huber" in name] == []


@pytest.mark.parametrize("command", ["course", "nbgrader"])
def test_feedback_is_never_replaced_by_a_placeholder(marked, command, capsys):
    returning.feedback(marked.course, marked.lab)
    page = marked.root / "feedback/kim/toy/toy.html"
    before = page.read_text()
    marked.hand_in("kim", marked.solved())
    if command == "course":
        returning.feedback(marked.course, marked.lab)
        said = capsys.readouterr().out
    else:
        said = convert(marked, GenerateFeedback)
    assert page.read_text() == before
    assert "earlier feedback stands" in said


def test_a_mark_saved_while_its_student_is_being_stored_is_kept(marked, monkeypatch):
    write = copies.write
    monkeypatch.setattr(copies, "write", lambda *a: (write(*a), marked.mark("kim", 3, "Better.")))
    marked.grade(force=True)
    result = marked.results()["kim"]
    assert (result.scores["written_why"], result.comments) == (3, {"written_why": "Better."})


def test_two_people_marking_while_the_class_is_regraded_lose_nothing(room):
    students = [f"s{number}" for number in range(8)]
    for student in students:
        room.hand_in(student, room.solved())
    room.grade()
    course, lab, answer = room.course, room.lab, room.results()["s0"].grade.answer(WHY)
    is_regraded = threading.Event()

    def keep_marking(save, read, own):
        given = {}
        while not given or not is_regraded.is_set():
            for student in own:
                assert student not in given or read(student) == given[student]
                given[student] = given.get(student, 0) + 1 / 1024
                save(student, given[student])
                is_regraded.wait(0.02)  # or the grader would seldom get a turn
        return given

    def in_formgrader(student):
        with room.gradebook() as book:
            return book.find_grade("written_why", "toy", "toy", student).manual_score

    def at_desk(student, score):
        marking.give(course, lab, WHY, [student], HandMark(answer, score, 3, marker="second"))

    with ThreadPoolExecutor() as pool:
        first = pool.submit(keep_marking, room.mark, in_formgrader, students[:4])
        second = pool.submit(keep_marking, at_desk, in_formgrader, students[4:])
        try:
            assert grade_class(course, lab, force=True).graded == len(students)
        finally:
            is_regraded.set()
    scores = {student: result.scores["written_why"] for student, result in room.results().items()}
    assert scores == first.result() | second.result()


def test_deleting_autograded_loses_no_grade_and_no_record_of_what_was_marked(marked):
    shutil.rmtree(marked.root / "autograded")
    assert marked.table()["kim"].items() >= {"status": "graded", "score": "7"}.items()
    assert marked.grade().graded == 1  # for the formgrader's copy
    assert marked.results()["kim"].attention == []
    shutil.rmtree(marked.root / "autograded")
    marked.hand_in("kim", marked.solved(total=WRONG, written_why="A new argument."))
    marked.grade()
    result = marked.results()["kim"]
    assert (result.status, result.scores["written_why"]) == ("needs_marking", None)


def test_reading_changes_nothing(marked):
    marked.configure("c.LatePolicy.percent_per_day = 10")
    marked.hand_in("kim", b"2027-03-02 00:00:00 UTC", "timestamp.txt")
    with marked.gradebook() as book:
        book.update_or_create_assignment("toy", duedate="2027-03-01 12:00:00")
    before = dump(marked.root / "gradebook.db")
    returning.feedback(marked.course, marked.lab)
    returning.report(marked.course, marked.lab, None)
    assert marked.table()["kim"]["late_penalty"] == "0.7"
    assert dump(marked.root / "gradebook.db") == before


def test_every_mark_keeps_its_marker_time_and_rubric_items(marked):
    answer = marked.results()["kim"].grade.answer(WHY)
    mark = HandMark(answer, 3, 3, rubric_items=["outliers"], marker="ta")
    marking.give(marked.course, marked.lab, WHY, ["kim"], mark)
    marked.mark("kim", None)
    marked.grade()
    marks = history(marked, "kim")
    assert [(m.score, m.marker, m.rubric_items) for m in marks] == [
        (2, "", []),
        (3, "ta", ["outliers"]),
        (None, "", []),
    ]
    assert marks[0].time <= marks[1].time <= marks[2].time
    assert marked.results()["kim"].status == "needs_marking"
    with pytest.raises(CourseError, match="has changed since it was read"):
        marking.give(marked.course, marked.lab, WHY, ["kim"], HandMark("another answer", 1, 3))


def test_marks_follow_a_renamed_notebook(marked):
    (marked.root / "source/toy/toy.ipynb").rename(marked.root / "source/toy/sums.ipynb")
    release(marked.course, "toy")
    marked.grade()
    assert marked.results()["kim"].scores["written_why"] == 2


def test_one_person_may_have_several_lms_ids(room, tmp_path):
    with open_lab(room.course, "toy", write=True) as db:
        people.enrol(db, "kim")
        people.link(db, "kim", people.ids(Canvas="7", Moodle="moodle-toy-3"))
    for name in "k_7_501_toy.ipynb", "K_3_assignsubmission_file_toy.ipynb":
        (tmp_path / name).write_text(json.dumps(room.solved()))
        assert collect(room.course, room.lab, tmp_path / name).matched[0][0] == "kim"


@pytest.mark.parametrize(("name", "character"), [("CS 101 [2027]", "["), ("what?", "?")])
def test_a_folder_that_nbgrader_misreads_is_refused(room, tmp_path, name, character):
    with pytest.raises(CourseError) as refusal:
        scaffold.init(tmp_path / name)
    assert f" {character} " in str(refusal.value)
    moved = shutil.copytree(room.root, tmp_path / name)
    with pytest.raises(CourseError, match=re.escape(f" {character} ")):
        Classroom(moved).grade()
    refused = run(moved, "nbgrader", "generate_assignment", "toy", check=False)
    assert f" {character} " in refused.stderr
    assert list(tmp_path.iterdir()) == [moved]


def test_a_lab_that_nbgrader_cannot_find_is_refused_and_the_others_work(room):
    Classroom(room.root, "lab [1]").write_source(CELLS)
    for command in ("course", "grade"), ("nbgrader", "generate_assignment"):
        assert "[ and ]" in run(room.root, *command, "lab [1]", check=False).stderr
    release(room.course, "toy")


def test_odd_names_that_nbgrader_can_read_work(tmp_path):
    room = Classroom(tmp_path / "CS 101 (été) #1 & 100%", "lab 1.{a}")
    scaffold.init(room.root)
    room.write_source(TINY)
    run(room.root, "nbgrader", "generate_assignment", room.name)
    room.hand_in("kim", room.solved())
    room.grade()
    assert room.results()["kim"].score == 4


def test_groupshared_is_obeyed(room, tmp_path):
    room.configure("c.CourseDirectory.groupshared = True")
    shutil.rmtree(room.root / "autograded")
    before = set(room.root.rglob("*"))
    for text in "One.", "Two.":
        (tmp_path / "kim.ipynb").write_text(json.dumps(room.solved(written_why=text)))
        collect(room.course, room.lab, tmp_path / "kim.ipynb")
    room.grade()
    returning.feedback(room.course, room.lab)
    returning.report(room.course, room.lab, None)
    made = set(room.root.rglob("*")) - before
    assert {path.relative_to(room.root).parts[0] for path in made} >= {"replaced", "reports"}
    for path in made:
        rights = stat.S_ISGID | 0o070 if path.is_dir() else 0o060
        assert path.stat().st_mode & rights == rights, path


def test_student_id_exclude_is_obeyed(room, capsys):
    room.configure("c.CourseDirectory.student_id_exclude = 'test, ta'")
    for student in "kim", "test", "ta":
        room.hand_in(student, room.solved())
    grading.summarise(room.course, room.lab, room.grade())
    assert "student_id_exclude: ta, test" in capsys.readouterr().out
    returning.feedback(room.course, room.lab)
    convert(room, Autograde)
    assert list(room.table()) == [path.name for path in room.root.glob("feedback/*")] == ["kim"]
    assert not (room.root / "autograded/test").exists()
