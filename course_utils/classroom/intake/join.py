"""Join work that was filed under some other id to its person: its folders, and its marks."""

from contextlib import suppress
from dataclasses import replace

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import deadlines, groups, joining, people
from course_utils.classroom.gradebook.directory import Directory
from course_utils.classroom.gradebook.people import TYPED, Person
from course_utils.classroom.intake.filing import SHELVED, next_shelf, shelve
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.submission import SECRET, contents_digest

SIDECARS = ".json", ".stamp"


def join(db: Connection, course: Course, old: str, new: str) -> None:
    """Make `old` one with `new`. Where both have work, `new`'s stands and the other is shelved.

    The folders move before the caller commits, so after a kill the same join finishes the job.
    """
    joining.merge(db, old, new)
    for lab in course.labs():
        for version in sorted(course.folder("replaced", lab, old).glob(SHELVED)):
            target = next_shelf(course, lab, new)
            with suppress(FileNotFoundError):
                version.with_suffix(".json").rename(target.with_suffix(".json"))
            version.rename(target)
        if all(course.folder("submitted", lab, student).is_dir() for student in (old, new)):
            _keep_the_lms_receipt(course, lab, old, new)
            shelve(course, lab, old, onto=new)
            course.sidecar("submitted", lab, old).unlink(missing_ok=True)
            continue
        for step in "feedback", "autograded", "submitted":
            for suffix in *SIDECARS, "":
                source, target = (course.sidecar(step, lab, s, suffix) for s in (old, new))
                if source.exists() and not target.is_dir():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    course.share(source.replace(target))
    for step in "submitted", "replaced", "autograded", "feedback":
        course.remove_if_empty(step, old)


def _keep_the_lms_receipt(course: Course, lab: str, old: str, new: str) -> None:
    """An emailed notebook that stands is still answered through the LMS, and keeps its time."""
    theirs, ours = (Receipt.read(course.sidecar("submitted", lab, s)) for s in (old, new))
    if theirs.lms and not ours.lms:
        times = theirs.times | ({ours.work: theirs.time} if theirs.time else {})
        receipt = replace(theirs, work=ours.work, latest=theirs.latest | ours.latest, times=times)
        receipt.write(course, course.sidecar("submitted", lab, new))


def unlisted(db: Connection, course: Course) -> list[Person]:
    """Those who are known only by their work or an extension, each with the ids that it bore."""
    known = people.read(db)
    filed = {student for lab in course.labs() for student in course.students_in("submitted", lab)}
    everyone = sorted({*known, *filed, *deadlines.waiting(db)})
    found = (known.get(student, Person(student)) for student in everyone)
    return [
        person if person.ids else replace(person, ids=people.ids(**{TYPED: person.id}))
        for person in found
        if not (person.is_listed or person.id.startswith(groups.PREFIX))
    ]


def join_to_roster(db: Connection, course: Course) -> list[str]:
    """Join everyone who is not listed to their entry in the roster, if it is clear. Says who."""
    roster = Directory(person for person in people.read(db).values() if person.is_listed)
    strays, said = unlisted(db, course), []
    for stray, found in zip(strays, roster.find_all(strays), strict=True):
        if found.student:
            said.append(join_if_safe(db, course, stray.id, found.student))
    return said


def join_if_safe(db: Connection, course: Course, old: str, new: str) -> str:
    """Join them, unless a person must choose what is to stand. Returns a line on the outcome."""
    for lab in course.labs():
        one, other = (course.folder("submitted", lab, student) for student in (old, new))
        advice = f"If they are one person, run `course join {old} {new}`"
        if (one / SECRET).exists():
            return (
                f"{old} may be {new}, but the exchange knows them as {old}: use that as their id."
            )
        if one.is_dir() and other.is_dir() and contents_digest(one) != contents_digest(other):
            return f"{old} and {new} have different work for {lab}. {advice}, and {new}'s stands."
    join(db, course, old, new)
    return f"Joined {old} to {new}, with their work and marks."
