"""Fingerprints of the installed code, which change with it even when the version does not."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from course_utils.imports import PACKAGE, files_behind


@cache
def fingerprint() -> str:
    """A digest of all the package's Python files."""
    return _digest(PACKAGE.rglob("*.py"))


@cache
def grader_fingerprint(modules: frozenset[str]) -> str:
    """A digest of the code that grades a lab which imports these modules, and of no other lab's."""
    shared = [
        path for name in ("grading", "labkit/core") for path in (PACKAGE / name).rglob("*.py")
    ]
    return _digest({*shared, *files_behind(modules)})


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()
