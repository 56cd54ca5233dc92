"""CSV files, as an LMS writes them and as a spreadsheet saves them again."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from course_utils.errors import CourseError

MAX_BYTES = 20 * 2**20


@dataclass(frozen=True)
class Sheet:
    """A table with a row of headings."""

    path: Path
    header: list[str]
    rows: list[list[str]]  # each as long as the header; empty ones are left out
    delimiter: str

    def find(self, *headings: str) -> int | None:
        """The column of the first of these headings that it has, whatever its case and spacing."""
        names = [" ".join(name.split()).casefold() for name in self.header]
        return next((names.index(h.casefold()) for h in headings if h.casefold() in names), None)

    def lacks(self, what: str, advice: str) -> CourseError:
        """The error to raise when a column is not there. It lists those that are."""
        return CourseError(f"{self.path} has no {what}, only {', '.join(self.header)}: {advice}.")


def read(path: Path) -> Sheet:
    """Read UTF-8 text with commas, semicolons or tabs, perhaps under a title."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise CourseError(f"{path} is larger than the limit of {MAX_BYTES // 2**20} MB.")
        text = path.read_bytes().decode("utf-8-sig")
        tables = {d: list(csv.reader(io.StringIO(text, newline=""), delimiter=d)) for d in ",;\t"}
    except (UnicodeDecodeError, csv.Error):
        raise CourseError(f"{path} is not UTF-8 text: save it as “CSV UTF-8”.") from None
    # The header is the first row with several names in it: a title above it has only one.
    starts = {
        delimiter: next((i for i, row in enumerate(rows) if _filled(row) >= 3), len(rows))
        for delimiter, rows in tables.items()
    }
    delimiter = min(starts, key=lambda delimiter: starts[delimiter])
    if not (table := tables[delimiter][starts[delimiter] :]):
        raise CourseError(f"{path} has no row of headings: is it the CSV file from the LMS?")
    header, *rows = table
    padded = [row + [""] * (len(header) - len(row)) for row in rows if _filled(row)]
    return Sheet(path, header, padded, delimiter)


def number(cell: str) -> float | None:
    """A count of points, with a decimal point or a decimal comma."""
    plain = re.fullmatch(r"\d+([.,]\d+)?", cell.strip())
    return float(plain[0].replace(",", ".")) if plain else None


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running someone's text as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def write(rows: Iterable[Sequence[object]], delimiter: str = ",") -> str:
    """The rows as the text of a CSV file."""
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(rows)
    return text.getvalue()


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
