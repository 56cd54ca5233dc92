"""Makes `version2.zip`: a course as commit d8fd4be left it, with that commit's own export.

Run it from a checkout of that commit, with that commit installed:

    python /path/to/make_version2.py /path/to/version2
"""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, ".")

from course_utils.classroom import scaffold
from course_utils.classroom.demo import release
from course_utils.classroom.gradebook import store
from course_utils.classroom.gradebook.hand_marks import HandMark
from tests.toy import CELLS, Classroom, run

with tempfile.TemporaryDirectory() as folder:
    room = Classroom(Path(folder))
    scaffold.init(room.root)
    shutil.rmtree(room.root / "source")
    room.write_source(CELLS)
    release(room.course, "toy")
    for student in "taken_in", "typed", "named", "changed", "waiting":
        room.hand_in(student, room.solved(written_why=f"The answer of {student}."))
    room.grade()
    room.mark("taken_in", 2, "Say why.")
    room.mark("changed", 1)
    why = room.lab.places["written_why"]
    mark = HandMark(room.results()["named"].grade.answer(why), 2.5, 3, 0.5, marker="ta")
    store.give(room.course, room.lab, "named", why, mark)
    room.hand_in("changed", room.solved(written_why="A second attempt."))
    room.grade()
    room.mark("typed", 3)  # only in nbgrader's rows so far
    run(room.root, "course", "export", "toy", "--output=exported.csv")
    shutil.rmtree(room.root / "release")
    shutil.make_archive(sys.argv[1], "zip", room.root)
