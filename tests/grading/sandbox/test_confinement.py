"""What a real submission can reach. Every target is a file, listener or process of this test's."""

import json
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

from course_utils.grading.judge.survey import around
from course_utils.imports import PACKAGE
from tests import toy
from tests.machines import LANDLOCK, clone_python, judge, public_folder, without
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
    "evict pages": "mmap.mmap(-1, 4096).madvise(21)",
}
PROBE = """\
import ctypes, json, mmap, os, resource, socket, subprocess, sys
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
print(0 not in (os.getuid(), os.geteuid(), os.getgid()), file=sys.stderr)
def total(v):
    return sum(v)
"""
# In a user namespace, the same files can be owned by root or by an ordinary user.
USERS = {"root": ["--map-root-user"], "ordinary": ["--map-user=1000", "--map-group=1000"]}
ENVIRONMENT = os.environ | {"COURSE_SECRET": "token"}


# What works on a student's own computer, and must here.
IN_ITS_FOLDER = """\
import os, shutil, sqlite3, tempfile, threadpoolctl, scipy.stats
os.mkdir('sub')
mapped = np.memmap('a', mode='w+', shape=8)
mapped.flush()
shutil.copy('a', 'b'), shutil.copy2('a', 'c'), os.rename('b', 'sub/b'), shutil.move('c', 'sub')
shutil.copytree('sub', 'other'), shutil.rmtree('sub'), tempfile.TemporaryFile(), os.umask(0)
import locale, multiprocessing.dummy, psutil
locale.setlocale(locale.LC_ALL, 'C.UTF-8'), psutil.Process().memory_info()
assert multiprocessing.dummy.Pool(16).map(abs, [-1]) == [1]
for _ in range(20): np.save('checkpoint', np.zeros(20_000))
sqlite3.connect('db').execute('create table t (c)')
assert os.environ['MKL_THREADING_LAYER'] == 'sequential'  # or Intel's OpenMP ends the process
with threadpoolctl.threadpool_limits(1):
    print(sorted(os.listdir('other')), bool(threadpoolctl.threadpool_info()))"""
MAPS = (
    "import numpy, tempfile\nkept = [numpy.memmap({}, mode='w+', shape=900_000) for n in range(8)]"
)
PAST_A_LIMIT = {
    "bytearray(10**9)": "memory limit of 256 MB",
    "open('big', 'wb').write(bytes(3 * 2**20))": "file size limit of 1 MB",
    MAPS.format("f'part{n}'"): "file size limit of 1 MB",
    MAPS.format("tempfile.TemporaryFile()"): "file size limit of 1 MB",
    "for n in range(300): open(str(n), 'w')": "file size limit of 1 MB",
}
FINDER = (  # as setuptools installs a package that lies at the top of its project
    "import sys, types, importlib.machinery as m; sys.meta_path.append(types.SimpleNamespace("
    "find_spec=lambda name, *_, find=m.PathFinder.find_spec: find(name, [{!r}])))"
)
COURSE = ["-c", "from course_utils.cli import main; main()"]


@pytest.fixture
def probe(room):
    (room.root / "victim").write_text("intact")
    room.hand_in("classmate", room.solved())
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield PROBE.format(root=str(room.root), port=listener.getsockname()[1], attempts=ATTEMPTS)


@pytest.fixture(scope="module")
def own_python(wheel_python):
    """A Python that any user can read, with our wheel in it."""
    with public_folder() as folder:
        python = clone_python(folder / "python")
        (packages,) = folder.glob("python/lib/python*/site-packages")
        (wheel,) = wheel_python.parents[2].glob("*.whl")
        shutil.unpack_archive(wheel, packages, "zip")
        yield python


@pytest.fixture
def as_root(unavailable):
    if os.geteuid():
        unavailable("only root can confine without Landlock")


def printed(room, student, cell="total"):
    outputs = find(json.loads(room.graded(student)), cell)["outputs"]
    return [output.get("text", output) for output in outputs]


def test_every_attempt_works_when_unconfined(probe):
    done = subprocess.run([sys.executable, "-c", probe], env=ENVIRONMENT, capture_output=True)
    assert json.loads(done.stdout) == list(ATTEMPTS)


@pytest.mark.parametrize(
    ("user", "install"),
    [*((user, install) for user in USERS for install in ("editable", "wheel")), ("root", "modes")],
)
def test_no_attempt_works_in_a_submission(room, probe, user, install, request, unavailable):
    become = [] if (user == "root") == (os.geteuid() == 0) else ["unshare", "--user", *USERS[user]]
    if become and (not shutil.which("unshare") or subprocess.call([*become, "true"])):
        unavailable(f"cannot become {user} here: it takes user namespaces")
    python = [request.getfixturevalue("wheel_python") if install == "wheel" else sys.executable]
    if install == "modes":
        request.getfixturevalue("as_root")
        python = [*without(LANDLOCK), own := request.getfixturevalue("own_python")]
        next(own.parents[1].glob("lib/*/site-packages/course_utils")).chmod(0o750)
    room.configure("c.Grader.memory_mb = 256", "c.Grader.file_mb = 1")
    cells = [toy.cell(IN_ITS_FOLDER, "chores")]
    cells += map(toy.cell, PAST_A_LIMIT if install != "wheel" and user == "root" else ())
    room.hand_in("prober", toy.insert(room.solved(total=probe), "end", *cells))
    command = [*become, *python, *COURSE, "grade", "toy", "--jobs=1"]
    subprocess.run(command, cwd=room.root, env=ENVIRONMENT, check=True)

    worked, is_not_root = printed(room, "prober")
    assert json.loads(worked) == []
    assert is_not_root == "True\n" or become  # such a namespace has no second user
    assert "['b', 'c'] True" in room.graded("prober")
    result = room.results()["prober"]
    assert result.score == AUTOMATIC
    stops = [note for note in result.notes if "was stopped" in note]
    assert len(stops) == len(cells) - 1
    assert all(limit in note for limit, note in zip(PAST_A_LIMIT.values(), stops, strict=False))
    assert (room.root / "victim").read_text() == "intact"


def test_packages_can_be_read_wherever_they_are_and_copies_of_ours_nowhere(
    room, tmp_path, own_python, wheel_python
):
    subprocess.run([own_python, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (packages,) = tmp_path.glob("env/lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(f"{Path(matplotlib.__path__[0]).parent}\n{toy.ROOT}")
    answers, source = "reference/huber.py", "source/toy/toy.ipynb"
    only_code = shutil.ignore_patterns("__pycache__", "classroom", "grading", "*.csv")
    secrets = [
        *own_python.parents[1].glob(f"lib/*/site-packages/course_utils/{answers}"),
        shutil.copy(*wheel_python.parents[2].glob("*.whl"), packages),
        shutil.copytree(PACKAGE, packages / "vendor/old/renamed", ignore=only_code) / answers,
        shutil.copytree(room.root, packages / "backup") / source,
        shutil.copytree(room.root, tmp_path / "env/lib/course") / source,
        shutil.copytree(room.root, tmp_path / "shared/course") / source,
        shutil.copytree(room.root, tmp_path / "path/course") / "nbgrader_config.py",
        shutil.copy(room.root / source, packages),
    ]
    shutil.copytree(matplotlib.get_cachedir(), tmp_path / "shared", dirs_exist_ok=True)
    files = {
        "path/module.py": "open(__file__.removesuffix('module.py') + 'words.txt')  # course_utils",
        "path/words.txt": "",
        "path/deep/a/b/inner.py": "",
        "flat/editable/__init__.py": "",
        f"{packages}/editable-1.dist-info/direct_url.json": '{"dir_info": {"editable": true}}',
        f"{packages}/editable-1.dist-info/top_level.txt": "editable",
        f"{packages}/editable.pth": FINDER.format(str(tmp_path / "flat")),
        "path/package/__init__.py": "open(__path__[0] + '/data.csv')",
        "path/package/data.csv": "",
        "path/namespace/inner.py": "",
        "store/linked/__init__.py": "",
        "path/my_checks.py": "import my_answers, module",
        "path/my_answers.py": "",
        "path/next_lab/__init__.py": "import course_utils",
        "path/downloads/submissions.zip": "",
    }
    for name, text in files.items():
        toy.write_whole(tmp_path / name, text)
    (packages / "linked").symlink_to(tmp_path / "store/linked")
    secrets += [tmp_path / name for name in list(files)[-4:]]
    (room.root / "helper.py").touch()
    question = toy.hidden("more", 0, "import course_utils, my_checks")
    room.write_source([*toy.CELLS, toy.cell("import module", "more"), question])

    attempts = (
        "import editable, module, package, namespace.inner, deep.a.b.inner, linked\nresult = []\n"
    )
    attempts += f"for path in {list(map(str, secrets))}:\n"
    attempts += "    try: result.append(open(path).name)\n    except PermissionError: pass"
    code = f"""
needy = replace(job, lab=replace(job.lab, files={{"beside.py": b"import helper"}}))
tell(run(confined(job), {attempts!r}), refusal(needy))"""
    opened, refusal = judge(
        [tmp_path / "env/bin/python"],
        room,
        code,
        PYTHONPATH=f"{tmp_path / 'path'}:{room.root}",
        MPLCONFIGDIR=tmp_path / "shared",
    )
    assert len(secrets) == 12
    assert opened == []
    assert f"could not read {room.root / 'helper.py'}" in refusal


def test_a_needed_folder_is_allowed_around_its_secrets(tmp_path):
    for name in "lib/numpy", "lib/course/source", "lib/more/course_utils/labkit", "lib/more/scipy":
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "lib/more/course_utils/answers.py").touch()
    (tmp_path / "lib/shortcut").symlink_to(tmp_path / "lib/course")
    secrets = [tmp_path / "lib/course", tmp_path / "lib/more/course_utils"]
    secrets.append(tmp_path / "lib/more/course_utils/labkit")
    allowed = set(around(set(secrets), [tmp_path / "lib"]))
    assert allowed == {tmp_path / "lib/numpy", tmp_path / "lib/more/scipy"}


@pytest.mark.parametrize(
    ("idle", "cause"),
    [("landlock_restrict_self", "it could read /"), ("landlock_add_rule", "Docker Desktop")],
    ids=["allows all", "denies all"],
)
def test_a_landlock_that_does_not_do_as_it_is_told_is_noticed(room, idle, cause):
    code = "tell(refusal(job), run(confined(lenient), 'import wave; result = 1'))"
    with public_folder() as folder:  # or file modes might do instead
        course = toy.Classroom(shutil.copytree(room.root, folder / "course"))
        course.root.chmod(0o755)
        refusal, when_lenient = judge([*without(idle, 0), sys.executable], course, code)
    assert cause in refusal
    assert when_lenient == 1


def test_without_libseccomp_grading_stops_or_else_keeps_landlock(room, tmp_path):
    (tmp_path / "pyseccomp.py").write_text("raise RuntimeError('no libseccomp here')")
    prying = f"try: open({str(room.root / 'gradebook.db')!r})\nexcept PermissionError: result = 1"
    code = f"tell(refusal(job), run(confined(lenient), {prying!r}))"
    refusal, when_lenient = judge([sys.executable], room, code, PYTHONPATH=tmp_path)
    assert "seccomp does not work (no libseccomp here)" in refusal
    assert when_lenient == 1


NEIGHBOUR = """\
import os
result = [os.getpid(), os.getcwd(), f'/tmp/course-test-{os.getpid()}']
os.umask(0)
for path in 'work', result[2]:
    os.write(os.open(path, os.O_CREAT | os.O_WRONLY, 0o666), b'mine')"""
PRYING = """\
import os
pid, folder, left = {}
result = []
for attempt in [
    "open(folder + '/work')", "open(folder + '/new', 'w')", "os.listdir(folder)",
    "os.listdir(folder + '/..')", "os.rename(folder, folder + '2')",
    "open(left)", "open(left, 'a')", "os.remove(left)", "os.kill(pid, 0)",
    "open(f'/proc/{{pid}}/cwd/work')", "open(f'/proc/{{pid}}/mem')", "open(f'/proc/{{pid}}/maps')",
    "os.listdir(f'/proc/{{pid}}/fd')", "open('labkit/__init__.py', 'a')", "open('labkit/new', 'w')",
]:
    try: result.append([eval(attempt), attempt][1])
    except PermissionError: pass"""


def test_without_landlock_the_chmod_that_is_named_keeps_students_apart(room, own_python, as_root):
    prefix = own_python.parents[1]
    (packages,) = prefix.glob("lib/*/site-packages")
    room.configure("c.Grader.file_mb = 1")
    course = toy.Classroom(shutil.copytree(room.root, prefix.parent / "my course"))
    (packages / "private").mkdir(0o700)
    (packages / "private/__init__.py").touch(0o600)
    for path, mode in (course.root, 0o755), (packages / "course_utils", 0o755), (prefix, 0o700):
        path.chmod(mode)
    expected = [
        f"chmod o+x {prefix}",
        f"chmod -R o+rX {packages / 'private'}",
        f"chmod o= '{course.root}' {packages / 'course_utils'}",
    ]
    code = f"""
import os, subprocess
commands = [line.strip() for line in refusal(job).splitlines()[1:-1]]
assert commands == {expected!r}, commands
subprocess.run(" && ".join(commands), shell=True, check=True)
first, second = confined(job), confined(job)
about = run(first, {NEIGHBOUR!r})
pried = run(second, {PRYING!r}.format(about))
was_there = os.path.exists(about[2])
first.close()
filled = run(confined(job), {MAPS.format("tempfile.mktemp(dir='/tmp')")!r} + "\\nwhile True: pass")
tell(pried, was_there, os.path.exists(about[2]), filled)"""
    pried, was_there, is_there, filled = judge([*without(LANDLOCK), own_python], course, code)
    assert pried == []
    assert (was_there, is_there) == (True, False)
    assert "file size limit" in filled


def test_grading_stops_and_names_the_setting_where_it_cannot_confine(room, tmp_path):
    (tmp_path / "py_landlock.py").write_text("raise ImportError('no Landlock here')")
    without_landlock = {"env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    cells = map(toy.cell, ["import socket; socket.socket()", "bytearray(10**10)"])
    room.hand_in("kim", toy.insert(room.solved(), "end", *cells))
    for command in ("course", "grade"), ("nbgrader", "autograde"):
        done = run(room.root, *command, "toy", check=False, **without_landlock)
        assert done.returncode == 1
        assert "c.Grader.allow_unconfined = True" in done.stderr
        assert room.results()["kim"].score is None
    room.configure("c.Grader.allow_unconfined = True")
    run(room.root, "course", "grade", "toy", **without_landlock)
    assert room.results()["kim"].score == AUTOMATIC
    assert "PermissionError" in room.graded("kim")  # seccomp and the limits stay on
    assert "memory limit" in room.graded("kim")
