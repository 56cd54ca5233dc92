"""Grade one submission: choose, repair, run, write. It needs no gradebook, so any worker can."""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

from course_utils.grading.job import Graded, GradedNotebook, Job, Mark, Vetting
from course_utils.grading.judge import servers
from course_utils.grading.judge.run import Result, run
from course_utils.grading.notebook import answers, picture_files, strays
from course_utils.grading.notebook.choose import choose
from course_utils.grading.notebook.lab import Cell, Notebook
from course_utils.grading.notebook.read import Unreadable
from course_utils.grading.notebook.repair import Repaired
from course_utils.grading.notebook.step import Step
from course_utils.grading.notebook.write import as_file, graded_copy, plain
from course_utils.labkit.core.verdict import Outcome

MAX_STOPS = 10  # named in the notes
DOUBTED = "It passed in your notebook, but not when the grader tried it. Staff will mark this one."


def grade(job: Job) -> Graded:
    """Whatever was handed in, the result has every question's mark or else a cause."""
    servers.for_lab(job.lab)  # it warms up while we read
    try:
        chosen = choose(job.lab, job.candidates)
    except Unreadable as error:
        return Graded(cause=str(error))
    picture_files.attach(job.lab, chosen, job.pictures)
    results = dict(run_lab(job, {name: work.steps for name, (_, work) in chosen.items()}))
    graded = Graded()
    for notebook in job.lab.notebooks:
        file, work = chosen.get(notebook.name) or ("", Repaired(list(map(Step, notebook.cells))))
        result = results.get(notebook, Result())
        marks = _marks(job, notebook, work.steps, result) if file else _not_handed_in(notebook)
        stops = list(result.limits_hit.items())[:MAX_STOPS]
        notes = work.notes + [f"{_name(step)} was stopped. {reason}" for step, reason in stops]
        digests = answers.digests(notebook, work.steps, job.files)
        graded.notebooks[notebook.name] = GradedNotebook(file, marks, digests, notes)

        remarks = {step: f"Stopped. {reason}" for step, reason in result.limits_hit.items()}
        tests = (step for step in work.steps if step.role == "test")
        remarks |= {step: _verdict(marks[step.cell.id]) for step in tests if step.cell}
        sha256 = hashlib.sha256(job.candidates.get(file, b"")).hexdigest()
        metadata = notebook.metadata | {"course": {"file": file, "sha256": sha256, "notes": notes}}
        copy = graded_copy(work.steps, result.outputs, remarks, metadata, job.limits.output_kb)
        graded.copies[notebook.name] = copy
    return graded


def run_lab(job: Job, work: dict[str, list[Step]]) -> Iterator[tuple[Notebook, Result]]:
    """Run the notebooks that `work` names, in order. As in nbgrader, they share one folder."""
    notebooks = [notebook for notebook in job.lab.notebooks if notebook.name in work]
    files = dict(job.files)
    code = (cell.source for nb in notebooks for cell in nb.code("given", "answer", "test"))
    if any("ipynb" in text for text in [*code, *job.lab.scripts]):  # as in `%run part1.ipynb`
        for notebook in notebooks:
            steps = work[notebook.name]
            cells = [step.cell.released | {"source": step.text} for step in steps if step.cell]
            files[notebook.file] = as_file(cells, notebook.metadata).encode()
    for notebook in notebooks:
        result = run(job, notebook, work[notebook.name], files)
        files = files | result.written
        yield notebook, result


def _marks(job: Job, notebook: Notebook, steps: list[Step], result: Result) -> dict[str, Mark]:
    """An unanswered written question scores 0, unless there is prose that may be its answer."""
    vetting = job.vetting.get(notebook.name, Vetting())
    stray = any(map(strays.may_be_prose, steps))
    marks = {}
    for step in steps:
        if not step.cell or step.cell.points is None:
            continue
        if step.role == "test":
            marks[step.cell.id] = _test_mark(step.cell, result, vetting)
        elif step.work or stray or step.role == "given" or strays.beside(step, steps):
            marks[step.cell.id] = Mark(None)
        else:
            marks[step.cell.id] = Mark(0.0, "No answer.", mistake=Outcome.NOT_STARTED)
    return marks


def _test_mark(test: Cell, result: Result, vetting: Vetting) -> Mark:
    """The test's own mark, unless the test is unsound or the repeat does not bear it out."""
    mark, repeat = result.marks[test], result.repeats.get(test)
    if test.id in vetting.failing:
        return Mark.our_fault(f"The model answer fails it too. {vetting.failing[test.id]}")
    if test.id in vetting.free and not test.is_intended:
        return Mark.our_fault("A blank notebook earns points in it.")
    if repeat and (repeat.fraction or 0) < (mark.fraction or 0) - 1e-9:
        why = f"It passes in the student's process, and not from outside it: {repeat.reason}"
        return Mark(None, DOUBTED, fault=why)
    # What a student's error says is theirs to choose, and must still be text that can be saved.
    faults = [(share, plain(reason)) for share, reason in mark.deductions]
    return replace(mark, reason=plain(mark.reason), advice=plain(mark.advice), deductions=faults)


def _not_handed_in(notebook: Notebook) -> dict[str, Mark]:
    absent = Mark(0.0, f"{notebook.file} was not handed in.", mistake=Outcome.NOT_STARTED)
    return dict.fromkeys(notebook.questions, absent)


def _name(step: Step) -> str:
    return step.cell.label if step.cell else "An added cell"


def _verdict(mark: Mark) -> str:
    sign = {1: "✓", 0: "✗", None: "?"}.get(mark.fraction, "◐")  # type: ignore[arg-type]
    return "\n  ".join([f"{sign} {mark.reason}", *mark.details])
