"""A picture as HTML; or, if it cannot be shown, its name and the reason."""

import html
from urllib.parse import unquote

from course_utils.grading.notebook.prose.pictures import REMOTE, look_up, showable

MAX_PICTURES, MAX_BYTES = 500, 70_000_000  # in one notebook, as base64
KEPT = ("alt", "width", "height", "style")


class Gallery:
    """Shows the pictures of one notebook, a cell at a time, up to a limit."""

    def __init__(self) -> None:
        self._count, self._bytes = MAX_PICTURES, MAX_BYTES
        self._pictures: dict[str, str] = {}
        self._placed: set[str | None] = set()

    def begin(self, pictures: dict[str, str]) -> None:
        """Start on a cell that has these data: addresses, by name."""
        self._pictures, self._placed = pictures, set()

    def place(self, attributes: dict[str, str]) -> str:
        """What stands for an `<img>` with these attributes."""
        source, alt = attributes.get("src", ""), attributes.get("alt", "")
        self._count -= 1
        name = look_up(source, self._pictures) if self._count >= 0 else None
        self._placed.add(name)
        data = "" if name is None else self._pictures[name]
        if self._count < 0 or len(data) > self._bytes:
            why = "is past the limit on pictures"
        elif not data:
            why = "is on the web" if REMOTE.match(source) else "was not handed in"
        elif data.endswith(","):
            why = "is empty, or past the limit on a submission's size"
        elif shown := showable(data):
            self._bytes -= len(data)
            kept = (f' {key}="{html.escape(attributes[key])}"' for key in KEPT if key in attributes)
            return f'<img src="{shown}"{"".join(kept)}>'
        else:
            self._bytes -= len(data)
            why = "was handed in, but a page cannot show it: open it from the submission"
        label = unquote(source.removeprefix("attachment:"))
        if alt and alt != label:
            label += f" ({alt})"
        return f'<span class="notice">{html.escape(f"The picture {label} {why}.")}</span>'

    def rest(self) -> str:
        """The cell's pictures that have not been placed."""
        names = [name for name in self._pictures if name not in self._placed]
        names = names[: max(0, self._count) + 1]  # the last says that the limit is reached
        return "".join(f"<p>{self.place({'src': name, 'alt': name})}</p>" for name in names)
