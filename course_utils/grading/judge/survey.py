"""Work out which of this machine's files students' code may read, and which it must not."""

import importlib.util
import os
import re
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from course_utils.grading.judge.copies import copies_among, is_course
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.statements import imported_modules
from course_utils.grading.protocol.confinement import View
from course_utils.imports import PACKAGE

# Taken now, as the judge later adds a lab's own folder.
IMPORT_PATH = [Path(entry).resolve() for entry in sys.path if entry]
STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
PREFIXES = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
SYSTEM = """
    /usr/lib64 /lib64 /usr/lib/locale /usr/share/fonts /usr/share/zoneinfo
    /etc/ld.so.cache /etc/mime.types
"""
OURS = {"labkit", PACKAGE.name}
MODULE = re.compile(r"[^\W\d]\w*(\.py|\.pyc|(\.[\w-]+)?\.so)")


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
    other_sites = _site_folders() - set(IMPORT_PATH)

    secrets = {Path(secret).resolve() for secret in given} | {PACKAGE}
    secrets |= {folder / PACKAGE.name for folder in other_sites}
    secrets |= set(filter(is_course, IMPORT_PATH))
    secrets |= _loose_modules(_packages(modules) - elsewhere) - _loose_modules(public)

    # An environment may well lie in a course's folder, but not among its sources.
    sealed = {secret for secret in secrets if not is_course(secret)}
    folders = {f for f in IMPORT_PATH if f.exists() and f not in secrets and not _in(sealed, f)}
    installed = set(filter(_is_installed, folders))
    packages = {path: _real_place(path) for folder in folders for path in _importable(folder)}
    linked = set(packages.values()) - packages.keys()
    linked |= set(filter(_is_installed, {path.parent for path in linked}))  # for `scipy.libs`
    beyond = {path for path in linked | imported if not _in(secrets, path)}
    system = set(_system())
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
        listable=sorted(str(path) for path in _outermost(folders | beyond) if path.is_dir()),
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
            waiting += (child for child in _children(path) if not child.is_symlink())
        else:
            yield path


def locations(package: str) -> list[Path]:
    """The file or the folders that a top-level name is imported from. Nothing is run."""
    with suppress(ValueError, ImportError):  # such as __main__
        if spec := importlib.util.find_spec(package):
            file = [spec.origin] if spec.origin and spec.has_location else []
            return [Path(place).resolve() for place in spec.submodule_search_locations or file]
    return []


def _site_folders() -> set[Path]:
    """Where the Python under this environment keeps packages, and where its user does."""
    folders = [*site.getsitepackages([sys.base_prefix]), site.getusersitepackages()]
    return {Path(folder).resolve() for folder in [*folders, f"{STANDARD}/site-packages"]}


def _packages(modules: Iterable[str]) -> set[str]:
    return {module.partition(".")[0] for module in modules}


def _loose_modules(packages: set[str]) -> set[Path]:
    """Those of them that no installer put in place, and the like that those import.

    One that only the tests use is the instructor's own, and may hold answers.
    """
    found: set[Path] = set()
    installed = set(filter(_is_installed, IMPORT_PATH))
    waiting = list(packages - OURS)
    while waiting:
        for path in set(locations(waiting.pop())) - found:
            if not _in(installed, path) and not _is_installed(path.parent):
                found.add(path)
                for file in (
                    path.rglob("*.py") if path.is_dir() else [path] * (path.suffix == ".py")
                ):
                    modules = imported_modules(file.read_text(errors="replace"))
                    waiting += _packages(modules) - OURS
    return found


def _is_installed(folder: Path) -> bool:
    """Whether all in it is there to be imported. A folder on PYTHONPATH may hold anything."""
    if folder in (STANDARD, STANDARD / "lib-dynload") or folder.name.endswith("-packages"):
        return True
    return folder.is_file() or any(folder.glob("*.dist-info"))  # an egg, or `pip --target`


def _importable(folder: Path, depth: int = 1) -> Iterator[Path]:
    """The modules and packages in it. Of a folder with no `__init__.py`, only its own modules."""
    for path in _children(folder):
        is_named = path.name.isidentifier() and path.name != "__pycache__"
        if MODULE.fullmatch(path.name) or (is_named and os.access(path / "__init__.py", os.F_OK)):
            yield path
        elif is_named and depth and not is_course(path):
            yield from _importable(path, depth - 1)


def _real_place(path: Path) -> Path:
    """Nix, Spack and uv can fill an environment with links, to packages or to each file of one."""
    file = path / "__init__.py" if path.is_dir() else path
    if not (path.is_symlink() or file.is_symlink()):
        return path
    return file.resolve().parent if path.is_dir() else file.resolve()


def _system() -> Iterator[Path]:
    """Shared libraries, and the data that they read."""
    whole = [f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}", *SYSTEM.split()]
    whole += [f"{prefix}/share/zoneinfo" for prefix in PREFIXES]
    mixed = ["/usr/lib", "/usr/local/lib", *(f"{prefix}/lib" for prefix in PREFIXES)]
    mixed += filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    libraries = (path for folder in mixed for path in Path(folder).glob("*.so*"))
    paths = (Path(path).resolve() for path in [*whole, *map(str, libraries)])
    return filter(os.path.exists, paths)


def _a_file_in(path: Path) -> str:
    """The file that importing it starts with, or else any. Empty if it holds none."""
    for file in path, path / "__init__.py":
        if os.path.isfile(file):  # noqa: PTH113  (Path's raises where a folder is closed to us)
            return str(file)
    files = (Path(folder, name) for folder, _, names in os.walk(path) for name in names)
    return next((str(file) for file in files if file.is_file() and not file.is_symlink()), "")


def _children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _in(folders: set[Path], path: Path) -> bool:
    return path in folders or not folders.isdisjoint(path.parents)


def _outermost(paths: set[Path]) -> set[Path]:
    return {path for path in paths if not _in(paths, path.parent) and not path.is_symlink()}
