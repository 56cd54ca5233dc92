"""A handed-in file as a list of cells. Any bytes at all are either read or refused with a cause."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from course_utils.grading.notebook import kit
from course_utils.grading.notebook.prose.pictures import address, named_in, take_out

MAX_CELLS, MAX_CODE = 2000, 500_000
# The kinds of picture in an output, best first. Format 3 has the short names.
SAVED = (
    "image/png",
    "image/jpeg",
    "image/gif",
    "image/webp",
    "image/svg+xml",
    "png",
    "jpeg",
    "svg",
)


class Unreadable(Exception):
    """The submission cannot be graded. The message says why."""


@dataclass(frozen=True, eq=False)
class SubmittedCell:
    """A cell as handed in. Its metadata is only ever a hint of where it belongs."""

    text: str
    is_code: bool
    ids: tuple[str, ...] = ()
    was_answer: bool = False
    untouched: bool = False  # it is as some release had it, going by nbgrader's checksum
    pictures: dict[str, str] = field(default_factory=dict)  # attachments, as data: addresses
    saved: tuple[str, ...] = ()  # the pictures in its saved output, likewise
    files: dict[str, str] = field(
        default_factory=dict
    )  # handed-in pictures that it names, likewise
    is_raw: bool = False
    is_made_up: bool = False  # by us, to hold files
    parts: tuple["SubmittedCell", ...] = ()  # if a repair joined cells, or changed a cell's type

    @property
    def as_handed_in(self) -> tuple["SubmittedCell", ...]:
        """The cells that the student saw."""
        return self.parts or (self,)

    @cached_property
    def shown(self) -> dict[str, str]:
        """The pictures that the student saw in it, or meant to be seen, by name."""
        saved = {f"output-{number}": data for number, data in enumerate(self.saved, 1)}
        names = named_in(take_out(self.text)[0], self.pictures) if self.pictures else []
        return (saved or self.files) | {name: self.pictures[name] for name in names}


def read_cells(content: bytes) -> list[SubmittedCell]:
    """The cells of a notebook's file, less any kit.

    Raises `Unreadable`, with words to follow the file's name.
    """
    if not content.strip():
        raise Unreadable("is empty")
    try:
        notebook = json.loads(content)
    except (ValueError, RecursionError) as error:
        if content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
            raise Unreadable("is a web page (HTML), not a notebook") from None
        raise Unreadable(f"is cut short or damaged: it is not valid JSON ({error})") from None
    cells = _get(notebook, "cells", list) or list(_format_3_cells(notebook))
    if not cells:
        raise Unreadable("has no cells, or is not a Jupyter notebook")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has more than the limit of {MAX_CELLS} cells")
    handed = list(filter(None, map(_read_cell, cells)))
    if sum(len(cell.text) for cell in handed if cell.is_code) > MAX_CODE:
        raise Unreadable(f"has more than the limit of {MAX_CODE} characters of code")
    return handed


def _format_3_cells(notebook: Any) -> Iterator[dict[str, Any]]:
    """The cells of IPython's old format, with their text where format 4 has it."""
    for sheet in _get(notebook, "worksheets", list):
        for cell in _get(sheet, "cells", list):
            kind = _get(cell, "cell_type", str)
            text = _text(_get(cell, "input" if kind == "code" else "source", object))
            if kind == "heading":
                kind, text = "markdown", f"{'#' * min(_get(cell, 'level', int) or 1, 6)} {text}"
            if kind:
                yield cell | {"cell_type": kind, "source": text}


def _read_cell(cell: Any) -> SubmittedCell | None:
    """None for a cell that holds only a kit."""
    whole, kind = _text(_get(cell, "source", object)), _get(cell, "cell_type", str)
    text = kit.taken_out(whole)
    if text != whole and not text.strip():
        return None
    meta = _get(_get(cell, "metadata", dict), "nbgrader", dict)
    ids = (_text(meta.get("grade_id")), _text(_get(cell, "id", str)))
    untouched = meta.get("checksum") == _checksum(text, kind, meta)
    return SubmittedCell(
        text,
        is_code=kind == "code",
        ids=ids,
        was_answer=meta.get("solution") is True,
        untouched=untouched,
        pictures=attachments(cell),
        saved=tuple(_saved_pictures(cell)),
        is_raw=kind == "raw",
    )


def attachments(cell: Any) -> dict[str, str]:
    """A cell's pasted pictures as data: addresses, by name. The cell may be any JSON at all."""
    return {
        _text(name): _address(_text(media), _text(data))
        for name, bundle in _get(cell, "attachments", dict).items()
        if isinstance(bundle, dict)
        for media, data in bundle.items()
        if media != "text/plain" or len(bundle) == 1
    }


def _saved_pictures(cell: Any) -> Iterator[str]:
    for output in _get(cell, "outputs", list):
        bundle = _get(output, "data", dict) or output
        if media := next((kind for kind in SAVED if _text(_get(bundle, kind, object))), None):
            yield _address(media, _text(bundle[media]))
        else:
            yield from take_out(_text(_get(bundle, "text/html", object)))[1].values()


def _address(media: str, data: str) -> str:
    """A notebook holds an SVG as text, and any other picture as base64."""
    if data.lstrip().startswith("<"):
        return address(data.encode())
    return f"data:{media};base64,{''.join(data.split())}"


def _checksum(text: str, kind: str, meta: dict[str, Any]) -> str:
    """nbgrader's own, which takes seconds to import."""
    grade, solution, locked = (meta.get(key) is True for key in ("grade", "solution", "locked"))
    parts = [text, kind, grade, solution, not solution and (grade or locked), meta.get("grade_id")]
    points = meta.get("points")
    if grade and isinstance(points, int | float) and abs(points) < 1e9:
        parts.append(float(points))
    plain = "".join(str(part) for part in parts if isinstance(part, str | bool | float))
    return hashlib.md5(plain.encode(errors="replace"), usedforsecurity=False).hexdigest()


def _get(mapping: Any, key: str, kind: type) -> Any:
    value = mapping.get(key) if isinstance(mapping, dict) else None
    return value if isinstance(value, kind) else kind()


def _text(value: Any) -> str:
    lines = value if isinstance(value, list) else [value]
    text = "".join(line for line in lines if isinstance(line, str))
    return text.encode(errors="replace").decode().replace("\r\n", "\n").replace("\r", "\n")
