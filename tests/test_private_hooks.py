"""Each place where we lean on a library's private parts. A test fails here when one moves."""

import subprocess
import sys

import matplotlib.pyplot as plt
import nbformat
import pytest
from nbclient import NotebookClient

from course_utils.labkit.core import recorder
from tests.toy import ROOT


@pytest.fixture(scope="module")
def kernel_outputs():
    """What a real kernel shows for each cell, in a release's folder."""
    cells = {
        "setup": "import labkit\nlabkit.setup()",
        "stub": "raise NotImplementedError()",
        "failed check": "raise labkit.core.selfcheck.SelfCheckFailed('one line')",
        "explorer": "import ipywidgets, matplotlib.pyplot as plt\n"
        "from labkit.core.explorer import explore\n"
        "explore(lambda k: plt.figure(), k=ipywidgets.IntSlider())",
    }
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells.values())))
    where = {"metadata": {"path": ROOT / "release/huber"}}
    NotebookClient(notebook, allow_error_names=["SelfCheckFailed"], resources=where).execute()
    return {name: cell.outputs for name, cell in zip(cells, notebook.cells, strict=True)}


def test_ipython_s_exec_result_lets_run_all_carry_on_past_a_stub(kernel_outputs):
    assert [output.text[:13] for output in kernel_outputs["stub"]] == ["○ Not started"]


def test_ipython_s_render_traceback_replaces_a_traceback(kernel_outputs):
    assert kernel_outputs["failed check"][0].traceback == ["one line"]


def test_a_widget_s_mimebundle_can_carry_other_words(kernel_outputs):
    controls = kernel_outputs["explorer"][0].data
    assert "application/vnd.jupyter.widget-view+json" in controls
    assert controls["text/plain"] == "(Controls)"


def test_matplotlib_s_axstack_tells_a_finished_figure_from_one_being_made():
    assert not recorder._is_theirs(plt.Figure.__new__(plt.Figure))
    assert recorder._is_theirs(plt.Figure())


def in_a_new_process(code):
    return subprocess.check_output([sys.executable, "-c", code], text=True)


def test_numpy_s_randbits_is_where_an_unseeded_generator_gets_its_entropy():
    code = "from course_utils.grading.sandbox.scratch import *\n"
    code += "seed_everything()\nprint(np.random.default_rng().random())"
    assert in_a_new_process(code) == in_a_new_process(code)


def test_ipython_runs_statements_and_shows_errors_through_the_methods_that_we_override():
    code = """\
import os
from course_utils.grading.sandbox.shell import start
shell, begun = start(), []
try:
    shell.run_as("student", "text", "1 / 0\\n6 * 7", "", begun.append)
except ZeroDivisionError:
    os.write(1, repr([begun, shell.user_ns["_"], shell.user_ns["Out"]]).encode())
"""
    assert in_a_new_process(code) == "[[1], 42, {1: 42}]"
