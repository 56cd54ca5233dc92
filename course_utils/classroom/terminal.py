"""What the commands print. Users' text is printed as text, never as markup or escape codes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.table import Table
from rich.text import Text


def say(line: str = "", style: str = "", error: bool = False) -> None:
    """Print a line in one of Rich's styles, with `error` to stderr."""
    Console(soft_wrap=True, stderr=error).print(_text(line), style=style)


def say_grouped(remarks: Iterable[tuple[str, str]], most: int = 10**6) -> None:
    """Print each remark once, after the students whom it is about, or the first few of them."""
    groups: dict[str, list[str]] = {}
    for student, remark in remarks:
        groups.setdefault(remark, []).append(student)
    for remark, students in groups.items():
        more = f" and {len(students) - most} more" if len(students) > most else ""
        say(f"  {', '.join(students[:most])}{more}: {remark}", "yellow")


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print rows in aligned columns."""
    grid = Table(box=None, header_style="bold", pad_edge=False)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*map(_text, row))
    Console().print(grid)


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Show a bar on stderr, and yield the function that moves it on by one."""
    columns = [*Progress.get_default_columns()[:2], MofNCompleteColumn()]
    with Progress(*columns, console=Console(stderr=True), refresh_per_second=4) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


def _text(line: str) -> Text:
    return Text("".join(char if char.isprintable() else "?" for char in line))
