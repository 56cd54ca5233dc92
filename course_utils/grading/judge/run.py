"""Decide a notebook's tests, so that one mistake costs once and a trick earns nothing.

The **shown** run is the notebook as the student has it: only its output is kept, and the judge asks
its questions there. The **full** run adds the hidden plain tests. The **repeat** tries the plain
tests once more, from outside the student's interpreter: where the shown run ends, and in a run of
its own if that leaves any in doubt. A test that fails in its run is retried under other readings.
"""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from course_utils.grading.job import Job, Mark, Vetting
from course_utils.grading.judge import plain, policy
from course_utils.grading.judge.blame import explained
from course_utils.grading.judge.questions import Judge, beside
from course_utils.grading.judge.readings import Reading, Readings
from course_utils.grading.judge.replay import Replay, Stops
from course_utils.grading.judge.session import Session
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.statements import statements
from course_utils.grading.notebook.step import Step
from course_utils.grading.protocol.limits import Stopped
from course_utils.labkit.core.lines import Raised
from course_utils.labkit.core.verdict import Outcome, Verdict

Marks = dict[Cell, Mark]


@dataclass
class Result:
    """What the runs of a notebook came to."""

    marks: Marks = field(default_factory=dict)
    repeats: Marks = field(default_factory=dict)  # the plain tests' marks from outside
    outputs: dict[Step, object] = field(default_factory=dict)  # of the shown run
    errors: dict[Step, BaseException] = field(default_factory=dict)  # for staff's eyes only
    limits_hit: dict[Step, str] = field(default_factory=dict)
    written: dict[str, bytes] = field(default_factory=dict)  # files, for the lab's next notebook
    self_checks: dict[str, Any] = field(default_factory=dict)
    flaws: list[str] = field(default_factory=list)  # of those


def run(job: Job, notebook: Notebook, steps: list[Step], files: dict[str, bytes]) -> Result:
    """Run the steps with the student's `files` beside them. A release's job has no student."""
    ours = job.lab.files if notebook.judged_tests else {}
    with beside(ours), closing(Session(job, notebook, files)) as session:
        return _Runs(session, steps).complete()


class _Runs:
    def __init__(self, session: Session, steps: list[Step]) -> None:
        self.session, self.steps, self.notebook = session, steps, session.notebook
        self.vetting = session.job.vetting.get(self.notebook.name, Vetting())
        self.stops = Stops()
        self.shown = Replay(session, self.stops, keep_output=True)
        self.judge = Judge(session)
        self.marks: Marks = {}

    def complete(self) -> Result:
        notebook, marks = self.notebook, self.marks
        tests = notebook.plain_tests
        texts = {test: test.source for test in tests}
        # Without `enforce_metadata`, nbgrader lets a read-only cell hide code too.
        texts |= {cell: cell.source for cell in notebook.code("given") if not cell.is_editable}
        hidden = tests if any(text != cell.text for cell, text in texts.items()) else []
        whole = Readings(notebook, self.steps, texts)
        visible = Readings(notebook, self.steps, {test: test.text for test in tests})
        result = Result(marks, outputs=self.shown.outputs, limits_hit=self.stops.reasons)

        asked = [test for test in notebook.code("test") if test not in hidden]
        marks |= self._in_place(self.shown, visible, asked, to_the_end=True)
        if self.session.is_running and notebook is not self.session.job.lab.notebooks[-1]:
            result.written = self.session.written()
        at_the_end = self._repeat_at_the_end()  # only now, when nothing more of that run is kept
        full = Replay(self.session, self.stops)
        marks |= self._in_place(full, whole, hidden)
        endings = (self.shown.endings | full.endings).items()
        result.errors = {step: end for step, end in endings if isinstance(end, BaseException)}

        replays = self._new_replays()
        for test in notebook.code("test"):
            readings = whole if test in tests else visible
            marks[test] = self._retry(replays, readings, test, marks[test])
            if self._may_be_unlucky(test):
                marks[test] = self._bad_luck(replays["model"], visible.model, test) or marks[test]
        result.repeats = self._repeat(at_the_end)
        result.self_checks, result.flaws = self.judge.published, self.judge.flaws
        return result

    def _in_place(
        self, replay: Replay, readings: Readings, tests: list[Cell], to_the_end: bool = False
    ) -> Marks:
        marks, runaways = {}, dict[Cell, set[str]]()
        for test in tests:
            marks[test] = self._attempt(replay, readings, readings.in_place(test, runaways), test)
            if marks[test].mistake == Outcome.HIT_A_LIMIT and test in self.notebook.judged_tests:
                answers = self.notebook.answers_of(test)
                runaways[test] = {n for cell in answers for n in cell.lends}
        if to_the_end:
            replay.reach(readings.in_place(None, runaways))
        return marks

    def _retry(
        self, replays: dict[str, Replay], readings: Readings, test: Cell, first: Mark
    ) -> Mark:
        """Try the other readings until one passes, and return the mark that counts."""
        if first.fraction == 1:
            return first
        own, tried = self.notebook.answers_of(test), [(Reading("in place", ()), first)]
        lost = (t for t, mark in self.marks.items() if t.points and mark.fraction != 1)
        charged = frozenset(answer for t in lost for answer in self.notebook.answers_of(t))
        for reading in readings.retries(test, charged):
            if policy.is_worth_trying(reading, tried, own):
                mark = self._attempt(replays[reading.name], readings, reading, test)
                tried.append((reading, mark))
                if mark.fraction == 1:
                    break
        return policy.best(tried, any(readings.step_of[cell].new_code for cell in own))

    def _may_be_unlucky(self, test: Cell) -> bool:
        """Whether a function lost points, for no known mistake, on this student's own inputs."""
        mark, is_judged = self.marks[test], test in self.notebook.judged_tests
        is_function = any(answer.lends for answer in self.notebook.answers_of(test))
        was_wrong = mark.fraction not in (1, None) and mark.mistake in policy.MAY_BE_OURS
        return bool(self.session.job.student) and is_judged and is_function and was_wrong

    def _bad_luck(self, replay: Replay, model: Readings, test: Cell) -> Mark | None:
        """Our fault, if the model answer fails on this student's inputs too."""
        for reading in model.apart("alone", test, frozenset()), model.in_place(test, {}):
            if (mark := self._attempt(replay, model, reading, test)).fraction == 1:
                return None
        why = "The model answer fails it too, on this student's inputs."
        return Mark.our_fault(f"{why} {mark.reason}")

    def _repeat_at_the_end(self) -> Marks:
        """The plain tests' marks from outside the shown run's process, as far as any limit.

        Vetting does without, to learn what holds in the run that a student may fall back on.
        """
        session, repeats = self.session, {}
        wanted = [t for t in self.notebook.lasting_tests if t.id not in self.vetting.unrepeatable]
        if session.job.student and session.is_running and not self.stops.reasons:
            deadline = session.seconds + self.shown.seconds_left
            with suppress(Stopped):
                for test in _as_far_as(wanted, self.notebook.plain_tests):
                    if session.seconds < deadline:
                        repeats[test] = self._repeated(test)
        if repeats:  # an assistant that has run hidden tests must serve no stand-in for a question
            session.close()
        return {test: mark for test, mark in repeats.items() if test in wanted}

    def _repeat(self, at_the_end: Marks) -> Marks:
        """Add the marks from a fresh run, for the tests whose points are not yet borne out."""
        tests, marks = self.notebook.plain_tests, self.marks
        wanted = [t for t in tests if marks[t].fraction and t.id not in self.vetting.unrepeatable]

        def is_borne_out(test: Cell, repeats: Marks) -> bool:
            return test in repeats and policy.worth(repeats[test]) >= policy.worth(marks[test])

        in_doubt = [test for test in wanted if not is_borne_out(test, at_the_end)]
        readings, replays = Readings(self.notebook, self.steps, {}), self._new_replays()
        repeats = self._in_place(replays["in place"], readings, _as_far_as(in_doubt, tests))
        for test in in_doubt:
            if not is_borne_out(test, repeats):
                repeats[test] = self._retry(replays, readings, test, repeats[test])
        return at_the_end | {test: repeats[test] for test in in_doubt}

    def _new_replays(self) -> dict[str, Replay]:
        """One for each reading, so that a slow one leaves the others their time."""
        return defaultdict(partial(Replay, self.session, self.stops))

    def _attempt(self, replay: Replay, readings: Readings, reading: Reading, test: Cell) -> Mark:
        """The test's mark under one reading."""
        if not replay.reach(reading):
            seconds = self.session.job.limits.notebook_seconds
            limit = f"the time limit of {seconds:g} s for a whole notebook"
            return Mark(None, f"Not reached within {limit}. Staff will mark this one.")
        step, before = readings.step_of[test], self.session.seconds
        own = [readings.step_of[cell] for cell in self.notebook.answers_of(test)]
        # A process that has seen a hidden test could put it in any error.
        endings = replay.endings if test in self.notebook.judged_tests else self.shown.endings
        explain = partial(explained, own=own, endings=endings)
        try:
            if test in readings.texts:
                ending = replay.run_test(readings.part(step))
                return Mark.of(explain(plain.verdict(ending, self.notebook, test)))
            try:
                is_plain = test in self.notebook.plain_tests
                return self._repeated(test) if is_plain else self._asked(test, explain)
            finally:
                replay.seconds_left -= self.session.seconds - before
        except Stopped as stop:
            self.stops.reasons.setdefault(step, str(stop))
            advice = "Look for a loop or an array that never stops growing."
            return Mark(0.0, str(stop), advice, Outcome.HIT_A_LIMIT)

    def _asked(self, test: Cell, explain: Callable[[Verdict], Verdict]) -> Mark:
        """A question runs in the judge."""
        with self.session.allowance(), self.session.lending():
            self.session.student.pin({})
            return self.judge.run(test, explain)

    def _repeated(self, test: Cell) -> Mark:
        """A plain test is repeated in the assistant."""
        assistant, is_slow = self.session.assistant(), test.id in self.vetting.too_slow
        is_slow |= test in self.marks and self.marks[test].mistake == Outcome.HIT_A_LIMIT
        code = [s.text for s in statements(test.source) if s.is_definition or not is_slow]
        with self.session.allowance(), self.session.lending():
            self.session.student.pin({})
            try:
                ending = assistant.repeat(code)
            except Raised as error:
                ending = error
            return Mark.of(plain.verdict(ending, self.notebook, test))


def _as_far_as(wanted: list[Cell], tests: list[Cell]) -> list[Cell]:
    """The tests up to the last that is wanted. The others run for the helpers that they define."""
    return tests[: tests.index(wanted[-1]) + 1] if wanted else []
