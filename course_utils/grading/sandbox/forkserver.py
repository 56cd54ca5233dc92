"""The warm parents, which import slow libraries once and then fork confined processes.

There are three generations. The first has what any lab needs, and is copied for each lab. That
imports the lab's libraries, and is copied for each judge. None ever holds a test, an answer or a
student's work. Each is asked for a fork by four bytes and a socket, which the fork then serves.
Each ends when its line closes, as it does if the judge dies, and leaves nothing behind.
"""

import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from course_utils.grading.protocol import services
from course_utils.grading.protocol.channel import Channel
from course_utils.grading.protocol.confinement import NO_LANDLOCK, left_by
from course_utils.grading.sandbox import assistant, laptop, scratch, shell, student, warm
from course_utils.grading.sandbox.user import die_with_parent, spare_user

Server = Callable[[socket.socket, Path], None]  # given its line, and a folder of its own


def main(descriptor: int) -> NoReturn:
    """Be the first server, on this socket."""
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _live(_first, descriptor)


def _first(line: socket.socket, home: Path) -> None:
    os.chdir(home)
    os.environ["IPYTHONDIR"] = str(home / "ipython")
    kernel = shell.start()
    warm.for_any_lab()
    _make_copies(line, home, partial(_for_lab, kernel))


def _for_lab(kernel: shell.Shell, line: socket.socket, home: Path) -> None:
    """Its line starts with the names of the modules that the lab imports."""
    with line.makefile("rb", buffering=0) as reader:
        modules = reader.readline().decode().split()
    (kit := home / "kit").mkdir()
    warm.for_lab(modules, kit)
    laptop.forgive(lambda: kernel.is_testing)
    gc.freeze()
    gc.enable()
    _make_copies(line, home, partial(_for_judge, kernel, kit))


def _for_judge(kernel: shell.Shell, kit: Path, line: socket.socket, home: Path) -> None:
    """It replies with each fork's id. The judge sends that back, with no socket, to end it."""
    jobs = {services.Student: student.Student(kernel), services.Assistant: assistant.Assistant()}
    folders: dict[int, Path] = {}
    try:
        while (request := socket.recv_fds(line, 4, 1))[0]:
            message, descriptors = request[:2]
            if not descriptors:
                _end(int.from_bytes(message), folders)
                continue
            folder = Path(tempfile.mkdtemp(dir=home))
            if (pid := os.fork()) == 0:
                try:
                    line.close()
                    _serve(descriptors[0], jobs | {services.Confined: scratch.Scratch(folder, kit)})
                finally:
                    os._exit(1)
            folders[pid] = folder
            os.close(descriptors[0])
            line.sendall(pid.to_bytes(4))
    finally:
        for pid in list(folders):
            _end(pid, folders)


def _make_copies(line: socket.socket, home: Path, server: Server) -> None:
    """Fork one for each socket that comes. At the end, wait for them, as their homes are here."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that none is left a zombie
    try:
        while descriptors := socket.recv_fds(line, 4, 1)[1]:
            if os.fork() == 0:
                line.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _live(server, descriptors[0], home)
            os.close(descriptors[0])
    finally:
        line.close()
        with suppress(ChildProcessError):
            os.wait()


def _live(server: Server, descriptor: int, within: Path | None = None) -> NoReturn:
    """A server's whole life, in a folder that is removed after it."""
    try:
        home = Path(tempfile.mkdtemp(prefix="course-grading-", dir=within)).resolve()
        try:
            if os.geteuid() == 0:  # a process that becomes another user must still reach its own
                home.chmod(0o711)
            with suppress(ConnectionError):
                server(socket.socket(fileno=descriptor), home)
        finally:
            _remove(home)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(0)


def _serve(descriptor: int, jobs: dict[Any, Any]) -> None:
    """A forked process's life: answer the judge's calls until it hangs up."""
    os.dup2(1, 2)  # to /dev/null, away from the TA's terminal
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    die_with_parent()
    connection = socket.socket(fileno=descriptor)
    reader = connection.makefile("rb")

    def read(size: int) -> bytes:
        data = reader.read(size)
        if len(data) < size:
            os._exit(0)
        return data

    channel = Channel(connection.sendall, read)
    for protocol, job in jobs.items():
        channel.granted |= {name: getattr(job, name) for name in services.names(protocol)}
    channel.serve()


def _end(pid: int, folders: dict[int, Path]) -> None:
    os.kill(pid, signal.SIGKILL)
    os.waitpid(pid, 0)
    folder = folders.pop(pid)
    _remove(folder)
    if os.geteuid() == 0 and folder.with_name(NO_LANDLOCK).exists():
        with suppress(OSError):  # there was no user to become
            for entry in left_by(spare_user(pid)):
                _remove(Path(entry))


def _remove(path: Path) -> None:
    try:
        (shutil.rmtree if path.is_dir() else os.unlink)(path)
    except (OSError, RecursionError):  # these are slower, but cope with any depth and permissions
        for command in ["chmod", "-R", "u+rwx"], ["rm", "-rf"]:
            subprocess.run([*command, path], check=False)
