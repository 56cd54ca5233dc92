"""The formgrader's lists and buttons, in a JupyterLab that starts with a broken config."""

import json

import pytest
from playwright.sync_api import expect

from tests.toy import TINY, cell

LATE = "c.LatePolicy.percent_per_day = 10"


@pytest.fixture
def press(term, page, jupyter, tmp_path):
    """Posts as a button does. The server starts with a name in the config that is not defined."""
    (tmp_path / "exchange").mkdir()
    term.configure(f"c.Exchange.root = '{tmp_path}/exchange'", "c.LatePolicy.timezone = Berlin")
    address = f"{jupyter(term.root)}/formgrader"
    page.goto(f"{address}/manage_assignments")

    def post(path):
        return json.loads(page.evaluate("url => $.post(url)", f"{address}/api/{path}"))

    post.address = address
    return post


def edit(room, old, new):
    path = room.root / "nbgrader_config.py"
    path.write_text(path.read_text().replace(old, new))


def test_they_tell_the_truth_and_grade_by_today_s_config_or_not_at_all(term, page, press):
    expect(page.get_by_role("alert").first).to_contain_text("'Berlin' is not defined")
    edit(term, "= Berlin", f"= 'Europe/Berlin'\n    {LATE}")
    assert press("assignment/toy/release")["success"]
    assert not press("assignment/toy/collect")["success"]
    assert not press("assignment/toy/release_feedback")["success"]

    def set_due(zone):
        page.goto(f"{press.address}/manage_assignments")
        page.locator("tr:has-text('toy') .edit a").click()
        expect(page.locator(".modal-timezone")).to_have_value("Europe/Berlin")
        page.fill(".modal-duedate", "2027-07-01T17:00")
        page.fill(".modal-timezone", zone)
        with page.expect_response(lambda response: response.request.method == "PUT"):
            page.click("button.save")
        with term.gradebook() as book:
            return str(book.find_assignment("toy").duedate)

    with page.expect_event("dialog", lambda dialog: dialog.accept() or "IST" in dialog.message):
        assert set_due("IST") == "None"
    page.wait_for_selector(".modal", state="detached")
    assert set_due("EST") == "2027-07-01 22:00:00"
    assert set_due("UTC+2") == set_due("Europe/Berlin") == "2027-07-01 15:00:00"

    term.hand_in("kim", term.solved(), "renamed.ipynb")
    term.hand_in("kim", b"2027-07-01 17:30", "timestamp.txt")

    def penalty():
        reply = press("submission/toy/kim/autograde")
        with term.gradebook() as book:
            return reply["success"] and book.find_submission("toy", "kim").late_submission_penalty

    assert penalty() == 0.4
    page.goto(f"{press.address}/manage_submissions/toy")
    expect(page.locator("body")).to_contain_text("4 / 10")
    expect(page.locator("body")).to_contain_text("not final grades")
    for slip, cause in (LATE.replace("day", "dy"), "is not a setting"), (f" {LATE}", "indent"):
        edit(term, LATE, slip)
        reply = press("submission/toy/kim/autograde")
        assert not reply["success"] and cause in reply["log"]
        edit(term, slip, LATE)
    edit(term, LATE, f"# {LATE}")
    assert penalty() == 0 and term.results()["kim"].has_copies

    term.write_source([*TINY, cell("# BEGIN HIDDEN TEST", "oops")])
    reply = press("assignment/toy/assign")
    assert reply["log"].startswith("Students would see") and "error" not in reply
    assert "can still fetch its earlier release" in reply["log"]
