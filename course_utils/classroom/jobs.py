"""Put one student's work in a job."""

from dataclasses import replace

from course_utils.classroom.submission import Submission
from course_utils.grading.job import Job


def job_for(job: Job, work: Submission) -> Job:
    """The job with this student's files in it. Raises `Unreadable` if they are past a limit."""
    work.digest  # noqa: B018  (taken before the read, so that a file swapped meanwhile is stale)
    notebooks = work.read(job.limits.notebook_mb)
    files, pictures = work.read_others(), work.read_pictures()
    return replace(job, student=work.student, candidates=notebooks, files=files, pictures=pictures)
