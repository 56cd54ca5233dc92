"""Run the tests that use `course_utils`, in the judge, with the student's names looked up."""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from course_utils.files import write_whole
from course_utils.grading.job import Mark
from course_utils.grading.judge import plain
from course_utils.grading.judge.session import Session
from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.statements import statements
from course_utils.grading.protocol.names import Namespace
from course_utils.labkit.core import judge
from course_utils.labkit.core.verdict import Verdict


class _Globals(Namespace, judge.JudgedNames):
    """A test's globals, in which a question finds its judge."""


class Judge(judge.Judge):
    """One for each notebook of a submission. The protocol has the contract of all but `run`."""

    def __init__(self, session: Session, seed: str, publishing: bool = False) -> None:
        self.seed = seed
        self.published: dict[str, Any] = {}  # the frozen self-checks, if `publishing`
        self._session, self._publishing = session, publishing
        self._marks: list[Mark] = []
        self._globals = _Globals(session.source, "__test__")
        self._globals.judge = self

    def ask(self, check: Callable[[], Verdict]) -> None:
        try:
            self._marks.append(Mark(**asdict(check())))
        except Exception:
            self._marks.append(Mark.our_fault(traceback.format_exc()))

    def publish(self, name: str, self_check: Callable[[], Any]) -> None:
        if self._publishing:
            self.published[name] = self_check()

    def resolve(self, name: str) -> Any:
        return self._session.student.resolve(name)

    def given(self, name: str) -> Any:
        found = self._session.student.given(name)
        return found[0] if isinstance(found, list) and found else self._globals[name]

    def run(self, test: Cell) -> Mark:
        """The cell's mark: the mean of the questions that it asks, or a plain test's if none."""
        self._marks = []
        try:
            with _silence():
                value = self._globals.run_test(s.text for s in statements(test.source))
        except Exception as error:
            mark = plain.failure(error, self._session.notebook, test)
            mark = replace(mark, fault=f"It raised {type(error).__name__}: {str(error)[:300]}")
            return next((asked for asked in self._marks if asked.fault), mark)
        if not self._marks:
            return plain.success(value, test)
        worst = min(self._marks, key=lambda mark: -1 if mark.fraction is None else mark.fraction)
        if worst.fault:
            return worst
        return replace(worst, fraction=fmean(mark.fraction or 0 for mark in self._marks))


@contextmanager
def _silence() -> Iterator[None]:
    with Path(os.devnull).open("w") as void, redirect_stdout(void):
        yield


@contextmanager
def beside(files: dict[str, bytes]) -> Iterator[None]:
    """Inside, the judge's tests can open and import these files: our copies, not the student's."""
    if not files:
        yield
        return
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, content in files.items():
            write_whole(Path(name), content)
        sys.path.append(folder)
        try:
            yield
        finally:
            sys.path.remove(folder)
            for name, module in list(sys.modules.items()):  # or a correction would go unseen
                if str(vars(module).get("__file__") if module else "").startswith(folder):
                    del sys.modules[name]
