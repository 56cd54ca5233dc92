"""Bring a student process to the end of a reading, within the limits."""

from contextlib import suppress
from dataclasses import dataclass, field

from course_utils.grading.judge.readings import Part, Reading
from course_utils.grading.judge.session import Session
from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.statements import Statement, as_python, source_of, statements
from course_utils.grading.notebook.step import Step
from course_utils.grading.protocol.limits import Stopped
from course_utils.grading.protocol.services import Author
from course_utils.labkit.core.lines import Raised


@dataclass
class Stops:
    """What has hit a limit. All the replays of a notebook share this, so that it does so once."""

    reasons: dict[Step, str] = field(default_factory=dict)
    # A step, the stand-ins that it had, and the text of the statement; None for the whole cell.
    dropped: set[tuple[Step, frozenset[Cell], str | None]] = field(default_factory=set)


class Replay:
    """Runs readings, for `notebook_seconds` in all. With `keep_output`, keeps what cells show."""

    def __init__(self, session: Session, stops: Stops, keep_output: bool = False) -> None:
        self.session, self.stops, self._keep_output = session, stops, keep_output
        self.outputs: dict[Step, object] = {}  # as the student process sent them
        self.endings: dict[Step, object] = {}  # in this process: an error, or a test's value
        self.seconds_left = session.job.limits.notebook_seconds
        self._reading = Reading("in place", ())
        self._done: list[Part] = []
        self._not_as_given: set[str] = set()  # given variables that rest on the student's

    def reach(self, reading: Reading) -> bool:
        """Have a process that has run just this reading. False if time has run out.

        One that is in place goes on from the last. After a limit, a fresh process starts again
        without the statement that hit it.
        """
        is_in_place = reading.name == self._reading.name == "in place"
        goes_on = self._done and list(reading.parts[: len(self._done)]) == self._done
        self._reading = reading
        if not (is_in_place and goes_on):
            self.session.stop()
        while self.seconds_left > 0:
            try:
                if not self.session.is_running:
                    self._start()
                while len(self._done) < len(reading.parts) and self.seconds_left > 0:
                    self._run(reading.parts[len(self._done)])
                return len(self._done) == len(reading.parts)
            except Stopped:
                self.seconds_left -= 0.1  # for the fresh start, so that none goes on for ever
        return False

    def run_test(self, part: Part) -> object:
        """Run a plain test next, and return its ending."""
        with suppress(Stopped):
            self._run(part)
        return self.endings.get(part.step)

    def _start(self) -> None:
        self.session.restart()
        self._done, self.endings, self._not_as_given = [], {}, set()
        for cell in self._reading.stand_ins:
            functions = self.session.stand_ins(cell)
            with self.session.allowance(), suppress(Raised):
                self.session.student.pin(functions)

    def _run(self, part: Part) -> None:
        """Raises `Stopped` at a limit, having noted what to leave out next time."""
        step, text = part
        self._done.append(part)
        # Stand-ins may cure a statement of ours or of an answer, so it is then given another try.
        key = step, (self._reading.stand_ins if step.cell else frozenset())
        written = statements(text if step.work else as_python(text))
        code = [s for s in written if (*key, s.text) not in self.stops.dropped]
        if len(code) < len(written) or (*key, None) in self.stops.dropped:
            self.endings[step] = Stopped(self.stops.reasons[step])
            if step.role == "test" or (*key, None) in self.stops.dropped:
                return
            if not step.work:  # a cell of ours ends where it was stopped
                code = code[: next(i for i, s in enumerate(written) if s not in code)]
        show = self._keep_output and step not in self.outputs
        running: list[str] = []  # the statements begun so far; emptied when the cell is through
        before = self.session.seconds
        try:
            with self.session.allowance(), self.session.lending():
                shown = self._execute(part, code, show, running) if text.strip() else []
            if show:
                self.outputs[step] = shown
        except Stopped as stop:
            if show and not running:
                self.outputs[step] = []  # drawing it was too much: run it again, unseen
            else:
                self.stops.dropped.add((*key, running[-1] if running else None))
            self.endings[step] = stop
            self.stops.reasons.setdefault(step, str(stop))
            raise
        finally:
            self.seconds_left -= self.session.seconds - before

    def _execute(self, part: Part, code: list[Statement], show: bool, running: list[str]) -> object:
        """Have the student process run the cell, and return what it showed."""

        def starting(number: int) -> None:
            self.session.count_holdings()  # those of the statement before
            running.append(code[number].text)

        (step, text), student, job = part, self.session.student, self.session.job
        # Only in place do a cell's figures belong to one exercise.
        name = step.cell.id if step.cell and self._reading.name == "in place" else ""
        author: Author = "student" if step.new_code else "test" if step.role == "test" else "given"
        room, stderr = 1024 * job.limits.output_kb if show else 0, job.lab.ignored_stderr
        running += [statement.text for statement in code[:1]]  # `starting` is told of the others
        try:
            value = student.run(text, source_of(code, text), author, name, starting, room, stderr)
            self.endings.setdefault(step, value)
        except Raised as error:
            self.endings[step] = error
        self.session.count_holdings()
        running.clear()
        with suppress(Raised):
            self._keep_given(step, statements(text))
            return student.end()
        return []

    def _keep_given(self, step: Step, code: tuple[Statement, ...]) -> None:
        """A given variable counts only from a given cell that succeeded, on what was given."""
        names = self.session.notebook.given_variables & {
            n for s in code for n in s.binds | s.alters
        }
        if not step.is_given:
            rebound = {name for s in code if not s.is_import for name in s.binds}
            self._not_as_given |= (names & rebound) - self._reading.restored
        elif self.endings.get(step) or any(s.reads_at_once & self._not_as_given for s in code):
            self._not_as_given |= {n for s in code if not s.is_import for n in s.binds}
        else:
            self._not_as_given -= names
            if names or self._reading.restored:
                self.session.student.remember(sorted(names), self._reading.restored)
