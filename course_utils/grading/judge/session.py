"""The confined processes that one notebook is graded in: the student's, and an assistant."""

import ast
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from course_utils.grading.job import Job
from course_utils.grading.judge import trusted
from course_utils.grading.judge.process import SET_UP_SECONDS, Process, confined
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.statements import Statement, statements
from course_utils.grading.protocol import services
from course_utils.grading.protocol.limits import Stopped
from course_utils.grading.protocol.names import Source
from course_utils.labkit.core.lines import Raised


class Session:
    """Holds at most one student process, and starts the assistant when it is first needed.

    `files` are the student's own. They lie beside the lab's in the student process alone.
    """

    def __init__(self, job: Job, notebook: Notebook, files: dict[str, bytes]) -> None:
        self.job, self.notebook, self._files = job, notebook, files
        self.seconds = 0.0  # used in all allowances so far
        defined = {name for cell in notebook.code("given", "answer") for name in cell.binds}
        self.source = Source(trusted.imports(notebook), defined, self._as_given)  # for questions
        self._student: Process | None = None
        self._assistant: Process | None = None
        self._stand_ins: dict[Cell, dict[str, Any]] = {}

    @property
    def is_running(self) -> bool:
        """Whether there is a student process."""
        return self._student is not None

    @property
    def student(self) -> services.Student:
        """The running student process."""
        assert self._student
        return self._student.student

    def restart(self) -> None:
        """Begin a fresh student process, in which nothing has run."""
        self.stop()
        self._student = confined(self.job)
        # Their files go in once it is confined, as their names are theirs to choose.
        for name, content in self._files.items():
            with self._student.allowance(SET_UP_SECONDS), suppress(Raised, Stopped):
                self._student.send_files({name: content})

    def stop(self) -> None:
        """End the student process, if there is one."""
        if self._student:
            self._student.close()
        self._student = None

    def close(self) -> None:
        """End both processes."""
        self.stop()
        if self._assistant:
            self._assistant.close()
        self._assistant = None

    @contextmanager
    def allowance(self) -> Iterator[None]:
        """One cell's or one test's limits. Past them, it ends both and raises `Stopped`."""
        running = [process for process in (self._student, self._assistant) if process]
        try:
            with ExitStack() as stack:
                for process in running:
                    stack.enter_context(process.allowance(self.job.limits.cpu_seconds))
                self.source.fetched.clear()
                if self._assistant:
                    self._assistant.assistant.forget()
                yield
        except Stopped:
            self.close()
            raise
        except Raised:  # from a service of ours. It may have seen a hidden test, so is not quoted.
            self.close()
            raise Stopped("It broke the grader's process.") from None
        finally:
            self.seconds += sum(process.seconds for process in running)

    @contextmanager
    def lending(self) -> Iterator[None]:
        """The student process may call the functions that it is handed inside, and only there."""
        process = self._student
        assert process
        granted = dict(process.granted)
        try:
            yield
        finally:
            process.granted = granted

    def count_holdings(self) -> None:
        """Raise `Stopped` if the student process has too many threads, or too much on disk."""
        assert self._student
        self._student.count_holdings()

    def assistant(self) -> services.Assistant:
        """The assistant. Ask for it before the `allowance` in which it is called."""
        if not self._assistant:
            self._assistant, self._stand_ins = confined(self.job), {}
            ours = trusted.imports(self.notebook)
            if self.notebook.plain_tests:
                ours |= trusted.fixtures(self.notebook)
            with self._assistant.allowance(SET_UP_SECONDS):
                self._assistant.assistant.connect(ours, self.source.defined, self._lookup)
        return self._assistant.assistant

    def stand_ins(self, answer: Cell) -> dict[str, Callable[..., Any]]:
        """The model's functions for this answer. They run in the assistant, so no code crosses."""
        assistant = self.assistant()
        if not self._stand_ins:
            with self.allowance():
                for cell in self.notebook.code("given", "answer"):
                    code = [s.text for s in statements(cell.source) if _stands_alone(s)]
                    self._stand_ins[cell] = assistant.define(code, cell.lends) if code else {}
        return self._stand_ins[answer]

    def written(self) -> dict[str, bytes]:
        """The files that the running student process has made; none, if they are past a limit."""
        found: object = None
        with suppress(Stopped), self.allowance(), suppress(Raised):
            found = self._student and self._student.folder.written()
        files = found.items() if isinstance(found, dict) else ()
        return {name: data for name, data in files if (type(name), type(data)) == (str, bytes)}

    def _lookup(self, name: str) -> object:
        return self.student.lookup(name)

    def _as_given(self, name: str) -> object:
        is_given = name in self.notebook.given_variables
        return self.student.given(name) if is_given else self._lookup(name)


def _stands_alone(statement: Statement) -> bool:
    """Whether it is a function or a constant. Other names come from the student process."""
    if statement.is_function:
        return True
    names = [node for node in ast.walk(statement.node or ast.Pass()) if type(node) is ast.Name]
    return statement.is_definition and not statement.is_import and len(names) == 1
