"""Bring a student process up to a step, with some earlier answers replaced by the model's.

This one move makes a first pass, recovers from a limit, and sets up a retry.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from course_utils.grading.judge.program import program, source_of
from course_utils.grading.judge.session import Session
from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.repair import Step
from course_utils.grading.notebook.statements import Statement, bound_names
from course_utils.grading.protocol.limits import Stopped
from course_utils.grading.protocol.services import Author
from course_utils.labkit.core.lines import Raised

# The student's added cells share this many cells' time; after that only their definitions run.
SCRATCH_CELLS = 2
NOT_SHOWN = "Its output is not shown, as it ran with correct versions of earlier functions."


@dataclass
class Stops:
    """What has hit a limit. All the replays of a notebook share this, so that it does so once."""

    reasons: dict[Step, str] = field(default_factory=dict)
    # A step, the stand-ins that it had, and the text of the statement; None for the whole cell.
    dropped: set[tuple[Step, frozenset[Cell], str | None]] = field(default_factory=set)


class Replay:
    """One way of running a notebook.

    Only the test cells in `tests` run in the student process, and any cell there runs with the text
    given. With `keep_output`, what each cell shows is kept. With `restored` it is a retry: the
    student's cells run in any order, and those given variables are put back before each.
    """

    def __init__(
        self,
        session: Session,
        steps: list[Step],
        stops: Stops,
        tests: Mapping[Cell, str],
        keep_output: bool = False,
        restored: set[str] | None = None,
    ) -> None:
        self.session, self.steps, self.stops, self.tests = session, steps, stops, tests
        self.program = program(steps, tests, any_order=restored is not None)
        self.outputs: dict[Step, object] = {}  # as the student process sent them
        self.endings: dict[Step, object] = {}  # each step's latest: an error, or a test's value
        self.stood_in: frozenset[Cell] = frozenset()
        self._keep_output, self._restored = keep_output, restored
        self._retry = restored is not None
        self._position = 0  # the next step that the process would run
        self._scratch_seconds = 0.0
        self._deadline = session.seconds + session.job.limits.notebook_seconds
        session.stop()

    def reach(self, index: int, stand_ins: frozenset[Cell]) -> bool:
        """Have a process that has run just the steps before `index`. False if time has run out."""
        while self.session.seconds <= self._deadline:
            # A first pass runs the student's own functions, until something hits a limit.
            wanted = stand_ins if self._retry or self.stops.reasons else frozenset()
            usable = self.session.is_running and self.stood_in <= wanted and self._position <= index
            try:
                if not usable:
                    self.session.restart()
                    self._position, self.stood_in = 0, frozenset()
                self._stand_in(wanted)
                while self._position < index and self.session.seconds <= self._deadline:
                    self._run(self.steps[self._position])
                    self._position += 1
                    self._stand_in(wanted)
                if self._position == index:
                    return True
            except Stopped:
                self._deadline -= 1  # so that no notebook can restart for ever
        return False

    def run_next(self) -> object:
        """Run the step that `reach` stopped before, and return its ending."""
        step = self.steps[self._position]
        self._position += 1
        with suppress(Stopped):
            self._run(step)
        return self.endings.get(step)

    def _stand_in(self, wanted: frozenset[Cell]) -> None:
        for step in self.steps[: self._position] if wanted - self.stood_in else ():
            if step.cell and step.cell in wanted - self.stood_in:
                functions = self.session.stand_ins(step.cell)
                with self.session.allowance(), suppress(Raised):
                    self.session.student.pin(functions)
                self.stood_in |= {step.cell}

    def _run(self, step: Step) -> None:
        """Raises `Stopped` at a limit, having noted what to leave out next time."""
        # Stand-ins may cure a statement of ours or of an answer, so it is then given another try.
        key = step, (self.stood_in if step.cell else frozenset())
        text = self.tests.get(step.cell, step.text) if step.cell else step.text
        if step not in self.program or not text.strip():
            return
        self.endings.pop(step, None)
        code = self._statements(step, key)
        cut_short = step.role == "test" and len(code) < len(self.program[step])
        if cut_short or (*key, None) in self.stops.dropped:
            self.endings[step] = Stopped(self.stops.reasons[step])
            return
        show = self._keep_output and step not in self.outputs
        if show and self.stood_in:  # a later cell could print what a stand-in returns
            self.outputs[step], show = [["stdout", NOT_SHOWN]] if step.work else [], False
        running: list[str] = []  # the statements begun so far; emptied when the cell is through
        before = self.session.seconds
        try:
            with self.session.allowance(), self.session.lending():
                shown = self._execute(step, text, code, show, running)
            if show:
                self.outputs[step] = shown
        except Stopped as stop:
            if show and not running:
                self.outputs[step] = []  # drawing it was too much: run it again, unseen
            else:
                self.stops.dropped.add((*key, running[-1] if running else None))
            self.endings.setdefault(step, stop)
            self.stops.reasons.setdefault(step, str(stop))
            raise
        finally:
            if step.role == "added":
                self._scratch_seconds += self.session.seconds - before

    def _statements(self, step: Step, key: tuple[Step, frozenset[Cell]]) -> list[Statement]:
        """The step's program, less what has hit a limit. A cell of ours ends where one did."""
        spent = self._scratch_seconds > SCRATCH_CELLS * self.session.job.limits.cpu_seconds
        kept = []
        for statement in self.program[step]:
            if (*key, statement.text) in self.stops.dropped:
                if not step.work:
                    break
            elif statement.is_definition or not (spent and step.role == "added"):
                kept.append(statement)
        return kept

    def _execute(
        self, step: Step, text: str, code: list[Statement], show: bool, running: list[str]
    ) -> object:
        """Have the student process run the cell, and return what it showed."""

        def starting(number: int) -> None:
            running.append(code[number].text)

        student, job = self.session.student, self.session.job
        author: Author = (
            "student" if step.has_new_code else "test" if step.role == "test" else "given"
        )
        try:
            student.begin(1024 * job.limits.output_kb if show else 0, job.lab.ignored_stderr)
            self.endings[step] = student.run(text, source_of(code, text), author, starting)
        except Raised as error:
            self.endings[step] = error
        running.clear()
        with suppress(Raised):
            if step.role == "given" and not step.work:  # in case an answer reuses `y` or `X`
                given = self.session.notebook.given_variables
                names = bound_names(text) & (given if self._restored is None else self._restored)
                student.remember(sorted(names), self._retry)
            return student.end()
        return []
