"""Whether a lab's tests can be relied on. A release and `course grade` ask the same questions."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import memos
from course_utils.classroom.leaks import TAG_IT, find_leaks
from course_utils.grading.job import Job, Vetting
from course_utils.grading.judge.vet import vet
from course_utils.grading.notebook.lab import Lab
from course_utils.workers import run_all


@dataclass(frozen=True)
class Finding:
    """Something that the instructor should know about a lab."""

    sentence: str
    refuses: bool = False  # whether it stops a release


def try_tests(course: Course, lab: Lab, scheduler: str | None = None) -> dict[str, Vetting]:
    """Run the model answers and the blank release, and return the result for each notebook."""
    # Only the instructor's own code runs here, so a Mac will do.
    job = Job(lab, replace(course.settings.limits, allow_unconfined=True), course.secrets)
    ((_, call),) = run_all(vet, [job], 1, scheduler)
    return call.result()


def kept_vetting(course: Course, lab: Lab) -> dict[str, Vetting] | None:
    """What was found for this code and this grader, if it has been tried."""
    kept = memos.recall(course, lab.name, "vetting", lab.digest + course.grader_digest(lab))
    return kept and {name: Vetting(**found) for name, found in kept.items()}


def keep_vetting(course: Course, lab: Lab, vetting: dict[str, Vetting]) -> None:
    """Keep it for `kept_vetting`. A model answer that fails is not kept: a package may cure it."""
    failing = (lab.key(name, test) for name, one in vetting.items() for test in one.failing)
    if not any(lab.questions[key] for key in failing):
        found = {name: asdict(replace(one, self_checks={})) for name, one in vetting.items()}
        memos.keep(course, lab.name, "vetting", lab.digest + course.grader_digest(lab), found)


def leak_findings(course: Course, lab: Lab) -> Iterator[Finding]:
    """Each leak refuses a release, unless it is tagged."""
    for leak in find_leaks(lab, course.config):
        yield _waivable(leak.sentence, leak.is_intended, leak.remedy)


def grading_findings(lab: Lab, vetting: dict[str, Vetting]) -> Iterator[Finding]:
    """The tests that misgrade, and then those that rest on the student's process alone."""
    tests = [
        (lab.label(nb, t), t, vetting[nb.name]) for nb in lab.notebooks for t in nb.code("test")
    ]
    for name, test, found in tests:
        if test.id in found.failing:
            sentence = f"The model answer fails {name}. {found.failing[test.id]}"
            yield Finding(sentence, refuses=bool(test.points))
    for name, test, found in tests:
        if test.id in found.free:
            yield _waivable(f"A blank notebook earns points in {name}.", test.is_intended)
    yield from (Finding(flaw) for found in vetting.values() for flaw in found.flaws)
    if names := [
        name for name, test, found in tests if test.points and test.id in found.unrepeatable
    ]:
        yield Finding(
            "The judge cannot repeat these tests, which need more than plain data, so they are as "
            f"open to tricks as in stock nbgrader: {', '.join(names)}."
        )


def _waivable(sentence: str, is_intended: bool, remedy: str = TAG_IT) -> Finding:
    if is_intended:
        return Finding(f"{sentence} The tag `intended` allows it.")
    return Finding(f"{sentence} {remedy}", refuses=True)
