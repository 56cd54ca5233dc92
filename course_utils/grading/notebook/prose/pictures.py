"""Pictures as data: addresses, by name. A name is only ever looked up among them, never opened."""

import html
import posixpath
import re
import unicodedata
from base64 import b64decode, b64encode
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from urllib.parse import unquote

# What counts as a picture when it is handed in. Those that a browser cannot show are named.
SUFFIXES = (
    *(".png", ".jpg", ".jpeg", ".jfif", ".gif", ".webp", ".svg", ".bmp", ".avif"),
    *(".heic", ".heif", ".tif", ".tiff", ".pdf"),
)
MAX_NAMES, MAX_MENTIONS = 400, 50  # that are searched for in one cell, and of one name
SIGNATURES = {
    "png": rb"\x89PNG",
    "jpeg": rb"\xff\xd8\xff",
    "gif": rb"GIF8",
    "webp": rb"RIFF....WEBP",
    "bmp": rb"BM....\0\0",
    "avif": rb"....ftypavi",
    "svg+xml": rb"(\xef\xbb\xbf)?\s*<(svg|\?xml|!--|!DOCTYPE svg)",
}
SHOWN = re.compile(rf"data:image/({'|'.join(map(re.escape, SIGNATURES))});base64,[A-Za-z0-9+/=]*")
REMOTE = re.compile(r"\s*(https?:)?//", re.IGNORECASE)
INLINE = re.compile(  # its lines may be wrapped, if a quote or a bracket shows where it ends
    r"data:([\w/+.-]{0,80})(?:;[\w=.-]{1,80}){0,3};base64,"
    r"((?: ?\n?[A-Za-z0-9+/=%]++)(?:\n[A-Za-z0-9+/=%]++)*+\n?(?=[\"')>])|[A-Za-z0-9+/=%]++)"
)


def is_picture(name: str) -> bool:
    """Whether a file may be a picture or a scan, going by its name."""
    return name.lower().endswith(SUFFIXES)


def address(content: bytes) -> str:
    """A file as a data: address. Its type comes from its content, as a name can be wrong."""
    return f"data:{_media_type(content)};base64,{b64encode(content).decode()}"


def showable(data: str) -> str:
    """The data: address under its true type; empty unless it is a picture that browsers show."""
    encoded = data.partition(",")[2]
    try:
        data = f"data:{_media_type(b64decode(encoded[:400] + '=='))};base64,{encoded}"
    except ValueError:
        return ""
    return data if SHOWN.fullmatch(data) else ""


def take_out(text: str) -> tuple[str, dict[str, str]]:
    """The text with a short name in place of each data: address, and the addresses by name."""
    found: dict[str, str] = {}

    def name(inline: re.Match[str]) -> str:
        key = f"pasted-{len(found) + 1}.{inline[1].rpartition('/')[2].partition('+')[0]}"
        found[key] = f"data:{inline[1]};base64,{''.join(unquote(inline[2]).split())}"
        return key

    return INLINE.sub(name, text), found


def look_up(source: str, names: Collection[str]) -> str | None:
    """Which of the names an `<img>` means: that of the same file name, and most of its folders.

    So a path still fits if it was absolute, or if an LMS has flattened the folders.
    """
    if REMOTE.match(source):
        return None
    path = source.removeprefix("attachment:")
    if path in names:
        return path
    for spelling in path, re.split("[?#]", path)[0]:
        parts = posixpath.normpath(_folded(spelling)).split("/")[::-1]
        fits = {n: _fit(parts, _folded(n).split("/")[::-1]) for n in islice(names, MAX_NAMES)}
        if any(shared for shared, _ in fits.values()):
            return max(fits, key=fits.__getitem__)
    return None


def named_in(text: str, names: Iterable[str]) -> list[str]:
    """Those of the files that the text mentions, whether as a picture, as a link or in words."""
    folded, namesakes = _folded(text), dict[str, list[str]]()
    for name in islice(names, MAX_NAMES):
        namesakes.setdefault(_folded(name).rpartition("/")[2], []).append(name)
    found = (
        look_up(path, paths)
        for file, paths in namesakes.items()
        if file in folded
        for path in dict.fromkeys(islice(_mentions(file, folded), MAX_MENTIONS))
    )
    return [name for name in dict.fromkeys(found) if name]


def _mentions(file: str, text: str) -> Iterator[str]:
    """The file's name wherever it stands in the text, with its path. A web address is not it."""
    name = re.escape(file)
    for found in re.finditer(rf"{name}(?<![\w.-]{name})(?!\w)", text):
        before = re.split(r"[(\"'<\n]", text[max(0, found.start() - 300) : found.start()])[-1]
        if not before.endswith("/"):
            yield file
        elif not REMOTE.match(before.split()[-1]):
            yield before + file


def _fit(wanted: list[str], parts: list[str]) -> tuple[int, int]:
    """How many parts two reversed paths share. On a tie, the shorter path is the better."""
    return len(posixpath.commonprefix([wanted, parts])), -len(parts)


def _folded(name: str) -> str:
    """As Windows and macOS compare names, and free of an address's escapes."""
    plain = unquote(html.unescape(name)).replace("\\_", "_").replace("\\", "/")
    return unicodedata.normalize("NFKC", plain).casefold()


def _media_type(content: bytes) -> str:
    kinds = (
        kind for kind, start in SIGNATURES.items() if re.match(start, content[:300], re.DOTALL)
    )
    return next((f"image/{kind}" for kind in kinds), "application/octet-stream")
