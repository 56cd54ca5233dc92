"""What the benchmarks share: a course with a made-up class, and a command's time and memory."""

import compileall
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from course_utils.classroom import sample, scaffold
from course_utils.classroom.course import Course
from course_utils.classroom.demo import release
from course_utils.classroom.source import read_lab
from course_utils.imports import PACKAGE

LABS = sorted(path.parent.name for path in PACKAGE.glob("checks/*/samples.toml"))
PROGRAMS = Path(sys.executable).parent
os.environ["PATH"] = f"{PROGRAMS}{os.pathsep}{os.environ['PATH']}"  # so that kernels use our Python


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: list[float]  # about once a second: the command and all that it started


def new_class(root: Path, lab: str, size: int) -> Course:
    compileall.compile_dir(PACKAGE, quiet=1)
    scaffold.init(root)
    course = Course.open(root)
    release(course, lab)
    sample.write_class(course, read_lab(course, lab), size)
    return course


def run(folder: Path, program: str, *arguments: object) -> Cost:
    """Run a command as a user would, from start-up to exit."""
    command, megabytes = [PROGRAMS / program, *map(str, arguments)], []
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = psutil.Popen(command, cwd=folder, stdout=log, stderr=subprocess.STDOUT)
        while True:
            with suppress(psutil.TimeoutExpired):
                status = process.wait(1)
                break
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                megabytes.append(sum(each.memory_full_info().pss for each in family) / 2**20)
        seconds = time.perf_counter() - start
        if status:
            log.seek(0)
            raise SystemExit(f"{program} {arguments} failed:\n{log.read()[-2000:]}")
    return Cost(seconds, megabytes)
