"""Where each row lies among the others, before anything is fitted. Each result has shape (n,)."""

import numpy as np

from .least_squares import Problem, typical

LANDMARKS = 256


def remoteness(X: np.ndarray) -> np.ndarray:
    """The distance from the coordinate-wise median, where 1 is about three median distances."""
    distances = np.linalg.norm(X - np.median(X, axis=0), axis=1)
    reach = 3 + 4 / X.shape[1]  # in few dimensions, clean rows often lie beyond three
    return distances / (reach * (np.median(distances) or np.inf))


def leverages(problem: Problem) -> np.ndarray:
    """xᵢᵀ(XᵀX)⁺xᵢ."""
    eigenvalues, V = np.linalg.eigh(problem.gram.over(problem.all_rows))
    spanned = eigenvalues > 1e-12 * eigenvalues[-1]
    whitened = problem.X @ (V[:, spanned] / np.sqrt(eigenvalues[spanned]))
    return np.einsum("ij,ij->i", whitened, whitened)


def crowding(problem: Problem) -> np.ndarray:
    """A row's near-copies, label included, over twice as many as most rows have; but at least 1.

    Only a random few of the rows, the landmarks, are counted. One is a near-copy if it is within
    half of the distance at which a typical landmark meets its fifth neighbour.
    """
    features = (problem.X - problem.X.mean(axis=0)) / np.sqrt(problem.variance)
    labels = problem.y - np.median(problem.y)
    unit = typical(labels)
    points = np.column_stack([features, labels.clip(-1e3 * unit, 1e3 * unit) / unit])
    landmarks = points[np.random.default_rng(0).permutation(problem.n)[:LANDMARKS]]
    squares = np.vecdot(landmarks, landmarks)

    def squared_distances(block: np.ndarray) -> np.ndarray:
        return np.vecdot(block, block)[:, None] - 2 * (block @ landmarks.T) + squares

    fifth = np.sort(squared_distances(landmarks))[:, :6].max(axis=1)
    limit = max(np.median(fifth) / 2**2, 1e-9)  # exact copies differ by rounding
    blocks = np.array_split(points, problem.n // 2000 + 1)
    copies = np.concatenate([np.sum(squared_distances(b) <= limit, axis=1) for b in blocks]).clip(1)
    return np.maximum(copies / (2 * np.median(copies)), 1)
