"""Makes `version3.zip`: a course as commit e5dd0fa left it, with that commit's own export.

Run it from a checkout of that commit, with that commit installed:

    python /path/to/make_version3.py /path/to/version3
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, ".")

from course_utils.classroom import scaffold
from course_utils.classroom.demo import release
from tests.toy import CELLS, Classroom, run

with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as download:
    room = Classroom(Path(folder))
    scaffold.init(room.root)
    shutil.rmtree(room.root / "source")
    room.write_source(CELLS)
    release(room.course, "toy")
    for name in "roerick_1002_5002_toy.ipynb", "poeann_LATE_1003_5003_toy.ipynb":
        Path(download, name).write_text(json.dumps(room.solved(written_why=f"I wrote {name}.")))
    run(room.root, "course", "collect", "toy", download)
    run(room.root, "course", "extend", "toy", "1002", 2)
    room.grade()
    room.mark("1002", 2, "Say why.")
    room.grade()
    room.mark("1003", 1)  # only in nbgrader's rows so far
    run(room.root, "course", "export", "toy", "--output=exported.csv")
    shutil.rmtree(room.root / "release")
    shutil.make_archive(sys.argv[1], "zip", room.root)
