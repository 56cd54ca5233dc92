"""CSV files, as an LMS writes them and as a spreadsheet saves them again."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from course_utils.errors import CourseError

MAX_BYTES = 20 * 2**20
CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\ufeff]")
ID_HEADINGS = {"id", "studentid", "identifier", "username", "orgdefinedid", "emailaddress"}


@dataclass(frozen=True)
class Sheet:
    """A table with a row of headings."""

    path: Path
    header: list[str]
    rows: list[list[str]]  # each as long as the header; those with no word in them are left out
    delimiter: str = ","
    encoding: str = "utf-8"

    @cached_property
    def _columns(self) -> dict[str, int]:
        return {_plain(name): index for index, name in reversed(list(enumerate(self.header)))}

    def find(self, *headings: str) -> int | None:
        """The column of the first of these headings that it has, whatever its case and spacing."""
        found = (self._columns.get(_plain(heading)) for heading in headings)
        return next((index for index in found if index is not None), None)

    def has(self, *headings: str) -> bool:
        """Whether it has any of these headings."""
        return self.find(*headings) is not None

    def __iter__(self) -> Iterator["Row"]:
        return (Row(self, cells) for cells in self.rows)

    def lacks(self, what: str, advice: str) -> CourseError:
        """The error to raise when a column is not there. It lists those that are."""
        return CourseError(f"{self.path} has no {what}, only {', '.join(self.header)}: {advice}.")

    def filled(self, column: int, values: dict[int, str], untouched: int | None = None) -> bytes:
        """The file again, with these rows' cells in one column replaced.

        A spreadsheet would take none of its text for a formula, the `untouched` column aside.
        """
        table = [list(map(as_text, self.header))]
        for number, cells in enumerate(self.rows):
            row = [cell if i == untouched else as_text(cell) for i, cell in enumerate(cells)]
            row[column] = values.get(number, row[column])
            table.append(row)
        return write(table, self.delimiter).encode(self.encoding)


@dataclass(frozen=True)
class Row:
    """A row of a sheet, whose cells go by their headings."""

    sheet: Sheet
    cells: list[str]

    def get(self, *headings: str) -> str:
        """The text under the first of these headings that the sheet has; empty if it has none."""
        index = self.sheet.find(*headings)
        return "" if index is None else self.at(index)

    def at(self, index: int) -> str:
        """The text in a column, on one line."""
        return " ".join(CONTROL.sub("", self.cells[index]).split())

    def id(self, *headings: str) -> str:
        """As `get`, less what a spreadsheet adds to a number. Raises if that has lost digits."""
        text = re.sub(r"^'|(?<=\d)[.,]0+$", "", self.get(*headings))
        if re.fullmatch(r"\d([.,]\d+)?E\+\d+", text, re.IGNORECASE):
            raise CourseError(
                f"{self.sheet.path}: a spreadsheet has rounded the id {text}. Use the file as it "
                "was downloaded."
            )
        return text


def read(path: Path) -> Sheet:
    """Read text with commas, semicolons or tabs, perhaps under a title.

    It is UTF-8, or else the UTF-16 that Blackboard writes.
    """
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
    content = path.read_bytes()
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    encoding = "utf-16" if is_wide else "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError:
        raise CourseError(f"{path} is not UTF-8 text: save it as “CSV UTF-8”.") from None
    csv.field_size_limit(MAX_BYTES)  # a worksheet holds whole essays
    tables = {d: list(csv.reader(io.StringIO(text, newline=""), delimiter=d)) for d in ",;\t"}
    starts = [
        (not ID_HEADINGS & set(map(_plain, row)), line, -len(row), delimiter)
        for delimiter, rows in tables.items()
        for line, row in enumerate(islice(rows, 20))
        if ID_HEADINGS & set(map(_plain, row)) or _filled(row) >= 3  # a title has fewer
    ]
    if not starts:
        raise CourseError(f"{path} has no row of headings: is it the CSV file from the LMS?")
    _, line, _, delimiter = min(starts)
    header, *rows = tables[delimiter][line:]
    for cells in rows:
        is_unclosed = len(cells) < len(header) and "\n" in "".join(cells[-1:])
        if is_unclosed or _filled(cells[len(header) :]):
            fault = "an unclosed quote" if is_unclosed else "more cells than there are headings"
            raise CourseError(f"{path} has {fault}, in the row that starts {cells[0][:40]!r}.")
    padded = [
        row + [""] * (len(header) - len(row)) for row in rows if re.search(r"\w", "".join(row))
    ]
    return Sheet(path, header, padded, delimiter, encoding)


def number(cell: str) -> float | None:
    """A count of points, with a decimal point or a decimal comma."""
    plain = re.fullmatch(r"\d+([.,]\d+)?([Ee][+-]?\d\d?)?", normalize("NFKC", cell).strip())
    return float(plain[0].replace(",", ".")) if plain else None


def points(value: float | None) -> str:
    """A score as a cell, which is empty if there is none."""
    return "" if value is None else f"{round(value, 2):.10g}"


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running someone's text as a formula."""
    is_harmless = re.fullmatch(r"-[\d.,]*", cell.strip())  # Moodle's "never", or a number
    return (
        f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) and not is_harmless else cell
    )


def write(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """The rows as the text of a CSV file."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def _plain(heading: str) -> str:
    return re.sub(r"[\s_-]", "", normalize("NFKC", heading)).casefold()


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
