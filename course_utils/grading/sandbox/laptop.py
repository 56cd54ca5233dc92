"""What works on a student's own computer, and harms nothing, must not be an error here.

Their computer has their folders, and perhaps LaTeX.
"""

import builtins
import functools
import io
import os
import pkgutil
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.context import BaseContext
from pathlib import Path
from typing import Any

import matplotlib
from IPython.core import interactiveshell
from matplotlib.mathtext import MathTextParser
from matplotlib.text import Text

from course_utils.grading.protocol.limits import MB, is_limit

STACK = 2 * MB  # of a thread. All of it counts as memory, used or not
SAVERS = {
    "matplotlib.figure:Figure": ["savefig"],
    "numpy": ["save", "savetxt", "savez", "savez_compressed"],
    "pandas:DataFrame": ["to_csv", "to_json", "to_pickle"],
    "pandas:Series": ["to_csv", "to_json", "to_pickle"],
}


def forgive(is_testing: Callable[[], bool]) -> None:
    """Patch this process. While a plain test runs, files behave as they would under nbgrader."""
    matplotlib.rcParams.validate["text.usetex"] = lambda _: False
    set_usetex, parse, open_ = Text.set_usetex, MathTextParser.parse, open

    def parse_or_quote(parser: Any, text: str, *arguments: Any, **keywords: Any) -> Any:
        with suppress(ValueError):  # it may be LaTeX that matplotlib's own parser lacks
            return parse(parser, text, *arguments, **keywords)
        return parse(parser, text.replace("$", ""), *arguments, **keywords)

    def make_folder(file: object) -> None:
        if isinstance(file, str | os.PathLike):
            with suppress(OSError):  # confinement allows it in the scratch folder alone
                Path(file).parent.mkdir(parents=True, exist_ok=True)

    def if_possible(save: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(save)
        def saving(*arguments: Any, **keywords: Any) -> Any:
            if is_testing():
                return save(*arguments, **keywords)
            for argument in [*arguments[:2], *keywords.values()]:
                make_folder(argument)
            try:
                return save(*arguments, **keywords)
            except (OSError, RuntimeError) as error:  # a folder elsewhere, or a format for LaTeX
                if is_limit(error):
                    raise
            return None

        return saving

    @functools.wraps(open_)
    def open_making_folders(file: Any, mode: str = "r", *arguments: Any, **keywords: Any) -> Any:
        if "r" not in mode and not is_testing():
            make_folder(file)
        return open_(file, mode, *arguments, **keywords)

    Text.set_usetex = lambda text, usetex: set_usetex(text, False)  # type: ignore[method-assign, assignment]
    MathTextParser.parse = parse_or_quote  # type: ignore[method-assign, assignment]
    for place, names in SAVERS.items():
        if place.partition(":")[0] in sys.modules:  # if the lab uses it
            owner = pkgutil.resolve_name(place)
            for name in names:
                setattr(owner, name, if_possible(getattr(owner, name)))
    # No process can start, so a thread's lock will do, and `ThreadPool` then needs no /dev/shm.
    BaseContext.Lock = lambda _: threading.Lock()  # type: ignore[method-assign, assignment, return-value]
    threading.stack_size(STACK)
    builtins.open = io.open = interactiveshell.io_open = open_making_folders
