"""Where this Python's packages are, and the system's libraries. Nothing is imported to learn it."""

import importlib.util
import json
import os
import re
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from course_utils.grading.judge.copies import is_course

# Taken now, as the judge later adds a lab's own folder.
IMPORT_PATH = [Path(entry).resolve() for entry in sys.path if entry]
STANDARD = Path(sysconfig.get_path("stdlib")).resolve()
PREFIXES = {Path(prefix).resolve() for prefix in (sys.prefix, sys.base_prefix)}
SYSTEM = """
    /usr/lib64 /lib64 /usr/lib/locale /usr/share/fonts /usr/share/zoneinfo
    /usr/local/share/fonts /etc/ld.so.cache /etc/mime.types
"""
QUOTED = re.compile(r"""["'/](\w[\w./-]{0,99})["']""")
MODULE = re.compile(r"[^\W\d]\w*(\.py|\.pyc|(\.[\w-]+)?\.so)")


def locations(package: str) -> list[Path]:
    """The file or the folders that a top-level name is imported from."""
    with suppress(ValueError, ImportError):  # such as __main__
        if spec := importlib.util.find_spec(package):
            file = [spec.origin] if spec.origin and spec.has_location else []
            return [Path(place).resolve() for place in spec.submodule_search_locations or file]
    return []


def site_folders() -> set[Path]:
    """Where the Python under this environment keeps packages, and where its user does."""
    folders = [*site.getsitepackages([sys.base_prefix]), site.getusersitepackages()]
    return {Path(folder).resolve() for folder in [*folders, f"{STANDARD}/site-packages"]}


def is_installed(folder: Path) -> bool:
    """Whether all in it is there to be imported. A folder on PYTHONPATH may hold anything."""
    if folder in (STANDARD, STANDARD / "lib-dynload") or folder.name.endswith("-packages"):
        return True
    return folder.is_file() or any(folder.glob("*.dist-info"))  # an egg, or `pip --target`


def importable(folder: Path, depth: int = 1) -> Iterator[Path]:
    """The modules and packages in it. Of a folder with no `__init__.py`, only its own modules.

    A folder that holds nothing but another, as in `google/cloud/`, is passed through.
    """
    for path in children(folder):
        is_named = path.name.isidentifier() and path.name != "__pycache__"
        if MODULE.fullmatch(path.name) or (is_named and os.access(path / "__init__.py", os.F_OK)):
            yield path
        elif is_named and depth and not is_course(path):
            inside = [child for child in children(path) if child.name != "__pycache__"]
            is_a_link = len(inside) == 1 and inside[0].is_dir() and not inside[0].is_symlink()
            yield from importable(path, depth if is_a_link else depth - 1)


def editable(folders: Iterable[Path]) -> set[str]:
    """The packages installed there with `pip install -e`, which may be on no folder of the path."""
    found = set()
    for about in (file for folder in folders for file in folder.glob("*-info/direct_url.json")):
        with suppress(OSError, ValueError):
            if json.loads(about.read_bytes()).get("dir_info", {}).get("editable"):
                found.update(about.with_name("top_level.txt").read_text().split())
    return found


def data_beside(module: Path) -> Iterator[Path]:
    """What a module that is in no package names in its code, and has beside it."""
    with suppress(OSError):
        for name in set(QUOTED.findall(module.read_text(errors="replace"))):
            if os.access(path := module.parent / name, os.F_OK) and path == path.resolve():
                yield path


def real_place(path: Path) -> Path:
    """Nix, Spack and uv can fill an environment with links, to packages or to each file of one."""
    file = path / "__init__.py" if path.is_dir() else path
    if not (path.is_symlink() or file.is_symlink()):
        return path
    return file.resolve().parent if path.is_dir() else file.resolve()


def system_files() -> Iterator[Path]:
    """Shared libraries, and the data that they read."""
    whole = [f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}", *SYSTEM.split()]
    whole += [f"{Path.home()}/{fonts}" for fonts in (".fonts", ".local/share/fonts")]
    whole += [f"{prefix}/share/zoneinfo" for prefix in PREFIXES]
    mixed = ["/usr/lib", "/usr/local/lib", *(f"{prefix}/lib" for prefix in PREFIXES)]
    mixed += filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep))
    libraries = (path for folder in mixed for path in Path(folder).glob("*.so*"))
    paths = (Path(path).resolve() for path in [*whole, *map(str, libraries)])
    return filter(os.path.exists, paths)


def children(folder: Path) -> list[Path]:
    """What is in it; nothing, if it is a file or is closed to us."""
    with suppress(OSError):
        return list(folder.iterdir())
    return []
