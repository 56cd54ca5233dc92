"""Watches a kernel for the checks: what each cell drew, shown or not, its error, and some calls."""

import functools
import pkgutil
from collections import Counter
from collections.abc import Callable
from typing import Any

from . import journal
from .causes import Ran, is_stub, raised
from .drawing import snapshot
from .style import OURS

_open: list[Any] = []  # the figures made by the running cell
_cleared: list[Any] = []  # snapshots of those that it has wiped
_before_cell: dict[str, Any] = {}  # the variables, as it found them
_calls: Counter[str] = Counter()


def install(shell: Any) -> None:
    """Start recording the cells of this IPython shell in the journal."""
    _before("matplotlib.figure.Figure.__init__", _open.append)
    _before("matplotlib.figure.Figure.clear", _keep)
    shell.events.register("pre_run_cell", _start_cell)
    shell.events.register("post_run_cell", _finish_cell)


def drawn(question: str) -> list[Any]:
    """The figures of a question's answer, each as a list of panels."""
    # A figure is read only now, as a later cell may have added to it.
    kept = (item for ran in journal.claim(question) for item in ran.figures)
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


def _variables() -> dict[str, Any]:
    from IPython import get_ipython  # the judge has labkit too, and no use for this

    return get_ipython().user_ns


def _start_cell(info: Any) -> None:
    _before_cell.update(_variables())


def _finish_cell(result: Any) -> None:
    figures = [*_cleared, *filter(_is_theirs, _open)]
    _open.clear()
    _cleared.clear()
    if result:
        code = result.info.raw_cell
        error = result.error_before_exec or result.error_in_exec or vars(result).get("calmed")
        # A check that fails under Validate has said all that there is to say.
        told = (
            raised(error, "A cell") if error and "labkit." not in type(error).__module__ else None
        )
        is_untouched = "NotImplementedError" in code and is_stub(code)
        ran, now = Ran(code, is_untouched, told, result.info.cell_id, figures), _variables()
        if told:
            ran.left_as_was = {n for n in ran.names if now.get(n) is _before_cell.get(n)}
        journal.add(ran)
    _before_cell.clear()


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
