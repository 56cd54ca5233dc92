"""The cells that this kernel has run, as they last ran, and which exercise each belongs to.

JupyterLab says which cell it is running, and an answer's id is its question's name. Other editors
and Validate do not, so a check also claims the cells that ran since the check before it.
"""

from .causes import Ran
from .frozen import examples
from .verdict import Outcome, Verdict

_latest: dict[str, Ran] = {}  # by id, or else by text; the oldest first
_unclaimed: list[Ran] = []
_claimed: dict[str, list[Ran]] = {}  # by question


def add(ran: Ran) -> None:
    """Record a run, in place of that cell's last."""
    key = ran.id or ran.code
    _latest.pop(key, None)
    for earlier in _latest.values():
        if earlier.error and earlier.error.missing in ran.names and not ran.is_untouched:
            reason = f"A cell stopped for want of `{earlier.error.missing}`, and has not run since."
            earlier.error = Verdict(0, reason, "Run the cells above again.", Outcome.RAISED)
    _latest[key] = ran
    _unclaimed.append(ran)


def cells() -> list[Ran]:
    """Every cell's last run, the oldest first."""
    return list(_latest.values())


def claim(question: str) -> list[Ran]:
    """The cells that may have drawn this question's answer. A check calls this, and so claims them.

    That is its own cell, if that drew. What ran before an exercise that failed is no answer to it.
    """
    fresh: list[Ran] = []
    for ran in _unclaimed:
        if ran.id != question and ran.id in examples():
            continue
        if ran.error and (ran.id == question or ran.is_untouched):
            fresh.clear()
        fresh.append(ran)
    _unclaimed.clear()
    if question not in _claimed or any(
        ran.figures or ran.id == question or (ran.error and not ran.id) for ran in fresh
    ):
        _claimed[question] = fresh
    if (own := _latest.get(question)) and own.figures:
        return [own]
    return [ran for ran in _claimed.get(question, []) if ran in _latest.values()]


def latest_for(name: str) -> Ran | None:
    """The cell that ran last of those that have this id, or set this name."""
    return next((ran for ran in reversed(cells()) if ran.id == name or name in ran.names), None)


def own_cell(question: str) -> Ran | None:
    """The cell that holds the answer; None if none that has run is known to. It claims too."""
    telling = [ran for ran in claim(question) if ran.figures or ran.error]
    return latest_for(question) or (telling[-1] if telling else None)
