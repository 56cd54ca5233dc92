"""What a cell shows: its printing, its displays and its figures, up to a limit."""

import io
from base64 import b64decode
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from course_utils.grading.sandbox.ticks import borrowed_ticks

RICHEST_FIRST = ("image/png", "text/html", "text/markdown", "text/latex", "text/plain")
DPI = 80


class Screen:
    """One cell's output as [kind, content] pairs, where a kind is a stream or a media type."""

    def __init__(self) -> None:
        self.shown: list[list[Any]] = []
        self.room = 0

    def reset(self, room: int) -> list[list[Any]]:
        """Start afresh with room for this many bytes, and return what there was."""
        shown, self.shown, self.room = self.shown, [], room
        return shown

    def add(self, kind: str, content: Any) -> None:
        """Keep this if there is room. The first thing that does not fit leaves a "cut"."""
        if self.room <= 0 or not content:
            return
        if kind.startswith("std"):
            content = content[: self.room]
        if kind.startswith("std") and self.shown and self.shown[-1][0] == kind:
            self.shown[-1][1] += content
        elif len(content) <= self.room:
            self.shown.append([kind, content])
        self.room -= len(content) + 20
        if self.room <= 0:
            self.shown.append(["cut", ""])

    def add_richest(self, bundle: dict[str, Any]) -> None:
        """Keep the one form of a display that says most."""
        kind = next((kind for kind in RICHEST_FIRST if kind in bundle), None)
        if kind == "image/png" and isinstance(bundle[kind], str):
            self.add(kind, b64decode(bundle[kind]))
        elif kind:
            self.add(kind, bundle[kind])


screen = Screen()


class Stream(io.TextIOBase):
    """Stands for stdout or stderr. The `listener` hears of each write, kept or not."""

    encoding = "utf-8"

    def __init__(self, name: str, listener: Callable[[str], None] | None = None) -> None:
        self.name, self._listener = name, listener

    def writable(self) -> bool:
        return True

    def write(self, text: str) -> int:
        screen.add(self.name, text)
        if self._listener:
            self._listener(text)
        return len(text)


class Publisher(DisplayPublisher):
    """Takes what `display` is given."""

    def publish(self, data: dict[str, Any], *_: Any, **__: Any) -> None:
        screen.add_richest(data)

    def clear_output(self, wait: bool = False) -> None:
        pass


class Echo(DisplayHook):
    """Takes the value that a cell ends in. IPython sets `_` and `Out` whether it is kept or not."""

    def write_output_prompt(self) -> None:
        pass

    def compute_format_data(self, result: Any) -> tuple[dict, dict]:
        return super().compute_format_data(result) if screen.room > 0 else ({}, {})

    def write_format_data(self, format_dict: dict, md_dict: dict | None = None) -> None:
        screen.add_richest(format_dict)


def show_figures(*_: Any, **__: Any) -> None:
    """Show and close every open figure, as Jupyter does at `plt.show()` and at a cell's end."""
    try:
        for number in plt.get_fignums():
            if screen.room > 0:
                screen.add("image/png", picture(plt.figure(number)))
    finally:
        plt.close("all")


def picture(figure: Figure) -> bytes:
    """A PNG, drawn once: Jupyter's tight bounding box would draw it twice."""
    figure.set_dpi(min(DPI, 1600 / max(figure.get_size_inches())))
    canvas, png = FigureCanvasAgg(figure), io.BytesIO()
    with borrowed_ticks(figure):
        canvas.draw()
    Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").save(
        png, "png", compress_level=1
    )
    return png.getvalue()
