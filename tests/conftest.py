import os
import shutil
import sysconfig
import tempfile
import venv
from functools import partial
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from hypothesis import settings

from course_utils.classroom import scaffold
from course_utils.classroom.demo import release
from course_utils.workers import ONE_THREAD
from tests import marker, toy


def pytest_configure(config):
    """Spare each process that the tests start a second of importing, and a spinning BLAS."""
    os.environ.update(ONE_THREAD)
    folder = tempfile.TemporaryDirectory()
    config.add_cleanup(folder.cleanup)
    Path(folder.name, "rfc3987_syntax.py").write_text(
        "raise ImportError  # jsonschema can do without"
    )
    toy.QUICK_IMPORTS["PYTHONPATH"] = folder.name


settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def new_room(tmp_path_factory):
    """Makes a course in which the toy lab has been released."""
    first = toy.Classroom(tmp_path_factory.mktemp("toy"))
    scaffold.init(first.root)
    first.write_source(toy.CELLS)
    release(first.course, "toy")
    return partial(copy_of, first, tmp_path_factory)


@pytest.fixture(scope="session")
def new_class(new_room, tmp_path_factory):
    """Makes a course in which `marker.ANSWERS` are graded, and wait to be marked by rubric."""
    return partial(copy_of, marker.grade_class(new_room()), tmp_path_factory)


@pytest.fixture(scope="session")
def new_term(tmp_path_factory):
    """Makes a course in which `toy.TINY` has been released twice: as "toy", and as "two"."""
    first = toy.Classroom(tmp_path_factory.mktemp("term"))
    scaffold.init(first.root)
    shutil.rmtree(first.root / "source")
    for name in "toy", "two":
        toy.Classroom(first.root, name).write_source(toy.TINY)
        release(first.course, name)
    return partial(copy_of, first, tmp_path_factory)


@pytest.fixture
def term(new_term):
    return new_term()


def copy_of(room, tmp_path_factory):
    root = tmp_path_factory.mktemp("course")
    return toy.Classroom(shutil.copytree(room.root, root, dirs_exist_ok=True))


@pytest.fixture
def room(new_room):
    return new_room()


@pytest.fixture(scope="session")
def unavailable():
    """Skip for want of something, except in CI, which must have it all."""
    return pytest.fail if os.environ.get("REQUIRE_EVERYTHING") else pytest.skip


@pytest.fixture(scope="session")
def wheel_python(tmp_path_factory):
    """An interpreter with course_utils installed from a wheel, which borrows our other packages."""
    folder = tmp_path_factory.mktemp("wheel")
    options = {"directory": str(folder), "versions": ["standard"]}
    sdist = next(SdistBuilder(str(toy.ROOT)).build(**options))
    shutil.unpack_archive(sdist, folder, filter="data")
    wheel = next(WheelBuilder(sdist.removesuffix(".tar.gz")).build(**options))
    venv.create(folder / "env", symlinks=True)
    packages = next(folder.glob("env/lib/python*/site-packages"))
    shutil.unpack_archive(wheel, packages, "zip")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "env/bin/python"
