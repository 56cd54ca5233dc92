"""The judge's hold on one confined process: start it, call it, and stop it at a limit."""

import os
import resource
import signal
import socket
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, replace
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import psutil

from course_utils.errors import CourseError
from course_utils.grading.job import Job
from course_utils.grading.judge import servers, ways
from course_utils.grading.judge.disk import BLOCK, Disk, room_for
from course_utils.grading.judge.survey import survey
from course_utils.grading.protocol import services
from course_utils.grading.protocol.channel import Channel, Message, Proxy
from course_utils.grading.protocol.confinement import Proof, View, Way
from course_utils.grading.protocol.limits import MB, Stopped, is_limit
from course_utils.labkit.core.lines import Raised

TICK = 0.05  # seconds between looks at what the process has used
ONE_TICK = struct.pack("ll", 0, int(TICK * 1e6))  # as a socket's timeout
MAX_THREADS = 64
JUDGE_SECONDS, JUDGE_MB = 10, 1024  # what the judge may use beyond the student's own allowance
SET_UP_SECONDS = 60
REWRITES = 32  # times `file_mb`, written in all. It bounds the files that cannot be seen
PIECE = 16 * MB  # of a file, in one message

Moved = TypeVar("Moved", int, bytes)
_process_of = lru_cache(maxsize=1)(psutil.Process)
_proved: dict[bool, tuple[View, Way]] = {}  # the way that was found, by `allow_unconfined`


def confined(job: Job) -> "Process":
    """A process that is shut in the strongest way that works here, and has proved it.

    Raises `CourseError`, with the cause, if none will do.
    """
    view, lenient = survey(job.lab, job.secrets), job.limits.allow_unconfined
    attempts = [(way, view) for way in ways.WAYS]
    if lenient in _proved and _proved[lenient][0] is view:  # each still tries the secrets
        attempts.insert(0, (_proved[lenient][1], replace(view, needed=[])))
    proofs = {}
    for way, tried in attempts:
        process = Process(job, way, tried)
        if ways.will_do(way, process.proof, lenient):
            _proved[lenient] = view, way
            return process
        process.close()
        proofs[way] = process.proof
    raise ways.refusal(proofs, view)


class Process(Channel):
    """A confined process with the lab's files in its folder. Call it only inside `allowance`.

    It serves as a `student` or as an `assistant`, and never as both.
    """

    def __init__(self, job: Job, way: Way, view: View) -> None:
        super().__init__(self._write, self._read)
        self.limits = job.limits
        self.seconds = 0.0  # used in the latest allowance
        self._cpu_before = 0.0  # what it had used in all when that ended
        self.folder = cast(services.Confined, self._proxy(services.Confined))
        self.student = cast(services.Student, self._proxy(services.Student))
        self.assistant = cast(services.Assistant, self._proxy(services.Assistant))
        self._unread = bytearray()
        self._may_write = float("inf")
        self._may_keep = job.limits.file_mb * MB + BLOCK  # and the link to its kit
        self._disk: Disk | None = None
        self._socket, pid, self._server = servers.new_process(job.lab)
        self._process = psutil.Process(pid)
        for timeout in socket.SO_RCVTIMEO, socket.SO_SNDTIMEO:  # Python's own costs a call more
            self._socket.setsockopt(socket.SOL_SOCKET, timeout, ONE_TICK)
        try:
            with self.allowance(SET_UP_SECONDS):
                self.send_files(job.lab.files)
                self.proof = Proof(**self.folder.confine(way, asdict(job.limits), vars(view)))
        except (Raised, Stopped) as error:
            self.close()
            raise CourseError(f"A process for students' code could not start: {error}") from None
        user = self._process.uids().real
        roams = way != "landlock" and user != os.getuid()
        self._disk = Disk(self._process.pid, self.proof.folder, user if roams else None)

    def send_files(self, files: dict[str, bytes]) -> None:
        """Put these in its folder. They do not count against the limit on what it writes."""
        self._may_write = float("inf")
        self._may_keep += sum(map(room_for, files, files.values()))
        try:
            for name, content in files.items():
                self.folder.put(name, content[:PIECE])
                for start in range(PIECE, len(content), PIECE):
                    self.folder.extend(name, content[start : start + PIECE])
        finally:
            self._may_write = self._written() + REWRITES * self.limits.file_mb * MB

    def close(self) -> None:
        """End the process, and have its scratch folder removed."""
        self._socket.close()
        self._server.sendall(self._process.pid.to_bytes(4))

    @contextmanager
    def allowance(self, seconds: float) -> Iterator[None]:
        """Raise `Stopped` if the calls made inside go past a limit, on either side."""
        self._allowed, self._asleep = seconds, 0.0
        self._started = self._looked = time.monotonic()
        try:
            with _judge_limits(seconds + JUDGE_SECONDS, self.limits.memory_mb + JUDGE_MB):
                yield
            self._count_new_files()
        finally:
            cpu = self._cpu()
            self.seconds, self._cpu_before = self._used(cpu), cpu

    def count_holdings(self) -> None:
        """Raise `Stopped` if it has too many threads, or too much on disk."""
        self._count_threads()
        self._count_new_files()

    def outcome(self, reply: Message) -> tuple[Any, dict]:
        """As for any channel, but an error that means a limit was hit becomes `Stopped`."""
        try:
            return super().outcome(reply)
        except MemoryError:  # its own, or the judge's on what it sent
            raise Stopped(f"It went past the memory limit of {self.limits.memory_mb} MB.") from None
        except OSError as error:
            if is_limit(error):
                raise self._wrote_too_much() from None
            raise

    def _proxy(self, protocol: type) -> SimpleNamespace:
        return SimpleNamespace(
            **{name: Proxy(self, name, name) for name in services.names(protocol)}
        )

    def _write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._watching(self._socket.send, rest) :]

    def _read(self, size: int) -> bytes:
        while len(self._unread) < size:
            wanted = max(MB // 16, size - len(self._unread))
            self._unread += self._watching(self._socket.recv, wanted)
        data = bytes(memoryview(self._unread)[:size])
        del self._unread[:size]
        return data

    def _watching(self, transfer: Callable[[Any], Moved], argument: object) -> Moved:
        """Send or receive something, and meanwhile hold the process to its limits."""
        while True:
            if time.monotonic() - self._looked >= TICK:
                self._enforce()
            try:
                if moved := transfer(argument):
                    return moved
            except BlockingIOError:  # a tick has passed
                if self._process.status() == psutil.STATUS_SLEEPING:
                    self._asleep += TICK
                continue
            except ConnectionError:
                pass
            raise Stopped("It ended the Python process.")

    def _enforce(self) -> None:
        self._looked = time.monotonic()
        backstop = 60 + 30 * self._allowed  # for a process that neither runs nor sleeps
        if self._used(self._cpu()) > self._allowed or self._looked - self._started > backstop:
            raise Stopped(f"It ran past the CPU time limit of {self._allowed:g} s.")
        self._count_threads()
        is_full = self._disk and self._disk.is_due() and self._disk.exceeds(self._may_keep)
        if is_full or self._written() > self._may_write:
            raise self._wrote_too_much()

    def _count_threads(self) -> None:
        if self._process.num_threads() > MAX_THREADS:
            raise Stopped(f"It went past the limit of {MAX_THREADS} threads.")

    def _count_new_files(self) -> None:
        if self._disk and self._disk.has_new_files() and self._disk.exceeds(self._may_keep):
            raise self._wrote_too_much()

    def _written(self) -> int:
        with suppress(AttributeError, psutil.Error):  # not every system counts this
            return self._process.io_counters().write_chars
        return 0

    def _wrote_too_much(self) -> Stopped:
        return Stopped(f"It went past the file size limit of {self.limits.file_mb} MB.")

    def _cpu(self) -> float:
        return sum(self._process.cpu_times()[:2])

    def _used(self, cpu: float) -> float:
        return max(cpu - self._cpu_before, self._asleep)


@contextmanager
def _judge_limits(seconds: float, memory_mb: int) -> Iterator[None]:
    """Bound the judge itself, whose work grows with what a student process sends it."""

    def stop(*_: object) -> None:
        raise Stopped("Checking it ran past the CPU time limit.")

    signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    before = resource.getrlimit(resource.RLIMIT_AS)
    with suppress(ValueError):  # the system has a lower limit already
        room = _process_of(os.getpid()).memory_info().vms + memory_mb * MB
        resource.setrlimit(resource.RLIMIT_AS, (room, before[1]))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        resource.setrlimit(resource.RLIMIT_AS, before)
