"""Run many independent calls, on this machine's cores or on a Dask cluster.

Either way a thread hands each call to a long-lived process of its own. So a call has a main thread
and one BLAS thread wherever it runs, and a call that crashes its process takes no other with it.
A machine's workers are forks of one process, so that they import and `prepare` only once.
"""

import gc
import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing, suppress
from itertools import islice
from multiprocessing.connection import Connection, Pipe
from multiprocessing.reduction import recv_handle, send_handle
from typing import Any, NoReturn, TypeVar

from course_utils.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_idle: list[Connection] = []


def run_all(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[Item, Future[Result]]]:
    """Yield each item with its finished call. Items are drawn as needed, so memory stays flat.

    Raises `CourseError` if a cluster is lost on the way.
    """
    waiting = iter(items)
    running: dict[Future[Result], Item] = {}
    pool = Cluster(scheduler) if scheduler else _Cores(jobs)
    with closing(pool):
        while True:
            for item in islice(waiting, 2 * (jobs or pool.width) - len(running)):
                running[pool.submit(run_one, function, item)] = item
            if not running:
                return
            for future in pool.finished(running):
                yield running.pop(future), future


def run_one(function: Callable[[Item], Result], item: Item) -> Result:
    """Call `function(item)` in a worker process."""
    request = pickle.dumps((function, item))
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _origin.new_worker()
    try:
        worker.send_bytes(request)
        result, error = worker.recv()
    except (EOFError, OSError):
        raise ChildProcessError("a worker process was killed, or crashed") from None
    _idle.append(worker)
    if error:
        raise error
    return result


def prepare(function: str, *arguments: object) -> None:
    """Make a call once, ahead of this machine's first workers, which start with what it left.

    `function` is a `module:name`, so that the caller need neither import it nor wait for it. It
    must be a mere head start, as nothing is heard of its result or its error.
    """
    if not _idle:
        _origin.send(pickle.dumps((function, arguments)))


class _Origin:
    """The process from which every worker is forked. It starts when it is first needed.

    It starts again if it has ended, or if a course's config has since changed the environment.
    """

    def __init__(self) -> None:
        self._turn = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._environment: dict[str, str] = {}

    def send(self, request: bytes) -> None:
        with self._turn, suppress(ConnectionError):
            environment = {name: value for name, value in os.environ.items() if name != "PATH"}
            is_running = self._process and self._process.poll() is None
            if not is_running or environment != self._environment:
                self._environment = environment
                self._start()
            self._line.send_bytes(request)

    def new_worker(self) -> Connection:
        ours, theirs = Pipe()
        with self._turn, theirs, suppress(ConnectionError):  # then the worker's line ends too
            self.send(b"")
            send_handle(self._line, theirs.fileno(), None)
        return ours

    def _start(self) -> None:
        self._line, theirs = Pipe()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | ONE_THREAD,
                start_new_session=True,
            )


_origin = _Origin()


class _Cores(ThreadPoolExecutor):
    """This machine, with the methods of a `Cluster`."""

    def __init__(self, jobs: int | None) -> None:
        cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
        self.width = jobs or cores or 1
        super().__init__(self.width)

    def finished(self, calls: Collection[Future]) -> set[Future]:
        return wait(calls, return_when=FIRST_COMPLETED).done

    def close(self) -> None:
        self.shutdown(wait=False, cancel_futures=True)


def _fork_workers(line: Connection) -> None:
    """The origin's life. A request is from `prepare`, or is empty and a worker's line follows."""
    gc.disable()  # importing makes little garbage, and many objects to search
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that none is left a zombie
    while True:
        if request := line.recv_bytes():
            with suppress(Exception):
                function, arguments = pickle.loads(request)
                pkgutil.resolve_name(function)(*arguments)
            continue
        gc.freeze()  # so that no worker searches it, or copies it
        with Connection(recv_handle(line)) as worker:
            if os.fork() == 0:
                line.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                _serve(worker)


def _serve(line: Connection) -> NoReturn:
    """A worker's life: answer calls until the parent's end of the line closes, even mid-call."""
    gc.enable()
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(line.recv_bytes())
        finally:
            os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        reply: tuple[Any, Exception | None]
        try:
            function, item = pickle.loads(requests.get())
            reply = function(item), None
        except Exception as error:
            error.add_note(traceback.format_exc())
            reply = None, error
        line.send(reply)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        _fork_workers(Connection(int(sys.argv[1])))
    os._exit(0)
