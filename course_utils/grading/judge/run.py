"""Decide a notebook's tests, so that one mistake costs once and a trick earns nothing.

There are up to three runs. The **shown** run is the notebook as the student has it: only its output
is kept, and the judge asks its questions there. The **full** run adds the hidden plain tests. The
**repeat** tries the plain tests that passed once more, from outside the student's interpreter.
"""

from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

from course_utils.grading.job import Job, Mark, Vetting
from course_utils.grading.judge import plain
from course_utils.grading.judge.program import program
from course_utils.grading.judge.questions import Judge, beside
from course_utils.grading.judge.replay import Replay, Stops
from course_utils.grading.judge.session import Session
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.repair import Step
from course_utils.grading.notebook.statements import bound_names, needed_by, statements
from course_utils.grading.protocol.limits import Stopped
from course_utils.labkit.core.lines import Raised
from course_utils.labkit.core.verdict import Outcome

Marks = dict[Cell, Mark]
# Given a replay that stands just before a test's step, the test's mark.
Examine = Callable[[Replay, Step], Mark]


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
        self.result = Result(limits_hit=self.stops.reasons)
        self.place = {step.cell: index for index, step in enumerate(steps)}
        job = session.job
        seed = f"{job.lab.name}/{job.student}" if job.student else "release"
        self.judge = Judge(session, seed, publishing=not job.student)

    def complete(self) -> Result:
        result, notebook = self.result, self.notebook
        tests, marks = notebook.plain_tests, result.marks
        whole, visible = {t: t.source for t in tests}, {t: t.text for t in tests}
        # Without `enforce_metadata`, nbgrader lets a read-only cell hide code too.
        whole |= {cell: cell.source for cell in notebook.code("given") if not cell.is_editable}
        has_hidden = any(cell.source != cell.text for cell in whole)

        full = Replay(self.session, self.steps, self.stops, whole)
        if has_hidden:
            self._first_pass(full, tests, self._examine, marks)
        shown = Replay(self.session, self.steps, self.stops, visible, keep_output=True)
        self._first_pass(
            shown, [t for t in notebook.code("test") if t not in marks], self._examine, marks
        )
        finished = shown.reach(len(self.steps), self._charged())
        if finished and not shown.stood_in and notebook is not self.session.job.lab.notebooks[-1]:
            result.written = self.session.written()
        result.outputs, result.self_checks = shown.outputs, self.judge.published
        endings = (shown.endings | full.endings).items()
        result.errors = {step: end for step, end in endings if isinstance(end, BaseException)}

        self._retries(visible, notebook.judged_tests, self._examine, marks)
        self._retries(whole, tests, self._examine, marks)
        self._repeat()
        return result

    def _first_pass(
        self, replay: Replay, tests: list[Cell], examine: Examine, marks: Marks
    ) -> None:
        for test in tests:
            marks[test] = self._attempt(replay, test, self._stand_ins(test), examine)

    def _retries(
        self, texts: Mapping[Cell, str], tests: list[Cell], examine: Examine, marks: Marks
    ) -> None:
        """Try again what failed, with stand-ins and in any order. The better result counts."""
        failed = [test for test in tests if marks[test].fraction != 1 and self._may_gain(test)]
        if not failed:
            return
        restored = self.notebook.given_variables.intersection(*map(self._restorable, failed))
        replay = Replay(self.session, self.steps, self.stops, texts, restored=restored)
        for test in failed:
            first, charged = marks[test], self._stand_ins(test)
            # Answers that lost nothing are replaced too, in case their own checks missed something.
            # Not for a plain test, which may be their only check; nor if the mistake has a name.
            is_plain = test in self.notebook.plain_tests
            is_explained = is_plain or first.mistake not in ("", *Outcome)
            earlier = charged if is_explained else self.notebook.stand_ins_for(test)
            second = self._attempt(replay, test, earlier, examine)
            if second.mistake == Outcome.RAISED and earlier != charged:
                # The student's right functions may take arguments that the model's do not.
                second = max(second, self._attempt(replay, test, charged, examine), key=_worth)
            # On a tie, the retry names this answer's own mistake and not an earlier one's.
            clearer = charged and not is_plain and second.reason != first.reason
            if _worth(second) > _worth(first) or (_worth(second) == _worth(first) and clearer):
                marks[test] = second

    def _repeat(self) -> None:
        """Run the plain tests from outside, as far as the last whose points that can confirm."""
        tests, marks, repeats = self.notebook.plain_tests, self.result.marks, self.result.repeats
        wanted = [t for t in tests if marks[t].fraction and t.id not in self.vetting.unrepeatable]
        if not wanted:
            return
        # Those before it run too, whatever their marks, for the helpers that they define.
        replay = Replay(self.session, self.steps, self.stops, {})
        self._first_pass(replay, tests[: tests.index(wanted[-1]) + 1], self._from_outside, repeats)
        doubted = [test for test in wanted if _worth(repeats[test]) < _worth(marks[test])]
        self._retries({}, doubted, self._from_outside, repeats)
        self.result.repeats = {test: repeats[test] for test in wanted}

    def _attempt(
        self, replay: Replay, test: Cell, stand_ins: frozenset[Cell], examine: Examine
    ) -> Mark:
        if not replay.reach(self.place[test], stand_ins):
            seconds = self.session.job.limits.notebook_seconds
            limit = f"the time limit of {seconds:g} s for a whole notebook"
            return Mark(None, f"Not reached within {limit}. Staff will mark this one.")
        step, helped = self.steps[self.place[test]], bool(replay.stood_in)
        try:
            return replace(examine(replay, step), stand_ins=helped)
        except Stopped as stop:
            self.stops.reasons.setdefault(step, str(stop))
            advice = "Look for a loop or an array that never stops growing."
            return Mark(0.0, str(stop), advice, Outcome.HIT_A_LIMIT)

    def _examine(self, replay: Replay, step: Step) -> Mark:
        """A plain test runs where nbgrader would run it, and any other in the judge."""
        test = step.cell
        assert test
        if test not in replay.tests:
            with self.session.allowance(), self.session.lending():
                self.session.student.pin({})
                return self.judge.run(test)
        ending = replay.run_next()
        if isinstance(ending, Stopped):
            raise ending
        if isinstance(ending, Exception):
            return plain.failure(ending, self.notebook, test)
        return plain.success(ending, test)

    def _from_outside(self, replay: Replay, step: Step) -> Mark:
        test = step.cell
        assert test
        is_slow = test.id in self.vetting.too_slow
        is_slow |= self.result.marks[test].mistake == Outcome.HIT_A_LIMIT
        code = [s.text for s in statements(test.source) if s.is_definition or not is_slow]
        assistant = self.session.assistant()
        with self.session.allowance(), self.session.lending():
            try:
                self.session.student.pin({})
                return plain.success(assistant.repeat(code), test)
            except Raised as error:
                return plain.failure(error, self.notebook, test)

    def _charged(self) -> frozenset[Cell]:
        """The answers that have lost points so far."""
        lost = (t for t, mark in self.result.marks.items() if t.points and mark.fraction != 1)
        return frozenset(answer for test in lost for answer in self.notebook.answers_of(test))

    def _stand_ins(self, test: Cell) -> frozenset[Cell]:
        """The answers that have lost points already, and that this test may need."""
        found = self.notebook.stand_ins_for(test) & self._charged()
        if not (found and test in self.notebook.plain_tests) or self.stops.reasons:
            return found
        above = [step for step in self.steps[: self.place[test]] if step.is_code]
        own = (step.text for step in above if step.cell in self.notebook.answers_of(test))
        text = "\n".join([test.source, *own, *self.session.job.lab.scripts])
        return found & {above[i].cell for i in needed_by(text, [step.text for step in above])}

    def _restorable(self, test: Cell) -> set[str]:
        """The given variables. For a plain test, setting one may be the answer's very mistake."""
        own = self.notebook.answers_of(test) if test in self.notebook.plain_tests else []
        changed = (bound_names(self.steps[self.place[cell]].text) for cell in own)
        return self.notebook.given_variables.difference(*changed)

    def _may_gain(self, test: Cell) -> bool:
        """Whether a retry could end otherwise than the first pass did."""
        index = self.place[test]
        if not any(self.steps[self.place[cell]].work for cell in self.notebook.answers_of(test)):
            return False
        if self._stand_ins(test):
            return True
        if self.steps[index] in self.stops.reasons:  # a runaway, and no earlier answer's doing
            return False
        if test not in self.notebook.plain_tests:
            return True
        above = [step for step in self.steps[:index] if step.work and step.is_code]
        in_order, any_order = (program(self.steps, {}, order) for order in (False, True))
        return any(
            in_order.get(step) != any_order.get(step)
            or bound_names(step.text) & self._restorable(test)
            for step in above
        )


def _worth(mark: Mark) -> float:
    """A question left to a person is worth more than a loss, and less than full marks."""
    return 0.999 if mark.fraction is None else mark.fraction
