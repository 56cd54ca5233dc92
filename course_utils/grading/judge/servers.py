"""The judge's lines to the fork servers. It imports little, so that they can start early."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from course_utils.grading.notebook.lab import Lab

INHERITED = """
    PATH HOME TMPDIR LANG LD_LIBRARY_PATH MPLCONFIGDIR PYTHONHOME PYTHONUSERBASE PYTHONNOUSERSITE
"""
# Taken now, as an entry may be relative and the judge later works in another folder.
PYTHONPATH = [str(Path(p).resolve()) for p in os.getenv("PYTHONPATH", "").split(os.pathsep) if p]
ENVIRONMENT = {
    "PYTHONPATH": os.pathsep.join(PYTHONPATH),
    "PYTHONHASHSEED": "0",
    "PYTHONBREAKPOINT": "0",
    "USER": "student",
    "NBGRADER_EXECUTION": "autograde",
    "MPLBACKEND": "agg",
    "JOBLIB_MULTIPROCESSING": "0",  # `n_jobs` then means one
    "MKL_THREADING_LAYER": "sequential",  # its OpenMP needs /dev/shm
    "MALLOC_ARENA_MAX": "1",  # or each thread counts as 64 MB of memory
}


@cache
def first() -> socket.socket:
    """The server that has what every lab needs. Like the others, it starts without a wait."""
    ours, theirs = socket.socketpair()
    inherited = INHERITED.split()
    environment = {k: v for k, v in os.environ.items() if k in inherited or "_NUM_THREADS" in k}
    command = [sys.executable, "-P", "-m", "course_utils.grading.sandbox"]
    with theirs:
        subprocess.Popen(
            [*command, str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
            env=environment | ENVIRONMENT,
            start_new_session=True,  # to outlive a killed grader, and clean up after it
        )
    return ours


def for_lab(lab: "Lab") -> socket.socket:
    """A copy of that, which has imported the lab's libraries. Forked judges share it."""
    modules = {name for name in lab.modules if name.partition(".")[0] not in lab.own_modules}
    if any(notebook.judged_tests for notebook in lab.notebooks):
        modules.add("labkit")  # a question asks it what was drawn
    return _with_modules(" ".join(sorted(modules)))


def new_process(lab: "Lab") -> tuple[socket.socket, int, socket.socket]:
    """A line to a fresh process, its id, and the line to its server.

    That is a copy of the lab's for this judge alone, so that its processes end if the judge does.
    If a server has ended, they are all started afresh, once.
    """
    for _ in range(2):
        server = _copy_for(for_lab(lab), os.getpid())
        line = _fork(server)
        with suppress(ConnectionError):
            if pid := server.recv(4):
                return line, int.from_bytes(pid), server
        for cached in first, _with_modules, _copy_for:
            cached.cache_clear()
    raise ChildProcessError("the fork server has ended")


def _fork(server: socket.socket) -> socket.socket:
    """A line to a new fork of the server. If the server has ended, so has the line."""
    ours, theirs = socket.socketpair()
    for end in ours, theirs:  # so that a data set crosses in one piece
        end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 2**20)
    with theirs, suppress(ConnectionError):
        socket.send_fds(server, [bytes(4)], [theirs.fileno()])
    return ours


@lru_cache(maxsize=1)  # another lab's server ends when its line is dropped
def _with_modules(modules: str) -> socket.socket:
    server = _fork(first())
    with suppress(ConnectionError):
        server.sendall(f"{modules}\n".encode())
    return server


@lru_cache(maxsize=1)
def _copy_for(server: socket.socket, _pid: int) -> socket.socket:
    """The id is only a key to the cache, so that a forked judge does not take its parent's."""
    return _fork(server)
