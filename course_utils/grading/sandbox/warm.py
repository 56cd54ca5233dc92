"""What a fork server does once, so that no student process has to."""

import importlib
import importlib.util
import pkgutil
import shutil
import site
import sys
from contextlib import suppress
from pathlib import Path

import matplotlib.pyplot as plt

from course_utils.grading.sandbox.scratch import seed_everything
from course_utils.grading.sandbox.screen import picture
from course_utils.grading.sandbox.syscalls import allow_list
from course_utils.imports import PACKAGE

# What a library imports only when it is first used, by the package that a lab names.
LATE_IMPORTS = {
    "labkit": ["threadpoolctl"],
    "pandas": ["pandas.plotting._matplotlib", "pandas.io.formats.html", "pandas.io.formats.string"],
}


def for_any_lab() -> None:
    """Do what is slow only the first time: fonts, the formula parser, finding confinement."""
    _draw("semilogy", r"$\hat\beta_\delta^*$")
    seed_everything()
    with suppress(Exception):  # it finds libc by running a program
        importlib.import_module("py_landlock").get_abi_version()
    with suppress(Exception):
        allow_list()


def for_lab(modules: list[str], kit: Path) -> None:
    """Import the installed packages that the lab uses, and labkit, from a copy in `kit`.

    A student process can read those anyway. Any other module may hold answers.
    """
    packages = {name: name.partition(".")[0] for name in modules}
    others = (name for name in modules if packages[name] not in ("labkit", PACKAGE.name))
    wanted = list(filter(_is_installed, others))
    if "labkit" in packages.values():
        copy = shutil.copytree(PACKAGE / "labkit", kit / "labkit")
        sys.path.insert(0, str(kit))
        wanted += [module.name for module in pkgutil.walk_packages([str(copy)], "labkit.")]
    wanted += [name for package in packages.values() for name in LATE_IMPORTS.get(package, ())]
    for name in wanted:
        with suppress(Exception):  # whoever needs it will meet the error
            importlib.import_module(name)
    if cp := sys.modules.get("cvxpy"):  # it looks for its solvers once
        with suppress(Exception):
            cp.Problem(cp.Minimize(cp.sum_squares(cp.Variable(2)))).solve()
    if "matplotlib" in packages.values():  # those imports have emptied Python's caches of types
        _draw("plot", "a line")
    bytes(4 * 2**20)  # once it has freed this much, malloc keeps small arrays' memory for the next
    for path in [kit, *kit.rglob("*")]:  # for a process that becomes another user
        path.chmod(0o755)
    sys.path.insert(0, "")


def _draw(kind: str, label: str) -> None:
    with suppress(Exception):  # the grader's own matplotlibrc may ask for LaTeX
        getattr(plt, kind)([1, 10], [1, 10], "o-", label=label)
        plt.scatter([1], [1], marker="x", label="a point")
        plt.gca().set(xlabel="x", ylabel="y", title="a title")
        plt.legend()
        picture(plt.gcf())
    plt.close("all")


def _is_installed(module: str) -> bool:
    places = [*site.getsitepackages(), site.getusersitepackages()]
    with suppress(ValueError):  # such as __main__
        if (spec := importlib.util.find_spec(module.partition(".")[0])) and spec.origin:
            return any(map(Path(spec.origin).is_relative_to, places))
    return False
