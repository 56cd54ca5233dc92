"""A question is data: inputs drawn per student, a reference, and known mistakes."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.random import Generator

from course_utils.checks import public
from course_utils.labkit.core import plots
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.drawing import Panel
from course_utils.labkit.core.frozen import freeze, is_labkits
from course_utils.labkit.core.goals import (
    Goal,
    Measure,
    Problem,
    Problems,
    check_form,
    check_outcome,
    listed,
)
from course_utils.labkit.core.judge import judge_of
from course_utils.labkit.core.ladder import Case, Contract, Inputs, check_function
from course_utils.labkit.core.verdict import Outcome, Verdict, combine, decide, scaled


@dataclass(frozen=True)
class Question:
    """An exercise's hidden check, and the self-check that students get in its place."""

    name: str
    check: Callable[[Answer, Generator], Verdict]
    # Builds the self-check: a function of labkit, or a `partial` of one, that takes the `Answer`.
    self_check: Callable[[], Callable[[Answer], Verdict]]
    flaws: Callable[[], list[str]] = list  # of the self-check, for the release to report

    def verdict(self, namespace: Mapping[str, Any], seed: str) -> Verdict:
        """Judge the answer in `namespace`, on inputs that depend only on `seed` and the name."""
        rng = np.random.default_rng(list(hashlib.sha256(f"{seed}/{self.name}".encode()).digest()))
        with np.errstate(all="ignore"):
            return decide(self.check, Answer(namespace, self.name), rng)

    def grade(self, namespace: Mapping[str, Any]) -> None:
        """The one call in a hidden test: `question.grade(globals())`."""
        if judge := judge_of(namespace):
            judge.ask(lambda: self.verdict(namespace, judge.seed))
            judge.publish(self.name, lambda: freeze(self.self_check()), self.flaws)
        else:  # a plain kernel
            verdict = self.verdict(namespace, seed="")
            assert verdict.fraction == 1, f"{verdict.reason} {verdict.advice}"


@dataclass(frozen=True)
class Mistake:
    """A wrong answer that students are known to give, and what to tell those who give it."""

    name: str  # a few words for the class report
    answer: Callable[..., Any]  # an answer that makes it
    reason: str
    advice: str = ""
    credit: float = 0.0  # the fraction that an answer keeps if this is all that is wrong

    def result(self, inputs: Inputs) -> Any:
        """None if it raises, for then it is not what a student who returned has done."""
        with suppress(ArithmeticError, LookupError, ValueError), np.errstate(all="ignore"):
            return self.answer(*deepcopy(inputs).values())
        return None


def slips(
    variant: Callable[..., Any],
    readings: Sequence[Mapping[str, Any]],
    name: str,
    reason: str,
    advice: str,
    credit: float = 0,
    **change: Any,
) -> list[Mistake]:
    """One mistake, as it shows under each accepted reading.

    `variant` is an answer with a keyword for each place where answers differ. A reading and the
    `change` that makes the mistake are both keywords for it.
    """
    answers = [partial(variant, **{**reading, **change}) for reading in readings]
    return [Mistake(name, answer, reason, advice, credit) for answer in answers]


def function_question(
    name: str,
    *,
    reference: Callable[..., Any],
    example: Inputs | list[Inputs],
    draw: Callable[[Generator], Iterable[Inputs]],
    mistakes: Sequence[Mistake] = (),
    also_accept: Sequence[Callable[..., Any]] = (),
    contract: Contract | None = None,
) -> Question:
    """A function, tried on the public `example` and then on what `draw` yields, smallest first.

    `example` may be a list of several. Together they should show every mistake, and tell them
    apart; the release says where they do not. Inputs and results are plain data: numbers, Booleans,
    strings, arrays, lists, tuples (named or not), sets, dicts, DataFrames and Series.

    Inputs are passed by position. A result is right if it agrees, under the `contract`, with the
    `reference` or with one of `also_accept`. For example:

        function_question(
            "mean",
            reference=np.mean,
            example={"v": np.array([1.0, 2.0, 6.0])},
            draw=lambda rng: [{"v": rng.normal(size=7)}],
            mistakes=[Mistake("took the median", np.median, "That is the median.")],
        ).grade(globals())
    """
    rules, examples = contract or Contract(), example if isinstance(example, list) else [example]
    verdicts = [Verdict(m.credit, m.reason, m.advice, m.name) for m in mistakes]

    def case(inputs: Inputs) -> Case:  # lazy: a right answer costs one call of the reference
        readings = (reading(*deepcopy(inputs).values()) for reading in (reference, *also_accept))
        return Case(inputs, readings, [partial(mistake.result, inputs) for mistake in mistakes])

    def smaller(inputs: Inputs) -> Iterator[Case]:
        for cut in public.cut_down(inputs):
            with suppress(Exception):  # cutting may have left it outside the function's domain
                readings = list(case(cut).readings)
                if not re.search(r"\b(nan|inf)\b", repr(readings[0])):
                    yield Case(cut, readings)

    def check(answer: Answer, rng: Generator) -> Verdict:
        return check_function(answer, rules, verdicts, map(case, [*examples, *draw(rng)]), smaller)

    @cache  # a release asks twice: to freeze them, and to find their flaws
    def worked_examples() -> list[Case]:
        return [
            Case(lazy.inputs, list(lazy.readings), [result() for result in lazy.mistakes])
            for lazy in map(case, examples)
        ]

    return Question(
        name,
        check,
        lambda: partial(check_function, contract=rules, mistakes=verdicts, cases=worked_examples()),
        lambda: public.flaws(rules, verdicts, worked_examples()),
    )


def outcome_question(
    name: str,
    *,
    measure: Measure,
    goal: Goal,
    example: Problems,
    draw: Callable[[Generator], Iterable[Problem]],
) -> Question:
    """A function with no one right result: any method earns the points if it does well enough.

    It is called on each problem that `draw` yields. `measure` says how far a result is from ideal,
    and the `goal` what that earns. The self-check does the same on the `example` problems; but if
    `measure` is not labkit's, students do not have it, and it checks only the result's form.

        outcome_question(
            "root",
            measure=lambda root, problem: abs(root**2 - problem.inputs["a"]),
            goal=Goal("Its square is off by {}", full=1e-6, zero=1e-2),
            example=[Problem({"a": 2.0})],
            draw=lambda rng: [Problem({"a": a}) for a in rng.uniform(1, 100, 5)],
        ).grade(globals())
    """

    def check(answer: Answer, rng: Generator) -> Verdict:
        return check_outcome(answer, draw(rng), measure, goal)

    def self_check() -> Callable[[Answer], Verdict]:
        if is_labkits(measure):
            return partial(check_outcome, problems=example, measure=measure, goal=goal)
        forms = [Problem(problem.inputs, problem.like) for problem in listed(example)]
        return partial(check_form, problems=forms)

    return Question(name, check, self_check)


def plot_question(
    name: str, data: Callable[[Answer, list[Panel]], Verdict], *, titled: bool = False
) -> Question:
    """A plot. `data` judges what was drawn; axis labels and a legend are a quarter of that.

    So are titles that tell the panels apart, if it must be `titled`.
    It is tried on all the answer's figures together and on each alone, and the best counts:

        def shows_residuals(answer, panels):
            residuals = answer.array("y") - answer.array("fitted")
            for series in (series for panel in panels for series in panel["series"]):
                if series["y"].shape == residuals.shape and np.allclose(series["y"], residuals):
                    return RIGHT
            return Verdict(0, "No series shows the residuals.")

        plot_question("plot_residuals", shows_residuals).grade(globals())
    """

    def judge(answer: Answer, panels: list[Panel]) -> Verdict:
        shown, labels = decide(data, answer, panels), plots.labelled(panels, titled)
        if labels.fraction == 1 or shown.mistake == Outcome.NOT_STARTED:
            return shown
        return combine([shown, scaled(labels, shown.fraction)])

    def check(answer: Answer, rng: Generator) -> Verdict:
        verdicts = (judge(answer, panels) for panels in plots.candidates(answer))
        return max(verdicts, key=lambda verdict: verdict.fraction)

    return Question(name, check, lambda: partial(plots.self_check, titled=titled))
