"""Markdown and HTML as HTML that cannot run or fetch anything, with formulas as MathML."""

import html
import mimetypes
import re
from base64 import b64encode
from functools import cache, lru_cache
from typing import Any

import nh3

from course_utils.grading.notebook.read import attachments

MATHML = set(
    "math mrow mi mn mo ms mtext mspace msub msup msubsup mfrac msqrt mroot mover munder "  # noqa: SIM905
    "munderover mtable mtr mtd mstyle mpadded mphantom menclose".split()
)
MATH_ATTRIBUTES = set(
    "display displaystyle mathvariant stretchy fence form accent columnalign linethickness "  # noqa: SIM905
    "minsize maxsize width lspace rspace movablelimits".split()
)
PICTURE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[\w+/=]*")


def render(markdown: str, pictures: dict[str, str] | None = None) -> str:
    """Markdown as sanitised HTML. It may show only these `pictures`, by their names."""
    return sanitize(_markdown().render(markdown), pictures) if pictures else _render_text(markdown)


def pictures(cell: dict[str, Any], files: dict[str, bytes]) -> dict[str, str]:
    """What a cell of the source may show, as data: addresses: its attachments, and files beside."""
    found = {
        name: f"data:{mimetypes.guess_type(name)[0]};base64,{b64encode(content).decode()}"
        for name, content in files.items()
        if name in "".join(cell["source"])
    }
    return found | attachments(cell)


def sanitize(markup: str, pictures: dict[str, str] | None = None) -> str:
    """One line, starting with a tag, so that a markdown parser passes it through untouched."""

    def keep(tag: str, attribute: str, value: str) -> str | None:
        if attribute == "src":
            name = _markdown().normalizeLinkText(value.removeprefix("attachment:"))
            value = (pictures or {}).get(name, value)
            return value if PICTURE.fullmatch(value) else None
        return None if attribute == "href" and not value.startswith("http") else value

    clean = nh3.clean(
        markup,
        tags=nh3.ALLOWED_TAGS | MATHML,
        attributes=nh3.ALLOWED_ATTRIBUTES | dict.fromkeys(MATHML, MATH_ATTRIBUTES),
        attribute_filter=keep,
        url_schemes={"http", "https", "data", "attachment"},
    )
    return "<div>" + clean.strip().replace("\n", "&#10;") + "</div>"


@lru_cache(maxsize=256)  # a lab's own prose is the same for the whole class
def _render_text(markdown: str) -> str:
    return sanitize(_markdown().render(markdown))


@cache
def _markdown() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins.amsmath import amsmath_plugin
    from mdit_py_plugins.dollarmath import dollarmath_plugin

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.use(dollarmath_plugin, double_inline=True, renderer=_formula)
    parser.use(amsmath_plugin, renderer=lambda latex: _formula(latex, {"display_mode": True}))
    # What looks like a tag and is not a harmless one, such as `a<b and b>c`, is shown as text.
    parser.add_render_rule("html_inline", _tag_or_text)
    return parser


def _tag_or_text(renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    tag = tokens[index].content
    known = re.fullmatch(r"</?(\w+)(\s+[\w-]+=[^>]*)?\s*/?>", tag)
    return tag if known and known[1].lower() in nh3.ALLOWED_TAGS else html.escape(tag)


def _formula(latex: str, options: dict[str, Any]) -> str:
    from latex2mathml.converter import convert

    try:
        return convert(latex, display="block" if options["display_mode"] else "inline")
    except Exception:  # it has no common error class, and students' LaTeX is often broken
        return f"<code>{html.escape(latex)}</code>"
