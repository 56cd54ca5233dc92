"""What the judge asks of confinement, and what a process reports once it has tried."""

import os
import stat
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

# What keeps a process from files: Landlock; their modes, as a user who owns none; or nothing.
Way = Literal["landlock", "modes", "open"]

# Without Landlock, anyone may write here.
SHARED_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm", "/dev/mqueue", "/run/lock")
LIKE_TMP = stat.S_IFDIR | 0o1777  # the mode of any more such folders in those
NO_LANDLOCK = "no-landlock"  # a file by which the fork server knows to clear them


@dataclass(frozen=True)
class View:
    """This machine's files, as students' code should find them."""

    readable: list[str]  # files, and folders with all that is in them
    listable: list[str]  # folders in which names can be seen, as importing needs
    needed: list[str]  # a sample of both, which must open
    secrets: dict[str, str]  # each with a file in it, if it has one, which must not


@dataclass(frozen=True)
class Proof:
    """What a process found on shutting itself in. No student's code has run in it yet."""

    folder: str  # its scratch folder
    failed: dict[str, str]  # the protections that are not on, each with the cause
    denied: list[str]  # what it needs, and cannot open
    exposed: list[str]  # the secrets that it can


def left_by(user: int) -> Iterator[os.DirEntry[str]]:
    """What a process with this user and group has made in the shared folders."""
    waiting = list({*SHARED_FOLDERS, tempfile.gettempdir()})
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):
                    about = entry.stat(follow_symlinks=False)
                    if about.st_uid == about.st_gid == user:
                        yield entry
                    elif (about.st_uid, about.st_mode) == (0, LIKE_TMP):
                        waiting.append(entry.path)
