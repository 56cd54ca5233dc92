"""Borrowed ticks change no pixel, and none stays to share its style with another."""

from contextlib import nullcontext

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from course_utils.grading.sandbox.ticks import borrowed_ticks

DAYS = np.arange("2027-01", "2027-03", dtype="datetime64[D]")
PLOTS = {
    "line": lambda ax: (ax.plot([1, 2e7]), ax.set(xlabel="x", title="t"), ax.grid()),
    "log": lambda ax: ax.loglog([1, 1e4], [1, 30]),
    "bars": lambda ax: (ax.bar(["a", "b", "c"], [1, 2, 3]), ax.tick_params(rotation=45, top=True)),
    "dates": lambda ax: ax.plot(DAYS, np.arange(len(DAYS))),
    "twins": lambda ax: ax.twinx().plot([3, 1]),
    "colour bar": lambda ax: ax.figure.colorbar(ax.imshow(np.eye(3))),
    "one red label": lambda ax: ax.get_xticklabels()[2].set_color("red"),
    "polar": lambda ax: ax.figure.add_subplot(projection="polar").plot([1, 2]),
}


@pytest.mark.parametrize("plot", PLOTS.values(), ids=PLOTS)
def test_the_picture_is_the_same(plot):
    def pixels(context):
        figure = Figure((3, 2), layout="constrained")
        plot(axes := figure.subplots())
        canvas = FigureCanvasAgg(figure)
        with context(figure):
            canvas.draw()
        fonts = [id(tick.label1.get_fontproperties()) for tick in axes.yaxis.majorTicks]
        assert len(set(fonts)) == len(fonts)
        return np.array(canvas.buffer_rgba())

    assert np.array_equal(pixels(borrowed_ticks), pixels(nullcontext))
