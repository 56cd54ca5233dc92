"""What the set-up cell installs: a plot style, the figure recorder, and calm about stubs."""

import ast
import os
import traceback
from types import TracebackType
from typing import Any

from . import recorder, style
from .selfcheck import examples

_waiting: dict[str, str] = {}  # a name that could not be defined → the exercise that it waits for
_cell = ""


def setup() -> None:
    """Prepare this kernel for a lab. Call it once, in the notebook's first code cell."""
    from IPython import get_ipython
    from threadpoolctl import threadpool_limits

    # On a busy computer, more threads make small matrices many times slower. In grading, which
    # sets this variable, the libraries cannot be looked up.
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        threadpool_limits(1)
    style.use()
    shell = get_ipython()
    recorder.install(shell)
    shell.events.register("pre_run_cell", _remember)
    shell.set_custom_exc((NotImplementedError, NameError), _show_unfinished)


def _remember(info: Any) -> None:
    global _cell
    _cell = info.raw_cell


def _show_unfinished(
    shell: Any, kind: type, error: Exception, trace: TracebackType, tb_offset: int | None = None
) -> None:
    """Show an unfinished exercise, or a name missing because of one, as a single line."""
    frame = [frame for frame, _ in traceback.walk_tb(trace)][-1]
    if isinstance(error, NameError):
        name = error.name or ""
        exercise = f"`{name}`" if name in examples() else _waiting.get(name)
    elif frame.f_globals is shell.user_ns:
        exercise = f"`{frame.f_code.co_name}`".replace("`<module>`", "this exercise")
    else:
        exercise = None
    if exercise is None:
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
        return
    print(f"○ Not started: finish {exercise}, then run the cells from there to here.")
    for node in ast.walk(ast.parse(shell.transform_cell(_cell))):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            _waiting[node.id] = exercise.replace("this exercise", "the exercise above")
    shell.displayhook.exec_result.error_in_exec = None  # so that Run All carries on
