"""Matplotlib builds five artists for each tick as it draws, which is a quarter of a plot's cost."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager

from matplotlib.axis import Tick
from matplotlib.figure import Figure

PARTS = "tick1line", "tick2line", "gridline", "label1", "label2"


@contextmanager
def borrowed_ticks(figure: Figure) -> Iterator[None]:
    """Inside, an ordinary axis that has built only its first tick has copies of it for the rest.

    They draw the very same pixels. They share their style with the first, so they do not stay.
    """
    ordinary = (axes for axes in figure.axes if axes.name == "rectilinear" and axes.axison)
    axes = [axis for one in ordinary for axis in (one.xaxis, one.yaxis)]
    bare = [axis for axis in axes if len(axis.majorTicks) == 1]
    try:
        for axis in bare:
            count = len(axis.get_majorticklocs())
            axis.majorTicks += [_copy(axis.majorTicks[0]) for _ in range(count - 1)]
        yield
    finally:
        for axis in bare:
            del axis.majorTicks[1:]


def _copy(tick: Tick) -> Tick:
    twin = copy.copy(tick)
    for part in PARTS:
        setattr(twin, part, copy.copy(getattr(tick, part)))
    return twin
