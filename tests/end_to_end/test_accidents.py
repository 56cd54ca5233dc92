"""Habits of real students, on the real Lab 1: each costs what it should, and no more."""

import pytest

from course_utils.classroom import sample, scaffold
from course_utils.classroom.demo import release
from tests.toy import ROOT, Classroom, cell, find, insert

MODEL = sample.model_answers(Classroom(ROOT, "huber").notebook)
LABELS = "ax.set(xlabel='t', ylabel='loss')"
IN_PLACE = """\
comparison_table = {}
fits = dict(ols=beta_ols, subgradient=beta_hist_sgd[-1], cvxpy=beta_cvx, irls=beta_irls)
for m, fit in fits.items():
    loss = huber_loss(fit, X, y)
    fit -= beta_star
    comparison_table[m] = (np.mean(fit**2), loss)
"""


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
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    room = Classroom(tmp_path_factory.mktemp("course"), "huber")
    scaffold.init(room.root)
    release(room.course, "huber")
    for student, (texts, added, _) in HABITS.items():
        work = room.solved()
        for name, text in texts.items():
            find(work, name)["source"] = text
        for name, text in added.items():
            insert(work, name, cell(text))
        room.hand_in(student, work)
    room.grade()
    return room.results()


@pytest.mark.parametrize("student", HABITS)
def test_only_the_wrong_answers_lose_points(results, student):
    marks = results[student].marks
    lost = [
        name for name, mark in marks.items() if name.startswith("check_") and mark.fraction != 1
    ]
    assert lost == [f"check_{name}" for name in HABITS[student][2]], marks
