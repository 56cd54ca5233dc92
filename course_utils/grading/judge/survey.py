"""Work out which of this machine's files students' code may read, and which it must not."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from course_utils.grading.judge.copies import copies_among, is_course, is_our_archive
from course_utils.grading.judge.libraries import (
    IMPORT_PATH,
    PREFIXES,
    children,
    data_beside,
    editable,
    importable,
    is_installed,
    locations,
    real_place,
    site_folders,
    system_files,
)
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.statements import imported_modules
from course_utils.grading.protocol.confinement import View
from course_utils.imports import PACKAGE

OURS = {"labkit", PACKAGE.name}


def survey(lab: Lab, secrets: tuple[str, ...]) -> View:
    """They may read what can be imported, and the system's libraries, less every secret in those.

    That is `secrets`, any copy of this package or of a course, and the tests' own modules.
    """
    public = [cell.source for nb in lab.notebooks for cell in nb.code("given", "answer")]
    public += [cell.text for nb in lab.notebooks for cell in nb.plain_tests] + lab.scripts
    folders = (path for path in IMPORT_PATH if path.exists() and not is_course(path))
    changed = tuple(folder.stat().st_mtime_ns for folder in folders)
    return _survey(tuple(public), lab.modules, lab.own_modules, secrets, changed)


@lru_cache(maxsize=1)
def _survey(
    public_code: tuple[str, ...],
    modules: frozenset[str],
    own_modules: frozenset[str],
    given: tuple[str, ...],
    _changed: object,  # so that a worker that lives long sees what is installed meanwhile
) -> View:
    elsewhere = {*own_modules, *OURS}
    public = _packages(m for text in public_code for m in imported_modules(text)) - elsewhere
    imported = {path for name in public for path in locations(name)}
    other_sites = site_folders() - set(IMPORT_PATH)

    secrets = {Path(secret).resolve() for secret in given} | {PACKAGE}
    secrets |= {folder / PACKAGE.name for folder in other_sites}
    secrets |= {path for path in IMPORT_PATH if is_course(path) or is_our_archive(path.name)}
    secrets |= _loose_modules((_packages(modules) - elsewhere) | _checks()) - _loose_modules(public)

    # An environment may well lie in a course's folder, but not among its sources.
    sealed = {secret for secret in secrets if not is_course(secret)}
    folders = {f for f in IMPORT_PATH if f.exists() and f not in secrets and not _in(sealed, f)}
    installed = set(filter(is_installed, folders))
    packages = {path: real_place(path) for folder in folders for path in importable(folder)}
    linked = set(packages.values()) - packages.keys()
    linked |= set(filter(is_installed, {path.parent for path in linked}))  # for `scipy.libs`
    loose = [path for path in packages if path.suffix == ".py" and not _in(installed, path)]
    data = {path for module in loose if module not in secrets for path in data_beside(module)}
    elsewhere_installed = {path for name in editable(installed) - OURS for path in locations(name)}
    beyond = {p for p in linked | imported | data | elsewhere_installed if not _in(secrets, p)}
    system = set(system_files())
    allowed = _outermost({*installed, *packages, *beyond, *system})

    notebooks = {Path(secret).name for secret in given if secret.endswith(".ipynb")}
    samples = locations("nbgrader")  # it ships courses of its own
    copies = copies_among(allowed, installed, {*other_sites, *samples}, notebooks)
    secrets = {secret for secret in secrets | copies if os.access(secret, os.F_OK)}
    sealed |= copies
    wanted = imported | {path for path, place in packages.items() if not _in(sealed, place)}
    needed = {*map(str, folders), *map(_a_file_in, wanted)}
    scratch = Path(tempfile.gettempdir()).resolve()  # where other students' folders are
    environment = {*PREFIXES, *folders, *system} - secrets
    return View(
        readable=sorted(map(str, around({*secrets, *other_sites, scratch}, allowed))),
        listable=sorted(
            str(path) for path in _outermost(folders | beyond | system) if path.is_dir()
        ),
        needed=sorted(path for path in needed if os.access(path, os.R_OK)),
        secrets={str(path): _a_file_in(path) for path in sorted(around(environment, secrets))},
    )


def around(holes: set[Path], paths: Iterable[Path]) -> Iterator[Path]:
    """The paths less the holes. A folder that holds one is replaced by its other children."""
    holders = {parent for hole in holes if hole.exists() for parent in hole.parents}
    waiting = list(paths)
    while waiting:
        path = waiting.pop()
        if path in holes:
            continue
        if path in holders:
            waiting += (child for child in children(path) if not child.is_symlink())
        else:
            yield path


def _packages(modules: Iterable[str]) -> set[str]:
    return {module.partition(".")[0] for module in modules}


def _loose_modules(packages: set[str]) -> set[Path]:
    """Those of them that no installer put in place, and the like that those import.

    One that only the tests use is the instructor's own, and may hold answers.
    """
    found: set[Path] = set()
    installed = set(filter(is_installed, IMPORT_PATH))
    waiting = list(packages - OURS)
    while waiting:
        for path in set(locations(waiting.pop())) - found:
            if not _in(installed, path) and not is_installed(path.parent):
                found.add(path)
                waiting += _packages(m for t in _code_in(path) for m in imported_modules(t)) - OURS
    return found


def _checks() -> set[str]:
    """The loose modules that use this package, and so hold questions, if not for this lab."""
    loose = (folder for folder in IMPORT_PATH if not (is_installed(folder) or is_course(folder)))
    paths = (path for folder in loose for path in importable(folder, 0))
    names = {path.stem for path in paths} | editable(filter(is_installed, IMPORT_PATH))
    return {name for name in names - OURS if any(map(_uses_this_package, locations(name)))}


def _uses_this_package(module: Path) -> bool:
    code = (text for text in _code_in(module) if PACKAGE.name in text)
    return any(PACKAGE.name in _packages(imported_modules(text)) for text in code)


def _code_in(module: Path) -> Iterator[str]:
    for file in [module, *module.rglob("*.py")]:
        if file.suffix == ".py":
            with suppress(OSError):
                yield file.read_text(errors="replace")


def _a_file_in(path: Path) -> str:
    """The file that importing it starts with, or else any. Empty if it holds none."""
    for file in path, path / "__init__.py":
        if os.path.isfile(file):  # noqa: PTH113  (Path's raises where a folder is closed to us)
            return str(file)
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return next((str(file) for file in files if file.is_file() and not file.is_symlink()), "")


def _in(folders: set[Path], path: Path) -> bool:
    return path in folders or not folders.isdisjoint(path.parents)


def _outermost(paths: set[Path]) -> set[Path]:
    return {path for path in paths if not _in(paths, path.parent) and not path.is_symlink()}
