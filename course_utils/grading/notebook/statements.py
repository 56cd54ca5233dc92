"""A cell as top-level statements, so that one that fails does not take the others with it."""

import ast
import builtins
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache

from course_utils.imports import modules_in

UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
BLOCK_START = re.compile(r"^(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)", re.MULTILINE)
LOOKAHEAD = 30  # unindented lines that one statement may span, in a cell with a syntax error
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
ONLY_LOOK = {"display", *dir(builtins)}  # functions that leave their arguments as they are
WRAPPERS = {"partial", "vectorize", "cache", "lru_cache"}
DRAWS = re.compile(r"\b(\w*plot\w*|scatter|barh?|errorbar|hist|stem|step|semilog.|loglog)\(")


@dataclass(frozen=True)
class Statement:
    """One top-level statement, and the global names that it sets."""

    text: str
    node: ast.stmt | None  # None if it is not Python
    binds: frozenset[str] = frozenset()

    @cached_property
    def reads(self) -> set[str]:
        """Roughly, the names that it takes from outside itself."""
        nodes = list(ast.walk(self.node)) if self.node else []
        names = [node for node in nodes if isinstance(node, ast.Name)]
        local = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        local |= {node.arg for node in nodes if isinstance(node, ast.arg)}
        return {name.id for name in names} - local

    @cached_property
    def changes(self) -> set[str]:
        """Roughly, the names whose objects it alters: by a method, or by assigning to a part."""
        if self.node is None or self.is_function or isinstance(self.node, ast.ClassDef):
            return set()
        return _changed_in(self.node)

    @cached_property
    def changes_when_called(self) -> set[str]:
        """For a function, the global names whose objects it alters."""
        return _changed_in(self.node) & self.reads if self.node and self.is_function else set()

    @cached_property
    def calls(self) -> set[str]:
        """The names that it calls."""
        nodes = ast.walk(self.node) if self.node else ()
        return {
            n.func.id for n in nodes if isinstance(n, ast.Call) and isinstance(n.func, ast.Name)
        }

    @cached_property
    def alters(self) -> set[str]:
        """The names that it builds on: by `changes`, by `x = x + …`, or by a call as `fill(x)`."""
        found = set(self.changes)
        for node in () if self.node is None or self.is_function else ast.walk(self.node):
            match node:
                case ast.AugAssign(ast.Name(name)):
                    found.add(name)
                case ast.Assign(targets, value):
                    found |= _names(*targets) & _names(value) & self.binds
                case ast.Expr(ast.Call(ast.Name(name), arguments)) if name not in ONLY_LOOK:
                    found |= {a.id for a in arguments if isinstance(a, ast.Name)}
        return found

    @cached_property
    def reads_at_once(self) -> set[str]:
        """The names that it needs to run. Those in a function's body can wait for its call."""
        if isinstance(self.node, FUNCTIONS):
            return _names(
                self.node.args, *self.node.decorator_list, *filter(None, [self.node.returns])
            )
        return self.reads | self.alters

    @property
    def uses_a_name(self) -> bool:
        """Whether it imports or mentions anything at all."""
        return self.is_import or bool(self.node and _names(self.node) - {"NotImplementedError"})

    @property
    def names_a_function(self) -> bool:
        """Whether what it sets looks like a function, and not like the result of one."""
        match self.node:
            case ast.Assign(value=ast.Lambda() | ast.Name() | ast.Attribute()):
                return True
            case ast.Assign(value=ast.Call(function)):
                return bool(WRAPPERS & words(ast.unparse(function)))
        return self.is_function or self.is_import or isinstance(self.node, ast.ClassDef)

    @cached_property
    def canonical(self) -> str:
        """Its text, whatever its comments, quotes and spacing."""
        with suppress(RecursionError):
            return ast.unparse(self.node) if self.node else self.text.strip()
        return self.text

    @property
    def is_function(self) -> bool:
        """Whether it is a `def`."""
        return isinstance(self.node, FUNCTIONS)

    @property
    def is_loop(self) -> bool:
        """Whether it is a `for` or a `while`."""
        return isinstance(self.node, ast.For | ast.While)

    @property
    def is_import(self) -> bool:
        """Whether it is an `import`, of either form."""
        return isinstance(self.node, ast.Import | ast.ImportFrom)

    @property
    def is_definition(self) -> bool:
        """Whether it only gives something a name, which is quick and has no other effect."""
        if isinstance(self.node, ast.Assign | ast.AnnAssign) and self.binds:
            return not any(isinstance(node, ast.Call) for node in ast.walk(self.node))
        return self.is_function or self.is_import or isinstance(self.node, ast.ClassDef)


@lru_cache(maxsize=4096)
def as_python(cell: str) -> str:
    """The cell with its magics and shell commands turned into Python, as IPython does it."""
    with suppress(*UNPARSABLE):
        _parse(cell)
        return cell
    from IPython.core.inputtransformer2 import TransformerManager

    with suppress(Exception):
        return TransformerManager().transform_cell(cell)
    return cell


def unwrapped(cell: str) -> str:
    """The cell without a first line of `%%time` or a bare `%%capture`, which only wrap Python."""
    return re.sub(r"\A\s*%%(time\b.*|capture( +--\S+)* *(?=\n))", "", cell)


@lru_cache(maxsize=4096)
def statements(cell: str) -> tuple[Statement, ...]:
    """The cell's statements, in order. What cannot be parsed is kept, in blocks with no `node`."""
    code = as_python(unwrapped(cell))
    with suppress(*UNPARSABLE):
        return _parse(code)
    return tuple(_salvage(BLOCK_START.split(code)))


def source_of(code: Sequence[Statement], text: str) -> str:
    """Python with just these statements. It is the cell's own `text`, where that is the same."""
    whole = as_python(text)
    if all(statement.node for statement in code) and tuple(code) == statements(whole):
        return whole
    # What is not Python still takes its turn, to raise its error.
    lines = (s.text if s.node else f"compile({s.text!r}, 'your cell', 'exec')" for s in code)
    return "\n".join(lines) + (";" if text.rstrip().endswith(";") else "")


def draws(code: str) -> bool:
    """Whether it calls something with the name of a plotting function."""
    return bool(DRAWS.search(code))


def shows_something(cell: str) -> bool:
    """Whether it may print, display or draw, or holds a string of several words."""
    for node in (n for s in statements(cell) if s.node for n in ast.walk(s.node)):
        is_words = isinstance(node, ast.Constant) and " " in str(node.value)
        if is_words or isinstance(node, ast.Expr):
            return True
    return draws(cell)


def imported_modules(cell: str) -> set[str]:
    """What the cell imports, at any depth. `from a import b` gives `a`, and `a.b` in case."""
    nodes = (n for s in statements(cell) if s.node and "import" in s.text for n in ast.walk(s.node))
    return {name for node in nodes for name in modules_in(node)}


def canonical(cell: str) -> str:
    """The cell's code, whatever its comments, quotes and spacing."""
    return "\n".join(statement.canonical for statement in statements(cell))


def words(text: str) -> set[str]:
    """All that could be a name in it, even within a string or a magic."""
    return set(re.findall(r"\w+", text))


def needed_by(text: str, above: Sequence[str]) -> set[int]:
    """The places of the cells above that set a name which this code uses, itself or by them."""
    wanted, found = words(text) | {"*"}, set[int]()
    while more := {i for i, cell in enumerate(above) if bound_names(cell) & wanted} - found:
        found |= more
        wanted |= {word for i in more for word in words(above[i])}
    return found


def free_names(code: Iterable[Statement]) -> Iterator[str]:
    """The names that the code takes from elsewhere. A function's may be set at any time."""
    bound: set[str] = set()
    for statement in code:
        yield from statement.reads if statement.is_function else statement.reads - bound
        bound |= statement.binds


def bound_names(cell: str) -> set[str]:
    """The global names that the cell sets."""
    return {name for statement in statements(cell) for name in statement.binds}


def prose_words(cell: str) -> int:
    """Roughly how many words stand in comments, in sentence-like strings, or outside Python."""
    texts = re.findall(r"#(.*)", cell)
    for statement in statements(cell):
        if statement.node is None:
            texts.append(statement.text)
            continue
        values = (n.value for n in ast.walk(statement.node) if isinstance(n, ast.Constant))
        texts += [value for value in values if isinstance(value, str) and value.count(" ") >= 7]
    return sum(len(text.split()) for text in texts)


@lru_cache(maxsize=16)
def _parse(code: str) -> tuple[Statement, ...]:
    with warnings.catch_warnings(action="ignore"):
        body = ast.parse(code).body
    lines, found = code.encode().split(b"\n"), []
    for node in body:
        first = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        own = lines[first - 1 : node.end_lineno]
        own[-1] = own[-1][: node.end_col_offset]
        text = b"\n".join(own)[node.col_offset :].decode()
        found.append(Statement(text, node, frozenset(_binds(node))))
    return tuple(found)


def _salvage(blocks: list[str]) -> Iterator[Statement]:
    start = 0
    while start < len(blocks):
        for stop in range(start + 1, min(start + LOOKAHEAD, len(blocks)) + 1):
            with suppress(*UNPARSABLE):
                yield from _parse("".join(blocks[start:stop]))
                break
        else:
            yield Statement(blocks[start], None)
            stop = start + 1
        start = stop


def _changed_in(statement: ast.stmt) -> set[str]:
    found = set()
    for node in ast.walk(statement):
        match node:
            case ast.Expr(ast.Call(ast.Attribute(target))) | (
                ast.Attribute(target, _, ast.Store()) | ast.Subscript(target, _, ast.Store())
            ):
                found |= _names(target)
    return found


def _names(*nodes: ast.AST) -> set[str]:
    return {name.id for node in nodes for name in ast.walk(node) if isinstance(name, ast.Name)}


def _binds(statement: ast.AST) -> Iterator[str]:
    nodes = [statement]
    while nodes:
        match node := nodes.pop():
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                yield node.name
            case ast.alias():
                yield node.asname or node.name.partition(".")[0]
            case ast.Name(ctx=ast.Store()):
                yield node.id
            case ast.comprehension() | ast.Lambda():
                pass  # their names are their own
            case _:
                nodes.extend(ast.iter_child_nodes(node))
