"""Lab 2, exercises 3 and 4: two scores for how suspicious a row is."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from course_utils import reference
from course_utils.checks import Contract, Mistake, function_question
from course_utils.checks.rgd_sever.inputs import DATA, FIT, Array, fits
from course_utils.labkit.core.ladder import Inputs

l2_scores = function_question(
    "l2_scores",
    reference=reference.l2_scores,
    example=FIT,
    draw=fits,
    mistakes=[
        Mistake(
            "squared distance",
            lambda *fit: reference.l2_scores(*fit) ** 2,
            "These are the squares of the distances.",
            "They rank the rows alike, but the contract asks for the distance itself.",
            credit=0.75,
        ),
        Mistake(
            "not centred",
            lambda w, X, y: np.linalg.norm(X, axis=1),
            "These are distances from the origin.",
            "Measure from the mean row: data need not be centred.",
        ),
        Mistake(
            "mean of all entries",
            lambda w, X, y: np.linalg.norm(X - X.mean(), axis=1),
            "The centre is one number, the mean of all entries of X.",
            "The mean row has d entries. Give `mean` an axis.",
        ),
        Mistake(
            "wrong axis",
            lambda w, X, y: np.linalg.norm(X - X.mean(axis=0), axis=0),
            "There is one score for each column, not for each row.",
            "The axis that you name is the one that disappears.",
        ),
    ],
)


def _centred(w: Array, X: Array, y: Array) -> Array:
    G = reference.sample_gradients(w, X, y)
    return G - G.mean(axis=0)


def _directions(G: Array) -> Array:
    return np.linalg.svd(G, full_matrices=False).Vh


def _clear_top_direction(fit: Inputs) -> bool:
    """So that any method finds it, a few dozen power iterations included."""
    spread = np.linalg.svd(_centred(**fit), compute_uv=False)
    return bool(np.all(spread[1:] < 0.7 * spread[0]))


def _fits_with_a_gap(rng: Generator) -> Iterator[Inputs]:
    for fit in fits(rng):
        while not _clear_top_direction(fit):
            fit["y"][0] *= 2  # one row's gradient comes to dominate
        yield fit


def _scores_along(pick: Callable[[Array], Array], *fit: Array) -> Array:
    G = _centred(*fit)
    return (G @ pick(_directions(G))) ** 2


def _projections(sign: int, *fit: Array) -> Array:
    G = _centred(*fit)
    return sign * G @ _directions(G)[0]


def _uncentred_scores(centre_projection: bool, centre_svd: bool, *fit: Array) -> Array:
    G = {False: reference.sample_gradients(*fit), True: _centred(*fit)}
    return (G[centre_projection] @ _directions(G[centre_svd])[0]) ** 2


sever_scores = function_question(
    "sever_scores",
    reference=reference.sever_scores,
    # In two columns, a row of Vh can equal a column.
    example={
        "w": np.array([1.5, 1, 2]),
        "X": np.c_[DATA["X"], [1, 0, 2, -1, 1, 0, 1]],
        "y": DATA["y"],
    },
    draw=_fits_with_a_gap,
    contract=Contract(rtol=1e-4),
    mistakes=[
        *(
            Mistake(
                "not centred",
                partial(_uncentred_scores, *centred),
                f"The gradients are not centred {where}.",
                "Subtract their mean first, and use the result for both steps.",
                credit,
            )
            for centred, where, credit in [
                ((False, False), "at all", 0.25),
                ((False, True), "when they are projected", 0.5),
                ((True, False), "when the direction is found", 0.5),
            ]
        ),
        Mistake(
            "not squared",
            lambda *fit: np.sqrt(reference.sever_scores(*fit)),
            "These are the sizes of the projections, not their squares.",
            "They rank the rows alike, but the contract asks for the square.",
            credit=0.75,
        ),
        *(
            Mistake(
                "not squared",
                partial(_projections, sign),
                "These are the projections themselves, signs and all.",
                "Square them: a row far out on either side is suspicious.",
                credit=0.5,
            )
            for sign in (1, -1)  # a singular vector may point either way
        ),
        Mistake(
            "bottom direction",
            partial(_scores_along, lambda Vh: Vh[-1]),
            "This is the direction in which the gradients vary least.",
            "`svd` puts the largest value first; `eigh` puts it last.",
            credit=0.25,
        ),
        Mistake(
            "column of Vh",
            partial(_scores_along, lambda Vh: Vh[:, 0]),
            "The direction is a column of the third result of `svd`.",
            "That result is already transposed: the singular vectors are its rows.",
            credit=0.5,
        ),
        Mistake(
            "all directions",
            lambda *fit: np.sum(_centred(*fit) ** 2, axis=1),
            "This is the squared length of each centred gradient.",
            "SEVER counts only the part that lies along one direction.",
        ),
    ],
)
