"""What one submission may use."""

import errno
from dataclasses import dataclass

MB = 2**20


@dataclass(frozen=True)
class Limits:
    """The settings of `c.Grader` that grading needs, which a worker can have without nbgrader."""

    cpu_seconds: float = 10  # for one cell or one test; time asleep counts, time queueing does not
    notebook_seconds: float = 120  # the same, for a run of the whole notebook with its retries
    memory_mb: int = 2048
    output_kb: int = 500  # kept from one cell
    file_mb: int = 64  # written in all
    notebook_mb: int = 50
    allow_unconfined: bool = False


class Stopped(BaseException):
    """The student process is beyond use. Not an `Exception`, so that no test can swallow it."""


def is_limit(error: BaseException) -> bool:
    """Whether this is how the limit on memory, or on a file's size, shows in a process."""
    too_large = isinstance(error, OSError) and error.errno == errno.EFBIG
    return too_large or isinstance(error, MemoryError)
