"""The student's self-check: the ladder, on the public examples that the release froze."""

import os
import sys
import textwrap
import warnings
from dataclasses import replace
from typing import Any

from . import journal
from .answer import Answer
from .causes import with_cause
from .frozen import examples, thaw
from .verdict import NOT_STARTED, Outcome, Verdict, decide

WRONG_FOLDER = Verdict(
    0,
    "The `labkit` folder beside this notebook belongs to another lab.",
    "Put the notebook back in the folder that it came in, and restart the kernel.",
)


def check(name: str, optional: bool = False) -> None:
    """Try your answer on a small example, and say what is wrong with it, if anything.

    Validate passes over an `optional` exercise, whatever state it is in.
    """
    if not examples():
        return  # the source notebook, where the hidden test comes next
    if optional and os.environ.get("NBGRADER_VALIDATING"):
        return
    notebook = sys._getframe(1).f_globals
    verdict = _verdict(name, notebook) if name in examples() else WRONG_FOLDER
    if verdict.fraction < 1:
        uses = getattr(getattr(notebook.get(name), "__code__", None), "co_names", ())
        earlier = (
            other for other in examples() if other in uses and other in notebook.keys() - {name}
        )
        if culprit := next((n for n in earlier if _verdict(n, notebook).fraction < 1), None):
            advice = f"It calls `{culprit}`, which fails its own self-check: mend that first."
            line = verdict.advice if verdict.mistake == Outcome.RAISED else ""
            verdict = replace(verdict, advice=f"{line} {advice}".strip())
        elif verdict.mistake == Outcome.RAISED and verdict.missing:
            verdict = replace(
                verdict, advice=f"{verdict.advice} If a cell above sets it, run that first."
            )
    _tell(name, verdict)


def started(name: str) -> None:
    """Say so if this exercise is not started. A release puts this where a test is all hidden."""
    own = journal.own_cell(name)
    if own and own.is_untouched:
        _tell(name, NOT_STARTED)


class SelfCheckFailed(AssertionError):
    """Raised under Validate only, which knows a failed check by its error."""

    def _render_traceback_(self) -> list[str]:  # IPython shows this in place of a traceback
        return [str(self)]


def report(name: str, verdict: Verdict) -> str:
    """The verdict as a student reads it: a sign, the name, the reason and the advice."""
    if verdict.fraction == 1:
        measured = "" if verdict.result is None else f" {verdict.reason}"
        return f"✓ {name}  Passes the self-check.{measured}"
    head = f"{'○' if verdict.mistake == Outcome.NOT_STARTED else '✗'} {name}  "
    width = max(50, 96 - len(head))
    lines = textwrap.wrap(verdict.reason, width) + textwrap.wrap(verdict.advice, width)
    return head + ("\n" + " " * len(head)).join(lines)


def _verdict(name: str, notebook: dict[str, Any]) -> Verdict:
    own = journal.own_cell(name)
    # A cell that stopped before it set the name has left an earlier version of the answer there.
    if own and own.error and name in own.left_as_was:
        return with_cause(own.error, own, journal.cells())
    # The examples hold edge cases on purpose, and Validate fails any cell that writes to stderr.
    with warnings.catch_warnings(action="ignore"):
        verdict = decide(thaw(examples()[name]), Answer(notebook, name))
    return with_cause(verdict, own, journal.cells())


def _tell(name: str, verdict: Verdict) -> None:
    if verdict.fraction < 1 and os.environ.get("NBGRADER_VALIDATING"):
        raise SelfCheckFailed(report(name, verdict))
    print(report(name, verdict))
