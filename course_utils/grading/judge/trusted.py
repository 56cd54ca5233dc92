"""The names that the instructor's code takes from the source, and not from the student process."""

import ast
from collections import Counter, defaultdict

from course_utils.grading.notebook.lab import Notebook
from course_utils.grading.notebook.statements import Statement, statements, words

MUTABLE = (ast.Call, ast.List, ast.Dict, ast.Set, ast.ListComp, ast.DictComp, ast.SetComp)


def imports(notebook: Notebook) -> dict[str, list[str]]:
    """The statements that import each name, in given cells and in the model answers."""
    found = defaultdict(list)
    for cell in notebook.code("given", "answer"):
        for statement in statements(cell.source):
            for name in statement.binds if statement.is_import else ():
                found[name].append(statement.text)
    return dict(found)


def fixtures(notebook: Notebook) -> dict[str, list[str]]:
    """The statement behind each helper and constant of the read-only cells.

    A repeated test uses these, so that redefining a tolerance or a `check` function is no answer.
    Left out is whatever an exercise may rightly change, or that rests on one.
    """
    code = [(cell, s) for cell in notebook.code("given", "answer") for s in statements(cell.source)]
    times_set = Counter(name for _, s in code for name in s.binds)
    times_set.update(name for _, s in code for name in _globals_set_by(s))
    fixed = set(imports(notebook))
    found: dict[str, list[str]] = {}
    for cell, statement in code:
        is_locked = cell.role == "given" and not cell.is_editable
        if not is_locked or any(times_set[name] > 1 for name in statement.binds):
            continue
        if statement.is_function:
            is_fixed = not _globals_set_by(statement)
        elif isinstance(statement.node, ast.Assign):
            others = (s for _, s in code if s is not statement)
            can_change = any(isinstance(node, MUTABLE) for node in ast.walk(statement.node))
            is_shared = can_change and any(statement.binds & words(s.text) for s in others)
            is_fixed = not is_shared and statement.reads & times_set.keys() <= fixed
        else:
            is_fixed = False
        if is_fixed:
            fixed |= statement.binds
            found |= {name: [statement.text] for name in statement.binds}
    return found


def _globals_set_by(statement: Statement) -> list[str]:
    nodes = ast.walk(statement.node) if statement.node and "global" in statement.text else ()
    return [name for node in nodes if isinstance(node, ast.Global) for name in node.names]
