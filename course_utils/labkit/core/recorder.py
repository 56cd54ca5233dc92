"""Keeps what each answer drew, shown or not, and counts calls, so that a check can ask."""

import functools
import pkgutil
from collections import Counter
from collections.abc import Callable
from typing import Any

from .drawing import snapshot
from .style import OURS

_open: list[Any] = []  # the figures made by the running cell
_cleared: list[Any] = []  # snapshots of those that it has wiped
_drawn: dict[object, list[Any]] = {}  # cell → the figures and snapshots of its last run
_claimed: dict[object, str] = {}  # cell → the question whose check came next
_calls: Counter[str] = Counter()


def install(shell: Any) -> None:
    """Start recording the figures that each cell of this IPython shell makes."""
    _before("matplotlib.figure.Figure.__init__", _open.append)
    _before("matplotlib.figure.Figure.clear", _keep)
    shell.events.register("post_run_cell", _finish_cell)


def drawn(question: str) -> list[Any]:
    """The figures of a question: those drawn since the last check, and those it had before."""
    for cell in _drawn:
        _claimed.setdefault(cell, question)
    # A figure is read only now, as a later cell may have added to it.
    kept = (item for cell in _drawn if _claimed[cell] == question for item in _drawn[cell])
    return list(filter(None, (item if isinstance(item, list) else snapshot(item) for item in kept)))


def count_calls(name: str) -> int:
    """How often the named callable has run since this was first asked."""
    if name not in _calls:
        _calls[name] = 0
        _before(name, lambda *_: _calls.update([name]))
    return _calls[name]


def _keep(figure: Any) -> None:
    if figure in _open and _is_theirs(figure):
        _cleared.append(snapshot(figure))


def _is_theirs(figure: Any) -> bool:
    return hasattr(figure, "_axstack") and figure.get_gid() != OURS  # made in full, and not by us


def _finish_cell(result: Any) -> None:
    cell = (result and result.info.cell_id) or object()
    _claimed.pop(cell, None)
    _drawn.pop(cell, None)
    if kept := [*_cleared, *filter(_is_theirs, _open)]:
        _drawn[cell] = kept
    _open.clear()
    _cleared.clear()


@functools.cache
def _before(name: str, listener: Callable[[Any], object]) -> None:
    """Tell `listener` of each call to the named callable, with its first argument."""
    owner_name, _, attribute = name.rpartition(".")
    owner = pkgutil.resolve_name(owner_name)
    original = getattr(owner, attribute)

    @functools.wraps(original)
    def announced(*arguments: Any, **keywords: Any) -> Any:
        listener(*arguments[:1])
        return original(*arguments, **keywords)

    setattr(owner, attribute, announced)
