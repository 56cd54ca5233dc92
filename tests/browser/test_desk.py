"""People mark a class at `course mark`'s desk, with the keyboard alone."""

import getpass
import re
import shutil
import subprocess
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from course_utils.classroom.commands import returning
from tests.marker import ANSWERS, SECRETS, WHY, Marker, resubmit, write_model
from tests.servers import free_port, serving
from tests.toy import AUTOMATIC

READY = "#screen[aria-busy=false]"


class Server(ExitStack):
    def __init__(self, room, home):
        super().__init__()
        self.room, self.home, self.port = room, home, free_port()

    def start(self):
        command = ["course", "mark", "toy", "--no-browser", f"--port={self.port}"]
        running = serving(command, self.port, self.room.root, self.home, stdout=subprocess.PIPE)
        said = self.enter_context(running).stdout.readline().decode()
        self.address = re.search(r"http://127\.0\.0\.1:\S+\?token=\w+", said)[0]


@pytest.fixture(scope="module")
def server(new_class, tmp_path_factory):
    with Server(new_class(), tmp_path_factory.mktemp("jupyter")) as running:
        running.start()
        yield running


@pytest.fixture
def room(server, new_class):
    """The server's class, with nothing marked."""
    shutil.copytree(new_class().root, server.room.root, dirs_exist_ok=True)
    return server.room


class Tab:
    def __init__(self, page, address):
        self.page, self.work, self.alert = page, page.locator(".work"), page.locator("#alert")
        self.score, self.comment = page.get_by_label("Score"), page.locator("[name=comment]")
        page.goto(address)

    def press(self, *keys, text=""):
        for key in keys:
            self.page.wait_for_selector(READY)
            self.page.keyboard.press(key)
        self.page.wait_for_selector(READY)
        self.page.keyboard.type(text)

    @property
    def students(self):
        """Whose answer is open. It is on the page, though not shown."""
        return self.page.locator(".names button").all_text_contents()


@pytest.fixture
def tab(server, room, page):
    return Tab(page, server.address)


def exported(room, question=WHY):
    return {student: row[question] for student, row in room.table().items()}


def test_twelve_students_take_one_page_load_and_no_click(room, tab):
    page, loads = tab.page, []
    page.on("request", lambda request: request.is_navigation_request() and loads.append(request))
    tab.press("1")
    for text in "Why might someone prefer", "One wild value", "What outliers do", "fifty percent":
        expect(page.get_by_text(text).first).to_be_in_viewport(ratio=1)
    for key, hidden in ("m", "breakdown point"), ("n", "s01"):
        expect(page.get_by_text(hidden)).to_be_hidden()
        tab.press(key)
        expect(page.get_by_text(hidden)).to_be_visible()
    tab.press("Enter")
    expect(tab.alert).to_contain_text("no score yet")

    tab.press("1", "c", text="Give a **number**.")
    tab.press("Enter")
    assert tab.students == ["s05"]  # the most like it
    tab.press("1", "+", "c", text="numb")
    tab.press("ArrowDown", "Enter", "Enter")
    keys = {"s02": "0", "s04": "2", "s06": "0", "s09": "12-", "s10": "s1.5"}
    for _ in range(8):
        tab.press(*keys.get(tab.students[0], "f"), "Enter")
    expect(page.locator(".question")).to_contain_text("12 of 12")
    tab.press("1")
    expect(page.locator(".paper")).to_have_count(10)  # with none left, they are listed
    assert (loads, page.evaluate("window.ran")) == ([], None)

    expected = ["2", "0", "3", "1", "2.5", "0", "0", "0", "2.5", "1.5", "3", "3"]
    assert exported(room) == dict(zip(ANSWERS, expected, strict=True))
    assert (
        room.table()["s05"].items() >= {"status": "graded", "score": f"{AUTOMATIC + 2.5}"}.items()
    )
    assert room.results()["s05"].by_hand[WHY].marker == getpass.getuser()

    returning.feedback(room.course, room.lab)
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto((room.root / "feedback/s05/toy/toy.html").as_uri())
    expect(page.locator(".lines")).to_contain_text(re.compile(r"What outliers do\s*2 / 2"))
    expect(page.locator(".summary")).to_contain_text("Give a number.")
    assert [secret for secret in SECRETS if secret in page.content()] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".summary td:last-child").last.bounding_box()["width"] > 300


def test_two_markers_carry_on_through_a_regrade_and_a_restart(server, room, tab, new_page):
    other = Tab(new_page(), server.address)
    other.page.get_by_label("Marking as").fill("Second TA")
    tab.press("1"), other.press("Enter", "1")
    assert (tab.students, other.students) == (["s01"], ["s02"])

    other.press("f", "c", text="Well put.")
    resubmit(room, "s02", "A second attempt.")
    other.press("Enter")
    expect(other.alert).to_contain_text("Not saved. This answer has changed")
    expect(other.work).to_contain_text("A second attempt.")
    expect(other.score).to_have_value("")
    expect(other.comment).to_have_value("Well put.")
    assert exported(room)["s02"] == ""

    server.close()
    tab.press("1", "c", text="Kept.")
    tab.press("Enter")
    expect(tab.alert).to_contain_text("Not saved. The desk's server cannot be reached")
    server.start()
    tab.page.reload()
    tab.press()
    expect(tab.comment).to_have_value("Kept.")
    tab.press("Enter")

    given = {"s01": "2"}
    while working := [(one, key) for one, key in [(tab, "1"), (other, "2")] if one.students]:
        assert not set(tab.students) & set(other.students)
        one, key = working[len(given) % len(working)]
        assert not given.keys() & set(one.students)
        given |= dict.fromkeys(one.students, {"1": "2", "2": "1"}[key])
        one.press(key, "Enter")
    assert exported(room) == given and set(given.values()) == {"1", "2"}
    assert room.results()["s01"].comments == {WHY: "Kept."}
    markers = {r.scores[WHY]: r.by_hand[WHY].marker for r in room.results().values()}
    assert markers == {2: getpass.getuser(), 1: "Second TA"}


def test_going_back_undoing_and_editing_the_rubric(room, tab):
    tab.press("1", "1", "Enter", "ArrowRight")
    assert tab.students != ["s05"]
    tab.press("ArrowLeft", "ArrowLeft")
    assert tab.students == ["s01"]
    tab.press("2", "Enter")
    assert exported(room)["s01"] == "3"
    tab.press("u", "h")
    expect(tab.score).to_have_value("2")
    expect(tab.page.locator(".history p")).to_have_count(3)

    for key, text in ("e", "No example"), ("Tab", "-0.5"), ("Tab", "secret guidance"):
        tab.press(key, text=text)
    tab.press("Enter", "3", "Enter")
    assert exported(room)["s01"] == "1.5"
    tab.press("e", *["Shift+Tab"] * 3, text="-1")
    tab.press("Enter")
    assert exported(room)["s01"] == "1"
    line = '- -1 point, shown as "No example": secret guidance'
    assert line in tab.page.locator("[name=source]").input_value()
    tab.press("u")
    assert exported(room)["s01"] == "1.5"
    tab.press("u", "u", "u")
    assert exported(room)["s01"] == ""


def test_a_regrade_request_and_a_question_with_no_criteria(room, tab):
    tab.press("/", text="S01")
    tab.press("Enter", "Enter")
    expect(tab.work).to_contain_text("Add them all.")
    tab.press("1", ".", "5", "Enter")
    expect(tab.alert).to_contain_text("Give a reason")
    tab.press("c", text="Only a slip.")
    tab.press("Enter")
    expect(tab.page.locator(".summary")).to_contain_text("Only a slip.")
    assert exported(room, "check_total")["s01"] == "1.5"

    write_model(room, "Its breakdown point is one half.")
    tab.press("Escape", "1", "4", "Enter")
    expect(tab.alert).to_contain_text("from 0 to 3")
    tab.press("Backspace", "2", "Enter")
    assert exported(room)["s01"] == "2"


def test_a_mark_that_another_gave_meanwhile_is_shown_before_it_is_replaced(room, tab):
    tab.press("1", "2")
    Marker(room, "other").open("s01").save(1)
    tab.press("Enter")
    expect(tab.alert).to_contain_text("other has marked this answer")
    expect(tab.page.locator(".history")).to_be_visible()
    assert exported(room)["s01"] == "2"
    tab.press("Enter")
    assert exported(room)["s01"] == "1"


def test_two_changes_to_a_rubric_at_once_are_both_kept(room, tab):
    tab.press("1", "e", text="Ours")
    tab.press("Tab", text="-1")
    tab.page.get_by_label("Points").first.fill("1.5")
    other = Marker(room, "other").open("s02")
    first, _ = other.answer["items"]
    other.revise([first | {"label": "Reworded"}, {"label": "Theirs", "points": 1}])
    tab.press("Enter")
    expect(tab.page.locator(".problem")).to_contain_text("someone else has changed")
    tab.press("Enter")
    items = [(item["label"], item["points"]) for item in other.open("s02").answer["items"]]
    assert items == [("Reworded", 1.5), ("Theirs", 1), ("Ours", -1)]


def test_it_needs_the_token_and_the_page_s_own_secret(server, tab, new_page):
    tab.press()
    desk = server.address.partition("?")[0]
    assert tab.page.url == desk
    assert tab.page.request.post(f"{desk}/overview", data={}).status == 403
    stranger = new_page()
    stranger.goto(desk)
    assert "/login" in stranger.url


def test_keys_in_the_score_box_do_what_they_do_elsewhere(room, tab):
    tab.press("1", "s", text="1,5")
    tab.press("ArrowDown", "+")
    (student,) = tab.students
    tab.press("Enter", "?")
    assert exported(room)[student] == "2"


def test_a_key_that_is_missed_during_a_slow_save_makes_the_next_save_ask(room, tab):
    held = []
    tab.press("1", "1")
    tab.page.route("**/save", lambda route: held.append(route), times=1)
    tab.page.keyboard.press("Enter"), tab.page.keyboard.press("1")
    while not held:
        tab.page.wait_for_timeout(10)
    held[0].continue_()
    tab.press("2", "Enter")
    expect(tab.alert).to_contain_text("A key was ignored")
    assert exported(room)[tab.students[0]] == ""


def test_the_first_screen_works_while_the_class_is_looked_through(server, room, page):
    held = []

    def hold_the_rest(route):
        is_quick = route.request.post_data_json.get("quick")
        return route.continue_() if is_quick else held.append(route)

    room.hand_in("s12", room.solved())
    page.route("**/overview", hold_the_rest)
    tab = Tab(page, server.address)
    tab.press("/", text="s1")
    tab.press("ArrowDown", "ArrowDown")
    expect(page.locator("main")).to_contain_text("Looking through the class")
    held[0].continue_()
    expect(page.locator("[data-part=needy]")).to_contain_text("Not graded as it now stands")
    expect(page.locator(".question")).to_contain_text("0 of 11")
    tab.press("Enter")
    expect(page.locator("h1")).to_have_text("s11")


def test_a_first_screen_from_before_a_regrade_still_opens_what_waits(server, room, page):
    write_model(room, points=6)
    tab = Tab(page, server.address)
    expect(page.locator(".question")).to_contain_text("0 of 0")
    write_model(room)
    tab.press("1")
    assert tab.students == ["s01"]
