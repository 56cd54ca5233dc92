"""The marking desk in Chromium, on a large class in which no two written answers are the same."""

import argparse
import json
import random
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from harness import PROGRAMS, new_class, run
from playwright.sync_api import Page, sync_playwright

LAB, ANSWERS = "huber", 100
READY = "#screen[aria-busy=false]"
# From a key's press until the frame after the one in which the next screen was drawn.
STOPWATCH = """() => {
  const screen = document.querySelector("#screen");
  window.lap = new Promise((resolve) => addEventListener("keydown", ({ timeStamp }) => {
    const stop = () => setTimeout(() => resolve(performance.now() - timeStamp));
    new MutationObserver(() => requestAnimationFrame(stop)).observe(screen, { childList: true });
  }, { once: true, capture: true }));
}"""


def hand_in(root: Path, size: int) -> None:
    new_class(root, LAB, size)
    for path in root.glob("submitted/*/*/*.ipynb"):
        notebook, rng = json.loads(path.read_bytes()), random.Random(path.parts[-3])
        for cell in notebook["cells"]:
            if cell["id"].startswith("written_") and "YOUR ANSWER" not in cell["source"]:
                words = re.findall(r"[a-z]{3,}", cell["source"])
                cell["source"] += " ".join(["\n", *rng.choices(words, k=12)])
        path.write_text(json.dumps(notebook))


def milliseconds(page: Page, key: str) -> float:
    page.wait_for_selector(READY)
    page.evaluate(STOPWATCH)
    page.keyboard.press(key)
    return page.evaluate("lap")


def measure(root: Path, page: Page) -> None:
    start, command = time.perf_counter(), [PROGRAMS / "course", "mark", LAB, "--no-browser"]
    with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = re.search(r"http\S+", server.stdout.readline())[0]
            printed = time.perf_counter()
            page.goto(address)
            page.locator(".row.question").first.wait_for(state="attached")
            opened = time.perf_counter()
            first = milliseconds(page, str(page.locator(".row.question").count()))  # a written one
            laps = []
            while len(laps) < ANSWERS and page.locator(".marking").count():
                page.wait_for_selector(READY)
                page.keyboard.press(random.choice("123f"))
                laps.append(milliseconds(page, "Enter"))
        finally:
            server.terminate()
    print(f"{'the command prints its address':44}{printed - start:8.2f} s")
    print(f"{'the page opens on the questions':44}{opened - printed:8.2f} s")
    print(f"{'a question opens, the first time':44}{first / 1000:8.2f} s")
    print(f"{f'save and show the next, median of {len(laps)}':44}{statistics.median(laps):8.0f} ms")
    print(f"{'the 95th percentile':44}{statistics.quantiles(laps, n=20)[-1]:8.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=1000)
    parser.add_argument("--keep", type=Path, help="make the class here, or use the one that is")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        course = options.keep or Path(folder)
        if not (course / "gradebook.db").exists():
            hand_in(course, options.size)
            run(course, "course", "grade", LAB)
        chromium = shutil.which("chromium") or shutil.which("chromium-browser")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        measure(course, browser.new_page(viewport={"width": 1280, "height": 800}))
