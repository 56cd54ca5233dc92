"""A figure as plain data: what was drawn, whichever matplotlib calls drew it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, TypedDict

import numpy as np

MAX_POINTS, MAX_SERIES = 500_000, 2_000  # in one panel


class Series(TypedDict):
    """One line, set of markers or group of bars, of n points."""

    kind: str  # "line", "markers" or "bars"
    label: str  # what a legend calls it
    x: np.ndarray  # (n,), in data units; for bars, their centres
    y: np.ndarray  # (n,); for bars, their lengths
    colours: np.ndarray  # (n, 8): each point's face and edge, as RGBA
    sizes: np.ndarray  # (n,)
    marker: str


class Panel(TypedDict):
    """One pair of axes: what it shows, and the words on it."""

    series: list[Series]  # empty if there is too much to judge
    xlabel: str
    ylabel: str
    title: str
    legend: list[str]
    xticks: dict[float, str]  # only where the ticks were named by hand or by category


def snapshot(figure: Any) -> list[Panel]:
    """The panels that show something."""
    legends = list(filter(None, [*figure.legends, *(axes.get_legend() for axes in figure.axes)]))
    panels = []
    for axes in figure.axes:
        key = _key([axes.get_legend()] if axes.get_legend() else legends, axes)
        found = list(islice((s for s in _all_series(axes, key) if len(s["x"])), MAX_SERIES + 1))
        if found and axes.get_label() != "<colorbar>":
            fits = len(found) <= MAX_SERIES and sum(len(s["x"]) for s in found) <= MAX_POINTS
            panels.append(_panel(figure, axes, found if fits else [], legends))
    return panels


def series_in(panels: list[Panel]) -> list[Series]:
    """Every series of these panels, in order."""
    return [series for panel in panels for series in panel["series"]]


def _panel(figure: Any, axes: Any, series: list[Series], legends: list[Any]) -> Panel:
    from matplotlib.ticker import LogFormatter, ScalarFormatter

    sideways = any(getattr(bars, "orientation", "") == "horizontal" for bars in axes.containers)
    axis = axes.yaxis if sideways else axes.xaxis  # the one along which each series' x runs
    formatter, xticks = axis.get_major_formatter(), {}
    if not isinstance(formatter, ScalarFormatter | LogFormatter):
        places = [float(place) for place in axis.get_majorticklocs()]
        xticks = dict(zip(places, map(str, formatter.format_ticks(places)), strict=True))
    heading = axes.figure.get_suptitle()  # of its subfigure, if it is in one
    return Panel(
        series=series,
        # Panels often share their labels and their legend.
        xlabel=figure.get_supxlabel() or max(other.get_xlabel() for other in figure.axes),
        ylabel=figure.get_supylabel() or max(other.get_ylabel() for other in figure.axes),
        title=max(map(axes.get_title, ["left", "center", "right"]), key=len) or heading,
        legend=[text.get_text() for legend in legends for text in legend.get_texts()],
        xticks=xticks,
    )


def _key(legends: list[Any], axes: Any) -> dict[Any, str]:
    """What the legends call each artist: a reader goes by its look, whatever its own label."""
    names = defaultdict(set)
    for legend in legends:
        for handle, text in zip(legend.legend_handles, legend.get_texts(), strict=False):
            names[_look(handle)].add(text.get_text())
    artists = [*axes.lines, *axes.collections, *axes.patches] if names else []
    found = {artist: names[_look(artist)] for artist in artists}
    return {artist: min(texts) for artist, texts in found.items() if len(texts) == 1}


def _look(artist: Any) -> tuple[Any, ...]:
    from matplotlib.colors import to_rgba_array

    if hasattr(artist, "get_marker"):
        colour, style = artist.get_color(), (artist.get_linestyle(), str(artist.get_marker()))
    elif hasattr(artist, "get_sizes"):
        colour, style = artist.get_facecolor(), (_marker(artist), "")
    else:
        colour, style = getattr(artist, "get_facecolor", list)(), ("", "")
    return to_rgba_array(colour)[:1, :3].tobytes(), *style


def _marker(dots: Any) -> str:
    return str(hash(tuple(np.asarray(path.vertices).tobytes() for path in dots.get_paths())))


def _all_series(axes: Any, key: dict[Any, str]) -> Iterator[Series]:
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.container import BarContainer, StemContainer
    from matplotlib.lines import AxLine
    from matplotlib.patches import FancyArrow, Polygon, StepPatch

    def label(*artists: Any) -> str:
        texts = [*(key.get(a, "") for a in artists[-1:]), *(str(a.get_label()) for a in artists)]
        return next((text for text in texts if text and not text.startswith("_")), "")

    stems = [plot for plot in axes.containers if isinstance(plot, StemContainer)]
    for line in axes.lines:
        points = line.get_xydata()
        if isinstance(line, AxLine):
            points = (line.get_transform() - axes.transData).transform(points)
        elif line.get_transform() != axes.transData or line in [s.baseline for s in stems]:
            continue  # a guide, from axhline, axvline or stem
        kind = "markers" if line.get_linestyle() == "None" else "line"
        face, edge = line.get_markerfacecolor(), line.get_markeredgecolor()
        yield _series(
            kind, label(line), points, face, edge, line.get_markersize() ** 2, line.get_marker()
        )
    for dots in axes.collections:
        if isinstance(dots, PathCollection):
            dots.update_scalarmappable()
            points, sizes = dots.get_offsets(), dots.get_sizes()
            face, edge = dots.get_facecolor(), dots.get_edgecolor()
            yield _series("markers", label(dots), points, face, edge, sizes, _marker(dots))
        elif isinstance(dots, LineCollection):
            yield from (_series("line", label(dots), points) for points in dots.get_segments())
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and len(bars):
            across = bars.orientation == "horizontal"
            centres = [bar.get_center()[int(across)] for bar in bars]
            faces = [bar.get_facecolor() for bar in bars]
            yield _series("bars", label(bars, bars[0]), np.c_[centres, bars.datavalues], faces)
    for patch in axes.patches:
        if isinstance(patch, Polygon | StepPatch) and not isinstance(
            patch, FancyArrow
        ):  # a histogram
            yield _series("line", label(patch), patch.get_path().vertices, patch.get_edgecolor())


def _series(
    kind: str,
    label: str,
    points: Any,
    face: Any = "none",
    edge: Any = "none",
    sizes: Any = 0.0,
    marker: object = "",
) -> Series:
    from matplotlib.colors import to_rgba_array

    pairs: np.ndarray = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)
    x, y = pairs.reshape(-1, 2).T
    return Series(
        kind=kind,
        label=label,
        x=x,
        y=y,
        colours=np.hstack([np.resize(to_rgba_array(c), (len(x), 4)) for c in (face, edge)]),
        sizes=np.resize(np.asarray(sizes, dtype=float), len(x)),
        marker=str(marker),
    )
