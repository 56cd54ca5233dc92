"""What a notebook that stands alone adds to a release, and how grading takes it out again.

That is the kit cell, and pictures written into the prose. Both are known by a mark in their text,
which outlives a cell's id and place. Notebooks in students' hands bear it: never change it.
"""

import re
import zlib
from collections import defaultdict
from urllib.parse import quote, unquote

from course_utils.grading.notebook.prose.pictures import INLINE, look_up, showable

MARK = "course-lab-kit"
TITLE = "Lab kit: run this cell first"
KIT_LINES = re.compile(
    rf"""^(?:\ *exec\(\n)?                  # a formatter spreads the call over lines
    .*(?:\#\ {MARK}|@title\ {re.escape(TITLE)}).*\n?
    (?:[A-Za-z0-9+/=]{{80,}}\n)*+           # and a stray key breaks the long one
    (?:\ *\{{\}},?\n)?""",
    re.MULTILINE | re.VERBOSE,
)
# The address of a picture in Markdown, in a reference to one, or in HTML. Code is passed over.
PICTURE = re.compile(
    r"""(?s:```.*?```)|`[^`\n]+`|"""
    r"""(?:!\[[^\]\n]*\]\( *<?|^ *\[[^\]\n]+\]: *<?|<img\b[^>]*?\bsrc *= *["']?)"""
    r"""((?<=[<"'])[^>"'\n]+|[^\s)>]+)""",
    re.MULTILINE,
)
FORMER_ADDRESS = re.compile(rf"<!-- {MARK} (\d+) (\S+) -->\n?")


def cell_text(program: str) -> str:
    """A cell that runs the program, and sets no name in the notebook.

    It has two lines, as VS Code opens every cell unfolded. Colab shows the first as a heading.
    """
    marked = f"# {MARK}\n{program}"
    return f"# @title {TITLE}\nexec({marked!r}, {{}})  # fmt: skip  # {MARK}"


def with_pictures(markdown: str, pictures: dict[str, str]) -> str:
    """The text with these pictures written into it, as Colab shows no attachment and no file.

    A comment keeps each one's former address, for `taken_out`.
    """
    comments = []

    def write_in(found: re.Match[str]) -> str:
        name = found[1] and look_up(found[1], pictures)
        if not (name and (data := showable(pictures[name]))):
            return found[0]
        comments.append(f"<!-- {MARK} {_checksum(data)} {quote(found[1])} -->\n")
        return found[0].removesuffix(found[1]) + data

    text = PICTURE.sub(write_in, markdown)
    return "".join(comments) + text


def taken_out(text: str) -> str:
    """A cell's text without any kit, of whatever release. All that a student typed there stays."""
    if MARK not in text and TITLE not in text:
        return text
    former = defaultdict(list)  # one picture may have had several addresses
    for checksum, address in reversed(FORMER_ADDRESS.findall(text)):
        former[checksum].append(unquote(address))

    def put_back(data: re.Match[str]) -> str:
        addresses = former[_checksum(data[0])]
        return addresses.pop() if addresses else data[0]

    return INLINE.sub(put_back, KIT_LINES.sub("", FORMER_ADDRESS.sub("", text)))


def _checksum(address: str) -> str:
    return str(zlib.crc32(address.encode()))
