"""Run the tests that use `course_utils`, in the judge, with the student's names looked up."""

import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from course_utils.files import write_whole
from course_utils.grading.job import Mark
from course_utils.grading.judge import plain
from course_utils.grading.judge.session import Session
from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.statements import statements
from course_utils.grading.protocol.names import Namespace
from course_utils.labkit.core import judge
from course_utils.labkit.core.verdict import Verdict, combine, scaled


class _Globals(Namespace, judge.JudgedNames):
    """A test's globals, in which a question finds its judge."""


class Judge(judge.Judge):
    """One for each notebook of a submission. The protocol has the contract of all but `run`."""

    def __init__(self, session: Session) -> None:
        job = session.job
        self.seed = f"{job.lab.name}/{job.student}" if job.student else "release"
        self.published: dict[str, Any] = {}  # for a release: the frozen self-checks
        self.flaws: list[str] = []  # and what is wrong with them
        self._session = session
        self._verdicts: list[Verdict] = []
        self._faults: list[str] = []
        self._globals = _Globals(session.source, "__test__")
        self._globals.judge = self

    def ask(self, check: Callable[[], Verdict]) -> None:
        try:
            self._verdicts.append(check())
        except Exception:
            self._faults.append(traceback.format_exc())

    def publish(
        self, name: str, self_check: Callable[[], Any], flaws: Callable[[], list[str]]
    ) -> None:
        if not self._session.job.student and name not in self.published:
            self.published[name] = self_check()
            self.flaws += [f"On the public example of {name}: {flaw}" for flaw in flaws()]

    def resolve(self, name: str) -> Any:
        return self._session.student.resolve(name)

    def run(self, test: Cell, explain: Callable[[Verdict], Verdict]) -> Mark:
        """The cell's mark: the mean of the questions that it asks, or a plain test's if none.

        `explain` adds to each verdict what is known of its cause.
        """
        self._verdicts, self._faults = [], []
        try:
            with _silence():
                ending: object = self._globals.run_test(s.text for s in statements(test.source))
        except Exception as error:
            ending = error
        if self._faults:
            return Mark.our_fault(self._faults[0])
        if isinstance(ending, Exception) or not self._verdicts:
            mark = Mark.of(explain(plain.verdict(ending, self._session.notebook, test)))
            said = f"It raised {type(ending).__name__}: {str(ending)[:300]}"
            return replace(mark, fault=said) if isinstance(ending, Exception) else mark
        verdicts = sorted(map(explain, self._verdicts), key=lambda verdict: verdict.fraction)
        return Mark.of(combine(scaled(verdict, 1 / len(verdicts)) for verdict in verdicts))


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
