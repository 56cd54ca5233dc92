"""What the desk deals, saves and refuses."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from course_utils.classroom.commands import returning
from course_utils.classroom.desk import pile
from course_utils.classroom.gradebook import claims, store
from course_utils.classroom.gradebook.marking import Overtaken
from course_utils.classroom.outputs import reasons
from course_utils.errors import CourseError
from tests.marker import ANSWERS, MODEL, SECRETS, WHY, Marker, resubmit, write_model
from tests.toy import CELLS, PIXEL, cell, find, insert


@pytest.fixture
def room(new_class):
    return new_class()


@pytest.fixture
def ta(room):
    return Marker(room)


def scores(room, *students):
    results = room.results()
    return [results[student].scores[WHY] for student in students]


def test_similar_answers_come_together_and_skipped_ones_last(ta):
    ta.open("s01").save(1)
    assert ta.next(like="s01") == ["s05"]
    assert ta.next(like="s02", skipped=["s02"]) == ["s04"]
    assert ta.next(skipped=sorted(ANSWERS, reverse=True)) == ["s12"]


def test_identical_answers_are_marked_once_and_a_later_one_still_needs_a_person(room, ta):
    ta.open("s07", alone=True).save(2)
    assert scores(room, "s06", "s07", "s08") == [None, 1, None]
    assert ta.open("s06").answer["students"] == ["s06", "s08"]
    assert ta.answer["precedent"] is None  # that one was an exception
    ta.save(2)
    assert scores(room, "s06", "s07", "s08") == [1, 1, 1]
    ta.ask("answers")
    assert "<b>3 ×</b> No idea." in ta.html
    resubmit(room, "s01", "No idea.")
    assert scores(room, "s01") == [None]
    assert ta.open("s01").answer["precedent"]["ticked"] == [ta.answer["items"][1]["id"]]


def test_what_stands_beside_an_answer_is_shown_with_it_and_is_part_of_it(room, ta):
    def hand_in(student, after, text, why="See the numbers."):
        room.hand_in(student, insert(room.solved(written_why=why), after, cell(text)))

    hand_in("s01", "ask_why", "print(6 * 7)"), hand_in("s02", "ask_why", "print(6 * 8)")
    hand_in("s03", WHY, "print(1)"), hand_in("s04", WHY, "x = 1")
    hand_in("s05", WHY, "answer = 'It resists.'", why="YOUR ANSWER HERE")
    typed = room.solved(written_why="YOUR ANSWER HERE")
    find(typed, "ask_why")["source"] += " Outliers."
    room.hand_in("s06", typed)
    room.grade()
    assert ta.open("s01").answer["students"] == ["s01"]
    assert ">42" in ta.html
    ta.open("s03").save(1), ta.open("s04").save(1)
    hand_in("s03", WHY, "print(2)"), hand_in("s04", WHY, "x = 2")
    room.grade()
    assert scores(room, "s03", "s04", "s05", "s06") == [None, 2, None, None]


def test_an_added_item_cannot_be_undone_once_it_is_ticked(room, ta):
    before = ta.open("s01").answer["items"]
    ta.revise([*before, {"label": "New", "points": 1}])
    Marker(room, "other").open("s02").save(3)
    with pytest.raises(Overtaken, match="ticked since"):
        ta.ask("revise", rubric=ta.open("s01").answer["rubric"], items=before, undo=True)


def test_the_same_words_with_another_picture_are_another_answer(room, ta):
    path = room.root / "autograded/s08/toy/toy.ipynb"
    picture = f"<img src='data:image/png;base64,{PIXEL}'>"
    path.write_text(path.read_text().replace("No idea.", f"No idea.{picture}"))
    assert ta.open("s06").answer["students"] == ["s06", "s07"]


def test_markers_at_once_are_never_dealt_the_same_answer(room):
    def mark_all(name):
        marker, dealt = Marker(room, name), []
        while students := marker.next():
            marker.save(1)
            dealt += students
        return dealt

    Marker(room).ask("overview")  # the server reads a lab before it starts a thread
    with ThreadPoolExecutor() as pool:
        shares = list(pool.map(mark_all, "abc"))
    assert sorted(student for share in shares for student in share) == sorted(ANSWERS)


def test_a_hold_lapses_unless_it_is_renewed(room, ta, monkeypatch):
    def wait(minutes):
        later = claims.now() + timedelta(minutes=minutes)
        monkeypatch.setattr(claims, "now", lambda: later)

    other = Marker(room, "other")
    assert ta.next() == ["s01"]
    wait(4), ta.ask("hold"), wait(4)
    assert other.next() == ["s02"]
    assert "ta has this answer open" in other.open("s01").html
    wait(2)
    assert other.next() == ["s01"]


def test_a_mark_is_refused_over_one_that_was_not_seen_but_may_be_repeated(room, ta):
    other = Marker(room, "other").open("s01")
    ta.open("s01").save(1), ta.save(1)
    with pytest.raises(Overtaken, match="ta has marked"):
        other.save(2)
    ta.open("s06")
    room.mark("s08", 3)
    with pytest.raises(Overtaken, match="formgrader"):
        ta.save(1)
    assert scores(room, "s01", "s06", "s07", "s08") == [2, None, None, 3]


def test_a_rubric_change_reaches_every_mark_made_with_it_and_no_other(room, ta):
    ta.open("s01").save(1, 2), ta.open("s02").save(1, adjustment=-0.5), ta.open("s03").save(2)
    ta.open("s04").save(adjustment=2), ta.open("s05").save(1), room.mark("s05", 2.25)
    late = Marker(room, "late").open("s10")
    first, second = ta.answer["items"]
    assert ta.revise([first | {"points": 1}, second, {"label": "Rude", "points": -2}]) == 2
    assert scores(room, "s01", "s02", "s03", "s04", "s05") == [2, 0.5, 1, 2, 2.25]
    with room.gradebook() as book:
        assert book.find_grade(WHY, "toy", "toy", "s02").manual_score == 0.5
    for outdated in lambda: late.save(1), lambda: late.revise([]):
        with pytest.raises(Overtaken, match="rubric"):
            outdated()

    ta.open("s03").save(2, 3)
    assert scores(room, "s03") == [0]  # never below it
    lines = reasons.of_question(room.lab, room.results()["s03"], WHY).lines
    assert [line.points for line in lines] == [0, 1, -2, 1] and "between 0" in lines[-1].label
    ta.revise([])
    ta.open("s03").revise([first, second])
    assert scores(room, "s01", "s02", "s03") == [3, 1.5, 1]


def test_a_resubmission_shows_the_earlier_answer_whose_mark_returns_reweighted(room, ta):
    ta.open("s02").save(1, comment="Is it?")
    ta.open("s02")
    room.hand_in("s02", room.solved(written_why="A new argument."))
    store.prepare(room.course, room.lab)
    shutil.rmtree(room.root / "autograded/s02")  # as `nbgrader autograde` does next
    room.grade()
    with pytest.raises(Overtaken, match="changed since it was read"):
        ta.save(1, 2)
    now, _, before = ta.open("s02").html.partition("<h2>The earlier answer</h2>")
    assert "A new argument." in now and ta.answer["mark"]["adjustment"] is None
    assert all(text in before for text in ("Sorting is quick.", "2 / 3", "by ta", "Is it?"))
    ta.revise([ta.answer["items"][0] | {"points": 2.5}])
    resubmit(room, "s02", ANSWERS["s02"])
    assert scores(room, "s02") == [2.5]


def test_a_rubric_in_use_outlasts_the_source_s_and_can_take_it_on(room, ta):
    ta.open("s01").save(2)
    write_model(room, MODEL.replace("- 1 point:", '- 0.5 points, shown as "How much":'))
    assert "criteria have changed" in ta.open("s01").html
    assert scores(room, "s01") == [1]
    ta.revise(ta.answer["sourceItems"])
    assert "criteria have changed" not in ta.open("s01").html and "How much" in ta.html
    assert scores(room, "s01") == [0.5]


def test_a_rubric_and_its_marks_are_scaled_with_the_question(room, ta):
    ta.open("s01").save(1, adjustment=0.5)
    for folder in sorted((room.root / "submitted").iterdir())[1:]:
        shutil.rmtree(folder)
    write_model(room, points=6)
    with pytest.raises(Overtaken, match="now out of 6"):
        ta.save(adjustment=3)
    room.grade()
    assert scores(room, "s01") == [5]
    assert [item["points"] for item in ta.open("s01").answer["items"]] == [4, 2]


def test_an_override_needs_a_reason_and_shows_the_code_figure_and_verdict(room, ta):
    ta.open("s01", question="check_plot_data", alone=True)
    assert "data:image/png" in ta.html and "centre" in ta.html
    ta.open("s01", question="check_total", alone=True)
    assert "Add them all." in ta.html
    with pytest.raises(CourseError, match="Give a reason"):
        ta.save(adjustment=1)
    ta.save(adjustment=1, comment="A slip.")
    assert room.table()["s01"]["check_total"] == "1"


@pytest.mark.parametrize(
    ("mark", "cause"),
    [
        ({"adjustment": 3.5}, "from 0 to 3, not 3.5"),
        ({"adjustment": float("nan")}, "number of points, not nan"),
        ({"adjustment": "2"}, "adjustment must be a number"),
        ({"extra": -1}, "cannot be negative"),
    ],
)
def test_a_bad_mark_is_refused_with_its_cause(room, ta, mark, cause):
    with pytest.raises(CourseError, match=cause):
        ta.open("s01").save(**mark)
    assert scores(room, "s01") == [None]


def test_work_that_is_stale_or_has_no_copy_is_not_dealt(room, ta):
    room.hand_in("s01", room.solved())
    shutil.rmtree(room.root / "autograded/s02")
    assert ta.next() == ["s03"]
    for student in "s01", "s02":
        with pytest.raises(CourseError, match="course grade toy"):
            ta.open(student)
    page = ta.ask("overview")["html"]
    assert "cannot be shown: 1" in page and "Not graded as it now stands" in page


def test_a_task_shows_what_follows_it_and_is_never_taken_for_identical(new_room):
    room = new_room()
    scheme = "Be tidy.\n=== BEGIN MARK SCHEME ===\n- 2 points: names\n=== END MARK SCHEME ==="
    task = cell(scheme, "tidy", "markdown", 2)
    task["metadata"]["nbgrader"] |= {"task": True, "grade": False}
    room.write_source([*CELLS, task])
    for student in "kim", "lee":
        work = insert(room.solved(), "tidy", cell("neat_name = 1"))
        room.hand_in(
            student, insert(work, "title", cell("I chose names with care.", kind="markdown"))
        )
    room.grade()
    ta = Marker(room)
    assert ta.next(question="tidy") == ["kim"] and "neat_name" in ta.html
    assert "I chose names with care." in ta.html
    ta.save(1)
    assert [row["tidy"] for row in room.table().values()] == ["2", ""]


def test_feedback_and_the_report_explain_marks_and_no_student_sees_guidance(room, ta):
    ta.open("s01").save(2, adjustment=0.5, extra=1.5, comment="See <b>notes</b> & ask.")
    ta.open("s01", question="check_total", alone=True).save(adjustment=1, comment="A slip.")
    ta.open("s02").save(2)
    returning.feedback(room.course, room.lab)
    page = (room.root / "feedback/s01/toy/toy.html").read_text()
    for expected in (
        'What outliers do</td>\n<td class="number">0 / 2',
        'Criterion 2</td>\n<td class="number">1 / 1',
        'adjustment</td>\n<td class="number">+0.5',
        '1.5 / 3 <span class="extra">+1.5 extra credit',
        "Staff changed the automatic score of 0.",
        "The grader had said: ",
        "A slip.",
    ):
        assert expected in page
    given_out = page + json.dumps(room.table())
    assert [secret for secret in SECRETS if secret in given_out] == []

    report = returning.report(room.course, room.lab, None).read_text()
    missed, _, waiting = report.partition("Still to be marked")
    assert "2 of 2</td><td>What outliers do" in missed
    assert "s03, s04" in waiting and "s02" not in waiting


def test_a_question_opens_before_its_pile_is_read_and_no_twin_is_missed(room, ta, monkeypatch):
    gist, read = pile._gist, []
    monkeypatch.setattr(pile, "AT_A_TIME", 1)
    monkeypatch.setattr(pile, "_gist", lambda *about: read.append(about[1]) or gist(*about))
    assert ta.next() == read == ["s01"]
    assert ta.open("s08").answer["students"] == ["s08", "s06", "s07"]
    while ta.next():
        ta.save(1)
    assert sorted(read) == sorted(ANSWERS) and set(scores(room, *ANSWERS)) == {2}


def test_the_quick_first_screen_has_the_progress_and_a_group_s_members_are_found(room, ta):
    ta.open("s01").save(1)
    room.roster("id,last_name,group", "s01,Poe,A", "kim,Roe,A")
    for quick in True, False:
        page = ta.ask("overview", quick=quick)["html"]
        assert "1 of 12" in page and "Roe" in page
    assert "2 / 3" in ta.ask("student", student="kim")["html"]
