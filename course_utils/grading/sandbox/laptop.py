"""What works on a student's own computer, and harms nothing, must not be an error here.

Their computer has their folders, and perhaps LaTeX.
"""

import builtins
import functools
import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text


def forgive(is_testing: Callable[[], bool]) -> None:
    """Patch this process. While a plain test runs, files behave as they would under nbgrader."""
    matplotlib.rcParams.validate["text.usetex"] = lambda _: False
    set_usetex, parse, savefig, open_ = Text.set_usetex, MathTextParser.parse, Figure.savefig, open

    def parse_or_quote(parser: Any, text: str, *arguments: Any, **keywords: Any) -> Any:
        with suppress(ValueError):  # it may be LaTeX that matplotlib's own parser lacks
            return parse(parser, text, *arguments, **keywords)
        return parse(parser, text.replace("$", ""), *arguments, **keywords)

    @functools.wraps(savefig)
    def save_if_possible(figure: Figure, *arguments: Any, **keywords: Any) -> None:
        with suppress(FileNotFoundError, PermissionError):  # a folder outside their own
            savefig(figure, *arguments, **keywords)

    @functools.wraps(open_)
    def open_making_folders(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        if "r" not in mode and not isinstance(file, int) and not is_testing():
            with suppress(OSError):  # confinement allows it in the scratch folder alone
                Path(os.fsdecode(file)).parent.mkdir(parents=True, exist_ok=True)
        return open_(file, mode, *arguments, **keywords)

    Text.set_usetex = lambda text, usetex: set_usetex(text, False)  # type: ignore[method-assign, assignment]
    MathTextParser.parse = parse_or_quote  # type: ignore[method-assign, assignment]
    Figure.savefig = save_if_possible  # type: ignore[method-assign, assignment]
    builtins.open = io.open = open_making_folders
