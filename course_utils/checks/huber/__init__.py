"""The hidden tests of Lab 1, one question to a name."""

from course_utils.checks.huber.data import comparison_table, generate_data
from course_utils.checks.huber.irls import irls_huber
from course_utils.checks.huber.losses import huber_gradient, huber_loss, ols_loss
from course_utils.checks.huber.outcomes import break_huber, choose_delta
from course_utils.checks.huber.plots import (
    plot_convergence,
    plot_delta,
    plot_fits,
    plot_huber_function,
)
from course_utils.checks.huber.solvers import solve_huber_cvxpy, subgradient_descent_huber

__all__ = [
    "break_huber",
    "choose_delta",
    "comparison_table",
    "generate_data",
    "huber_gradient",
    "huber_loss",
    "irls_huber",
    "ols_loss",
    "plot_convergence",
    "plot_delta",
    "plot_fits",
    "plot_huber_function",
    "solve_huber_cvxpy",
    "subgradient_descent_huber",
]
