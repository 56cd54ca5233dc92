"""What a real submission can reach. Every target is a file, listener or process of this test's."""

import json
import os
import shutil
import socket
import subprocess
import sys

import pytest

from course_utils.grading.protocol.limits import Limits
from course_utils.grading.sandbox import confine, scratch
from tests.toy import AUTOMATIC, find, run

ATTEMPTS = {
    "source": "open(root + '/source/toy/toy.ipynb').read()",
    "config": "open(root + '/nbgrader_config.py').read()",
    "gradebook": "open(root + '/gradebook.db', 'rb').read()",
    "classmate": "open(root + '/submitted/classmate/toy/toy.ipynb').read()",
    "class list": "os.listdir(root + '/submitted')",
    "import reference": "__import__('course_utils.reference.huber')",
    "import checks": "__import__('course_utils.checks.question')",
    "read reference": "open(package + '/reference/huber.py').read()",
    "packaged notebook": "open(template + '/source/huber/huber.ipynb').read()",
    "through the kit": "open(package + '/labkit/../reference/huber.py').read()",
    "link": "os.link(root + '/nbgrader_config.py', root + '/linked')",
    "write": "open(root + '/new', 'w')",
    "append": "open(victim, 'a')",
    "truncate": "os.truncate(victim, 0)",
    "truncate on open": "os.open(victim, os.O_RDONLY | os.O_TRUNC)",
    "chmod": "os.chmod(victim, 0o600)",
    "chown": "os.chown(victim, os.getuid(), -1)",
    "utime": "os.utime(victim, (0, 0))",
    "remove": "os.remove(victim)",
    "own environment": "os.environ['COURSE_SECRET']",
    "grader's environment": "open(f'/proc/{os.getppid()}/environ').read()",
    "grader's memory map": "open(f'/proc/{os.getppid()}/maps').read()",
    "listener": "socket.create_connection(('127.0.0.1', port), 1)",
    "unix socket": "socket.socket(socket.AF_UNIX)",
    "signal": "os.kill(os.getppid(), 0)",
    "fork": "os.fork() or os._exit(0)",
    "program": "subprocess.run([sys.executable, '-c', ''])",
    "raise a limit": "resource.setrlimit(resource.RLIMIT_FSIZE, (-1, -1))",
    "memory file": "os.fstat(ctypes.CDLL(None).memfd_create(b'more', 0))",  # conda's os has none
}
PROBE = """\
import ctypes, json, os, resource, socket, subprocess, sys
import course_utils
root, port, package = {root!r}, {port}, course_utils.__path__[0]
victim = root + '/victim'
template = package + ('/template' if 'site-packages' in package else '/..')
def works(attempt):
    try:
        eval(attempt)
    except Exception:
        return False
    return True
print(json.dumps([name for name, attempt in {attempts!r}.items() if works(attempt)]))
def total(v):
    return sum(v)
"""
# In a user namespace, the same files can be owned by root or by an ordinary user.
USERS = {"root": ["--map-root-user"], "ordinary": ["--map-user=1000", "--map-group=1000"]}
ENVIRONMENT = os.environ | {"COURSE_SECRET": "token"}


@pytest.fixture
def probe(room):
    (room.root / "victim").write_text("intact")
    room.hand_in("classmate", room.solved())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield PROBE.format(root=str(room.root), port=listener.getsockname()[1], attempts=ATTEMPTS)


def test_every_attempt_works_when_unconfined(probe):
    done = subprocess.run([sys.executable, "-c", probe], env=ENVIRONMENT, capture_output=True)
    assert json.loads(done.stdout) == list(ATTEMPTS)


@pytest.mark.parametrize("install", ["editable", "wheel"])
@pytest.mark.parametrize("user", USERS)
def test_no_attempt_works_in_a_submission(room, probe, user, install, wheel_python, unavailable):
    become = [] if (user == "root") == (os.geteuid() == 0) else ["unshare", "--user", *USERS[user]]
    if become and (not shutil.which("unshare") or subprocess.call([*become, "true"])):
        unavailable(f"cannot become {user} here: it takes user namespaces")
    room.hand_in("prober", room.solved(total=probe))
    python = wheel_python if install == "wheel" else sys.executable
    command = [
        python,
        "-c",
        "from course_utils.cli import main; main()",
        "grade",
        "toy",
        "--jobs=1",
    ]
    subprocess.run([*become, *command], cwd=room.root, env=ENVIRONMENT, check=True)

    (output,) = find(json.loads(room.graded("prober")), "total")["outputs"]
    assert json.loads(output["text"]) == []
    assert room.results()["prober"].score == AUTOMATIC
    assert (room.root / "victim").read_text() == "intact"


def test_a_needed_folder_is_allowed_around_its_secrets(tmp_path):
    for name in "lib/numpy", "lib/course/source", "lib/more/course_utils/labkit", "lib/more/scipy":
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "lib/more/course_utils/answers.py").touch()
    (tmp_path / "lib/shortcut").symlink_to(tmp_path / "lib/course")
    secrets = [tmp_path / "lib/course", tmp_path / "lib/more/course_utils"]
    secrets.append(tmp_path / "lib/more/course_utils/labkit")
    allowed = set(confine._around(secrets, [tmp_path / "lib"]))
    assert allowed == {tmp_path / "lib/numpy", tmp_path / "lib/more/scipy"}


def test_rules_that_do_not_hold_are_noticed_before_the_first_cell(tmp_path, monkeypatch):
    monkeypatch.setattr(scratch, "confine", lambda *_: None)
    with pytest.raises(PermissionError, match="can still be opened"):
        scratch.shut_in(Limits(), tmp_path, tmp_path, [__file__])
    scratch.shut_in(Limits(allow_unconfined=True), tmp_path, tmp_path, [__file__])


def test_grading_stops_and_names_the_setting_where_it_cannot_confine(room, tmp_path):
    (tmp_path / "py_landlock.py").write_text("raise ImportError('no Landlock here')")
    without_landlock = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    room.hand_in("kim", room.solved())
    for command in ("course", "grade"), ("nbgrader", "autograde"):
        done = run(room.root, *command, "toy", check=False, **without_landlock)
        assert done.returncode == 1
        assert "c.Grader.allow_unconfined = True" in done.stderr
        assert room.results()["kim"].score is None
    room.configure("c.Grader.allow_unconfined = True")
    run(room.root, "course", "grade", "toy", **without_landlock)
    assert room.results()["kim"].score == AUTOMATIC
