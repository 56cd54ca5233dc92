"""Render the cells of one notebook, which share their macros and the limits."""

import hashlib
import html
import re
from contextlib import suppress

from course_utils.grading.notebook.prose import formulas, markdown, mathml, tags
from course_utils.grading.notebook.prose.formulas import Formula
from course_utils.grading.notebook.prose.gallery import Gallery
from course_utils.grading.notebook.prose.macros import BadTeX, Macros
from course_utils.grading.notebook.prose.pictures import take_out

MAX_TYPESET, MAX_SHOWN = 100_000, 1_000_000  # characters in one notebook, its pictures aside
MASK = re.compile(r"f[0-9a-f]{12}n\d+z")  # stands for a formula while Markdown is parsed
PIECE = re.compile(rf"{MASK.pattern}|{tags.TAG.pattern}|<")


class Renderer:
    """Each method returns inert HTML. Past a limit, text appears as typed, and then is cut."""

    def __init__(self, preamble: str = "") -> None:
        """The macros in the formulas of the `preamble` hold from the start."""
        self._macros, self._gallery = Macros(), Gallery()
        self._to_typeset, self._to_show = MAX_TYPESET, MAX_SHOWN
        for formula in formulas.find(take_out(preamble)[0][:MAX_TYPESET]):
            with suppress(BadTeX):
                self._macros.expand(formula.tex)

    def prose(self, text: str, pictures: dict[str, str]) -> str:
        """Staff's Markdown, in which comments and styles stay hidden."""
        return tags.wrap(self._markdown(self._begin(text, pictures), is_students=False))

    def work(self, text: str, pictures: dict[str, str], is_markdown: bool = True) -> str:
        """A student's cell, with every word. The pictures that it does not place follow it."""
        text = self._begin(text, pictures)
        markup = self._markdown(text, is_students=True) if is_markdown else self._as_typed(text)
        return tags.wrap(markup, self._gallery.rest())

    def output(self, markup: str) -> str:
        """HTML that a student's code has displayed."""
        markup = self._begin(markup, {})
        if len(markup) > self._to_show:
            return tags.wrap(self._as_typed(markup))
        self._to_show -= len(markup)
        return tags.wrap(self._fill(tags.only_known(tags.without_unseen(markup)), {}, tags.TAGS))

    def _begin(self, text: str, pictures: dict[str, str]) -> str:
        text, inline = take_out(text)
        self._gallery.begin(pictures | inline)
        return text

    def _markdown(self, text: str, is_students: bool) -> str:
        if len(text) <= self._to_typeset:
            self._to_typeset -= len(text)
            masked, found = _mask(text)
            with suppress(markdown.TooLarge):
                markup, hidden = markdown.to_html(masked, is_students)
                if not is_students:
                    markup = tags.without_unseen(markup)
                elif hidden:
                    markup += tags.notice("Markdown hides part of this:") + _pre("\n".join(hidden))
                self._to_typeset -= markup.count("<td")  # a row of one cell may fill to hundreds
                # The sanitiser drops the words in MathML that is malformed.
                return self._fill(markup, found, tags.HTML if is_students else tags.TAGS)
            self._to_typeset = 0
        return tags.notice("This is past the limit on typesetting.") + self._as_typed(text)

    def _as_typed(self, text: str) -> str:
        shown = text[: self._to_show]
        self._to_show -= len(shown)
        cut = tags.notice("Cut here: see the submitted file.") if shown != text else ""
        return _pre(shown) + cut if shown.strip() else cut

    def _fill(self, markup: str, found: dict[str, Formula], known: set[str]) -> str:
        """Put in the formulas and the pictures, and make text of what only looks like a tag."""
        nesting = tags.Nesting(known)

        def unmasked(text: str) -> str:
            return MASK.sub(
                lambda m: html.escape(found[m[0]].typed) if m[0] in found else m[0], text
            )

        def replace(piece: re.Match[str]) -> str:
            if piece[0] in found and not nesting.is_in_code:
                return self._formula(found[piece[0]])
            if not (piece["name"] and nesting.admits(piece)):
                return unmasked(piece[0].replace("<", "&lt;"))
            if piece["name"].lower() == "img" and not piece["closes"]:
                return self._gallery.place(tags.attributes(unmasked(piece["attributes"])))
            return unmasked(piece[0])

        return PIECE.sub(replace, markup)

    def _formula(self, formula: Formula) -> str:
        try:
            tex = self._macros.expand(formula.tex)
            return mathml.typeset(tex, formula.is_display) if tex.strip() else ""
        except BadTeX:
            return f'<code class="tex">{html.escape(formula.typed)}</code>'


def _mask(text: str) -> tuple[str, dict[str, Formula]]:
    """The text with a word for each formula, and the formulas by those words.

    No one can type such a word, as it holds a digest of the text.
    """
    digest = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]
    pieces, found, done = [], dict[str, Formula](), 0
    for formula in formulas.find(text):
        mask = f"f{digest}n{len(found)}z"
        found[mask] = formula
        pieces += [text[done : formula.start], mask]
        done = formula.start + len(formula.typed)
    return "".join(pieces) + text[done:], found


def _pre(text: str) -> str:
    return f'<pre class="typed">{html.escape(text.strip(chr(10)))}</pre>'
