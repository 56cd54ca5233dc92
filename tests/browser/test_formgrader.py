"""A TA marks in nbgrader's own formgrader, and the mark reaches the export and the feedback."""

import base64
import io

from PIL import Image
from playwright.sync_api import expect

from course_utils.classroom.commands import returning
from tests.marker import ATTACK, WHY
from tests.toy import AUTOMATIC, PROSE, find, without


def save(page, box, text):
    page.fill(box, text)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.locator(box).blur()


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
        save(page, box, text)
    assert page.evaluate("window.ran") is None

    row = room.table()["kim"]
    assert (row["status"], row["written_why"], float(row["score"])) == (
        "graded",
        "2.5",
        AUTOMATIC + 0.5,
    )
    returning.feedback(room.course, room.lab)
    page.goto((room.root / "feedback/kim/toy/toy.html").as_uri())
    expect(page.locator("body")).to_contain_text("2.5 / 3")
    expect(page.locator("body")).to_contain_text("Name the term.")
    assert "breakdown" not in page.content()
    assert page.evaluate("window.ran") is None


def test_it_keeps_up_with_regrades_and_the_desk_and_needs_no_cdn(room, page, jupyter):
    Image.new("RGB", (3000, 200)).save(photo := io.BytesIO(), "PNG")
    work = room.solved(written_why="![](attachment:photo.png)")
    picture = {"image/png": base64.b64encode(photo.getvalue()).decode()}
    find(work, WHY)["attachments"] = {"photo.png": picture}
    room.hand_in("kim", work)
    room.grade()
    with room.gradebook() as book:
        submission = book.find_submission_notebook("toy", "toy", "kim").id
    address, requested, box = jupyter(room.root), [], f"input#{WHY}"
    page.on("request", lambda request: requested.append(request.url))

    def reload():
        page.goto(f"{address}/formgrader/submissions/{submission}/")
        page.wait_for_function("formgrader.loaded && formgrader.grades.loaded")

    reload()
    assert [url for url in requested if not url.startswith((address, "data:"))] == []
    assert 500 < page.locator(".nbgrader_cell .rendered_html img").bounding_box()["width"] < 1280
    page.keyboard.press("Escape"), page.keyboard.press("Enter")
    expect(page.locator(".tabbable:focus")).to_have_count(1)
    save(page, box, "2")

    room.hand_in("kim", room.solved())
    room.grade()
    for stale in box, f"#{WHY}-comment":
        save(page, stale, "3")
        expect(page.get_by_role("alert")).to_contain_text("Not saved. The answer or its mark")
    assert room.results()["kim"].by_hand == {}
    reload()
    expect(page.locator(box)).to_have_value("")

    page.goto(page.get_by_text("the marking desk").evaluate("link => link.href"))
    for key in "1", "1", "Enter":
        page.wait_for_selector("#screen[aria-busy=false]")
        page.keyboard.press(key)
    expect(page.locator(".question")).to_contain_text("1 of 1")
    reload()
    expect(page.locator(box)).to_have_value("1")
