"""Fingerprints of the installed code, which change with it even when the version does not."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from course_utils.imports import PACKAGE, files_behind

NUMERICAL = ("numpy", "scipy", "cvxpy", "matplotlib", "pandas", "scikit-learn")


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


@cache
def library_versions() -> dict[str, str]:
    """The version of each installed library on which a grade or a study's result rests."""
    versions = {}
    for name in NUMERICAL:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def _digest(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()
