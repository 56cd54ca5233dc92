"""The committed results are complete, and all that quotes them agrees with them."""

import shutil
from pathlib import Path

import pytest

from course_utils import study
from course_utils.study import runner

ROOT = Path(__file__).parents[2]
COMMITTED = ROOT / "docs/study"


@pytest.fixture(scope="module")
def redone(tmp_path_factory):
    """The tables, written afresh from the committed rows by the default command."""
    pytest.importorskip("sklearn")
    folder = tmp_path_factory.mktemp("study")
    shutil.copytree(COMMITTED, folder, dirs_exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runner, "draw", lambda *_: None)
        patch.setattr(runner, "run_all", lambda *_: pytest.fail("docs/study lacks some trials"))
        study.run(folder)
    return folder


def test_the_explorer_shows_the_committed_results(redone):
    explorer = ROOT / "course_utils/labkit/study_results.csv"
    mend = f"cp docs/study/medians.csv {explorer.relative_to(ROOT)}"
    assert explorer.read_text() == (redone / "medians.csv").read_text(), mend


def test_the_docs_quote_the_committed_results(redone):
    tables = (redone / "tables.md").read_text("utf-8")
    assert (COMMITTED / "tables.md").read_text("utf-8") == tables
    page = (ROOT / "docs/study.md").read_text("utf-8")
    figures = [block for block in page.split("\n\n") if "| what it does |" not in block]
    quoted = {line for block in figures for line in block.splitlines() if line.startswith("|")}
    assert quoted and quoted <= set(tables.splitlines())
