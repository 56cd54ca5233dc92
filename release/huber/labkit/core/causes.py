"""Why an answer failed, when the cause is an error: in the call, or earlier in some cell."""

import ast
import re
import symtable
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from .lines import student_line
from .verdict import NOT_STARTED, Outcome, Verdict

SETS_A_NAME = re.compile(r"^\s*(?:def|class)\s+(\w+)|^(\w+)\s*=", re.MULTILINE)


@dataclass(eq=False)
class Ran:
    """One run of a cell."""

    code: str
    is_untouched: bool = False  # it is an exercise, with nothing of the student's in it
    error: Verdict | None = None  # what `raised` made of the error that it ended in
    id: str | None = None  # Jupyter's, where the editor sends it
    figures: list[Any] = field(default_factory=list)
    left_as_was: set[str] = field(
        default_factory=set
    )  # the names that an error kept it from setting

    @cached_property
    def names(self) -> set[str]:
        """The global names that it sets, or would set but for an error."""
        try:
            with warnings.catch_warnings(action="ignore"):
                symbols = symtable.symtable(self.code, "", "exec").get_symbols()
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return {a or b for a, b in SETS_A_NAME.findall(self.code)}
        return {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}


def is_stub(code: str) -> bool:
    """Whether it has a `raise`, and otherwise only `def`s, docstrings and comments."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.stmt)]
    except (SyntaxError, ValueError):
        return False
    doing = [
        type(node)
        for node in nodes
        if not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant))
    ]
    return set(doing) - {ast.FunctionDef} == {ast.Raise}


def raised(error: BaseException, subject: str = "It") -> Verdict:
    """What a student is told of an error in their code: what it was, its line, and a hint."""
    line = student_line(error)
    if isinstance(error, NotImplementedError):
        function = line.function if line and line.function != "the cell" else ""
        where = f" in `{function}`" if function else ""
        reason = f"{subject} stops at `raise NotImplementedError`{where}."
        advice = "That line marks unfinished work. Once your own code is there, delete it."
        return Verdict(0, reason, advice, Outcome.NOT_STARTED, missing=function)
    message = re.sub(r" \([^()]*, line \d+\)$|(?<=depth exceeded) .*", "", str(error)[:300]).rstrip(
        "."
    )
    return Verdict(
        0,
        f"{subject} raised {type(error).__name__}: {message}.",
        f"{line or ''} {_hint(error)}".strip(),
        Outcome.NOT_PYTHON if isinstance(error, SyntaxError) else Outcome.RAISED,
        missing=undefined_name(error),
    )


def undefined_name(error: BaseException) -> str:
    """The name that a `NameError` is about; empty for any other error."""
    found = isinstance(error, NameError) and re.match(r"name '(\w+)' is not", str(error)[:300])
    return found[1] if found else ""


def with_cause(verdict: Verdict, own: Ran | None, cells: Sequence[Ran]) -> Verdict:
    """The verdict, with the error that led to it, if its own cell or one that it needs had any.

    Only an untouched answer is left "not started". `own` is None if its cell has not been run.
    """
    if verdict.fraction == 1:
        return verdict
    has_nothing = verdict.mistake == Outcome.NOT_STARTED
    if own and own.is_untouched and (has_nothing or verdict.missing):
        return NOT_STARTED
    cause = _setback(verdict.missing, cells) or (own and not own.is_untouched and own.error)
    if cause and cause.missing:  # such as the name of a package that could not be imported
        cause = _setback(cause.missing, cells) or cause
    if cause and has_nothing:
        verdict = cause
    elif cause and cause.advice not in verdict.advice:
        verdict = replace(verdict, advice=f"{verdict.advice} {cause.reason} {cause.advice}".strip())
    if verdict.mistake == Outcome.NOT_STARTED and own and not own.is_untouched:
        return replace(verdict, mistake=Outcome.UNFINISHED)
    return verdict


def _setback(name: str, cells: Sequence[Ran]) -> Verdict | None:
    """The error of the latest cell that should have set this name."""
    return next((ran.error for ran in reversed(cells) if name and name in ran.names), None)


def _hint(error: BaseException) -> str:
    message = str(error)
    if isinstance(error, ModuleNotFoundError):
        return "That package is not installed here. Use only those that the course provides."
    if isinstance(error, SyntaxError) and "U+00A0" in message:
        return "That is a no-break space, which comes from pasting. Type the spaces again."
    if isinstance(error, TypeError) and message.endswith("object is not callable"):
        return (
            "Has some cell assigned to a function, as `plt.xlabel = …` does? Mend it, and restart."
        )
    if "solver" in message.lower() and "not installed" in message:
        import cvxpy

        solvers = ", ".join(cvxpy.installed_solvers())
        return f"Let CVXPY choose, or name an installed solver: {solvers}."
    return ""
