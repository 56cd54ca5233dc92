"""nbgrader's exchange, with staff and students as separate Unix users."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest

from course_utils.classroom.commands import people, returning
from course_utils.imports import PACKAGE
from tests.toy import Classroom

STAFF, ANN, BOB = "daemon", "bin", "nobody"  # accounts that every Debian has


class Hub:
    """The students' commands run where our package's folder is root's alone."""

    def __init__(self, root, stack):
        self.root, script = root, [sys.executable, Path(__file__).with_name("as_user.py")]
        hide = [
            "unshare",
            "--mount",
            "sh",
            "-c",
            'mount -t tmpfs -o mode=700 none "$0" && exec "$@"',
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        commands = [*script, "course_utils.classroom.wiring"], [*hide, PACKAGE, *script]
        self.staff, self.students = (
            stack.enter_context(subprocess.Popen(c, **pipes)) for c in commands
        )

    def run(self, user, *arguments, fails=False):
        home, side = self.root / user, self.staff if user == STAFF else self.students
        for path in home, *home.rglob("*"):
            shutil.chown(path, user)
        print(json.dumps([user, str(home), [*map(str, arguments)]]), file=side.stdin, flush=True)
        has_failed, said = side.stdout.readline().strip() != "0", (home / "said.txt").read_text()
        assert has_failed == fails, said
        return said


@pytest.fixture
def hub(term, unavailable):
    if os.geteuid():
        unavailable("only root can act as other users")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        root = Path(folder)
        root.chmod(0o755)
        (root / "exchange").mkdir()
        (root / "exchange").chmod(0o777)
        setting = f"c.Exchange.root = '{root}/exchange'"
        term.configure(setting, "c.LatePolicy.percent_per_day = 50")
        shutil.copytree(term.root, root / STAFF).chmod(0o700)
        for student in ANN, BOB:
            (root / student).mkdir(0o700)
            config = f"{setting}\nc.CourseDirectory.course_id = 'robust_regression'"
            (root / student / "nbgrader_config.py").write_text(config)
        yield Hub(root, stack)


def test_a_class_with_a_renamed_notebook_a_repeat_and_two_emails(hub):
    room = Classroom(hub.root / STAFF)
    hub.run(STAFF, "release_assignment", "toy")
    hub.run(STAFF, "read", room.root / "source")
    for secret in PACKAGE, room.root / "source":
        hub.run(ANN, "read", secret, fails=True)
    for student, name in (ANN, "mine.ipynb"), (BOB, "toy.ipynb"):
        hub.run(student, "fetch_assignment", "toy")
        (hub.root / student / "toy/toy.ipynb").unlink()
        (hub.root / student / "toy" / name).write_text(json.dumps(room.solved(written_why=student)))
        hub.run(student, "submit", "toy")
    people.due(room.course, room.lab, f"{datetime.now(UTC)}")
    hub.run(ANN, "submit", "toy")  # the same bytes, and now late
    hub.run(STAFF, "collect", "toy")
    room.grade()
    assert [result.score for result in room.results().values()] == [4, 4]

    (hub.root / BOB / "toy/toy.ipynb").write_text(json.dumps(room.solved(written_why="Later.")))
    hub.run(BOB, "submit", "toy")
    hub.run(STAFF, "collect", "toy", "--update")
    assert (room.root / f"replaced/{BOB}/toy/001/toy.ipynb").exists()
    corrected = room.solved(written_why="Corrected.")
    room.download({f"{ANN}.ipynb": corrected, f"{BOB}.ipynb": corrected, "cat.ipynb": corrected})
    hub.run(STAFF, "collect", "toy", "--update")
    room.grade()
    assert {s: r.score for s, r in room.results().items()} == {ANN: 4, BOB: 2, "cat": 4}

    assert "generate it first" in hub.run(STAFF, "release_feedback", "toy", fails=True)
    returning.feedback(room.course, room.lab)
    assert "cat did not use the exchange" in hub.run(STAFF, "release_feedback", "toy")
    for student, name in (ANN, "mine.html"), (BOB, "toy.html"):
        hub.run(student, "fetch_feedback", "toy")
        (page,) = (hub.root / student / "toy/feedback").glob("*/*")
        assert page.name == name and "Corrected." in page.read_text()
