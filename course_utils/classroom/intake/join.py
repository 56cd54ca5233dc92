"""Join work that was filed under some other id to its person: its folders, and its marks.

The folders move before the caller commits, so after a kill the same join finishes the job.
"""

from contextlib import suppress
from dataclasses import replace
from itertools import product

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import deadlines, groups, joining, people
from course_utils.classroom.gradebook.directory import Directory
from course_utils.classroom.gradebook.people import Person
from course_utils.classroom.intake.filing import SHELVED, next_shelf, shelve
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.submission import contents_digest

STEPS = "feedback", "autograded", "submitted"


def join(db: Connection, course: Course, old: str, new: str) -> None:
    """Make `old` one with `new`. Where both have work, `new`'s stands and the other is shelved."""
    joining.merge(db, {old: new})
    _move_everything(course, course.labs(), old, new)


def give(db: Connection, course: Course, lab: str, old: str, new: str) -> None:
    """As `join`, for the work on one lab alone. They stay two people."""
    joining.move(db, lab, {old: new})
    _move_folders(course, lab, old, new)


def join_all(db: Connection, course: Course, heirs: dict[str, str]) -> dict[str, str]:
    """`join` each old id to its heir, but for those with a conflict, which is returned for each."""
    labs, conflicts = course.labs(), {}
    for old, new in heirs.items():
        if conflict := _conflict(course, labs, old, new):
            conflicts[old] = conflict
        else:
            _move_everything(course, labs, old, new)
    joining.merge(db, {old: new for old, new in heirs.items() if old not in conflicts})
    return conflicts


def join_to_roster(db: Connection, course: Course) -> list[str]:
    """Join everyone who is not listed to their entry in the roster, if it is clear. Says who."""
    if not (strays := unlisted(db, course)):
        return []
    roster = Directory(person for person in people.read(db).values() if person.is_listed)
    matches = zip(strays, roster.find_all(strays), strict=True)
    clear, said = {stray: found for stray, found in matches if found.student}, []
    conflicts = join_all(db, course, {stray.id: found.student for stray, found in clear.items()})
    for stray, found in clear.items():
        if stray.id in conflicts:
            said.append(conflicts[stray.id])
            continue
        people.link(db, found.student, stray.ids, is_sure=found.is_sure)
        how = "" if found.is_sure else " (no id confirms it)"
        said.append(f"Joined {stray.id}, with their work and marks, to {found.student}{how}.")
    return said


def unlisted(db: Connection, course: Course) -> list[Person]:
    """Those who are known only by their work or an extension, each with the ids that it bore."""
    known = people.read(db)
    filed = {student for lab in course.labs() for student in course.students_in("submitted", lab)}
    everyone = sorted({*known, *filed, *deadlines.waiting(db)})
    found = (known.get(student, Person(student)) for student in everyone)
    return [
        person if person.ids else replace(person, ids=people.ids(typed=person.id))
        for person in found
        if not (person.is_listed or person.id.startswith(groups.PREFIX))
    ]


def _conflict(course: Course, labs: list[str], old: str, new: str) -> str:
    """A line for staff, if a person must choose whose work is to stand; and else nothing."""
    for lab in labs:
        one, other = (course.folder("submitted", lab, student) for student in (old, new))
        if one.is_dir() and other.is_dir() and contents_digest(one) != contents_digest(other):
            return (
                f"{old} and {new} have different work for {lab}. If they are one person, run "
                f"`course join {old} {new}`, and {new}'s stands."
            )
    return ""


def _move_everything(course: Course, labs: list[str], old: str, new: str) -> None:
    for lab in labs:
        for version in sorted(course.folder("replaced", lab, old).glob(SHELVED)):
            target = next_shelf(course, lab, new)
            with suppress(FileNotFoundError):
                version.with_suffix(".json").rename(target.with_suffix(".json"))
            version.rename(target)
        _move_folders(course, lab, old, new)
        course.sidecar("submitted", lab, old).unlink(missing_ok=True)
    for step in *STEPS, "replaced":
        course.remove_if_empty(step, old)


def _move_folders(course: Course, lab: str, old: str, new: str) -> None:
    if all(course.folder("submitted", lab, student).is_dir() for student in (old, new)):
        _set_aside(course, lab, old, new)
        return
    for step, suffix in product(STEPS, (".json", ".stamp", "")):
        if (source := course.sidecar(step, lab, old, suffix)).exists():
            target = course.sidecar(step, lab, new, suffix)
            if not target.is_dir():
                target.parent.mkdir(parents=True, exist_ok=True)
                course.share(source.replace(target))


def _set_aside(course: Course, lab: str, old: str, new: str) -> None:
    """Both have work, and that of `new` stands."""
    sidecars = [course.sidecar("submitted", lab, student) for student in (old, new)]
    theirs, ours = map(Receipt.read, sidecars)
    if theirs.lms and not ours.lms:  # as if the emailed one had come second, to correct it
        latest = theirs.latest | ours.latest
        replace(theirs, work=ours.work, latest=latest).write(course, sidecars[1])
    shelve(course, lab, old, onto=new)
    replace(theirs, given_to=new).write(course, sidecars[0])
