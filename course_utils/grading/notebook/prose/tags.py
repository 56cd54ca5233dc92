"""Which HTML may stand in a page: none that runs or fetches anything."""

import html
import re
from collections import Counter
from functools import cache

import nh3

from course_utils.grading.notebook.prose.pictures import SHOWN

MATHML = set(
    "math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder merror "  # noqa: SIM905
    "munderover mtable mtr mtd mstyle mpadded mphantom menclose mmultiscripts mprescripts".split()
)
MATH_ATTRIBUTES = set(
    "display displaystyle scriptlevel mathvariant stretchy symmetric fence form accent largeop "  # noqa: SIM905
    "accentunder columnalign linethickness minsize maxsize width height depth voffset lspace "
    "rspace movablelimits notation".split()
)
STYLES = set(
    "color font-weight font-style text-align justify-items width padding-left padding-right "  # noqa: SIM905
    "margin-left border-top border-bottom border-left border-right".split()
)
CLASSES = {
    "div": {"written", "tex2jax_ignore"},
    "details": {"elsewhere"},
    "p": {"notice"},
    "span": {"notice"},
    "pre": {"typed"},
    "code": {"tex"},
    "mo": {"prime"},
}
HTML = (nh3.ALLOWED_TAGS | {"font", "tfoot", "big"}) - {"area", "map", "rp"}
TAGS = HTML | MATHML
ATTRIBUTES = (
    nh3.ALLOWED_ATTRIBUTES
    | {name: MATH_ATTRIBUTES | {"style"} for name in MATHML}
    | {name: {"style", "align"} for name in ("span", "p", "div")}
    | {name: nh3.ALLOWED_ATTRIBUTES[name] | {"style"} for name in ("img", "td", "th")}
    | {"font": {"color"}, "details": {"open"}}
)
NEVER_NESTED = {"br", "hr", "img", "wbr", "col", "p", "li", "dd", "dt", "tr", "td", "th"}
MAX_DEPTH = 40  # of one kind of element. A parser's time grows with the square of the depth.
WRAPPER = '<div class="written tex2jax_ignore">'  # the second class keeps MathJax away
UNSEEN = re.compile(r"<!--.*?(-->|\Z)|<(?:style|script)\b.*?(</(?:style|script)>|\Z)", re.I | re.S)

# A tag has no bare words in it, so `a<b and b>c` has none.
VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++)"""
TAG = re.compile(
    rf"<(?P<closes>/?)(?P<name>[A-Za-z][A-Za-z0-9]*+)"
    rf"(?P<attributes>(?:[\s,;]*+(?:[\w:-]++\s*+=\s*+{VALUE}|open\b)){{0,30}}+)\s*+/?>"
)


def attributes(text: str) -> dict[str, str]:
    """The values in that part of a tag which `TAG` calls its attributes."""
    pairs = re.findall(rf"([\w:-]++)\s*+=\s*+({VALUE})", text)
    return {name.lower(): html.unescape(value.strip("\"'")) for name, value in pairs}


class Nesting:
    """The elements that are open at some point of a page."""

    def __init__(self, known: set[str]) -> None:
        self._known, self._open = known, Counter[str]()

    def admits(self, tag: re.Match[str]) -> bool:
        """Note a tag, unless it is unknown or out of place. Then it is to be shown as text."""
        name = tag["name"].lower()
        is_astray = name in MATHML and name != "math" and not self._open["math"]
        is_too_deep = self._open[name] >= MAX_DEPTH and not tag["closes"]
        if name not in self._known or is_astray or is_too_deep:
            return False
        if name not in NEVER_NESTED and not (name in MATHML and tag[0].endswith("/>")):
            self._open[name] = max(0, self._open[name] + (-1 if tag["closes"] else 1))
        return True

    @property
    def is_in_code(self) -> bool:
        """Whether text here is shown as it was typed."""
        return bool(self._open["code"] or self._open["pre"])


def without_unseen(markup: str) -> str:
    """The HTML without those of its comments, styles and scripts that are closed."""
    return UNSEEN.sub(lambda found: "" if found[1] or found[2] else found[0], markup)


def only_known(markup: str) -> str:
    """The HTML without the tags that may not stand in a page. What is between them stays."""
    anything = r"<[/!?]?([A-Za-z][\w:-]*+)[^<>]*+>"
    return re.sub(anything, lambda tag: tag[0] if tag[1].lower() in TAGS else "", markup)


def notice(words: str) -> str:
    """A line of ours among a student's."""
    return f'<p class="notice">{html.escape(words, quote=False)}</p>'


def wrap(*pieces: str) -> str:
    """The pieces made inert and enclosed. Nothing that one leaves open reaches the next."""
    return enclose("".join(map(clean, pieces)))


def enclose(markup: str) -> str:
    """HTML that is inert already, in the element that marks it as rendered."""
    return f"{WRAPPER}{markup}</div>"


def clean(markup: str) -> str:
    """The harmless part of some HTML, as one line in which no Markdown parser finds a formula."""
    escapes = {"\n": "&#10;", "\r": "", "$": "&#36;", "\\": "&#92;"}
    text = _cleaner().clean(markup).strip()
    if "<table" in text:  # what is moved out of a table may nest in a way that a parser undoes
        text = _cleaner().clean(text)
    for character, escape in escapes.items():
        text = text.replace(character, escape)
    return text


@cache
def _cleaner() -> nh3.Cleaner:
    return nh3.Cleaner(
        tags=TAGS,
        attributes=ATTRIBUTES,
        allowed_classes=CLASSES,
        filter_style_properties=STYLES,
        attribute_filter=_checked,
        url_schemes={"http", "https", "data"},
    )


def _checked(tag: str, attribute: str, value: str) -> str | None:
    if attribute == "src":
        return value if SHOWN.fullmatch(value) else None
    if attribute == "href":
        return value if re.match(r"https?://", value) else None
    return value
