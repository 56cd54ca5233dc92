"""Parse Markdown that has had its formulas taken out, and notice what the parser leaves out."""

import html
import re
from functools import cache
from typing import Any
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from course_utils.grading.notebook.prose import tags

MAX_BLOCKS, MAX_LINKS = 30_000, 1_000_000  # tables and references can multiply a short text
LONG_HEADING = 15  # words
WORD = re.compile(r"[^\W_]+")
LIST_NUMBER = re.compile(r"(?<!\w)\d{1,9}[.)](?!\S)")
PICTURE = re.compile(r"(!\[[^\[\]\n]*+\]\()((?:[^()<>\"'\n]|\([^()\n]*+\))++)\)")


class TooLarge(Exception):
    """The text would make a page out of all proportion to its length."""


def to_html(text: str, is_students: bool) -> tuple[str, list[str]]:
    """The text as unsanitised HTML, and its lines that have a word which the HTML lacks.

    Those are such as a table's surplus cells. Raises `TooLarge`.
    """
    parser, environment = _parser(), dict[str, Any]()
    tokens = parser.parse(PICTURE.sub(_bracketed, text), environment)
    inline = (child for token in tokens for child in token.children or ())
    links = [str(value) for child in inline for value in child.attrs.values()]
    if len(tokens) > MAX_BLOCKS or sum(map(len, links)) > MAX_LINKS:
        raise TooLarge
    if is_students:
        _demote_comments(tokens)
    for token in tokens:
        if token.type == "fence" and not token.content:
            token.info = ""  # it names no language, so its words count as hidden
    markup = parser.renderer.render(tokens, parser.options, environment)
    shown, used = _words(markup), set(links)
    for label, reference in environment.get("references", {}).items():
        if reference["href"] in used:  # and so not an answer typed as "[Convex]: yes"
            shown |= _words(label)
    lines = text.splitlines()
    return markup, [line for line in lines if _words(LIST_NUMBER.sub("", line)) - shown]


def _bracketed(picture: re.Match[str]) -> str:
    """CommonMark sees a picture whose name has a space only if the name is in angle brackets."""
    name = picture[2].strip()
    return f"{picture[1]}<{name}>)" if " " in name else picture[0]


def _words(text: str) -> set[str]:
    return set(WORD.findall(unquote(html.unescape(text)).casefold()))


def _demote_comments(tokens: list[Token]) -> None:
    """A heading that heads nothing, or is a whole sentence, was typed as a `#` comment."""
    starts = [at for at, token in enumerate(tokens) if token.type == "heading_open"]
    marks = {at: tokens[at].markup for at in starts}
    for at, mark in marks.items():
        is_in_a_run = mark in (marks.get(at - 3), marks.get(at + 3))
        is_long = len(tokens[at + 1].content.split()) > LONG_HEADING
        if is_in_a_run or is_long or at + 3 == len(tokens):
            tokens[at].tag = tokens[at + 2].tag = "p"


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("html_inline")
    parser.validateLink = lambda url: True  # type: ignore[method-assign]  # the sanitiser decides
    parser.block.ruler.before("table", "limit", _limit)
    parser.inline.ruler.after("autolink", "tag", _tag)
    return parser


def _limit(state: Any, *_: Any) -> bool:
    if len(state.tokens) > MAX_BLOCKS:
        raise TooLarge
    return False


def _tag(state: Any, silent: bool) -> bool:
    """In place of the parser's rule for HTML, which would take `<My answer>` for a tag."""
    if state.src.startswith("<!--", state.pos):
        opening = "<!--"
    elif state.src.startswith("-->", state.pos):
        opening = "-->"
    elif tag := tags.TAG.match(state.src, state.pos, state.posMax):
        opening = tag[0]
    else:
        return False
    if not silent:
        state.push("html_inline", "", 0).content = opening
    state.pos += len(opening)
    return True
