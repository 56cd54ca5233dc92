"""A student opens each release in JupyterLab, runs a self-check and moves a widget."""

import json
import shutil

from playwright.sync_api import expect

from tests.toy import ROOT, Classroom


def test_a_self_check_runs_and_a_slider_redraws(page, jupyter, tmp_path):
    desk = shutil.copytree(ROOT / "release", tmp_path / "release")
    page.set_viewport_size({"width": 1280, "height": 9000})  # so that every cell is drawn
    page.goto(f"{jupyter(desk)}/lab")
    page.locator(".jp-Launcher").wait_for()
    for lab in "huber", "rgd_sever":  # in one page, as loading it is most of the work
        work_through(page, desk, lab)
        page.evaluate("jupyterapp.commands.execute('application:close-all')")


def work_through(page, desk, lab):
    notebook = Classroom(ROOT, lab).solved()
    cells = notebook["cells"]
    first_check = next(i for i, cell in enumerate(cells) if cell["id"].startswith("check_"))
    first_explorer = next(i for i, cell in enumerate(cells) if cell["id"].startswith("explore_"))
    del cells[max(first_check, first_explorer) + 1 :]
    (desk / lab / f"{lab}.ipynb").write_text(json.dumps(notebook))

    opening = "path => { jupyterapp.commands.execute('docmanager:open', {path}) }"
    page.evaluate(opening, f"{lab}/{lab}.ipynb")
    page.get_by_text("| Idle").wait_for()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    page.get_by_text("Passes the self-check.").first.wait_for()

    picture = page.locator(".jp-OutputArea:has(.noUi-handle) .jp-RenderedImage img").first
    before = picture.get_attribute("src")
    page.locator(".noUi-handle").first.press("ArrowLeft")
    expect(picture).not_to_have_attribute("src", before, timeout=60_000)
    expect(page.get_by_text("With these settings")).to_have_count(0)

    page.evaluate("jupyterapp.commands.execute('docmanager:save')")
    page.evaluate("jupyterapp.commands.execute('kernelmenu:shutdown')")
    page.get_by_text("No Kernel |").wait_for()
    page.reload()
    expect(page.get_by_text("run this cell again").first).to_be_visible(timeout=60_000)
    expect(page.locator(".jp-OutputArea:has(small) .jp-RenderedImage img").first).to_be_visible()
