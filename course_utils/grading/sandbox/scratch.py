"""A process's first steps, whatever its job: fill its scratch folder, then shut itself in."""

import ctypes
import os
import random
import tempfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from course_utils.grading.protocol import services
from course_utils.grading.protocol.confinement import NO_LANDLOCK, View, Way
from course_utils.grading.protocol.limits import Limits
from course_utils.grading.sandbox.confine import confine


class Scratch(services.Confined):
    """Makes the folder this process's home. The protocol has each service's contract."""

    def __init__(self, folder: Path, kit: Path) -> None:
        self._folder, self._kit = folder, kit
        self._sent: dict[str, int] = {}  # a checksum of each file that the judge sent
        os.chdir(folder)
        os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = str(folder)
        for package in kit.iterdir():
            Path(package.name).symlink_to(package)

    def put(self, name: str, content: bytes) -> None:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink(missing_ok=True)
        self._sent[name] = 0
        self.extend(name, content)

    def extend(self, name: str, content: bytes) -> None:
        with Path(name).open("ab") as file:
            file.write(content)
        self._sent[name] = zlib.crc32(content, self._sent[name])

    def confine(self, way: Way, limits: dict[str, Any], view: dict[str, Any]) -> dict[str, Any]:
        seed_everything()
        _start_openmp()
        os.chmod, os.utime = (_skipped_in(self._folder, call) for call in (os.chmod, os.utime))
        if way != "landlock":
            (self._folder.parent / NO_LANDLOCK).touch()
        return vars(confine(way, Limits(**limits), View(**view), self._folder, self._kit))

    def written(self) -> object:
        paths = (p for p in self._folder.rglob("*") if p.is_file() and p.suffix != ".pyc")
        files = ((str(path.relative_to(self._folder)), path.read_bytes()) for path in paths)
        return {name: data for name, data in files if zlib.crc32(data) != self._sent.get(name)}


def _skipped_in(folder: Path, call: Callable[..., None]) -> Any:
    """`call`, but doing nothing to the folder's own files, so that `shutil.copy` works there.

    Landlock cannot allow modes and times to be set in one folder alone, so seccomp denies it all.
    """

    def lenient(path: Any, *arguments: Any, **keywords: Any) -> None:
        if isinstance(path, int) or not Path(os.fsdecode(path)).resolve().is_relative_to(folder):
            call(path, *arguments, **keywords)

    return lenient


def seed_everything() -> None:
    """Make unseeded work draw the same numbers, and so get the same grade, each time."""
    random.seed(0)
    np.random.seed(0)
    vars(np.random.bit_generator)["randbits"] = random.getrandbits  # `default_rng()`'s entropy


def _start_openmp() -> None:
    """Intel's and LLVM's abort if they cannot register in /dev/shm as they start, so start now."""
    for name in "libiomp5.so", "libomp.so":
        with suppress(OSError):  # the lab has not loaded it
            ctypes.CDLL(name, os.RTLD_NOLOAD).omp_get_max_threads()
            for entry in Path("/dev/shm").glob(f"__KMP_REGISTERED_LIB_{os.getpid()}_*"):
                entry.unlink()
