"""A figure as plain data: what was drawn, whichever matplotlib calls drew it."""

from collections.abc import Iterator
from typing import Any, TypedDict

import numpy as np


class Series(TypedDict):
    """One line, set of markers or group of bars, of n points."""

    kind: str  # "line", "markers" or "bars"
    label: str
    x: np.ndarray  # (n,), in data units; for bars, their centres
    y: np.ndarray  # (n,); for bars, their lengths
    colours: np.ndarray  # (n, 8): each point's face and edge, as RGBA
    sizes: np.ndarray  # (n,)
    marker: str


class Panel(TypedDict):
    """One pair of axes: what it shows, and the words on it."""

    series: list[Series]
    xlabel: str
    ylabel: str
    title: str
    legend: list[str]
    xticks: dict[float, str]  # only where the ticks were named by hand or by category


def snapshot(figure: Any) -> list[Panel]:
    """The panels that show something."""
    panels = [_panel(figure, axes) for axes in figure.axes if axes.get_label() != "<colorbar>"]
    return [panel for panel in panels if panel["series"]]


def series_in(panels: list[Panel]) -> list[Series]:
    """Every series of these panels, in order."""
    return [series for panel in panels for series in panel["series"]]


def _panel(figure: Any, axes: Any) -> Panel:
    from matplotlib.ticker import LogFormatter, ScalarFormatter

    legends = [*figure.legends, *(other.get_legend() for other in figure.axes)]
    sideways = any(getattr(bars, "orientation", "") == "horizontal" for bars in axes.containers)
    axis = axes.yaxis if sideways else axes.xaxis  # the one along which each series' x runs
    formatter, xticks = axis.get_major_formatter(), {}
    if not isinstance(formatter, ScalarFormatter | LogFormatter):
        places = [float(place) for place in axis.get_majorticklocs()]
        xticks = dict(zip(places, map(str, formatter.format_ticks(places)), strict=True))
    return Panel(
        series=[series for series in _all_series(axes) if len(series["x"])],
        # Panels often share their labels and their legend.
        xlabel=figure.get_supxlabel() or max(other.get_xlabel() for other in figure.axes),
        ylabel=figure.get_supylabel() or max(other.get_ylabel() for other in figure.axes),
        title=axes.get_title(),
        legend=[text.get_text() for legend in legends if legend for text in legend.get_texts()],
        xticks=xticks,
    )


def _all_series(axes: Any) -> Iterator[Series]:
    from matplotlib.collections import LineCollection, PathCollection
    from matplotlib.container import BarContainer, StemContainer
    from matplotlib.lines import AxLine
    from matplotlib.patches import Polygon, StepPatch

    stems = [plot for plot in axes.containers if isinstance(plot, StemContainer)]
    for line in axes.lines:
        points = line.get_xydata()
        if isinstance(line, AxLine):
            points = (line.get_transform() - axes.transData).transform(points)
        elif line.get_transform() != axes.transData or line in [s.baseline for s in stems]:
            continue  # a guide, from axhline, axvline or stem
        kind = "markers" if line.get_linestyle() == "None" else "line"
        face, edge = line.get_markerfacecolor(), line.get_markeredgecolor()
        yield _series(kind, line, points, face, edge, line.get_markersize() ** 2, line.get_marker())
    for dots in axes.collections:
        if isinstance(dots, PathCollection):
            dots.update_scalarmappable()
            marker = hash(tuple(np.asarray(path.vertices).tobytes() for path in dots.get_paths()))
            face, edge = dots.get_facecolor(), dots.get_edgecolor()
            yield _series("markers", dots, dots.get_offsets(), face, edge, dots.get_sizes(), marker)
        elif isinstance(dots, LineCollection):
            yield from (_series("line", dots, points) for points in dots.get_segments())
    for bars in axes.containers:
        if isinstance(bars, BarContainer) and len(bars):
            across = bars.orientation == "horizontal"
            centres = [bar.get_center()[int(across)] for bar in bars]
            owner = bars[0] if str(bars.get_label()).startswith("_") else bars
            faces = [bar.get_facecolor() for bar in bars]
            yield _series("bars", owner, np.c_[centres, bars.datavalues], faces)
    for patch in axes.patches:
        if isinstance(patch, Polygon | StepPatch):  # an outline, as of a stepped histogram
            yield _series("line", patch, patch.get_path().vertices, patch.get_edgecolor())


def _series(
    kind: str,
    artist: Any,
    points: Any,
    face: Any = "none",
    edge: Any = "none",
    sizes: Any = 0.0,
    marker: object = "",
) -> Series:
    from matplotlib.colors import to_rgba_array

    pairs: np.ndarray = np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)
    x, y = pairs.reshape(-1, 2).T
    label = str(artist.get_label())
    return Series(
        kind=kind,
        label="" if label.startswith("_") else label,
        x=x,
        y=y,
        colours=np.hstack([np.resize(to_rgba_array(c), (len(x), 4)) for c in (face, edge)]),
        sizes=np.resize(np.asarray(sizes, dtype=float), len(x)),
        marker=str(marker),
    )
