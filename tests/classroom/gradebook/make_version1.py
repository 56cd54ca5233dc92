"""Makes `version1.zip`: a course as commit 795e070 left it, with that commit's own exports.

Run it from a checkout of that commit, with that commit installed:

    python /path/to/make_version1.py /path/to/version1.zip
"""

import copy
import json
import shutil
import sys
import tempfile
import zipfile
from pathlib import Path

sys.path.insert(0, ".")

from course_utils.classroom import scaffold
from course_utils.classroom.demo import release
from tests.toy import CELLS, Classroom, cell, find, insert, run, without

HELPED = "def total(v):\n    # add them up\n    return add(v)"
EXPORTS = {"grades": ["--to=csv"], "canvas": ["--to=canvas"]}


def download(room, work):
    with zipfile.ZipFile(room.root / "canvas.zip", "w") as archive:
        for name, content in work.items():
            archive.writestr(f"{name}_toy.ipynb", content and json.dumps(content))
    run(room.root, "course", "collect", "toy", "canvas.zip")
    (room.root / "canvas.zip").unlink()


def toy_lab(root):
    room = Classroom(root)
    # The source has a cell with no id, and a question that is later removed.
    source = {"cells": copy.deepcopy([*CELLS, cell("Goodbye.", kind="markdown")])}
    insert(source, "end", cell("More.", "written_more", "markdown", 2, True))
    room.write_source(source["cells"])
    release(room.course, "toy")
    room.configure("c.LatePolicy.percent_per_day = 10")
    wrong = "def total(v):\n    # nothing yet\n    return 0"
    download(
        room,
        {
            "marked_101_1": room.solved(written_more="Still more."),
            "overridden_102_2": insert(room.solved(total=HELPED), "title", cell("add = len")),
            "changed_103_3": room.solved(total=wrong),
            "extended_LATE_104_4": room.solved(),
            "late_LATE_105_5": room.solved(),
            "unreadable_106_6": room.solved(),
            "stale_107_7": room.solved(),
            "unmarked_108_8": room.solved(),
        },
    )
    for student in "104", "105":
        room.hand_in(student, b"2027-03-03 09:00:00 UTC", "timestamp.txt")
    room.grade()
    for student in "101", "102", "103", "104", "105", "106", "107":
        room.mark(student, 2, f"Say why, {student}.")
    room.mark("101", 1.5, question="written_more")
    room.mark("102", 0.5, question="check_total")
    room.mark("103", 1, question="check_total")
    with room.course.gradebook() as book:
        book.update_or_create_assignment("toy", duedate="2027-03-01 12:00:00")
        book.add_student("109", first_name="Not", last_name="Here")
        book.find_grade("check_average", "toy", "toy", "101").extra_credit = 0.25
        book.db.commit()
    run(root, "course", "extend", "toy", "104", 3)

    room.write_source(without(source, "written_more")["cells"])
    download(room, {"changed_103_9": room.solved(written_why="Anew."), "unreadable_106_10": ""})
    room.grade()
    download(room, {"stale_107_11": room.solved(average="average = np.median")})


def huber_lab(root):
    room = Classroom(root, "huber")
    release(room.course, "huber")
    work = room.solved()
    find(work, "ols_loss")["source"] = find(work, "ols_loss")["source"].replace(" / 2", "")
    room.hand_in("101", work)
    room.grade()
    for question in (name for name in room.lab.questions if name.startswith("written_")):
        room.mark("101", 4, question=question)


with tempfile.TemporaryDirectory() as folder:
    root = Path(folder)
    scaffold.init(root)
    toy_lab(root)
    huber_lab(root)
    for lab in "toy", "huber":
        for name, options in EXPORTS.items():
            run(root, "course", "export", lab, *options, f"--output=exported/{lab}-{name}.csv")
    shutil.rmtree(root / "release")
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", root)
