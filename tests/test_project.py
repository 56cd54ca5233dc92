"""The repository keeps its own rules."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from course_utils.classroom import scaffold
from course_utils.imports import PACKAGE, modules_in
from tests.toy import ROOT


def canonical(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    optional = [name for extra, names in extras.items() if extra != "dev" for name in names]
    declared = set(map(canonical, project["dependencies"] + optional))
    nodes = (
        node for path in PACKAGE.rglob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))
    )
    imported = {name.partition(".")[0] for node in nodes for name in modules_in(node)}
    owners = packages_distributions()
    outside = imported - set(sys.stdlib_module_names) - {"course_utils"}
    assert "IPython" in outside
    assert [name for name in outside if not declared & set(map(canonical, owners[name]))] == []


def test_students_get_the_lower_bounds_that_are_tested():
    ours = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    text = (PACKAGE / "template/student/environment.yml").read_text()
    theirs = set(re.findall(r"\w+>=[\d.]+", text))
    assert set(map(canonical, theirs - set(ours))) == {"python", "nbgrader"}


def test_nothing_is_a_symlink():
    folders = "course_utils", "release", "source"
    assert [
        path for name in folders for path in (ROOT / name).rglob("*") if path.is_symlink()
    ] == []


def test_the_clone_s_config_is_the_one_that_init_writes():
    assert (ROOT / "nbgrader_config.py").read_text() == scaffold.config_text(is_new=True)


def test_the_architecture_page_maps_every_folder():
    page = (ROOT / "docs/architecture.md").read_text()
    folders = {
        path.parent.name for path in PACKAGE.rglob("*") if path.suffix in (".py", ".html", ".md")
    }
    assert [name for name in folders if f"{name}/" not in page] == []
