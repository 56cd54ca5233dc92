"""What a plain test's ending earns, and what a student may be told of it.

A student's code sees the hidden tests that it runs with, and can put them in any error. So nothing
that such a process says is repeated: it only selects among the source's own messages.
"""

import ast
import math
import re
from collections.abc import Iterator
from functools import lru_cache

from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.statements import Statement, statements, words
from course_utils.grading.protocol.channel import builtin_kind
from course_utils.grading.protocol.limits import Stopped
from course_utils.labkit.core.causes import raised, undefined_name
from course_utils.labkit.core.lines import Raised
from course_utils.labkit.core.verdict import RIGHT, Outcome, Verdict

BLANK = "…"  # in a message, where the test would put a value
PLACEHOLDER = re.compile(r"\{[^{}]*\}|%(?:\(\w+\))?[-+#\d.]*[a-zA-Z]")


def verdict(ending: object, notebook: Notebook, test: Cell) -> Verdict:
    """What a test earns by ending in this error or this value. A `Stopped` is raised again."""
    if isinstance(ending, Stopped):
        raise ending
    if isinstance(ending, Exception):
        return _failure(ending, notebook, test)
    return _success(ending, test)


def _success(value: object, test: Cell) -> Verdict:
    """As in nbgrader, a last number is its score.

    nbgrader gives full marks for `False`, and for a negative number. We give none.
    """
    points = test.points or 1
    if isinstance(value, bool):
        fraction = float(value)
    elif isinstance(value, float):
        fraction = 0.0 if math.isnan(value) else min(max(value, 0), points) / points
    else:
        fraction = 1.0
    if math.isclose(fraction, 1):
        return RIGHT
    return Verdict(fraction, "It did not pass every test.", mistake=Outcome.FAILED_A_TEST)


def _failure(error: Exception, notebook: Notebook, test: Cell) -> Verdict:
    """It names only the built-in kind of the error."""
    if isinstance(error, NotImplementedError):
        return raised(NotImplementedError())
    kind = builtin_kind(error)
    line = error.line if isinstance(error, Raised) else None
    ours = notebook.code("given", "test")
    missing = undefined_name(error)  # it only selects among the errors of the shown run
    if line and not any(line.text in cell.source for cell in ours):
        return Verdict(0.0, f"Your code raised {kind}.", "", Outcome.RAISED, missing=missing)
    asked = {name for cell in notebook.answers_of(test) for name in cell.defines}
    if missing in asked and any(missing in words(cell.text) for cell in notebook.cells):
        return Verdict(
            0.0, f"`{missing}` is not defined.", "", Outcome.NOT_STARTED, missing=missing
        )
    if missing:  # which name that is may be a secret of the test's
        advice = "Use the names that the exercise gives."
        return Verdict(
            0.0,
            "A name that the test needs is not defined.",
            advice,
            Outcome.RAISED,
            missing=missing,
        )
    advice = _advice(str(error), notebook, test)
    if advice or isinstance(error, AssertionError):
        return Verdict(0.0, "It failed a test.", advice, Outcome.FAILED_A_TEST)
    reason = f"The test could not use its result ({kind})."
    return Verdict(0.0, reason, "Check its type and shape.", Outcome.WRONG_SHAPE)


def _advice(said: str, notebook: Notebook, test: Cell) -> str:
    """The longest message of the instructor's that the error holds, with its values left blank.

    It may be the test's own, or that of a helper which a cell above defines.
    """
    above = (cell for cell in notebook.cells[: notebook.cells.index(test)] if cell.is_code)
    helpers = [s for cell in above for s in statements(cell.source) if s.is_function]
    # AUTOTEST's messages quote their tests, so those of its hidden tests are not shown.
    own = statements(test.text if test.generated else test.source)
    found = (text for s in [*own, *helpers] for text in _wordings(s) if _fits(text, said))
    return max(found, key=len, default="").strip()[:500]


@lru_cache(maxsize=4096)
def _wordings(statement: Statement) -> list[str]:
    nodes = ast.walk(statement.node) if statement.node else ()
    messages = (_wording(message) for node in nodes for message in _messages(node))
    return [text for text in messages if text.strip(f"{BLANK} ")]


def _messages(node: ast.AST) -> Iterator[ast.expr]:
    match node:
        case ast.Assert(msg=ast.expr() as message) | ast.Raise(exc=ast.Call(args=[message])):
            yield message
        case ast.Call(function, _, keywords) if "assert" in ast.unparse(function).lower():
            yield from (word.value for word in keywords if word.arg in ("msg", "err_msg"))


def _wording(message: ast.expr) -> str:
    """The fixed words of a message, however it is put together."""
    match message:
        case ast.Constant(str(text)):
            return text
        case ast.JoinedStr(parts):
            return "".join(map(_wording, parts))
        case ast.BinOp(left, ast.Add(), right):
            return _wording(left) + _wording(right)
        case ast.BinOp(ast.Constant(str(text)), ast.Mod()) | ast.Call(
            ast.Attribute(ast.Constant(str(text)), "format")
        ):
            return PLACEHOLDER.sub(BLANK, text)
    return BLANK


def _fits(wording: str, said: str) -> bool:
    position = 0
    for piece in wording.split(BLANK):
        position = said.find(piece, position)
        if position < 0:
            return False
    return True
