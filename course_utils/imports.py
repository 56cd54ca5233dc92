"""Which of this package's files some code needs, found without running any of it."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent


def modules_in(node: ast.AST, package: str = "") -> Iterator[str]:
    """The modules that a node imports. `from a import b` gives `a`, and `a.b` in case it is one.

    A relative import is read against `package`.
    """
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom) and (package or not node.level):
        parents = package.rsplit(".", node.level - 1)[:1] if node.level else []
        module = ".".join([*parents, node.module] if node.module else parents)
        yield module
        yield from (f"{module}.{alias.name}" for alias in node.names if alias.name != "*")


def files_behind(modules: Iterable[str]) -> set[Path]:
    """The files of ours that these modules are, those that they import, and the data they name.

    `labkit` counts as `course_utils.labkit`. Other names are passed over.
    """
    found: set[Path] = set()
    waiting = list(modules)
    while waiting:
        path = _file_of(waiting.pop())
        if path and path not in found:
            imported, data = _needs(path)
            found |= {path, *data}
            waiting += imported
    return found


def _file_of(module: str) -> Path | None:
    parts = module.split(".")
    if parts[0] not in ("labkit", PACKAGE.name):
        return None
    stem = PACKAGE.joinpath(*(parts if parts[0] == "labkit" else parts[1:]))
    return next(filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")]), None)


@cache
def _needs(path: Path) -> tuple[list[str], list[Path]]:
    """The modules that a file imports, and the files beside it that it names."""
    package = ".".join(path.parent.relative_to(PACKAGE.parent).parts)
    modules, strings = [], set()
    for node in ast.walk(ast.parse(path.read_bytes())):
        names = list(modules_in(node, package))
        # `from a import b`, where b is a module, needs nothing that a's own file imports.
        if isinstance(node, ast.ImportFrom) and all(map(_file_of, names)) and len(names) > 1:
            del names[0]
        modules += names
        if isinstance(node, ast.Constant):
            strings.add(node.value)
    beside = (other for other in path.parent.iterdir() if other.is_file())
    return modules, [other for other in beside if other.name in strings]
