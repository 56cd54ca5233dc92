"""A handed-in file as a list of cells. Any bytes at all are either read or refused with a cause."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any

MAX_CELLS, MAX_CODE = 2000, 500_000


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


def read_cells(content: bytes) -> list[SubmittedCell]:
    """The cells of a notebook's file. Raises `Unreadable`, with words to follow the file's name."""
    if not content.strip():
        raise Unreadable("is empty")
    try:
        notebook = json.loads(content)
    except (ValueError, RecursionError) as error:
        if content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"<"):
            raise Unreadable("is a web page (HTML), not a notebook") from None
        raise Unreadable(f"is cut short or damaged: it is not valid JSON ({error})") from None
    cells = _get(notebook, "cells", list)
    if not cells:
        raise Unreadable("has no cells, or is not a Jupyter notebook of format 4")
    if len(cells) > MAX_CELLS:
        raise Unreadable(f"has more than the limit of {MAX_CELLS} cells")
    handed = [_read_cell(cell) for cell in cells]
    if sum(len(cell.text) for cell in handed if cell.is_code) > MAX_CODE:
        raise Unreadable(f"has more than the limit of {MAX_CODE} characters of code")
    return handed


def _read_cell(cell: Any) -> SubmittedCell:
    text, kind = _text(_get(cell, "source", object)), _get(cell, "cell_type", str)
    meta = _get(_get(cell, "metadata", dict), "nbgrader", dict)
    ids = (_text(meta.get("grade_id")), _text(_get(cell, "id", str)))
    untouched = meta.get("checksum") == _checksum(text, kind, meta)
    was_answer = meta.get("solution") is True
    return SubmittedCell(text, kind == "code", ids, was_answer, untouched, attachments(cell))


def attachments(cell: Any) -> dict[str, str]:
    """A cell's pasted pictures as data: addresses, by name. The cell may be any JSON at all."""
    return {
        _text(name): f"data:{_text(media)};base64,{''.join(_text(data).split())}"
        for name, bundle in _get(cell, "attachments", dict).items()
        if isinstance(bundle, dict)
        for media, data in bundle.items()
    }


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
