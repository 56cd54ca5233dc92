"""The warm parent: it imports a lab's slow libraries once, then forks confined processes.

It never holds a test, an answer or a student's work. The judge sends it four bytes at a time: with
a socket, to have a process serve that; without one, the id of a process to end. When the judge lets
go, by choice or by dying, it ends them all and removes their scratch folders.
"""

import gc
import importlib
import importlib.util
import os
import pkgutil
import shutil
import signal
import site
import socket
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from course_utils.grading.protocol import services
from course_utils.grading.protocol.confinement import NO_LANDLOCK, left_by
from course_utils.grading.sandbox.syscalls import allow_list
from course_utils.grading.sandbox.user import die_with_parent, spare_user
from course_utils.imports import PACKAGE


def main(judge: socket.socket, home: Path, modules: list[str]) -> None:
    """Serve the judge until it lets go. `modules` are those that the lab imports."""
    gc.disable()  # importing makes little garbage, and many objects to search
    os.environ["IPYTHONDIR"] = str(home / "ipython")
    from course_utils.grading.sandbox import assistant, laptop, scratch, shell, student

    kernel = shell.start()
    jobs = {
        services.Student: student.Student(kernel),
        services.Assistant: assistant.Assistant(),
    }
    (kit := home / "kit").mkdir()
    _warm(modules, kit)
    _open_up(home, kit)
    laptop.forgive(lambda: kernel.is_testing)
    gc.freeze()
    gc.enable()

    folders: dict[int, Path] = {}
    try:
        while (request := socket.recv_fds(judge, 4, 1))[0]:
            message, descriptors = request[:2]
            if not descriptors:
                _end(int.from_bytes(message), folders)
                continue
            folder = Path(tempfile.mkdtemp(dir=home))
            if (pid := os.fork()) == 0:
                try:
                    judge.close()
                    _serve(descriptors[0], jobs | {services.Confined: scratch.Scratch(folder, kit)})
                finally:
                    os._exit(1)
            folders[pid] = folder
            os.close(descriptors[0])
            judge.sendall(pid.to_bytes(4))
    finally:
        for pid in list(folders):
            _end(pid, folders)


def _serve(descriptor: int, jobs: dict[Any, Any]) -> None:
    """A forked process's life: answer the judge's calls until it hangs up."""
    from course_utils.grading.protocol.channel import Channel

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


def _warm(modules: list[str], kit: Path) -> None:
    """Import the installed packages that the lab uses, and labkit if it uses that.

    A student process can read those anyway. Any other module may hold answers.
    """
    installed = [Path(path) for path in (*site.getsitepackages(), site.getusersitepackages())]
    wanted = ["py_landlock", "course_utils.grading.protocol.channel"]
    for name in modules:
        package = name.partition(".")[0]
        if package == "course_utils" or (package == "labkit" and any(kit.iterdir())):
            continue
        if package == "labkit":
            copy = shutil.copytree(PACKAGE / "labkit", kit / "labkit")
            sys.path.insert(0, str(kit))
            wanted += [module.name for module in pkgutil.walk_packages([str(copy)], "labkit.")]
            continue
        with suppress(ValueError):  # such as __main__
            spec = importlib.util.find_spec(package)
            if spec and spec.origin and any(map(Path(spec.origin).is_relative_to, installed)):
                wanted.append(name)
    for name in wanted:
        with suppress(Exception):  # whoever needs it will meet the error
            importlib.import_module(name)
    _rehearse(modules)
    sys.path.insert(0, "")


def _rehearse(modules: list[str]) -> None:
    """Do what is slow only the first time: fonts, the formula parser, CVXPY's solver look-up."""
    import matplotlib.pyplot as plt

    from course_utils.grading.sandbox.screen import picture

    if "matplotlib.pyplot" in modules:
        plt.semilogy([1, 10], [1, 10], "o-", label=r"$\hat\beta_\delta^*$")
        plt.scatter([1], [1])
        plt.legend()
        picture(plt.gcf())
        plt.close("all")
    with suppress(Exception):  # it finds libc by running a program
        sys.modules["py_landlock"].get_abi_version()
    with suppress(Exception):
        allow_list()
    if cp := sys.modules.get("cvxpy"):
        with suppress(Exception):
            cp.Problem(cp.Minimize(cp.sum_squares(cp.Variable(2)))).solve()


def _open_up(home: Path, kit: Path) -> None:
    """A process that becomes another user must still reach its own folder, and read the kit."""
    if os.geteuid() == 0:
        home.chmod(0o711)
    for path in [kit, *kit.rglob("*")]:
        path.chmod(0o755)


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


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    folder = Path(tempfile.mkdtemp(prefix="course-grading-")).resolve()
    try:
        os.chdir(folder)
        with suppress(ConnectionError):
            main(socket.socket(fileno=int(sys.argv[1])), folder, sys.argv[2:])
    finally:
        _remove(folder)
    os._exit(0)
