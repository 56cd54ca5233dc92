"""The Huber fit by SciPy's general solver, for both labs: it gives no exercise away."""

import numpy as np

SHRINK = 8  # δ, from one solve to the next


def huber_fit(X: np.ndarray, y: np.ndarray, delta: float = 1.0) -> np.ndarray:
    """The minimiser, shape (d,), of the Huber loss of y − Xβ. X must have full column rank.

    One huge row would stall the solver, so it works in an orthonormal basis of X's columns. So
    would a δ far below every residual, so it comes down to δ by steps.
    """
    from scipy.linalg import qr, solve_triangular
    from scipy.optimize import least_squares

    largest_first = np.argsort(-abs(X).max(axis=1))  # which keeps the small rows accurate
    Q, R, columns = qr(X[largest_first], mode="economic", pivoting=True)
    left, coordinates = y[largest_first].astype(float), np.zeros(X.shape[1])
    for _ in range(8):  # each takes 16 digits off a huge label's residual
        coordinates += (step := Q.T @ left)
        left -= Q @ step
    threshold = np.inf
    while threshold > delta:
        threshold = max(delta, min(threshold, np.median(abs(left)) * SHRINK) / SHRINK)
        step = (
            threshold
            * least_squares(
                lambda z, labels: Q @ z - labels,
                np.zeros_like(coordinates),
                lambda z, labels: Q.copy(),  # the solver rescales it in place
                loss="huber",
                ftol=None,
                xtol=1e-12,
                gtol=1e-9,
                args=(left / threshold,),
            ).x
        )
        coordinates += step
        left -= Q @ step
    return solve_triangular(R, coordinates)[np.argsort(columns)]
