"""What the set-up cell installs: a plot style, the recorder, and calm about stubs."""

import os
import traceback
from types import TracebackType
from typing import Any

from . import journal, recorder, style
from .causes import is_stub
from .frozen import examples
from .lines import is_cell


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
    if not os.environ.get("NBGRADER_VALIDATING"):  # Validate knows a failed test by its error
        shell.set_custom_exc((NotImplementedError, NameError), _show_unfinished)


def _show_unfinished(
    shell: Any, kind: type, error: Exception, trace: TracebackType, tb_offset: int | None = None
) -> None:
    """Show an exercise that is not started, or a name missing because of one, as a single line."""
    result = shell.displayhook.exec_result
    code = result.info.raw_cell
    frame = [frame for frame, _ in traceback.walk_tb(trace)][-1]
    exercise = _behind(error.name or "") if isinstance(error, NameError) else frame.f_code.co_name
    if is_cell(exercise) and is_stub(code):
        print("○ Not started: finish this exercise, then run the cells from here on.")
    elif (own := journal.latest_for(exercise)) and own.is_untouched:
        print(f"○ Not started: finish `{exercise}`, then run the cells from there to here.")
    elif isinstance(error, NameError) and error.name in examples():
        print(f"○ `{error.name}` is not defined: finish its exercise, and run that cell.")
    else:
        shell.showtraceback((kind, error, trace), tb_offset=tb_offset)
        return
    result.calmed, result.error_in_exec = error, None  # so that Run All carries on


def _behind(name: str) -> str:
    """The exercise for want of which the cell that sets this name stopped, if it did."""
    for ran in reversed(journal.cells()):  # each may have stopped for want of one before it
        if name in ran.names and ran.error:
            name = ran.error.missing
    return name
