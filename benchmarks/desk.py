"""The marking desk in Chromium, on the classes of commands.py."""

import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from commands import LAB, hand_in, options
from harness import PROGRAMS, run
from playwright.sync_api import Page, sync_playwright

ANSWERS = 100
READY = "#screen[aria-busy=false]"
# From a key's press until the frame after the one in which the next screen was drawn.
STOPWATCH = """() => {
  const screen = document.querySelector("#screen");
  window.lap = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    const stop = () => setTimeout(() => resolve(performance.now() - timeStamp));
    new MutationObserver(() => requestAnimationFrame(stop)).observe(screen, { childList: true });
  }, { once: true, capture: true }));
}"""


def milliseconds(page: Page, key: str) -> float:
    page.wait_for_selector(READY)
    page.evaluate(STOPWATCH)
    page.keyboard.press(key)
    return page.evaluate("lap")


def mark(page: Page) -> list[float]:
    laps: list[float] = []
    while len(laps) < ANSWERS and page.locator(".marking").count():
        page.wait_for_selector(READY)
        page.keyboard.press(random.choice("123f"))
        laps.append(milliseconds(page, "Enter"))
    return laps


def measure(root: Path, page: Page) -> None:
    def show(label: str, taken: float) -> None:
        print(f"{label:48}{taken:8.0f} ms", flush=True)

    def since(start: float) -> float:
        return 1000 * (time.perf_counter() - start)

    start, command = time.perf_counter(), [PROGRAMS / "course", "mark", LAB, "--no-browser"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            show("the command prints its address", since(start))
            start = time.perf_counter()
            page.goto(address)
            page.locator(".row.question").first.wait_for(state="attached")
            show("the page opens on the questions", since(start))
            page.locator("[data-part=totals]", has_text="Final grades: ").wait_for()
            show("and has filled in who needs a person", since(start))
            last = str(page.locator(".row.question").count())  # a written one
            show("a question opens, the first time", milliseconds(page, last))
            laps = mark(page)
            show(f"save and show the next, median of {len(laps)}", statistics.median(laps))
            show("the 95th percentile", statistics.quantiles(laps, n=20)[-1])
            if page.locator(".marking").count():
                show("back to the first screen", milliseconds(page, "Escape"))
            page.wait_for_selector(READY)
            page.get_by_label("Find a student").fill("student2")
            show("a student opens", milliseconds(page, "Enter"))
        finally:
            server.terminate()


if __name__ == "__main__":
    chosen = options(__doc__)
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for students in chosen.sizes:
            course = (chosen.keep or Path(folder)).resolve() / str(students)
            if not course.exists():
                hand_in(course, students)
                run(course, "course", "roster", "roster.csv")
                run(course, "course", "collect", LAB, "canvas.zip")
                run(course, "course", "grade", LAB)
            print(f"{LAB}, {students} students")
            measure(course, browser.new_page(viewport={"width": 1280, "height": 800}))
