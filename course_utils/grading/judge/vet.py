"""Try a lab's tests on its own model answers, and on its blank release."""

from course_utils.grading.job import Job, Vetting
from course_utils.grading.judge.grade import run_lab
from course_utils.grading.judge.run import Result
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.statements import needed_by
from course_utils.grading.notebook.step import Step, model_steps
from course_utils.grading.notebook.write import plain
from course_utils.labkit.core.verdict import Outcome


def vet(job: Job) -> dict[str, Vetting]:
    """What each notebook's tests can be relied on for, by the notebook's name."""
    notebooks = job.lab.notebooks
    model = dict(run_lab(job, {nb.name: model_steps(nb) for nb in notebooks}))
    blank = dict(run_lab(job, {nb.name: list(map(Step, nb.cells)) for nb in notebooks}))
    return {nb.name: _vetting(nb, model[nb], blank[nb]) for nb in notebooks}


def _vetting(notebook: Notebook, model: Result, blank: Result) -> Vetting:
    tests = notebook.code("test")
    unrepeatable = {test.id: mark for test, mark in model.repeats.items() if mark.fraction != 1}
    return Vetting(
        failing={t.id: _cause(notebook, t, model) for t in tests if model.marks[t].fraction != 1},
        free=[test.id for test in tests if test.points and blank.marks[test].fraction],
        unrepeatable=list(unrepeatable),
        too_slow=[name for name, m in unrepeatable.items() if m.mistake == Outcome.HIT_A_LIMIT],
        self_checks=model.self_checks,
        flaws=model.flaws,
    )


def _cause(notebook: Notebook, test: Cell, model: Result) -> str:
    """Why the model answers fail this test, in one line for staff."""
    errors = {step.cell: error for step, error in model.errors.items() if step.cell}
    mark = model.marks[test]
    if test in errors:
        cause = f"It raised {_brief(errors[test])}"
    elif mark.mistake == Outcome.FAILED_A_TEST and not mark.advice and mark.fraction:
        cause = f"It ends in a number, which is read as a score of {mark.fraction:.0%}."
    else:
        cause = mark.gist or f"{mark.reason} {mark.advice}".strip()
    if culprit := _culprit(notebook, test, [cell for cell in errors if cell.role != "test"]):
        cause += f" Before that, {culprit.label} raised {_brief(errors[culprit])}"
    return cause


def _culprit(notebook: Notebook, test: Cell, raised: list[Cell]) -> Cell | None:
    """The first cell that raised among those that the test needs. Others may do so on purpose."""
    above = [cell for cell in notebook.cells[: notebook.cells.index(test)] if cell.is_code]
    own = notebook.answers_of(test)
    needed = needed_by("\n".join(c.source for c in [test, *own]), [c.source for c in above])
    return next((c for i, c in enumerate(above) if c in raised and (i in needed or c in own)), None)


def _brief(error: BaseException) -> str:
    text = " ".join(plain(str(error)).split())[:300].rstrip(".")
    return f"{type(error).__name__}: {text}." if text else f"{type(error).__name__}."
