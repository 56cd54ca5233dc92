"""Other machines, made of this one: a kernel that lacks some calls, and a Python of our own."""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager
from pathlib import Path

from course_utils.grading.job import Job
from course_utils.workers import ONE_THREAD

WITHOUT = """\
import os, sys, pyseccomp
calls = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
for name in sys.argv[1].split():
    calls.add_rule(pyseccomp.ERRNO(int(sys.argv[2])), name)
calls.load()
os.execvp(sys.argv[3], sys.argv[3:])"""
LANDLOCK = "landlock_create_ruleset landlock_add_rule landlock_restrict_self"
JUDGE = """\
import json, pickle, sys
from dataclasses import replace
from course_utils.errors import CourseError
from course_utils.grading.judge.process import confined
from course_utils.grading.protocol.limits import Stopped
job = pickle.load(sys.stdin.buffer)
lenient = replace(job, limits=replace(job.limits, allow_unconfined=True))
def refusal(job):
    try:
        confined(job).close()
    except CourseError as error:
        return str(error)
def run(process, code):
    try:
        with process.allowance(10):
            process.student.run(code, code, "given", "", lambda _: None, 0, "")
            return (process.student.lookup("result") or [None])[0]
    except Stopped as stop:
        return str(stop)
def tell(*values):
    print(json.dumps(values))
"""


def without(calls, error=errno.ENOSYS):
    """The start of a command for which these system calls fail; or with 0, seem to work."""
    return [sys.executable, "-c", WITHOUT, calls, str(error)]


def judge(python, room, code, **environment):
    """What `code` tells, run as the room's judge by this command. That is cheaper than grading."""
    job = Job(room.lab, room.course.settings.limits, room.course.secrets)
    done = subprocess.run(
        [*python, "-P", "-c", JUDGE + code],
        input=pickle.dumps(job),
        capture_output=True,
        env=os.environ | ONE_THREAD | {name: str(value) for name, value in environment.items()},
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads(done.stdout)


@contextmanager
def public_folder():
    """A folder that any user can reach, as pytest's own are private."""
    with tempfile.TemporaryDirectory(prefix="course-test-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder).resolve()


def clone_python(prefix):
    """This Python and its packages, less ours, at `prefix`. Its own home may be closed to others.

    The files are hard links where they can be, so change only its folders.
    """
    standard, packages = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
    library = prefix / "lib" / standard.name
    unused = {"site-packages", "test", "idlelib", "playwright", "mypy", "mypyc", "babel", "jedi"}
    _link([*Path(sys.base_prefix, "lib").glob("*.so*")], prefix / "lib")
    _link([path for path in standard.iterdir() if path.name not in unused], library)
    theirs = (path for path in packages.iterdir() if "robust_regression" not in path.name)
    _link([path for path in theirs if path.name not in unused], library / "site-packages")
    (prefix / "bin").mkdir()
    return Path(shutil.copy(os.path.realpath(sys.executable), prefix / "bin/python"))


def _link(paths, folder):
    folder.mkdir(parents=True, exist_ok=True)
    for how in "-al", "-af":
        if not paths or not subprocess.call(["cp", how, *paths, folder], stderr=subprocess.DEVNULL):
            return
    raise OSError(f"cannot fill {folder}")
