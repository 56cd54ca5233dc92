"""The IPython shell of a student process. A cell means here what it means in a Jupyter kernel."""

import ast
import re
import sys
import traceback
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.pyplot as plt
from IPython.core.interactiveshell import ExecutionResult, InteractiveShell
from IPython.utils.text import SList
from matplotlib.figure import Figure
from traitlets.config import Config

from course_utils.grading.protocol.limits import is_limit
from course_utils.grading.protocol.services import Author
from course_utils.grading.sandbox.screen import (
    Echo,
    Publisher,
    Stream,
    picture,
    screen,
    show_figures,
)
from course_utils.labkit.core.causes import raised
from course_utils.labkit.core.lines import student_line


class Shell(InteractiveShell):
    """Keeps a cell's errors as values, starts no program, and makes every figure a still one."""

    ignored_stderr = ""

    def __init__(self, **options: Any) -> None:
        self._author: Author = "given"
        self._starting: Callable[[int], None] | None = None
        self._errors: list[BaseException] = []
        self._student_cells: set[str] = set()  # the file names that their code was compiled with
        super().__init__(**options)

    @property
    def is_testing(self) -> bool:
        """Whether a plain test is running."""
        return self._author == "test"

    def run_as(
        self, author: Author, text: str, code: str, name: str, starting: Callable[[int], None]
    ) -> Any:
        """Run a cell, and return the value that it ends in. See `services.Student.run`."""
        self._author, self._starting, self._errors = author, starting, []
        cell = self.run_cell_async(
            text, store_history=True, transformed_cell=code, cell_id=name or None
        )
        awaits = re.search(r"\b(await|async)\b", code)
        if awaits and self.should_run_async(text, transformed_cell=code):
            result = self.loop_runner(cell)
        else:
            result = _finish(cell)
        self._author, result.error_in_exec = "given", next(iter(self._errors), None)
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", result)
        if self._errors:
            raise next(filter(is_limit, self._errors), self._errors[0])
        return result.result

    async def run_ast_nodes(
        self,
        nodelist: list[ast.stmt],
        cell_name: str,
        interactivity: str = "last_expr",
        compiler: Any = compile,
        result: Any = None,
    ) -> bool:
        """Run each statement by itself, so that a student's need not take the others with it."""
        starting, self._starting = self._starting, None  # a magic may run a cell within this one
        if self._author == "student":
            self._student_cells.add(cell_name)
        if not starting:
            return await super().run_ast_nodes(nodelist, cell_name, interactivity, compiler, result)
        for number, node in enumerate(nodelist):
            if number:  # the judge takes the first as read
                starting(number)
            echo = interactivity if node is nodelist[-1] or interactivity == "all" else "none"
            # With no `result` to put it in, IPython does not format an error, which is slow.
            failed = await super().run_ast_nodes([node], cell_name, echo, compiler)
            if failed and (self._author != "student" or any(map(is_limit, self._errors))):
                return True
        return False

    def showtraceback(self, exc_tuple: Any = None, *_: Any, **__: Any) -> None:
        """Every error that a kernel would show comes here, even one that a magic has caught."""
        if error := (exc_tuple or sys.exc_info())[1]:
            self._errors.append(error)
            screen.add("error", describe(error))

    def showsyntaxerror(self, *_: Any, **__: Any) -> None:
        self.showtraceback()

    showindentationerror = showsyntaxerror

    def hear_stderr(self, text: str) -> None:
        """As in nbgrader, a test fails by writing there. Warnings and students' code may."""
        ignored = self.ignored_stderr and re.search(self.ignored_stderr, text)
        if self.is_testing and text.strip() and not ignored:
            callers = {frame.f_code.co_filename for frame, _ in traceback.walk_stack(None)}
            if not callers & self._student_cells and not callers & WARNINGS:
                self._errors.append(AssertionError(f"the test wrote to stderr: {text}"))

    def system(self, cmd: str) -> None:
        """A shell command fails without raising, as one that is not installed does in Jupyter."""
        screen.add("error", f"Not run, as the grader starts no programs: {cmd}")

    def getoutput(self, cmd: str, *_: Any, **__: Any) -> SList:
        self.system(cmd)
        return SList()

    def init_io(self) -> None:
        sys.stdout, sys.stderr = Stream("stdout"), Stream("stderr", self.hear_stderr)

    def set_custom_exc(self, exc_tuple: Any, handler: Any) -> None:
        """Declined: a handler would keep errors from `showtraceback`."""
        super().set_custom_exc((), None)

    def enable_gui(self, gui: str | None = None) -> None:
        pass

    def enable_matplotlib(self, gui: str | None = None) -> tuple[str, str]:
        return "inline", "inline"


WARNINGS = {warnings.showwarning.__code__.co_filename}


def start() -> Shell:
    """Make this process's shell, and route its printing and its figures to the screen."""
    config = Config({"HistoryManager": {"enabled": False}})  # it would start a thread
    shell = Shell.instance(
        config=config, display_pub_class=Publisher, displayhook_class=Echo, colors="nocolor"
    )
    shell.display_formatter.formatters["image/png"].for_type(Figure, picture)  # type: ignore[union-attr]
    plt.rcParams["text.hinting"] = "no_hinting"  # it looks much the same, and is quicker
    plt.switch_backend("agg")
    plt.switch_backend = lambda *_, **__: None
    plt.show = show_figures
    return shell


def describe(error: BaseException) -> str:
    """An error in a line or two, as it stands under the cell in feedback."""
    if isinstance(error, NotImplementedError):
        return raised(error).reason
    return f"{type(error).__name__}: {str(error)[:1000]}\n{student_line(error) or ''}".strip()


def _finish(cell: Any) -> ExecutionResult:
    """Run a coroutine that awaits nothing. An event loop would get in the way of the cell's own."""
    try:
        cell.send(None)
    except StopIteration as done:
        return done.value
    raise RuntimeError("the cell awaits something outside an event loop")
