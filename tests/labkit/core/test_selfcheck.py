"""What a student is told as they work, in whatever order they run their cells."""

import json
import sys

import matplotlib.pyplot as plt
import pytest
from IPython.core.interactiveshell import InteractiveShell

from course_utils import labkit
from course_utils.classroom import sample
from course_utils.labkit.core import journal, selfcheck, session
from tests.toy import ROOT, Classroom

LABS = {lab: Classroom(ROOT, lab).notebook for lab in ("huber", "rgd_sever")}
BLANK = {cell.id: cell.text for notebook in LABS.values() for cell in notebook.cells}
SOLVED = BLANK | sample.model_answers(LABS["huber"]) | sample.model_answers(LABS["rgd_sever"])
SCRATCH_PLOT = "plt.plot([1, 2]); plt.xlabel('x'); plt.ylabel('y')"
DATA = ["generate_data", "make_data", "huber_loss", "huber_gradient"]


def edit(name, old, new):
    assert old in SOLVED[name]
    return name, SOLVED[name].replace(old, new)


def blank(name):
    return name, BLANK[name]


@pytest.fixture(params=["JupyterLab", "an editor that sends no cell ids"])
def run(request, monkeypatch, capsys):
    """Runs cells in a fresh kernel, each a solved cell's id or an id and a text.

    Returns what the last of them printed, on one line.
    """

    def run(*cells, lab="huber"):
        frozen = json.loads((ROOT / "release" / lab / "labkit/examples.json").read_text())
        for module in selfcheck, session, journal:
            monkeypatch.setattr(module, "examples", lambda: frozen)
        for kept in journal._latest, journal._claimed, journal._unclaimed:
            kept.clear()
        shell.reset()
        for cell in ["setup", *cells]:
            name, text = (cell, SOLVED[cell]) if isinstance(cell, str) else cell
            capsys.readouterr()
            shell.run_cell(text, store_history=True, cell_id=name if run.has_ids else None)
            plt.close("all")
        return " ".join(capsys.readouterr().out.split())

    plt.switch_backend("agg")
    shell, run.has_ids = InteractiveShell.instance(), request.param == "JupyterLab"
    monkeypatch.setitem(sys.modules, "labkit", labkit)
    return run


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        (["ols_loss"], "✓ ols_loss"),
        ([blank("ols_loss")], "○ ols_loss Not started."),
        ([], "○ ols_loss `ols_loss` is not defined. Is that the name in your answer? If so, run"),
        ([edit("ols_loss", " / 2", "")], "✗ ols_loss Your result is twice too large."),
        ([edit("ols_loss", "y):", "y)")], "✗ ols_loss A cell raised SyntaxError: expected ':'."),
        (["ols_loss", edit("ols_loss", "y):", "y)")], "✗ ols_loss A cell raised SyntaxError"),
        ([edit("ols_loss", "y):", "y)"), "ols_loss"], "✓ ols_loss"),
        (["ols_loss", edit("ols_loss", "def ", "import no_jit\ndef ")], "✗ ols_loss A cell raised"),
        ([edit("ols_loss", "np.mean", "huber_loss")], "If a cell above sets it, run that first."),
        ([edit("ols_loss", "    res", "\xa0   res")], "That is a no-break space"),
        (
            [edit("ols_loss", "    return", "    raise NotImplementedError()\n    return")],
            "✗ ols_loss It stops at `raise NotImplementedError` in `ols_loss`.",
        ),
        (
            [edit("ols_loss", "def ", "from no_jit import njit\n@njit\ndef ")],
            "✗ ols_loss A cell raised ModuleNotFoundError: No module named 'no_jit'.",
        ),
        (
            [("added", "from no_bar import tqdm"), edit("ols_loss", "np.mean", "tqdm")],
            "No module named 'no_bar'. The line is in the cell: `from no_bar import tqdm`",
        ),
        ([edit("ols_loss", "return", "np.float64(1) / 0; return")], "✓ ols_loss"),
    ],
)
def test_a_function_s_check_tells_the_truth(run, cells, told, recwarn):
    assert told in run(*cells, "check_ols_loss")
    assert not [warning for warning in recwarn if warning.category is RuntimeWarning]


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        (["make_grid", "plot_huber_function"], "✓"),
        (["make_grid", "plot_huber_function", "check_plot_huber_function"], "✓"),
        (
            [("added", SCRATCH_PLOT), blank("plot_huber_function")],
            "○ plot_huber_function Not started",
        ),
        ([blank("plot_huber_function"), ("added", SCRATCH_PLOT)], "✓"),
        ([], "Run that cell, and then this check."),
        (
            [("added", SCRATCH_PLOT), "check_ols_loss", ("plot_huber_function", "plt.plot(rr)")],
            "✗ plot_huber_function A cell raised NameError: name 'rr' is not defined.",
        ),
        (
            [
                *("make_grid", "plot_huber_function", "check_plot_huber_function"),
                edit("plot_huber_function", "plt.legend()", ""),
            ],
            "✗ plot_huber_function There are several series, but no legend.",
        ),
    ],
)
def test_a_plot_s_check_sees_its_own_figure_as_it_is_now(run, cells, told):
    assert told in run(*cells, "check_plot_huber_function")


def test_plots_may_be_checked_in_any_order(run):
    plots = [("plot_convergence", SCRATCH_PLOT), ("plot_delta", f"{SCRATCH_PLOT};")]
    told = run(*plots, "check_plot_delta", "check_plot_convergence")
    assert ("✓" if run.has_ids else "Run that cell, and then this check.") in told


def test_a_failure_points_to_a_function_that_it_calls_only_while_that_fails(run):
    uphill = [*DATA, edit("huber_gradient", "-X.T", "X.T"), "check_huber_gradient"]
    check = [
        edit("subgradient_descent_huber", "t + 1)", "t + 2)"),
        "check_subgradient_descent_huber",
    ]
    assert "It calls `huber_gradient`, which fails" in run(*uphill, *check)
    assert "t counts from 0" in run(*uphill, "huber_gradient", *check)


def test_a_name_waits_for_an_exercise_only_until_that_is_done(run):
    first = [blank("ridge"), "scored_data"]
    uses = ("plot_scores", "w_ridge")
    assert "○ Not started: finish `ridge`" in run(*first, uses, lab="rgd_sever")
    assert "NameError" in run(*first, "ridge", uses, lab="rgd_sever")
    assert "NameError" in run(*first, "damage", ("plot_scores", "w"), lab="rgd_sever")


def test_an_error_that_has_since_been_mended_is_not_blamed(run):
    descent = [blank("subgradient_descent_huber"), "run_subgradient", "subgradient_descent_huber"]
    told = run(*DATA, *descent, "plot_convergence", "check_plot_convergence")
    assert "Run the cells above again." in told


def test_the_self_check_tries_removing_no_rows(run):
    slip = edit("filter_and_fit", "len(y) - n_remove", "-n_remove")
    told = run(slip, "check_filter_and_fit", lab="rgd_sever")
    assert told.startswith("✗ filter_and_fit With `n_remove = 0` it drops every row.")


def test_another_lab_s_labkit_says_so(run):
    assert "belongs to another lab" in run("ridge", "check_ridge", lab="huber")


def test_a_cell_is_known_by_the_name_that_colab_s_ipython_gives_its_frame(run, monkeypatch):
    run_code = InteractiveShell.run_code

    def renamed(shell, code, *others, **options):
        return run_code(shell, code.replace(co_name="<cell line: 0>"), *others, **options)

    monkeypatch.setattr(InteractiveShell, "run_code", renamed)
    assert run(("plot", "raise NotImplementedError()")).startswith("○ Not started")
    assert "The line is in the cell:" in run(("ols_loss", "ols_loss = 1 / 0"), "check_ols_loss")
