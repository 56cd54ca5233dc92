"""The top eigenvectors of a scatter matrix, whether or not it has been formed."""

from collections.abc import Callable

import numpy as np
import scipy


def top_eigenvectors(matrix: np.ndarray, k: int) -> np.ndarray:
    """Shape (d, k): the eigenvectors of a symmetric (d, d) with the k largest eigenvalues."""
    return scipy.linalg.eigh(matrix, driver="evd", check_finite=False)[1][:, -k:]


def lanczos(
    times: Callable[[np.ndarray], np.ndarray], start: np.ndarray, k: int, tolerance: float
) -> np.ndarray:
    """`top_eigenvectors` of the matrix A that `times` multiplies by, or fewer if its rank is low.

    It stops at the first product after which each ‖Av − λv‖ is within `tolerance` times λ, or
    times a hundredth of the top λ if that is more. SciPy's `eigsh` looks only once in many
    products, and so would waste a good `start`.
    """
    basis = start[None] / np.linalg.norm(start)
    diagonal: list[float] = []
    beside: list[float] = []
    while True:
        new = times(basis[-1])
        diagonal.append(new @ basis[-1])
        for _ in range(2):  # once leaves rounding error along the basis
            new -= (basis @ new) @ basis
        length = float(np.linalg.norm(new))
        values, vectors, _ = scipy.linalg.lapack.dstev(diagonal, beside or [0])
        errors = length * np.abs(vectors[-1, -k:])
        limits = tolerance * np.maximum(values[-k:], abs(values[-1]) / 100)
        if np.all(errors <= limits) or len(basis) == len(start):
            return basis.T @ vectors[:, -k:]
        beside.append(length)
        basis = np.vstack([basis, new / length])
