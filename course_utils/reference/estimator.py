"""`METHODS` as a scikit-learn regressor, for tables in their own units. Needs scikit-learn."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from .least_squares import robust_spread
from .methods import fit_with_rows

try:
    from sklearn.base import BaseEstimator, RegressorMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError:
    raise ImportError(
        "RobustRegressor needs scikit-learn 1.6 or newer: `pip install --upgrade scikit-learn`."
    ) from None


class RobustRegressor(RegressorMixin, BaseEstimator):
    """Linear regression that survives corrupt rows, in X as well as in y.

    It centres each column on its median and scales it by its median deviation, so the units of
    the table do not matter. The same data always gives the same fit.

    Parameters
    ----------
    method : a name in `METHODS`.
    eps : the share of the rows that may be corrupt, in [0, 0.5]. `spectral_trim` ignores it.
    lam : the ridge penalty on the summed squared error, in the scaled units.
    fit_intercept : if False, nothing is centred, and the fit passes through the origin.

    Attributes
    ----------
    coef_, intercept_ : the fit, in the units of X and y.
    inlier_mask_ : for each training row, whether the last fit used it.
    set_aside_ : the positions of the other rows. `ridge`, `sklearn_huber` and the two kinds of
        `rgd` drop no row for good, so they set none aside.
    """

    def __init__(
        self,
        method: str = "spectral_trim",
        *,
        eps: float = 0.1,
        lam: float = 0.0,
        fit_intercept: bool = True,
    ) -> None:
        self.method, self.eps, self.lam, self.fit_intercept = method, eps, lam, fit_intercept

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Fit to X (n, d) and y (n,). Raises ValueError, with the cause, for bad input."""
        table = np.column_stack(validate_data(self, X, y, dtype=np.float64, y_numeric=True))
        centre = np.median(table, axis=0) if self.fit_intercept else np.zeros(table.shape[1])
        spread = robust_spread(table - centre)
        scaled = (table - centre) / spread
        features, labels = scaled[:, :-1], scaled[:, -1]
        if self.fit_intercept:
            features = np.column_stack([features, np.ones(len(table))])

        w, self.inlier_mask_ = fit_with_rows(self.method, features, labels, self.lam, self.eps)

        self.set_aside_ = np.flatnonzero(~self.inlier_mask_)
        self.coef_ = spread[-1] * w[: self.n_features_in_] / spread[:-1]
        level = spread[-1] * w[-1] if self.fit_intercept else 0.0
        self.intercept_ = float(centre[-1] + level - centre[:-1] @ self.coef_)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Shape (n,): the fitted label for each row of X."""
        check_is_fitted(self)
        return validate_data(self, X, reset=False) @ self.coef_ + self.intercept_
