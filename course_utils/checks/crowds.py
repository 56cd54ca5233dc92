"""Extra curves are welcome, but a right value that is lost in a crowd of others is no answer."""

from collections.abc import Callable, Sequence

import numpy as np

FEW = 12  # different values at one place, among which a right one earns its share
MANY = 50  # the same, for a curve that is right at every place, which chance cannot give

# For each of n coordinates and each of k places: whether it is at that place, or right for it.
Test = Callable[[np.ndarray], np.ndarray]


def singled_out(series: Sequence[np.ndarray], is_at: Test, is_right: Test) -> np.ndarray:
    """At which of k places the plot shows the right height. Each series is (n, 2) points."""

    def found(points: np.ndarray, most: int) -> np.ndarray:
        x, y = points.T
        at = is_at(x)
        hits = np.any(at & is_right(y), axis=0)
        return hits & [len(np.unique(y[here])) <= most if hits.any() else False for here in at.T]

    everything = np.concatenate(series)
    if is_right(everything[:, 1]).any(axis=0).all():  # or no one series can be right everywhere
        for points in everything, *series:
            if (whole := found(points, MANY)).all():
                return whole
    return found(everything, FEW)
