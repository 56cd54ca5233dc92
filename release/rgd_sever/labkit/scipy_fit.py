"""The Huber fit by SciPy's general solver, for both labs: it gives no exercise away."""

import numpy as np


def huber_fit(X: np.ndarray, y: np.ndarray, delta: float = 1.0) -> np.ndarray:
    """The minimiser, shape (d,), of the Huber loss of y − Xβ."""
    from scipy.optimize import least_squares

    return least_squares(
        lambda beta: X @ beta - y,
        np.linalg.lstsq(X, y)[0],
        lambda beta: X.copy(),  # the solver rescales it in place
        loss="huber",
        f_scale=delta,
        x_scale="jac",
        ftol=1e-14,
        xtol=1e-14,
        gtol=None,
    ).x
