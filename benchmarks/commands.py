"""Every `course` command, from a roster to the export, on a small and a large class."""

import argparse
import shutil
import tempfile
import zipfile
from pathlib import Path

from harness import new_class, run

LAB = "huber"
STEPS = {
    "--help": ["--help"],
    "roster": ["roster", "roster.csv"],
    "collect": ["collect", LAB, "canvas.zip"],
    "collect again": ["collect", LAB, "canvas.zip"],
    "grade": ["grade", LAB],
    "grade, nothing to do": ["grade", LAB],
    "feedback": ["feedback", LAB],
    "report": ["report", LAB],
    "export": ["export", LAB],
    "export --all": ["export", "--all"],
}


def week(root: Path, size: int) -> None:
    new_class(root, LAB, size)
    with zipfile.ZipFile(root / "canvas.zip", "w", zipfile.ZIP_DEFLATED) as download:
        for number, path in enumerate(sorted(root.glob("submitted/*/*/*.ipynb"))):
            download.write(path, f"name_{1000 + number}_{50000 + number}_{path.name}")
    shutil.rmtree(root / "submitted")
    rows = (f"student{number},{1000 + number}\n" for number in range(size))
    (root / "roster.csv").write_text("id,lms_user_id\n" + "".join(rows))

    print(f"{f'{LAB}, {size} students':26}{'seconds':>8}{'peak MB':>9}")
    for label, arguments in STEPS.items():
        cost = run(root, "course", *arguments)
        peak = f"{max(cost.megabytes):.0f}" if cost.megabytes else ""
        print(f"{label:26}{cost.seconds:8.2f}{peak:>9}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[30, 1000])
    for students in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as folder:
            week(Path(folder), students)
