"""The student's self-check: the ladder, on the one public example that the release froze."""

import json
import os
import sys
import textwrap
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from .answer import Answer
from .frozen import thaw
from .verdict import Outcome, Verdict, decide

_failing: set[str] = set()  # the questions whose latest self-check failed


@cache
def examples() -> dict[str, Any]:
    """Each question's frozen self-check. Only a release has them."""
    path = Path(__file__).parents[1] / "examples.json"
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def check(name: str) -> None:
    """Try your answer on a small example, and say what is wrong with it, if anything."""
    if name not in examples():
        return  # the source notebook, where the hidden test comes next
    notebook = sys._getframe(1).f_globals
    # The examples hold edge cases on purpose, and Validate fails any cell that writes to stderr.
    with warnings.catch_warnings(action="ignore"):
        verdict = decide(thaw(examples()[name]), Answer(notebook, name))
    _failing.discard(name)
    if verdict.fraction < 1:
        uses = getattr(getattr(notebook.get(name), "__code__", None), "co_names", ())
        if culprits := _failing.intersection(uses):
            advice = f"It calls `{min(culprits)}`, which fails its own self-check: mend that first."
            verdict = replace(verdict, advice=advice)
        _failing.add(name)
    message = report(name, verdict)
    if verdict.fraction < 1 and os.environ.get("NBGRADER_VALIDATING"):
        raise SelfCheckFailed(message)
    print(message)


class SelfCheckFailed(AssertionError):
    """Raised under Validate only, which knows a failed check by its error."""

    def _render_traceback_(self) -> list[str]:  # IPython shows this in place of a traceback
        return [str(self)]


def report(name: str, verdict: Verdict) -> str:
    """The verdict as a student reads it: a sign, the name, the reason and the advice."""
    if verdict.fraction == 1:
        return f"✓ {name}  Passes the self-check."
    head = f"{'○' if verdict.mistake == Outcome.NOT_STARTED else '✗'} {name}  "
    width = max(50, 96 - len(head))
    lines = textwrap.wrap(verdict.reason, width) + textwrap.wrap(verdict.advice, width)
    return head + ("\n" + " " * len(head)).join(lines)
