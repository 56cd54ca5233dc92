"""The commands on who is in the class, what they have handed in, and when it is due."""

from pathlib import Path

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import deadlines, groups, people, store
from course_utils.classroom.gradebook.database import open_gradebook, open_lab
from course_utils.classroom.gradebook.directory import Directory
from course_utils.classroom.gradebook.standing import standings
from course_utils.classroom.intake import collect as collecting
from course_utils.classroom.intake import join as joining
from course_utils.classroom.intake import plain, sheet
from course_utils.classroom.intake import roster as rosters
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.names import require_student_id
from course_utils.classroom.terminal import say, say_grouped, table
from course_utils.classroom.times import read_time, show_time
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab


def roster(course: Course, file: Path, labs: list[str] | None = None) -> None:
    """Take in a class list, with its groups if it has any, and say what has changed."""
    listing = sheet.read(file)
    rows, has_groups = rosters.read_people(listing), listing.has(*rosters.GROUP)
    if labs and not has_groups:
        raise listing.lacks("group column", "--lab says which labs the groups are for")
    _require_labs(course, labs or [])
    if not labs and listing.has("Identifier"):  # a worksheet of Moodle's has one lab's groups
        has_groups = False
    with course.lock_all(), open_gradebook(course, write=True) as db:
        enrolled = rosters.enrol(db, course, rows)
        if has_groups:
            rosters.set_groups(db, course, enrolled, labs or [])
        absent = people.read(db).keys() - enrolled.students.values()
    for notice in enrolled.notices:
        say(notice, "yellow")
    if others := sorted(student for student in absent if not student.startswith(groups.PREFIX)):
        why = "Known, and not in this file. If one is under another id, run `course join OLD NEW`."
        say_grouped(((student, why) for student in others), most=8)
    say(f"People in {file}: {len(enrolled.students)}. New: {len(enrolled.new)}.", "bold")
    if has_groups and (teams := {row.group for row in enrolled.students} - {""}):
        scope = ", ".join(labs) if labs else "every lab (--lab names only some)"
        say(f"Groups: {len(teams)}, for {scope}. A member with no work shares the group's grade.")


def join(course: Course, old: str, new: str, lab: str | None = None) -> None:
    """Say that two ids are one person's; or that the work on one lab is the second's."""
    _require_labs(course, [lab] if lab else [])
    with course.lock_all(), open_gradebook(course, write=True) as db:
        if old not in {*people.read(db), *(stray.id for stray in joining.unlisted(db, course))}:
            raise CourseError(f"There is no student {old!r}: give the id as it is in submitted/.")
        if (student := _student(db, course, new)) == old:
            raise CourseError(f"{old} and {new} are the same student already.")
        if not student:
            raise CourseError(f"There is no student {new!r}: add them with `course roster FILE`.")
        filed = {name: course.students_in("submitted", name) for name in course.labs()}
        both = [name for name in ([lab] if lab else filed) if {old, student} <= set(filed[name])]
        if not lab:
            joining.join(db, course, old, student)
            people.link(db, student, people.ids(typed=old))
        elif old not in filed[lab]:
            raise CourseError(f"{old} has no work in {lab}.")
        else:
            receipt = Receipt.of(course, lab, old)
            # Outside a group it was misfiled, and so would their next work be.
            if not groups.read(db, lab).get(old):
                people.link(db, student, people.ids(**{receipt.lms: receipt.sender}))
            people.enrol(db, student)
            joining.give(db, course, lab, old, student)
    say(f"The work and marks of {old}{f' on {lab}' if lab else ''} are now {student}'s.")
    for name in both:
        say(f"Both had {name}: that of {old} is in replaced/. Run `course grade {name}`.", "yellow")


def collect(course: Course, lab: Lab, archive: Path, options: collecting.Options) -> None:
    """File a download, and list whose work was found. Raises if someone's could not be filed."""
    outcome = collecting.collect(course, lab, archive, options)
    rows = (
        (student, receipt.name, "late" if receipt.late else receipt.time, what)
        for student, receipt, what in outcome.matched
    )
    table(("student", "name", "", "submission"), rows)
    for path, why in outcome.skipped.items():
        say(f"Skipped {path}: {why}", "yellow")
    for notice in outcome.notices:
        say(notice, "yellow")
    for spellings in _clashes(course.students_in("submitted", lab.name)):
        say(f"{spellings} differ only in case: one person?", "yellow")
    if not course.zone and any(receipt.time for _, receipt, _ in outcome.matched):
        say("Its times have no zone, so none counts until you set c.LatePolicy.timezone.", "yellow")
    say(
        f"Read as a {outcome.kind} download. Students matched: {len(outcome.matched)}. "
        f"Files skipped: {len(outcome.skipped)}. Next: `course grade {lab.name}`."
    )
    if outcome.failures:
        say_grouped(outcome.failures.items(), most=8)
        raise CourseError(f"The work of {len(outcome.failures)} was not filed, as listed above.")


def due(course: Course, lab: Lab, text: str) -> None:
    """Set the lab's deadline, and show how it was read."""
    try:
        time = read_time(text, course.zone)
    except ValueError as error:
        raise CourseError(f"{text!r} is not an exact time: {error}.") from None
    with open_lab(course, lab.name, write=True) as db:
        deadlines.set_due(db, lab.name, time)
    store.show_lateness(course, lab, standings(course, lab))
    say(f"{lab.name} is due on {show_time(time, course.zone):%A %d %B %Y, at %H:%M %Z}.")


def extend(course: Course, lab: Lab, name: str, days: float) -> None:
    """Give an extension, and show the penalty that is left."""
    if not 0 <= days <= 3650:
        raise CourseError(f"An extension is from 0 to 3650 days, not {days:g}.")
    with open_lab(course, lab.name) as db:
        teams, student = groups.members(db, lab.name), _student(db, course, name)
        students = [student] if student else teams.get(groups.finder(teams)(name))
        has_roster = people.has_roster(db)
    if not students:
        if has_roster or course.students_in("submitted", lab.name):
            raise CourseError(
                f"There is no student {name!r}: check the id, or add them with `course roster`."
            )
        students = [require_student_id(name)]
        say(f"There is no roster, so check that {name} is the id that they will have.", "yellow")
    for student in students:
        store.extend(course, lab, student, days)
    found = standings(course, lab, students[0])
    store.show_lateness(course, lab, found)
    is_graded = found and found[0].scores
    penalty = f"{found[0].penalty:g}" if is_graded else "not known until it is graded"
    whose = [person.id for standing in found for person in standing.people] or students
    say(f"Days of extension for {', '.join(whose)}: {days:g}. Late penalty: {penalty}.")


def _require_labs(course: Course, labs: list[str]) -> None:
    if unknown := sorted(set(labs) - set(course.labs())):
        raise CourseError(f"There is no lab called {unknown[0]!r}.")


def _student(db: Connection, course: Course, name: str) -> str:
    """The id of whoever has this id, address or name; empty if no one has. Raises on a tie."""
    everyone = {stray.id: stray for stray in joining.unlisted(db, course)} | people.read(db)
    found = Directory(everyone.values()).find(plain.typed(name))
    if found.tie:
        raise CourseError(f"{name!r} could be {' or '.join(found.tie)}: give the id.")
    return found.student


def _clashes(students: list[str]) -> list[str]:
    spellings: dict[str, list[str]] = {}
    for student in students:
        spellings.setdefault(student.casefold(), []).append(student)
    return [" and ".join(group) for group in spellings.values() if len(group) > 1]
