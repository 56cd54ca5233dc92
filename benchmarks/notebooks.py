"""What a student waits for: each solved release in a kernel, its self-checks and its sliders."""

import argparse
import json
import os
import statistics
import tempfile
from datetime import datetime
from pathlib import Path

import nbformat
from harness import LABS, new_class
from nbclient import NotebookClient

from course_utils.classroom import sample
from course_utils.classroom.source import read_lab

MOVE_EVERY_CONTROL = """
import time, ipywidgets.widgets.widget as registry
for control in [c for c in registry._instances.values() if len(getattr(c, "options", ())) > 1]:
    start = time.perf_counter()
    control.index = (control.index + 1) % len(control.options)
    print(time.perf_counter() - start)
"""


def seconds(cell: nbformat.NotebookNode) -> float:
    stamps = cell.metadata.execution
    start, end = (datetime.fromisoformat(stamps[f"iopub.status.{s}"]) for s in ("busy", "idle"))
    return (end - start).total_seconds()


def main(root: Path, name: str) -> None:
    (lab,) = read_lab(new_class(root, name, 0), name).notebooks
    notebook = nbformat.reads(json.dumps(sample.hand_in(lab, sample.model_answers(lab))), 4)
    notebook.cells.append(nbformat.v4.new_code_cell(MOVE_EVERY_CONTROL))
    where = {"metadata": {"path": root / "release" / name}}
    NotebookClient(notebook, skip_cells_with_tag="none", resources=where).execute()

    *cells, mover = notebook.cells
    times = {ours: seconds(c) for ours, c in zip(lab.cells, cells, strict=True) if ours.is_code}
    setup, *graded = lab.code("given", "answer")
    moves = [float(line) for output in mover.outputs for line in output.text.split()]
    print(f"{name}, on one core")
    print(f"  every cell {sum(times.values()):.1f} s, of which set-up {times[setup]:.1f} s")
    print(f"  the other cells that grading runs {sum(times[cell] for cell in graded):.2f} s")
    for what, each in ("self-check", [times[c] for c in lab.code("test")]), ("control", moves):
        print(f"  a {what}: median {statistics.median(each):.3f} s, worst {max(each):.3f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labs", nargs="*", default=LABS)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    for lab_name in parser.parse_args().labs:
        with tempfile.TemporaryDirectory() as folder:
            main(Path(folder), lab_name)
