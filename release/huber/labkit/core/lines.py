"""Which line of the student's own code an error came from."""

import linecache
import traceback
from typing import NamedTuple


class Line(NamedTuple):
    """A line of a notebook, and the function that it is in ("the cell" if it is in none)."""

    function: str
    text: str

    def __str__(self) -> str:
        return f"The line is in {self.function}: `{self.text}`"


class Raised(Exception):
    """Mixed into an error that another process raised. Its traceback stays there, but for this."""

    line: Line | None = None

    def __str__(self) -> str:
        return str(self.args[0])


def is_cell(name: str) -> bool:
    """Whether a frame of this name is a cell's top level. Colab's IPython has the second form."""
    return name.startswith(("<module>", "<cell line"))


def student_line(error: BaseException) -> Line | None:
    """The innermost line of the notebook that the error passed, and never a line of ours."""
    line = error.line if isinstance(error, Raised) else None
    if isinstance(error, SyntaxError) and error.text:
        return Line("the cell", error.text.strip())
    for frame, number in traceback.walk_tb(error.__traceback__):
        if frame.f_globals.get("__name__") == "__main__":
            code = frame.f_code
            function = "the cell" if is_cell(code.co_name) else code.co_name
            line = Line(function, linecache.getline(code.co_filename, number).strip())
    return line
