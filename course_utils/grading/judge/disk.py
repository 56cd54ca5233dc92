"""How much a confined process keeps on disk. It is measured from outside, as that may lie."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import suppress

from course_utils.grading.protocol.confinement import left_by

BLOCK = 4096  # what an empty file or a folder counts as
SLOW = 0.001  # seconds. A look that takes longer is followed by a pause, 20 times as long


def room_for(name: str, content: bytes) -> int:
    """The most that a file, and the folders on its path, can count as."""
    return len(content) + BLOCK * (1 + name.count("/"))


class Disk:
    """The files in its scratch folder, those that it holds open unnamed, and any of `user`'s."""

    def __init__(self, pid: int, folder: str, user: int | None) -> None:
        self._folder, self._user, self._descriptors = folder, user, f"/proc/{pid}/fd"
        self._ours = {link.name for link in self._open_files()}  # its line to the judge, and such
        self._next_look = 0.0
        os.utime(folder, (0, 0))

    def has_new_files(self) -> bool:
        """Whether any has been made in its folder. That is much quicker to learn than a size."""
        return bool(os.lstat(self._folder).st_mtime)

    def is_due(self) -> bool:
        """Whether to look again while its code runs. A look when that ends is never skipped."""
        return time.monotonic() >= self._next_look

    def exceeds(self, most: int) -> bool:
        """Whether it has more bytes than this, or has put some where they cannot be counted."""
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
        for link in self._open_files():
            if link.name not in self._ours:
                with suppress(OSError):  # it has just been closed
                    if not (about := link.stat()).st_nlink:
                        yield about.st_ino, about.st_size

    def _open_files(self) -> list[os.DirEntry[str]]:
        try:
            return list(os.scandir(self._descriptors))
        except OSError:  # not every system shows them
            return []
