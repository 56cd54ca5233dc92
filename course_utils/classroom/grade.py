"""Grade a class: workers grade whatever is due, and this process alone stores it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from course_utils.classroom import autotests, vetting
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import store
from course_utils.classroom.gradebook.standing import Standing, standings
from course_utils.classroom.jobs import job_for
from course_utils.classroom.submission import Submission
from course_utils.classroom.terminal import progress
from course_utils.errors import CourseError
from course_utils.grading.job import Graded, Job
from course_utils.grading.judge.grade import grade
from course_utils.grading.notebook.lab import Lab
from course_utils.grading.notebook.read import Unreadable
from course_utils.workers import prepare, run_all


@dataclass
class Summary:
    """What a run did, and where the class stands after it."""

    graded: int = 0
    unchanged: int = 0
    notices: list[str] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)  # ours, by student; a rerun tries again
    standings: list[Standing] = field(default_factory=list)


def grade_class(
    course: Course,
    lab: Lab,
    jobs: int | None = None,
    scheduler: str | None = None,
    force: bool = False,
) -> Summary:
    """Grade those who are due, or with `force` everyone. Each grade is stored as it arrives."""
    with course.lock(lab.name):
        lab = autotests.with_kept_tests(course, lab)
        summary = Summary(notices=store.prepare(course, lab), standings=standings(course, lab))
        handed_in = set(course.students_in("submitted", lab.name))
        if not handed_in:
            raise CourseError(
                f"No one has handed in {lab.name}: run `course collect {lab.name} ARCHIVE`, or put "
                f"notebooks in {course.folder('submitted', lab.name, '<student>')}."
            )
        everyone = [standing for standing in summary.standings if standing.student in handed_in]
        due = [standing.student for standing in everyone if force or standing.is_due]
        summary.unchanged = len(everyone) - len(due)
        if due:
            job, findings = vetted_job(course, lab, scheduler, afresh=force)
            summary.notices += findings
            _grade_each(course, job, due, jobs, scheduler, summary)
            summary.standings = standings(course, lab)
        store.show_lateness(course, lab, summary.standings)
    return summary


def vetted_job(
    course: Course, lab: Lab, scheduler: str | None = None, afresh: bool = False
) -> tuple[Job, list[str]]:
    """All of a job but its student, and whatever would have stopped this lab's release."""
    if not scheduler:
        prepare("course_utils.grading.judge.head_start:for_lab", lab, course.secrets)
    found = None if afresh else vetting.kept_vetting(course, lab)
    if found is None:
        found = vetting.try_tests(course, lab, scheduler)
        vetting.keep_vetting(course, lab, found)
    notices = [leak.sentence for leak in vetting.leak_findings(course, lab) if leak.refuses]
    unsound = (finding for finding in vetting.grading_findings(lab, found) if finding.refuses)
    notices += [f"{finding.sentence} Meanwhile it is left to a person." for finding in unsound]
    return Job(lab, course.settings.limits, course.secrets, found), notices


def _grade_each(
    course: Course,
    job: Job,
    students: list[str],
    jobs: int | None,
    scheduler: str | None,
    summary: Summary,
) -> None:
    lab = job.lab
    submissions = {student: course.submission(lab, student) for student in students}
    with progress(f"Grading {lab.name}", len(students)) as advance:

        def keep(work: Submission, graded: Graded) -> None:
            store.store(course, lab, work, graded)
            summary.graded += 1
            advance()

        def readable() -> Iterator[Job]:
            for work in submissions.values():
                try:
                    yield job_for(job, work)
                except Unreadable as error:
                    keep(work, Graded(cause=str(error)))

        for done, call in run_all(grade, readable(), jobs, scheduler):
            if isinstance(error := call.exception(), CourseError):
                raise error  # it would be the same for everyone
            if error:
                summary.failures[done.student] = f"{type(error).__name__}: {error}"
                advance()
            else:
                keep(submissions[done.student], call.result())
