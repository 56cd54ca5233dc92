import shutil

import pytest

from tests.toy import Classroom


@pytest.fixture
def marked(first_marked, tmp_path_factory):
    """A copy of the course that the test's module has graded and marked once."""
    root = tmp_path_factory.mktemp("course")
    return Classroom(shutil.copytree(first_marked.root, root, dirs_exist_ok=True))
