"""TeX's macros: those that a notebook defines, and those that MathJax has and math-core lacks."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

MAX_FORMULA = 5000  # characters, with its macros expanded
MAX_EXPANSION = 200_000  # tokens that one notebook's macros may produce
TOKEN = re.compile(r"\\[A-Za-z]+|\\.|#\d|.", re.DOTALL)
DEFINING = re.compile(r"\\((re)?newcommand|providecommand|DeclareMathOperator|def|let)(?![A-Za-z])")


class BadTeX(Exception):
    """The formula is malformed, or past a limit."""


class Tokens:
    """TeX, to be read from the left."""

    def __init__(self, tex: str) -> None:
        self._rest: list[str] = TOKEN.findall(tex)[::-1]

    def __bool__(self) -> bool:
        return bool(self._rest)

    def take(self) -> str:
        """The next token. Raises `BadTeX` at the end."""
        if not self._rest:
            raise BadTeX
        return self._rest.pop()

    def put_back(self, tokens: list[str]) -> None:
        """Make these the next to be read."""
        self._rest += reversed(tokens)

    def peek(self) -> str:
        """Skip any spaces, and say what comes next; empty at the end."""
        while self._rest and self._rest[-1].isspace():
            self._rest.pop()
        return self._rest[-1] if self._rest else ""

    def skip(self, token: str) -> bool:
        """Take this token if it is next, and say whether it was."""
        return self.peek() == token and bool(self.take())

    def until(self, closer: str) -> list[str]:
        """All before the next `closer` that is outside braces, which is taken too."""
        found, depth = [], 0
        while (token := self.take()) != closer or depth:
            depth += {"{": 1, "}": -1}.get(token, 0)
            found.append(token)
        return found

    def argument(self) -> list[str]:
        """What is in the next braces, or else one token."""
        return self.until("}") if self.skip("{") else [self.take()]

    def option(self) -> list[str] | None:
        """What is in the square brackets that come next, if any do."""
        return self.until("]") if self.skip("[") else None


def join(tokens: list[str]) -> str:
    """The tokens as TeX, with a space where a letter would run into a command's name."""
    pieces = []
    for before, token in zip(["", *tokens], tokens, strict=False):
        runs_on = before.startswith("\\") and before[-1].isalpha() and token[:1].isalpha()
        pieces.append(f" {token}" if runs_on else token)
    return "".join(pieces)


@dataclass(frozen=True)
class Macro:
    """What a command stands for, with `#1` for its first argument."""

    body: str
    arguments: int = 0
    default: list[str] | None = None  # if there is one, the first argument is optional


def _each(names: str, macro: Macro) -> dict[str, Macro]:
    return {f"\\{name}": macro for name in names.split()}


MATHJAX = {
    **_each("mbox hbox textnormal textup", Macro(r"\text")),
    **_each("pmb mathbfit symbf", Macro(r"\boldsymbol")),
    **_each("mathup symrm", Macro(r"\mathrm")),
    **_each("mathnormal mit smash rlap llap vcenter", Macro("")),
    **_each("nonumber notag strut hfill hfil allowbreak nobreak", Macro("")),
    **_each("tiny scriptsize footnotesize small normalsize large Large LARGE huge Huge", Macro("")),
    **_each("label require", Macro("", 1)),
    **_each("dotsb dotsm dotsi", Macro(r"\cdots")),
    **_each("dotsc dotso", Macro(r"\ldots")),
    **_each("cr newline", Macro(r"\\")),
    **_each("fbox framebox", Macro(r"\boxed{\text{#1}}", 1)),
    r"\colorbox": Macro(r"\boxed{\text{#2}}", 2),
    r"\bbox": Macro(r"\boxed{#2}", 2, []),
    r"\ref": Macro(r"\text{#1}", 1),
    r"\eqref": Macro(r"\text{(#1)}", 1),
    r"\substack": Macro(r"\begin{subarray}{c}#1\end{subarray}", 1),
    r"\displaylines": Macro(r"\begin{gathered}#1\end{gathered}", 1),
    r"\eqalign": Macro(r"\begin{aligned}#1\end{aligned}", 1),
    r"\matrix": Macro(r"\begin{matrix}#1\end{matrix}", 1),
    r"\pmatrix": Macro(r"\begin{pmatrix}#1\end{pmatrix}", 1),
    r"\cases": Macro(r"\begin{cases}#1\end{cases}", 1),
    r"\cancelto": Macro(r"\cancel{#2}^{#1}", 2),
    r"\centerdot": Macro(r"\cdot"),
    r"\thickapprox": Macro(r"\approx"),
    r"\thicksim": Macro(r"\sim"),
    r"\smallsetminus": Macro(r"\setminus"),
    r"\LaTeX": Macro(r"\text{LaTeX}"),
    r"\TeX": Macro(r"\text{TeX}"),
}


def preamble_of(texts: Iterable[str]) -> str:
    """Those of a notebook's Markdown cells that may define a macro, as one text."""
    return "\n\n".join(filter(DEFINING.search, texts))


class Macros:
    """Those of one notebook. As in JupyterLab, a definition holds for every later formula."""

    def __init__(self) -> None:
        self._known, self._room = dict(MATHJAX), MAX_EXPANSION

    def expand(self, tex: str) -> str:
        """The formula with no macro or definition left in it. Raises `BadTeX`."""
        if len(tex) > MAX_FORMULA:
            raise BadTeX
        tokens, done, made = Tokens(_without_comments(tex)), [], 0
        while tokens:
            token = tokens.take()
            if DEFINING.match(token):
                self._define(token, tokens)
            elif token in self._known:
                body = _call(self._known[token], tokens)
                made, self._room = made + len(body) + 1, self._room - len(body) - 1
                if made > MAX_FORMULA or self._room < 0:
                    raise BadTeX
                tokens.put_back(body)
            else:
                done.append(token)
        if len(expanded := join(done)) > MAX_FORMULA:
            raise BadTeX
        return expanded

    def _define(self, command: str, tokens: Tokens) -> None:
        star = "*" if tokens.skip("*") else ""
        name = join(tokens.argument()).strip()
        if command == r"\DeclareMathOperator":
            macro = Macro(rf"\operatorname{star}{{{join(tokens.argument())}}}")
        elif command == r"\let":
            tokens.skip("=")
            macro = Macro(join(tokens.argument()))
        elif command == r"\def":
            count = sum(token.startswith("#") for token in tokens.until("{"))
            macro = Macro(join(tokens.until("}")), count)
        else:
            digit, default = join(tokens.option() or ["0"]).strip(), tokens.option()
            if not re.fullmatch("[0-9]", digit):
                raise BadTeX
            macro = Macro(join(tokens.argument()), int(digit), default)
        if not re.fullmatch(r"\\([A-Za-z]+|.)", name):
            raise BadTeX
        self._known[name] = macro


def _call(macro: Macro, tokens: Tokens) -> list[str]:
    """The macro's body, with its arguments taken from the tokens; cut short past the limit."""
    arguments = {}
    for number in range(1, macro.arguments + 1):
        if number == 1 and macro.default is not None:
            arguments["#1"] = tokens.option() or macro.default
        else:
            arguments[f"#{number}"] = tokens.argument()
    body: list[str] = []
    for token in TOKEN.findall(macro.body):
        body += arguments.get(token, [token])
        if len(body) > MAX_FORMULA:
            break
    return body


def _without_comments(tex: str) -> str:
    """A bare % is a comment only where lines follow it. Elsewhere it was meant as "percent"."""
    *lines, last = tex.split("\n")
    lines = [re.sub(r"(?<![\\\d])(?<!\d )%.*", "", line) for line in lines]
    return re.sub(r"(\\.)|%", lambda found: found[1] or r"\%", "\n".join([*lines, last]))
