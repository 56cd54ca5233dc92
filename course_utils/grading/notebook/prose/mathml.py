"""TeX as MathML. math-core typesets it, once MathJax's laxer dialect is put in its terms."""

import re
from functools import cache
from itertools import accumulate

from math_core import LatexError, LatexToMathML
from PIL import ImageColor

from course_utils.grading.notebook.prose.macros import BadTeX, Tokens, join

MAX_DEPTH = 30  # of braces
# JupyterLab numbers no equation unless it has a \tag.
ENVIRONMENTS = {
    "align": "align*",
    "alignat": "align*",
    "flalign": "align*",
    "gather": "gather*",
    "multline": "multline*",
    "split": "aligned",
    "alignedat": "aligned",
    "eqnarray": "darray",
    "smallmatrix": "matrix",
}
TAGGABLE = ("align*", "gather*", "multline*")
TEXT = (r"\text", r"\textbf", r"\textit", r"\textrm", r"\texttt", r"\textsf", r"\emph")
IN_TEXT = {"_": r"\_", "&": r"\&", "#": r"\#", "^": r"\textasciicircum{}", "\n": " "}
SIZED = re.compile(r"\\(left|right|middle|[Bb]igg?[lrm]?)")
ANGLES = {"<": r"\langle", ">": r"\rangle"}
PLACEMENT = re.compile(r"(?<=\\begin\{aligned\})\[[tbc]\]|(?<=matrix\*\})\[[lcr]\]")
ROW_GAP = re.compile(r"\\\\\*?\[ *-?[\d.]+ *[a-z]{2} *\]")
LAST_BREAK = re.compile(r"\\\\\s*(?=\\end\b|$)")
# Chromium enlarges the bracket of `\Big)^2` only if it has a row to itself.
BIG_BASE = re.compile(r"(<msu(?:b|p|bsup)>)(<mo [^<>]*minsize[^<>]*>[^<>]*</mo>)")


def typeset(tex: str, is_display: bool) -> str:
    """A `<math>` element for TeX that has no macros left in it. Raises `BadTeX`.

    A command that is not known stands in it by name, as it does in JupyterLab.
    """
    depths = accumulate(1 if brace == "{" else -1 for brace in re.findall(r"(?<!\\)[{}]", tex))
    if max(depths, default=0) > MAX_DEPTH:
        raise BadTeX
    tex = LAST_BREAK.sub("", ROW_GAP.sub(r"\\\\", PLACEMENT.sub("", tex)))
    try:
        strict = _translate(tex, is_display)
        mathml = _converter().convert_with_local_state(strict, displaystyle=is_display)
    except (LatexError, RecursionError):
        raise BadTeX from None
    mathml = re.sub("<mo>(?=[′″‴]</mo>)", '<mo class="prime">', mathml)
    return BIG_BASE.sub(r"\1<mrow>\2<mi></mi></mrow>", mathml)


@cache
def _converter() -> LatexToMathML:
    return LatexToMathML(
        ignore_unknown_commands=True, allow_unreliable_rendering=True, fancy_error=False
    )


def _translate(tex: str, is_display: bool = False) -> str:
    tokens, done = Tokens(tex), []
    inside: list[str] = []  # the environments that are open
    tag, has_lines = "", False
    while tokens:
        token = tokens.take()
        if token in (r"\begin", r"\end"):
            done.append(_environment(token, tokens, inside))
        elif token == r"\tag" and not (inside and inside[-1] in TAGGABLE):
            if tag:  # only one could be shown
                raise BadTeX
            tag = token + ("*" if tokens.skip("*") else "") + f"{{{join(tokens.argument())}}}"
        else:
            has_lines |= token == r"\\" and not inside
            done.append(_command(token, tokens))
    strict = join(list(filter(None, done)))
    if has_lines and is_display:
        strict = rf"\begin{{gathered}}{strict}\end{{gathered}}"
    elif has_lines:
        strict = rf"\begin{{array}}{{l}}{strict}\end{{array}}"
    return rf"\begin{{equation*}}{strict}{tag}\end{{equation*}}" if tag else strict


def _environment(command: str, tokens: Tokens, inside: list[str]) -> str:
    """A `\\begin` or an `\\end`, with its arguments. It keeps `inside` up to date."""
    typed = join(tokens.argument()).rstrip("*")
    if typed in ("equation", "displaymath"):
        return ""
    name = ENVIRONMENTS.get(typed, typed)
    if command == r"\end":
        del inside[-1:]
        return rf"\end{{{name}}}"
    inside.append(name)
    columns = "{rcl}" if typed == "eqnarray" else ""
    if typed in ("alignat", "alignedat"):
        tokens.argument()  # the number of columns
    elif typed == "array":
        tokens.option()
        spec = re.sub(r"[@p]\{[^{}]*\}", "", join(tokens.argument()))
        columns = f"{{{spec}}}"
    return rf"\begin{{{name}}}{columns}"


def _command(token: str, tokens: Tokens) -> str:
    """The token in math-core's terms, with those of its arguments that have to change."""
    if token in TEXT:
        return _text(token, tokens.argument())
    if SIZED.fullmatch(token) and tokens.peek() in ANGLES:
        return f"{token}{ANGLES[tokens.take()]} "
    if token == r"\mathop":  # nearly always a name, as in \mathop{\rm argmin}\limits_x
        name = re.sub(
            r"\\(rm|mathrm|text|operatorname)\b|[{}]", "", join(body := tokens.argument())
        )
        tokens.skip(r"\limits")
        if re.fullmatch(r"([A-Za-z ]|\\[,;! ]|\\(arg|min|max))+", name):
            return r"\operatorname*{" + re.sub(r"\\(?=[a-z])", "", name) + "}"
        tokens.put_back(["{", *body, "}"])
    if token in (r"\color", r"\textcolor") and tokens.peek() != "[":
        try:
            red, green, blue = ImageColor.getrgb(join(tokens.argument()).strip())[:3]
        except ValueError:
            return ""
        color = rf"\color[HTML]{{{red:02X}{green:02X}{blue:02X}}}"
        if token == r"\color":
            return color
        tokens.put_back(["{", color, *tokens.argument(), "}"])
        return ""
    if token == r"\hspace":
        tokens.skip("*")
        length = re.sub(r"([\d.])px", r"\1pt", join(tokens.argument()))
        return rf"\hspace{{{length}}}"
    return token


def _text(command: str, body: list[str]) -> str:
    """Words within a formula. They may have formulas within them in turn."""
    tokens, pieces, words = Tokens(join(body)), [], list[str]()
    while tokens:
        token = tokens.take()
        if token in ("$", r"\("):
            inner = _translate(join(tokens.until("$" if token == "$" else r"\)")))
            pieces.append(f"{command}{{{join(words)}}}{{{inner}}}")
            words = []
        else:
            words.append(IN_TEXT.get(token, token))
    last = f"{command}{{{join(words)}}}"
    return "{" + "".join([*pieces, last]) + "}" if pieces else last
