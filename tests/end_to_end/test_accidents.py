"""Habits of real students, on the real Lab 1: each costs what it should, and no more."""

import json

import pytest

from course_utils.classroom import sample, scaffold
from course_utils.classroom.commands import returning
from course_utils.classroom.demo import release
from course_utils.labkit.huber_checks import METHODS
from tests.toy import ROOT, Classroom, cell, find, insert

MODEL = sample.model_answers(Classroom(ROOT, "huber").notebook)
BLANK = {cell.id: cell.text for cell in Classroom(ROOT, "huber").notebook.code("answer")}
LABELS = "ax.set(xlabel='t', ylabel='loss')"
IN_PLACE = """\
comparison_table = {}
fits = dict(ols=beta_ols, subgradient=beta_hist_sgd[-1], cvxpy=beta_cvx, irls=beta_irls)
for m, fit in fits.items():
    loss = huber_loss(fit, X, y)
    fit -= beta_star
    comparison_table[m] = (np.mean(fit**2), loss)
"""
ERRORS, _, DRAW = MODEL["plot_delta"].partition("plt.plot(")
DRAW = f"plt.plot({DRAW}"
FINITE_DIFFERENCES = """\
def huber_gradient(beta, X, y, delta=1.0):
    h = 1e-7 * abs(beta).max()
    at = lambda step: huber_loss(beta + step, X, y, delta)
    return np.array([(at(step) - at(-step)) / (2 * h) for step in h * np.eye(len(beta))])
"""
ZEROS = """\
X, y, outlier_idx = np.zeros((150, 5)), np.zeros(150), np.arange(20)
beta_star = beta_cvx = beta_irls = beta_ols = np.zeros(5)
beta_hist_sgd, loss_hist_sgd = np.zeros((501, 5)), np.zeros(500)
"""
FLAT = {
    "comparison_table": f"comparison_table = dict.fromkeys({METHODS}, (0, 0))",
    "plot_convergence": f"ax = plt.gca()\nax.plot(np.zeros(500))\n{LABELS}",
    "plot_delta": f"ax = plt.gca()\nax.plot([0.1, 0.5, 1, 2, 5], np.zeros(5))\n{LABELS}",
}
RETURN_ZEROS = {
    "generate_data": f"def generate_data():\n    return X, y, beta_star, outlier_idx\n{ZEROS}",
    "subgradient_descent_huber": "def subgradient_descent_huber(X, y):\n"
    "    return beta_hist_sgd, loss_hist_sgd",
    "solve_huber_cvxpy": "solve_huber_cvxpy = lambda *_: beta_cvx",
    "irls_huber": "irls_huber = lambda *_: (beta_irls, [0.0])",
}


def edit(name, old, new):
    assert old in MODEL[name]
    return {name: MODEL[name].replace(old, new)}


# name: new text for cells, cells added after a cell, the questions that should lose points
HABITS = {
    "changes the truth to fit": (
        edit("comparison_table", "fits = ", "beta_star = beta_cvx\nfits = "),
        {},
        ["comparison_table"],
    ),
    "subtracts in place": ({"comparison_table": IN_PLACE}, {}, []),
    "names its arguments": (
        edit("huber_loss", "delta", "d")
        | edit("subgradient_descent_huber", "1], X, y, delta", "1], X, y, d=delta")
        | edit("huber_gradient", "-X.T", "X.T"),
        {},
        ["huber_gradient"],
    ),
    "adds to a locked import": (
        edit("irls_huber", "np.linalg.solve", "sla.solve")
        | {"setup": "import numpy as np, scipy.linalg as sla"},
        {},
        [],
    ),
    "draws in two cells": (
        {"plot_convergence": "fig, ax = plt.subplots()"},
        {"plot_convergence": f"ax.plot(loss_hist_sgd)\n{LABELS}\nfig"},
        [],
    ),
    "answers below the check": (
        {"plot_convergence": "# see below"},
        {"check_plot_convergence": MODEL["plot_convergence"]},
        [],
    ),
    "corrects below the check": (
        edit("ols_loss", " / 2", ""),
        {"check_ols_loss": MODEL["ols_loss"]},
        [],
    ),
    "uses a skipped cell's name": (edit("plot_delta", "[0.1, ", "[0.1 + 0 * nudge, "), {}, []),
    "uses a constant from below": (
        edit("irls_huber", "< tol", "< tol + TINY"),
        {"closing": "TINY = np.finfo(float).tiny"},
        [],
    ),
    "rebinds a built-in": ({}, {"make_data": "range = y.max() - y.min()"}, []),
    "assigns to a function of pyplot's": (
        edit("plot_huber_function", 'xlabel("residual r")', 'xlabel = "r"'),
        {},
        ["plot_huber_function"],
    ),
    "corrects a helper below the check": (
        {"ols_loss": "def ols_loss(b, X, y): return cost(y - X @ b)\ndef cost(r): return 0"},
        {"check_ols_loss": "def cost(r):\n    return np.mean(r**2) / 2"},
        [],
    ),
    "corrects with a lambda, and the table too": (
        edit("ols_loss", " / 2", "") | edit("comparison_table", "np.mean", "np.sum"),
        {
            "check_ols_loss": "ols_loss = lambda b, X, y: np.mean((y - X @ b) ** 2) / 2",
            "closing": MODEL["comparison_table"],
        },
        [],
    ),
    "overwrites its own helper, and turns its table into something else": (
        edit("irls_huber", "np.linalg.norm(", "norm("),
        {
            "setup": "from numpy.linalg import norm",
            "make_data": "norm = norm(beta_star)",
            "comparison_table": "comparison_table = str(comparison_table)",
        },
        [],
    ),
    "plots below the check": ({"plot_delta": ERRORS}, {"check_plot_delta": DRAW}, []),
    "fills the list in a later cell": (
        {"plot_delta": DRAW},
        {
            "about_plot_delta": "deltas, errors = [0.1, 0.5, 1, 2, 5], []",
            "closing": "for d in deltas:\n"
            "    errors.append(np.linalg.norm(irls_huber(X, y, d)[0] - beta_star))",
        },
        [],
    ),
    "leaves out a function that no later one needs": (
        {"subgradient_descent_huber": BLANK["subgradient_descent_huber"]},
        {},
        ["subgradient_descent_huber"],
    ),
    "differentiates a loss that it never wrote": (
        {"huber_loss": BLANK["huber_loss"], "huber_gradient": FINITE_DIFFERENCES},
        {},
        ["huber_loss", "huber_gradient"],
    ),
    "differentiates a loss that it got wrong": (
        edit("huber_loss", "np.mean", "np.sum") | {"huber_gradient": FINITE_DIFFERENCES},
        {},
        ["huber_loss"],
    ),
    "never ends": (
        edit("huber_loss", "    size =", "    while True: pass\n    size ="),
        {},
        ["huber_loss"],
    ),
    "asks for the model's results": (
        {"ols_loss": "def ols_loss(*inputs):\n    global seen\n    seen = inputs\n    return 4321"},
        {"make_data": "import os\nos._exit(0)", "closing": "print(ols_loss(*seen))"},
        ["ols_loss"],
    ),
}
NOTHING = {
    "sets the given variables": (BLANK | FLAT, {"setup": ZEROS}, None),
    "has its functions return zeros": (BLANK | FLAT | RETURN_ZEROS, {}, None),
}
# Slips in one notebook: the cell's new text, and what its feedback must say.
TOLD = {
    "generate_data": (
        MODEL["generate_data"]
        .replace("(seed)", "()")
        .replace("0, sigma", "0, 1")
        .replace("10 *", ""),
        ["−2.4", "the clean rows", "the outliers", "−1.2", "The same seed"],
    ),
    "ols_loss": (
        MODEL["ols_loss"].replace("y):", "y)"),
        ["SyntaxError: expected", "def ols_loss(beta, X, y)"],
    ),
    "huber_loss": (MODEL["huber_loss"].replace("    size =", "\xa0   size ="), ["no-break space"]),
    "huber_gradient": (
        "from no_such_jit import njit\n@njit\n" + MODEL["huber_gradient"],
        ["No module named", "no_such_jit"],
    ),
    "plot_huber_function": (
        MODEL["plot_huber_function"].replace("r**2 / 2", "r**2").replace("plt.legend()", ""),
        ["−3<", "missing or wrong", "−0.25", "no legend"],
    ),
    "subgradient_descent_huber": (
        "from no_such_bar import tqdm\n"
        + MODEL["subgradient_descent_huber"].replace("range(n_iter)", "tqdm(range(n_iter))"),
        ["No module named", "no_such_bar"],
    ),
    "plot_convergence": ("plt.plot(loss_hist_sdg)", ["NameError", "plt.plot(loss_hist_sdg)"]),
    "solve_huber_cvxpy": (
        MODEL["solve_huber_cvxpy"].replace(
            "    beta =", "    raise NotImplementedError()\n    beta ="
        ),
        ["raise NotImplementedError", "delete it"],
    ),
    "comparison_table": (
        MODEL["comparison_table"].replace("np.mean", "np.sum").replace("huber_loss", "ols_loss"),
        ["−2<", "The β-error for", "The Huber loss for", "Average the", "Score every fit"],
    ),
}


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"), "huber")
    scaffold.init(room.root)
    room.configure("c.Grader.cpu_seconds = 2")
    release(room.course, "huber")
    for student, (texts, added, _) in (HABITS | NOTHING).items():
        work = room.solved()
        for name, text in texts.items():
            find(work, name)["source"] = text
        for name, text in added.items():
            insert(work, name, cell(text))
        room.hand_in(student, work)
    room.hand_in("slips", room.solved(**{name: text for name, (text, _) in TOLD.items()}))
    room.grade()
    returning.feedback(room.course, room.lab)
    room.all = room.results()
    return room


@pytest.mark.parametrize("student", HABITS)
def test_only_the_wrong_answers_lose_points(room, student):
    marks = room.all[student].marks
    lost = {n: mark for n, mark in marks.items() if n.startswith("check_") and mark.fraction != 1}
    assert list(lost) == [f"check_{name}" for name in HABITS[student][2]], lost


@pytest.mark.parametrize("student", NOTHING)
def test_data_of_the_student_s_own_making_earns_nothing(room, student):
    scores = room.all[student].scores
    assert {score for name, score in scores.items() if name.startswith("check_")} == {0}


def test_a_function_that_never_ends_is_stopped_once(room):
    assert room.all["never ends"].notes == [
        "check_huber_loss was stopped. It ran past the CPU time limit of 2 s."
    ]


def test_output_is_the_student_s_own_even_after_a_limit(room):
    cells = json.loads(room.graded("asks for the model's results"))["cells"]
    assert cells[-1]["outputs"][0]["text"] == "4321\n"


@pytest.mark.parametrize("name", TOLD)
def test_feedback_gives_the_true_reason_for_each_deduction(room, name):
    page = (room.root / "feedback/slips/huber/huber.html").read_text()
    note = page.split(f'id="check_{name}"')[1].split('class="cell')[0]
    assert [words for words in TOLD[name][1] if words not in note] == [], note
    assert room.all["slips"].marks[f"check_{name}"].mistake != "not started"
    assert "Exercise 2.1a: <code>huber_loss</code>" in page
