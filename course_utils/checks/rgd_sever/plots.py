"""Lab 2's two plots, judged on the data drawn."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import product

import numpy as np

from course_utils import reference
from course_utils.checks import Verdict, plot_question
from course_utils.checks.crowds import singled_out
from course_utils.checks.labels import CLEAN, CORRUPT, not_swapped
from course_utils.checks.rgd_sever.inputs import LAM, Array
from course_utils.labkit import attacks
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.drawing import Panel, Series, series_in
from course_utils.labkit.core.verdict import combine

# As in the notebook's given cells. They are not read from there, as a plot may overwrite them.
SCORED = partial(attacks.aligned, n=300, eps=0.15)
EPS_GRID = np.array([0, 0.05, 0.1, 0.15, 0.2, 0.25])

SCORES = {"ℓ₂": reference.l2_scores, "SEVER": reference.sever_scores}
# What a label must hold to name each thing.
L2, SEVER = r"[lℓ]\W*_?\W*[2₂]", "sever"
METHOD_NAMES = {
    "the oracle": "oracle|clean",
    "ridge": "ridge|regulari",
    "the ℓ₂ filter": L2,
    "SEVER": SEVER,
}
ATTACK_NAMES = {"aligned": "align", "high_variance": "varian"}
ridge = partial(reference.ridge, lam=LAM)

# plot_scores

MOST_POINTS = 3000  # in a series that may hold the scores: ten for each row


def _groups(panels: list[Panel], to_the_eye: bool = False) -> Iterator[Array]:
    """The sorted values, along either axis, of each series, each strip and each look.

    `to_the_eye` leaves out a series that only the code can tell from the other kind of row.
    """
    for panel in panels:
        alike = defaultdict(list)
        for series in panel["series"]:
            points = np.c_[series["x"], series["y"]]
            if len(points) > MOST_POINTS:
                continue
            if not (to_the_eye and _has_a_double(series, panel)):
                yield from np.sort(points, axis=0).T
            for across, along in (points.T, points.T[::-1]):
                if len(strips := np.unique(across)) <= 2:
                    yield from (np.sort(along[across == strip]) for strip in strips)
            for index, point in enumerate(points):
                alike[_look(series, index)].append(point)
        for group in alike.values():
            yield from np.sort(group, axis=0).T


def _look(series: Series, index: int = 0) -> tuple[str, bytes, float]:
    return series["marker"], series["colours"][index].tobytes(), series["sizes"][index]


def _has_a_double(series: Series, panel: Panel) -> bool:
    """Whether another set of rows looks the same, with no named ticks to tell the two apart."""
    if panel["xticks"] or len(series["x"]) == 1:
        return False
    others = (other for other in panel["series"] if len(other["x"]) not in (1, len(series["x"])))
    return any(_look(other) == _look(series) for other in others)


def _among(groups: list[Array], scores: Array) -> bool:
    """Whether one group holds just these scores, or their logarithms."""
    scores = np.sort(scores)
    return any(
        np.allclose(reading, scores, rtol=0, atol=1e-3 * scores[-1])
        for group in groups
        if len(group) == len(scores)
        for reading in (group, 10**group, np.exp(group))
    )


def _score_labels(
    panels: list[Panel], expected: dict[str, Array], corrupt: Array
) -> tuple[dict[str, list[str]], ...]:
    """The labels on each kind of row, and on the axis of each score."""
    kinds = {
        name: [series["label"] for series in series_in(panels) if len(series["x"]) == rows.sum()]
        for name, rows in [(CLEAN, ~corrupt), (CORRUPT, corrupt)]
    }
    if len(panels) > 1:  # several share their axis labels
        return (kinds,)
    (panel,) = panels
    along = [(np.sort(series["x"]), panel["xlabel"]) for series in panel["series"]]
    along += [(np.sort(series["y"]), panel["ylabel"]) for series in panel["series"]]
    axes = {
        name: [label for values, label in along if _among([values], scores[~corrupt])]
        for name, scores in zip([L2, SEVER], expected.values(), strict=True)
    }
    return kinds, axes


def _scores(answer: Answer, panels: list[Panel]) -> Verdict:
    """Each score earns half: a quarter for its values, a quarter for marking the corrupt rows."""
    X, y, _, corrupt = SCORED()
    groups, visible, faults = list(_groups(panels)), list(_groups(panels, to_the_eye=True)), []
    w = ridge(X, y)
    expected = {name: score(w, X, y) for name, score in SCORES.items()}
    for name, scores in expected.items():
        shown = [_among(groups, part) for part in (scores, scores[corrupt], scores[~corrupt])]
        if sum(shown) >= 2 and any(_among(visible, scores[rows]) for rows in (corrupt, ~corrupt)):
            continue
        if shown[0] or sum(shown) >= 2:
            reason = f"Among the {name} scores, the corrupt rows look like the clean ones."
            faults.append((0.25, reason, "Give them their own marker.", "corrupt rows not marked"))
        elif any(shown):
            reason = f"The {name} scores of the {'clean' if shown[1] else 'corrupt'} rows are wrong"
            advice = "Score all the rows together, and split them afterwards."
            faults.append((0.25, f"{reason} or missing.", advice, "one kind of row only"))
        elif _among(groups, SCORES[name](w, X[~corrupt], y[~corrupt])):
            reason = f"The clean rows' {name} scores were computed without the corrupt rows."
            advice = "A defence cannot tell them apart. Score them together, and split afterwards."
            faults.append((0.25, reason, advice, "groups scored apart"))
        else:
            reason = f"The {name} scores are missing or wrong."
            advice = "Draw one marker for each row, scored at `w_ridge` on all of `X` and `y`."
            faults.append((0.5, reason, advice, "missing scores"))
    if faults:
        return combine(Verdict(1 - fault[0], *fault[1:]) for fault in sorted(faults, reverse=True))
    return not_swapped(*_score_labels(panels, expected, corrupt))


plot_scores = plot_question("plot_scores", _scores)

# plot_errors


@cache
def _curves() -> dict[tuple[str, str], Array]:
    """The error at each ε, by method and attack."""
    curves = defaultdict(list)
    for attack, corrupted in attacks.ATTACKS.items():
        for eps in EPS_GRID:
            X, y, w_star, corrupt = corrupted(eps=eps)
            fits = {"the oracle": ridge(X[~corrupt], y[~corrupt]), "ridge": ridge(X, y)}
            for name, score in zip(["the ℓ₂ filter", "SEVER"], SCORES.values(), strict=True):
                fits[name] = reference.filter_and_fit(X, y, ridge, score, int(eps / 2 * len(y)))
            for method, w in fits.items():
                curves[method, attack].append(np.linalg.norm(w - w_star))
    return {key: np.array(errors) for key, errors in curves.items()}


def _draws(panel: Panel, errors: Array, anywhere: bool = False) -> bool:
    """Whether each error is drawn over its ε: as a fraction, a percentage or a named tick."""
    points = [np.c_[series["x"], series["y"]] for series in panel["series"]]

    def is_right(y: Array) -> Array:  # it may be drawn as its logarithm
        heights = [errors, np.log10(errors), np.log(errors)]
        margins = [1e-3 * errors, 1e-3 / np.log(10), 1e-3]
        return np.any([abs(y[:, None] - h) <= m for h, m in zip(heights, margins, strict=True)], 0)

    def is_near(places: Array, x: Array) -> Array:
        # Bars and markers may stand side by side, up to a step away from their tick.
        return abs(x[:, None] - places) < (np.inf if anywhere else 0.9 * (places[1] - places[0]))

    scales = [EPS_GRID, 100 * EPS_GRID, np.sort(list(panel["xticks"]))]
    tests = (partial(is_near, places) for places in scales if len(places) == len(errors))
    return any(singled_out(points, is_at, is_right).all() for is_at in tests)


def _error_labels(panels: list[Panel]) -> tuple[dict[str, list[str]], ...]:
    """The labels on each method's curves, and the titles over each attack's."""
    labels, titles = defaultdict(list), defaultdict(list)
    for panel, ((method, attack), errors) in product(panels, _curves().items()):
        for series in panel["series"]:
            if series["y"].shape == errors.shape and np.allclose(series["y"], errors, 1e-3, 0):
                labels[METHOD_NAMES[method]].append(series["label"])
                titles[ATTACK_NAMES[attack]].append(panel["title"])
    return labels, titles


def _errors(answer: Answer, panels: list[Panel]) -> Verdict:
    """Each of the eight curves earns an equal share, or half of it after a slip known by name."""

    def shown(errors: Array, anywhere: bool = False) -> bool:
        return any(_draws(panel, errors, anywhere) for panel in panels)

    missing = {key: errors for key, errors in _curves().items() if not shown(errors)}
    if not missing:
        return not_swapped(*_error_labels(panels))
    lost = len(missing) / len(_curves())
    if all(shown(errors, anywhere=True) for errors in missing.values()):
        reason = "The errors are right, but they are not drawn against ε."
        return Verdict(1 - lost / 2, reason, "`eps_grid` goes on the x axis.", "wrong x values")
    if all(shown(errors**2) for errors in missing.values()):
        reason = "These are the squares of the errors."
        return Verdict(1 - lost / 2, reason, "The error is a Euclidean norm.", "squared error")
    names = "; ".join(f"{method} under `{attack}`" for method, attack in missing)
    advice = "Each needs a point at every ε in `eps_grid`, on data made with the default seed."
    return Verdict(1 - lost, f"Missing or wrong: {names}.", advice, "missing curve")


plot_errors = plot_question("plot_errors", _errors, titled=True)
