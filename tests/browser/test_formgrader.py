"""A TA marks in nbgrader's own formgrader, and the mark reaches the export and the feedback."""

from playwright.sync_api import expect

from course_utils.classroom import commands
from tests.toy import AUTOMATIC, PROSE, without

ATTACK = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


def test_a_written_answer_is_marked_beside_its_criteria(room, page, jupyter):
    showing = (
        f"from IPython.display import *\ndisplay(HTML({ATTACK!r}))\nraise ValueError({ATTACK!r})"
    )
    work = room.solved(written_why=f"{PROSE}\n\n{ATTACK}", total=f"{showing}\ntotal = np.mean")
    room.hand_in("kim", without(work, "check_total"), f"{ATTACK[27:]}.ipynb")
    room.grade()
    with room.gradebook() as book:
        book.update_or_create_student("kim", last_name=ATTACK)
        submission = book.find_submission_notebook("toy", "toy", "kim").id

    page.goto(f"{jupyter(room.root)}/formgrader/submissions/{submission}/")
    page.wait_for_load_state("networkidle")
    for text in PROSE, "breakdown point", "Marking criteria", "Restored", "correct versions":
        expect(page.locator("body")).to_contain_text(text)
    for box, text in ("input#written_why", "2.5"), ("#written_why-comment", "Name the term."):
        page.fill(box, text)
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.locator(box).blur()
    assert page.evaluate("window.ran") is None

    row = room.table()["kim"]
    assert (row["status"], row["written_why"], float(row["score"])) == (
        "graded",
        "2.5",
        AUTOMATIC + 0.5,
    )
    commands.feedback(room.course, room.lab)
    page.goto((room.root / "feedback/kim/toy/toy.html").as_uri())
    expect(page.locator("body")).to_contain_text("2.5 / 3")
    expect(page.locator("body")).to_contain_text("Name the term.")
    assert "breakdown" not in page.content()
    assert page.evaluate("window.ran") is None
