"""The local pool and a Dask cluster do the same work, and survive losing a worker."""

import os
import signal
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest

from course_utils import cluster as clusters
from course_utils import workers
from course_utils.classroom.gradebook import store
from course_utils.errors import CourseError
from tests import machines
from tests.toy import AUTOMATIC, ROOT

DASK = Path(sys.executable).with_name("dask")


def test_a_call_that_kills_its_process_takes_no_other_with_it():
    calls = dict(workers.run_all(eval, ["1", "__import__('os')._exit(3)", "1 / 0", "2"], jobs=2))
    errors = [type(calls[code].exception()) for code in sorted(calls)]
    assert errors == [type(None), ZeroDivisionError, type(None), ChildProcessError]


def test_new_workers_have_what_was_prepared_and_today_s_environment(monkeypatch):
    monkeypatch.setattr(workers, "_idle", [])
    workers.prepare("os:getpid")
    monkeypatch.setenv("SET_BY_A_CONFIG", "yes")
    workers.prepare("course_utils.grading.judge.head_start:from_source", ROOT / "source/huber")
    probe = "__import__('os').getenv('SET_BY_A_CONFIG'), 'scipy' in __import__('sys').modules"
    assert workers.run_one(eval, probe) == ("yes", True)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_grading_goes_on_when_a_lab_s_fork_server_is_ended(room, how):
    code = f"""
import psutil
from course_utils.grading.judge import servers
confined(job).close()
(first,) = psutil.Process().children()
first.children()[0].send_signal({int(how)})
servers._copy_for.cache_clear()
tell(run(confined(job), "result = 7"))"""
    assert machines.judge([sys.executable], room, code) == [7]


def test_a_worker_with_other_code_refuses():
    with pytest.raises(CourseError, match="another version"):
        clusters._call_as("another digest", {}, abs, -1)


@pytest.fixture
def cluster(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [DASK, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    processes = [psutil.Popen([DASK, "scheduler", *local, "--port", str(port)], **options)]
    processes += [psutil.Popen(worker, **options) for _ in range(2)]
    yield address, *processes
    for process in processes:
        if process.poll() is None:
            process.kill()


def test_a_cluster_that_loses_a_worker_gives_the_local_grades(room, cluster):
    address, _, first, second = cluster
    for number in range(8):
        total = f"import time\ntime.sleep(0.2)\ndef total(v):\n    return sum(v) + {number % 2}"
        room.hand_in(f"s{number}", room.solved(total=total))
    command = [DASK.with_name("course"), "grade", "toy", "--scheduler", address, "--jobs", "2"]
    grader = psutil.Popen(command, cwd=room.root, stdout=-1, text=True)
    busy = []
    while not busy:  # until a worker has a student process
        assert grader.poll() is None
        time.sleep(0.05)
        busy = [worker for worker in (first, second) if len(worker.children(recursive=True)) > 5]
    busy[0].kill()
    assert "8 graded now" in grader.communicate()[0]

    remote = room.table()
    room.grade(force=True, jobs=1)
    assert remote == room.table()
    assert [row["score"] for row in remote.values()] == ["7", "5"] * 4


def test_a_cluster_that_cannot_go_on_says_why_and_keeps_what_is_done(room, cluster, monkeypatch):
    address, scheduler, first, last = cluster
    first.kill()
    with monkeypatch.context() as patch:
        patch.setattr(clusters, "library_versions", lambda: {"numpy": "1.0", "absent": "2"})
        ((_, call),) = workers.run_all(abs, [-1], scheduler=address)
    with pytest.raises(CourseError, match=r"has numpy 2.*, no absent.*numpy==1.0 absent==2"):
        call.result()

    def store_and_lose_the_worker(*arguments, keep=store.store):
        keep(*arguments)
        if last.poll() is None:
            last.kill()
        monkeypatch.setattr(clusters, "PATIENCE", 0.2)

    bystander = clusters.Cluster(address)
    for student in "abcd":
        room.hand_in(student, room.solved())
    monkeypatch.setattr(store, "store", store_and_lose_the_worker)
    with pytest.raises(CourseError, match=r"has had no worker.*is kept"):
        room.grade(scheduler=address, jobs=1)
    scores = [result.score for result in room.results().values()]
    assert AUTOMATIC in scores and None in scores and 0 not in scores

    waiting = bystander.submit(abs, -1)
    monkeypatch.setattr(clusters, "PATIENCE", 60)
    scheduler.kill()
    with pytest.raises(CourseError, match=r"scheduler at .* has gone.*is kept"):
        bystander.finished([waiting])
    bystander.close()
