"""Find the formulas in Markdown before it is parsed, as JupyterLab does, in linear time."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# No formula reaches across a blank line, a code fence or the end of an HTML element.
BOUNDARY = re.compile(r"\n[ \t>]*(?:(?=\n)|```[^`\n]*+(?!`)|~~~)|</\w+>")
TICKS = re.compile(r"(?<![\\`])`+")
DELIMITER = re.compile(r"\\(?:begin|end) ?\{[A-Za-z]+\*?\}|\\\\?[()\[\]]|\\.|[${}]")
CLOSERS = {"$": "$", "$$": "$$", r"\(": r"\)", r"\[": r"\]", r"\\(": r"\\)", r"\\[": r"\\]"}


@dataclass(frozen=True)
class Formula:
    """A stretch of Markdown that is TeX."""

    start: int
    typed: str
    tex: str  # without its dollars or brackets
    is_display: bool


def find(markdown: str) -> Iterator[Formula]:
    """The formulas, in order. Some may lie in blocks of code, which only the parser can tell."""
    start = 0
    for end in [*(boundary.end() for boundary in BOUNDARY.finditer(markdown)), len(markdown)]:
        paragraph = markdown[start:end]
        is_quoted = paragraph.lstrip().startswith(">")
        for first, opener, last, closer in _pairs(_without_code(paragraph)):
            stop = last + len(closer)
            is_environment = opener not in CLOSERS
            tex = paragraph[first:stop] if is_environment else paragraph[first + len(opener) : last]
            if is_quoted:
                tex = re.sub(r"\n[ >]*>", "\n", tex)
            is_display = opener != "$" and not opener.endswith("(")
            yield Formula(start + first, paragraph[first:stop], tex, is_display)
        start = end


def _without_code(text: str) -> str:
    """The text with its code spans blanked out."""
    runs = list(TICKS.finditer(text))
    following, closes = dict[str, int](), {}
    for run in reversed(runs):
        closes[run.start()] = following.get(run[0])
        following[run[0]] = run.end()
    pieces, done = [], 0
    for start, end in sorted(closes.items()):
        if end and start >= done:
            pieces += [text[done:start], " " * (end - start)]
            done = end
    return "".join(pieces) + text[done:]


def _pairs(text: str) -> Iterator[tuple[int, str, int, str]]:
    """Where each formula opens and closes, and with which delimiters."""
    done = 0
    for first, opener, last, closer in _candidates(text):
        if first >= done and _is_maths(opener, text, first + len(opener), last):
            done = last + len(closer)
            yield first, opener, last, closer


def _candidates(text: str) -> list[tuple[int, str, int, str]]:
    """Each opener with the next closer in the same braces, or failing that with the next of all."""
    found, depth = [], 0
    following: dict[tuple[str, int | None], int] = {}
    for token in reversed(list(DELIMITER.finditer(text))):
        at, name = token.start(), token[0].replace(" ", "")
        if name == "{" or name.startswith(r"\begin"):
            depth -= 1
        opener = "$$" if text.startswith("$$", at) else name
        closer = name.replace(r"\begin", r"\end") if r"\begin" in name else CLOSERS.get(opener)
        if closer and (last := following.get((closer, depth), following.get((closer, None)))):
            found.append((at, opener, last, closer))
        for spelling in name, opener:
            following[spelling, depth] = following[spelling, None] = at
        if name == "}" or name.startswith(r"\end"):
            depth += 1
    return found[::-1]


def _is_maths(opener: str, text: str, start: int, end: int) -> bool:
    """Prices are not, nor brackets that Markdown's backslash only escapes."""
    head = text[start : min(end, start + 200)]
    if not head.strip():
        return False
    if opener == "$":
        return not _is_money(
            text[start - 2 : start - 1], head, text[end - 1], text[end + 1 : end + 2]
        )
    if opener in (r"\(", r"\["):
        return bool(re.search(r"^\s|[\\^_=<>+]|^[A-Za-z]$", head))
    return True


def _is_money(before: str, inside: str, last: str, after: str) -> bool:
    """Whether the first of two dollars is a price's, going by the characters around each."""
    if re.search(r"[\\^_]", inside):
        return False
    has_words = bool(re.match(r"[^=]*\s[A-Za-z]{2}", inside))
    if inside[0].isdigit():  # "$5 to $10", or "$5 a day, so $x$"
        return after.isdigit() or (has_words and (last in " \n(" or after == "$"))
    return before.isdigit() and has_words  # "5$ and 10$"
