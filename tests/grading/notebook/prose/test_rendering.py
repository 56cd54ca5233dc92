"""Markdown is shown as JupyterLab shows it, with no word lost and nothing that runs."""

import json
import re
from base64 import b64encode

import pytest
from bs4 import BeautifulSoup
from hypothesis import given, settings
from hypothesis import strategies as st
from nbconvert.filters import markdown2html

from course_utils.grading.notebook import safe_html
from course_utils.grading.notebook.prose import gallery, renderer
from course_utils.grading.notebook.prose.renderer import Renderer
from tests.grading.notebook.prose.shapes import RECORD, shapes
from tests.toy import PIXEL, ROOT

PNG = f"data:image/png;base64,{PIXEL}"
SVG = "data:image/svg+xml;base64," + b64encode(b"<svg><script>1</script></svg>").decode()
HEIC = "data:image/png;base64," + b64encode(b"\0\0\0\x18ftypheic").decode()


def shown(text, pictures=None):
    return BeautifulSoup(Renderer().work(text, pictures or {}), "html.parser")


def words(page):
    return " ".join(page.get_text().split())


@pytest.mark.parametrize(("typed", "drawn"), json.loads(RECORD.read_bytes()).items())
def test_a_formula_has_the_structure_that_jupyterlab_gives_it(typed, drawn):
    page = Renderer().work(typed, {})
    assert shapes(page) == drawn
    assert safe_html.render(page) == page


@pytest.mark.parametrize(
    ("typed", "drawn"),
    [
        (r"\( x^2 \) and \[ y_1 \]", "x^(2)  y_(1)"),
        (r"$\begin{bmatrix*}[r] -1 & 2 \end{bmatrix*}$", "[table(−1&2)]"),
        ("$a$$b$", "a  b"),
        ("| a | b |\n|-|-|\n| $|x|$ | $y$ |", "|x|  y"),
        ("- one $a_1$\n- two\n  $$\n  b\n  - c\n  $$", "a_(1)  b−c"),
        ("> $$\n> a\n> $$", "a"),
        ("$$ a\n\nthen $b$", "b"),
        ("`$a` and $b$ and `c$`", "b"),
        ("It costs $5 a day, so $x$ grows", "x"),
        ("It is $5 or $10. The loss is$$x$$", "x"),
        ("It is 5$ or 10$, and $x$", "x"),
        ("$2 + x $ and $5% x$", "2+x  5%x"),
        ("$$a % why\n+ b$$", "a+b"),
        ("<b>$x<y$</b>", "x<y"),
        (r"$\foo + \text{a_b & c}$", r"error(\foo)+a_b&c"),
        (r"$\newcommand{\p}[2][2]{#2^#1} \p x + \p[3]{y}$", "x^(2)+y^(3)"),
        (r"\begin{alignat}{1} a &= b \label{x} \end{alignat}", "table(a&=b)"),
    ],
)
def test_formulas_are_found_where_they_are(typed, drawn):
    assert shapes(str(shown(typed))) == drawn


@pytest.mark.parametrize(
    "typed",
    [
        "<My answer: it is robust>",
        "if a<b and b>c then x <y",
        "<!-- my answer -->",
        "The time <ms> of <math> and that",
        "<script>alert(1)</script> <style>p {}</style> <textarea>rest",
        "It costs $5 and then $10, or $5-$10.",
        r"$\frac{a$ and $\begin{tikzcd} a \end{tikzcd}$",
        r"$$a \tag{first} \tag{second}$$",
        r"$\def\a#1{\a{#1#1}} \a x$",
    ],
)
def test_what_cannot_be_typeset_appears_as_typed(typed):
    assert words(shown(typed)) == typed


@pytest.mark.parametrize("typed", ["`$x$`", "```\n$x$\n```", "    $x$", "<code>$x$</code>"])
def test_maths_in_code_is_code(typed):
    assert shown(typed).code.get_text().strip() == "$x$"


@pytest.mark.parametrize(
    "typed",
    [
        "[kept]: yes\n\nyes",
        "[kept]: ?",
        "| a |\n|-|\n| 1 | kept |",
        "[note]: kept",
        "```my kept\nx\n```",
        "|a|\n|-|\n|1|$kept$|",
    ],
)
def test_words_that_markdown_hides_are_shown(typed):
    assert "kept" in words(shown(typed))


def test_what_falls_out_of_a_table_stays_in_its_answer():
    page = Renderer().work("<ul><li><table><div><li>x</table>y</ul>z", {})
    assert safe_html.render(page) == page


def test_comments_are_no_headings():
    page = shown("# The mean moves\n# with one value.\n\n## Why\nIt is a sum.\n\n# The end")
    assert [heading.get_text() for heading in page.select("h1, h2")] == ["Why"]
    assert words(page) == "The mean moves with one value. Why It is a sum. The end"


def test_staff_s_comments_and_styles_stay_hidden():
    page = safe_html.render("<!-- BEGIN -->\n<style>p {}</style>\n\n# Title\nAsk <!-- x --> this.")
    assert words(BeautifulSoup(page, "html.parser")) == "Title Ask this."


@pytest.mark.parametrize(
    "typed",
    [
        "![](attachment:my%20(1).png)",
        "![a](attachment:my (1).png)",
        "![](<./figs/My (1).PNG> 'title')",
        '<img src="C:\\Users\\kim\\my (1).png" width=300>',
        "<img src='attachment:my (1).png', alt=a>",
        "![][1]\n\n[1]: <my (1).png>",
    ],
)
def test_a_picture_is_found_however_it_is_named(typed):
    page = shown(f"{typed}\n\nAfter.", {"my (1).png": PNG})
    assert ([image["src"] for image in page("img")], words(page)) == ([PNG], "After.")


@pytest.mark.parametrize(
    "form", ["![]({})", '<img src="{}">', "![][image1]\n\n[image1]: <{}>", "![](\n{}\n)"]
)
def test_a_large_picture_in_the_text_cuts_no_words(form):
    large = PNG.rstrip("=") + "A" * 310_002
    wrapped = re.sub("(A{76})", "\\1\n", large)
    for typed in large, wrapped:
        page = shown(f"{form.format(typed)}\n\nAfter.")
        assert (page.img["src"], words(page)) == (large, "After.")


@pytest.mark.parametrize(
    ("source", "why"),
    [
        ("https://example.org/a.png", "is on the web"),
        ("../../source/toy/key.png", "was not handed in"),
        ("photo.png", "a page cannot show it"),
    ],
)
def test_a_picture_that_cannot_be_shown_is_named(source, why):
    page = shown(f"![my proof]({source})", {"photo.png": HEIC, "a.png": SVG})
    assert re.search(f"{re.escape(source)} .my proof. [^.]*{why}", words(page))
    assert [image["src"] for image in page("img")] == [SVG]  # it was not placed, so it follows


def test_past_the_limits_text_is_as_typed_and_pictures_are_named(monkeypatch):
    monkeypatch.setattr(renderer, "MAX_TYPESET", 10)
    monkeypatch.setattr(renderer, "MAX_SHOWN", 12)
    monkeypatch.setattr(gallery, "MAX_BYTES", len(PNG))
    one = Renderer()
    pages = [BeautifulSoup(one.work("*a* $x$ b", {"p": PNG}), "html.parser") for _ in range(3)]
    assert (pages[0].em.get_text(), pages[0].img["src"]) == ("a", PNG)
    assert pages[1].pre.get_text() == "*a* $x$ b"
    assert "past the limit on pictures" in words(pages[1])
    assert "*a*Cut here" in words(pages[2])


def test_a_short_text_cannot_make_a_huge_page():
    table = "|a" * 110 + "|\n" + "|-" * 110 + "|\n" + "|b\n" * 110
    links = "[a] " * 2000 + "\n\n[a]: http://x/" + "y" * 2000
    for typed in table, links, "<div>" * 2000:
        page = Renderer().work(typed, {})
        assert len(page) < 3 * len(typed) and page.count("<div") < 50


@pytest.mark.parametrize("lab", ["huber", "rgd_sever"])
def test_every_formula_of_the_labs_is_typeset(lab):
    cells = json.loads((ROOT / f"source/{lab}/{lab}.ipynb").read_bytes())["cells"]
    texts = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown"]
    page = BeautifulSoup("".join(map(safe_html.render, texts)), "html.parser")
    assert len(page("math")) > 100
    assert not page.select("merror, .tex, .notice") and "$" not in page.get_text()


PIECES = [
    *"$ $$ \\ { } ` ``` < > | [ ] ( ) ! * _ # & % ' \" <!-- --> - 1. : \\[ \\] \\( \\)".split(),  # noqa: SIM905
    *("\n", "\n\n", "\n|-|\n", "    ", r"\text{", r"\begin{aligned}", r"\end{aligned}", r"\frac"),
    *("<script>", "<svg onload=x>", "<img src=x onerror=x>", "<a href=javascript:x>", "<math>"),
    *("<div>", "</div>", "<table>", "<style>", "[a](javascript:x)", "<p style='position:fixed'>"),
]


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*PIECES, *[" word "] * 10]), max_size=25).map("".join))
def test_any_text_is_inert_and_passes_through_the_formgrader(typed):
    page = Renderer().work(typed, {})
    assert markdown2html(page).strip() == page
    for element in BeautifulSoup(page, "html.parser")(True):
        assert element.name not in ("script", "style", "svg", "img")
        assert not re.search("'on|javascript|fixed", str(element.attrs))
    assert ("word" in typed) == ("word" in re.sub(r"</?m[a-z]+[^>]*>", "", page))
