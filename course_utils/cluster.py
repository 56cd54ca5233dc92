"""A Dask cluster, as an executor that says so when it can no longer do the work."""

import logging
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from typing import Any

from course_utils.errors import CourseError
from course_utils.version import fingerprint, library_versions

PATIENCE = 60  # seconds for a worker to come, or to come back
KEPT = "What had finished is kept: run the command again for the rest."
OTHER_CODE = "A worker has another version of course_utils: install the same one on every machine."


class Cluster:
    """Its methods raise `CourseError` once the scheduler, or the last worker, is gone."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise CourseError("--scheduler needs Dask: `pip install distributed`.") from None
        for name in "distributed", "distributed.client":  # we say what went wrong, in a sentence
            logging.getLogger(name).setLevel(logging.CRITICAL)
        self._address = address
        try:
            self._client = Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=PATIENCE)
        except (OSError, ValueError) as error:
            raise CourseError(f"No Dask cluster with a worker at {address}: {error}") from None
        # Asked first, as a worker with other code may not even be able to read a call.
        answers = self._client.run(fingerprint, on_error="return").values()
        if any(answer != fingerprint() and not isinstance(answer, OSError) for answer in answers):
            self.close()
            raise CourseError(OTHER_CODE)
        self._executor = self._client.get_executor(pure=False)
        self.width = sum(self._client.nthreads().values())

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future:
        """Have a worker make this call, if it has our code and our libraries."""
        with self._reaching():
            return self._executor.submit(
                _call_as, fingerprint(), library_versions(), function, *arguments
            )

    def finished(self, calls: Collection[Future]) -> set[Future]:
        """Wait until some of these calls have ended, and return those."""
        with self._reaching():
            while not (ended := wait(calls, 1, FIRST_COMPLETED).done):
                try:
                    self._client.wait_for_workers(1, timeout=PATIENCE)
                except TimeoutError:
                    raise CourseError(
                        f"The cluster at {self._address} has had no worker for {PATIENCE} s. {KEPT}"
                    ) from None
            if not (done := {call for call in ended if not call.cancelled()}):
                raise ConnectionError  # only the loss of the scheduler cancels a call
            return done

    def close(self) -> None:
        """Let go of the cluster, which cancels what is left."""
        self._client.close()

    @contextmanager
    def _reaching(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, OSError) or self._client.status != "running":
                raise CourseError(f"The scheduler at {self._address} has gone. {KEPT}") from None
            raise


def _call_as(
    code: str, libraries: dict[str, str], function: Callable[..., Any], *arguments: Any
) -> Any:
    if code != fingerprint():
        raise CourseError(OTHER_CODE)
    here = library_versions()
    if others := [name for name in libraries if here.get(name) != libraries[name]]:
        has = ", ".join(f"{name} {here[name]}" if name in here else f"no {name}" for name in others)
        pins = " ".join(f"{name}=={libraries[name]}" for name in others)
        raise CourseError(
            f"A worker has {has}, which could change results. Run `pip install {pins}` there, and "
            f"start it again. {KEPT}"
        )
    return function(*arguments)
