"""`RobustRegressor` against scikit-learn's robust regressors, on real tables in their own units.

It prints the tables of docs/estimator.md, and needs statsmodels for its data.
"""

import warnings
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from sklearn.datasets import load_diabetes
from sklearn.linear_model import (
    HuberRegressor,
    LinearRegression,
    RANSACRegressor,
    TheilSenRegressor,
)
from statsmodels import datasets
from threadpoolctl import threadpool_limits

from course_utils.reference.estimator import RobustRegressor

SEEDS, TRAIN, MOST_ROWS, CORRUPT = 20, 0.7, 1000, 0.2
MODELS = {
    "ours": RobustRegressor(),
    "Huber": HuberRegressor(max_iter=1000),  # its default of 100 is too few for unscaled columns
    "RANSAC": RANSACRegressor(random_state=0),
    "Theil–Sen": TheilSenRegressor(random_state=0),
    "least squares": LinearRegression(),
}
DAMAGE = ("clean", "labels", "decimals", "junk", "cluster")


def tables() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    def split(name: str, label: str, *unused: str) -> tuple[np.ndarray, np.ndarray]:
        frame = getattr(datasets, name).load_pandas().data
        return frame.drop(columns=[label, *unused]).to_numpy(float), frame[label].to_numpy(float)

    return {
        "diabetes": load_diabetes(return_X_y=True, scaled=False),
        "engel": split("engel", "foodexp"),
        "grunfeld": split("grunfeld", "invest", "firm"),
        "statecrime": split("statecrime", "murder"),
        "anes96": split("anes96", "PID", "popul", "vote"),
        "randhie": split("randhie", "mdvis"),
    }


def corrupt(X: np.ndarray, y: np.ndarray, damage: str, rng: np.random.Generator) -> int:
    """Rewrite the first rows in place, and return how many."""
    m, d = round(CORRUPT * len(y)) * (damage != "clean"), X.shape[1]
    mean, sd = X.mean(axis=0), X.std(axis=0)
    if damage == "labels":
        y[:m] += 5 * y.std()
    elif damage == "decimals":
        X[np.arange(m), rng.integers(d, size=m)] *= 10
    elif damage == "junk":
        X[:m], y[:m] = mean + 10 * sd * rng.standard_normal((m, d)), y.mean()
    elif damage == "cluster":
        uphill = np.sign((y - y.mean()) @ X)
        X[:m] = mean + sd * (2 * uphill + 0.01 * rng.standard_normal((m, d)))
        y[:m] = y.mean() - 2 * y.std()
    return m


def trial(X: np.ndarray, y: np.ndarray, damage: str, seed: int) -> np.ndarray:
    """Each model's errors on clean test rows, over those of least squares on the undamaged rows.

    First the root mean squares, then the mean absolute errors, and last the shares of the corrupt
    and of the other rows that ours set aside.
    """
    rng = np.random.default_rng(seed)
    train, test = np.split(rng.permutation(len(y)), [min(MOST_ROWS, round(TRAIN * len(y)))])
    X_train, y_train = X[train], y[train]
    m = corrupt(X_train, y_train, damage, rng)
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        fits = [model.fit(X_train, y_train) for model in MODELS.values()]
    oracle = LinearRegression().fit(X_train[m:], y_train[m:])
    errors = np.abs([fit.predict(X[test]) - y[test] for fit in [*fits, oracle]])
    rms, mean = np.sqrt(np.mean(errors**2, axis=1)), errors.mean(axis=1)
    aside = ~MODELS["ours"].inlier_mask_
    shares = [aside[:m].sum() / max(m, 1), aside[m:].mean()]
    return np.concatenate([rms[:-1] / rms[-1], mean[:-1] / mean[-1], shares])


def main() -> None:
    print("| table | damage |", " | ".join(MODELS), "| corrupt set aside | others set aside |")
    print("|---|---|" + "--:|" * (len(MODELS) + 2))
    with ProcessPoolExecutor() as pool:
        for name, (X, y) in tables().items():
            for damage in DAMAGE:
                calls = [pool.submit(trial, X, y, damage, seed) for seed in range(SEEDS)]
                medians = np.median([call.result() for call in calls], axis=0).round(2)
                (rms, mean), (caught, lost) = medians[:-2].reshape(2, -1), medians[-2:]
                cells = [
                    f"{'**' * best}{a:.2f}{'**' * best} ({b:.2f})"
                    for a, b, best in zip(rms, mean, map(int, rms == rms.min()), strict=True)
                ]
                shares = ["" if damage == "clean" else f"{caught:.0%}", f"{lost:.0%}"]
                print("|", " | ".join([name, damage, *cells, *shares]), "|", flush=True)


if __name__ == "__main__":
    main()
