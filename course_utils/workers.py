"""Run many independent calls, on this machine's cores or on a Dask cluster.

Either way a thread hands each call to a long-lived process of its own. So a call has a main thread
and one BLAS thread wherever it runs, and a call that crashes its process takes no other with it.
"""

import os
import pickle
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from typing import Any, TypeVar

from course_utils.cluster import Cluster

Item = TypeVar("Item")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_idle: list[subprocess.Popen[bytes]] = []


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
        command = [sys.executable, "-P", "-m", __name__]
        pipe = subprocess.PIPE
        worker = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, env=os.environ | ONE_THREAD, start_new_session=True
        )
    assert worker.stdin and worker.stdout
    try:
        pickle.dump(request, worker.stdin)
        worker.stdin.flush()
        result, error = pickle.load(worker.stdout)
    except (EOFError, BrokenPipeError):
        raise ChildProcessError(f"a worker process ended with status {worker.wait()}") from None
    _idle.append(worker)
    if error:
        raise error
    return result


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


def _serve() -> None:
    """A worker's life: answer calls until the parent's end of the pipe closes, even mid-call."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not corrupt a reply
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                requests.put(pickle.load(sys.stdin.buffer))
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
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    _serve()
