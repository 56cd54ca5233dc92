"""How much a confined process keeps on disk. It is measured from outside, as that may lie."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from course_utils.grading.protocol.confinement import left_by

BLOCK = 4096  # what an empty file or a folder counts as
SLOW = 0.001  # seconds. A look that takes longer is followed by a pause, 20 times as long


def room_for(name: str, content: bytes) -> int:
    """The most that a file, and the folders on its path, can count as."""
    return len(content) + BLOCK * (1 + name.count("/"))


class Disk:
    """The files in its scratch folder, those that it holds open unnamed, and any of `user`'s."""

    def __init__(self, pid: int, folder: str, user: int | None) -> None:
        self._pid, self._folder, self._user = pid, folder, user
        self._next_look = 0.0

    def exceeds(self, most: int) -> bool:
        """Whether it has more bytes than this, or has put some where they cannot be counted."""
        if time.monotonic() < self._next_look:
            return False
        started, total = time.thread_time(), 0
        try:
            for size in self._sizes():
                if (total := total + size) > most:
                    return True
        except OSError:
            return True
        if (taken := time.thread_time() - started) > SLOW:
            self._next_look = time.monotonic() + 20 * taken
        return False

    def _sizes(self) -> Iterator[int]:
        waiting = [entry.path for entry in os.scandir(self._folder)]
        waiting += [entry.path for entry in left_by(self._user)] if self._user else []
        while waiting:
            with suppress(FileNotFoundError, NotADirectoryError):  # it is still running
                about = os.lstat(path := waiting.pop())
                if stat.S_ISDIR(about.st_mode):
                    waiting += [entry.path for entry in os.scandir(path)]
                yield max(about.st_size, BLOCK)
        yield from dict(self._unnamed()).values()

    def _unnamed(self) -> Iterator[tuple[int, int]]:
        with suppress(OSError):  # not every system shows them
            for link in os.scandir(Path("/proc", str(self._pid), "fd")):
                with suppress(FileNotFoundError):
                    if not (about := link.stat()).st_nlink:
                        yield about.st_ino, about.st_size
