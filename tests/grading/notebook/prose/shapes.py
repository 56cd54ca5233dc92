"""The structure of a formula in one line, which is the same whichever engine wrote its MathML."""

import re
import unicodedata
from pathlib import Path

from bs4 import BeautifulSoup

RECORD = Path(__file__).with_name("formulas.json")
LAYOUTS = {
    **dict.fromkeys(("msub", "munder"), "{}_({})"),
    **dict.fromkeys(("msup", "mover"), "{}^({})"),
    **dict.fromkeys(("msubsup", "munderover"), "{}_({})^({})"),
    "mfrac": "frac({})({})",
    "mroot": "root({})({})",
}
FONTS = ("bold", "double-struck", "script", "sans-serif", "monospace")
# The engines draw the same accent, bar or dots from different characters.
TWINS = {"ˆ": "^", "̂": "^", "˜": "~", "̃": "~", "¯": "‾", "―": "‾", "̲": "‾", "∥": "‖", "∣": "|"}
TWINS |= {"…": "...", "″": "′′", "∖": "\\", "⧵": "\\"}


def shapes(page):
    """The shape of each formula in some HTML that draws anything."""
    found = (_shape(math) for math in BeautifulSoup(page, "html.parser").find_all("math"))
    return "  ".join(filter(None, found))


def _shape(node):
    if node.name in ("mi", "mn", "mo", "mtext"):
        font = "bold" if node.b else "monospace" if node.code else node.get("mathvariant", "")
        return "".join(_letter(letter, font) for letter in node.get_text())
    parts = [_shape(child) for child in node.find_all(recursive=False)]
    if node.name in LAYOUTS:
        return LAYOUTS[node.name].format(*parts).removesuffix("^()")
    if node.find("mspace", linebreak="newline", recursive=False):
        return f"table({''.join(parts)})"
    if node.get("linebreak") == "newline":
        return "; "
    if node.name in ("mtr", "mlabeledtr"):  # a label comes first, and is drawn last
        cells = parts if node.name == "mtr" else [*parts[1:], parts[0]]
        return "&".join(filter(None, cells))
    if node.name == "mtable":
        return f"table({'; '.join(filter(None, parts))})"
    name = {"msqrt": "sqrt", "menclose": node.get("notation"), "merror": "error"}.get(node.name)
    return f"{name}({''.join(parts)})" if name else "".join(parts)


def _letter(letter, font):
    if re.match(r"[\s\u200b\u2061-\u2064\ufe00\ufe01]", letter):
        return ""
    if unicodedata.decomposition(letter).startswith("<font>"):
        font, letter = unicodedata.name(letter).lower(), unicodedata.normalize("NFKC", letter)
    marks = (f"{name}:" for name in FONTS if name in font)
    return "".join(marks) + TWINS.get(letter, letter)
