"""Under which of our ids the work in a download is to be filed."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import groups, people
from course_utils.classroom.gradebook.directory import Directory, Found, squeezed
from course_utils.classroom.gradebook.people import ROSTER, TYPED, Person
from course_utils.classroom.intake import canvas, join, moodle, roster
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.intake.receipt import Receipt
from course_utils.classroom.intake.sheet import Sheet
from course_utils.classroom.names import require_student_id
from course_utils.errors import CourseError


@dataclass
class Owners:
    """What is known of those who handed in. Each is in `students` or in `refused`."""

    students: dict[Person, str] = field(default_factory=dict)
    refused: dict[Person, str] = field(default_factory=dict)  # with the reason
    times: dict[str, str] = field(default_factory=dict)  # by student, from Moodle's worksheet
    notices: list[str] = field(default_factory=list)


def identify(
    db: Connection, course: Course, lab: str, matches: list[Match], worksheet: Sheet | None
) -> Owners:
    """Find each one's id, record what their LMS calls them, and join their earlier work to it.

    That is their group's if the work bears a group's name, and else theirs in the roster. Anyone
    who is not clearly in the roster goes by the LMS's id, until `course join` says who they are.
    """
    everyone, owners = list(dict.fromkeys(match.who for match in matches)), Owners()
    if worksheet:
        _take_worksheet(db, course, lab, worksheet, everyone, owners)
    teams = {squeezed(name): name for name in groups.members(db, lab)}
    for who in everyone:
        names = who.name.partition(" - ")[0], who.id_of(people.LOGIN), who.id_of(TYPED)
        if who in owners.students:
            continue
        if team := next((teams[name] for name in map(squeezed, names) if name in teams), ""):
            owners.students[who] = _as_group(db, course, who, team)
    owners.notices += join.join_to_roster(db, course)

    known = people.read(db)
    listed = Directory(person for person in known.values() if person.is_listed)
    linked = {known_as: person.id for person in known.values() for known_as in person.ids}
    has_roster = any(known_as.kind == ROSTER for known_as in linked)
    individuals = [who for who in everyone if who not in owners.students]
    for who, found in zip(individuals, listed.find_all(individuals), strict=True):
        student = found.student or next((linked[i] for i in who.ids if i in linked), who.id)
        if student in known and known[student].is_listed and not found.student:
            student = f"{min(who.ids).kind.lower()}-{student}"  # ours is someone else's id
        try:
            owners.students[who] = require_student_id(student)
        except CourseError as error:
            owners.refused[who] = str(error)
            continue
        if not found.student and (found.tie or has_roster) and not _is_anonymous(student):
            owners.notices.append(_not_in_roster(who, student, found))
    _unmask(db, course, lab, matches, owners)

    in_groups = groups.read(db, lab)
    for who in (who for who in individuals if who in owners.students):
        student = owners.students[who]
        people.enrol(db, student, who.name)
        if not who.id_of(TYPED):
            people.link(db, student, frozenset(i for i in who.ids if linked.get(i) != student))
        elif student in in_groups:  # a member's email corrects what came in under the group's name
            holder = groups.group_id(in_groups[student])
            if course.folder("submitted", lab, holder).is_dir():
                owners.students[who] = holder
    return owners


def _as_group(db: Connection, course: Course, who: Person, team: str) -> str:
    """Canvas names a group's work for the group, but numbers it for one of the members."""
    holder = groups.group_id(team)
    people.enrol(db, holder, team)
    if squeezed(people.names(db, [who.id]).get(who.id, "")) == squeezed(who.name) != "":
        people.unlink(db, who.id)
        join.join(db, course, who.id, holder)
    return holder


def _take_worksheet(
    db: Connection, course: Course, lab: str, sheet: Sheet, everyone: list[Person], owners: Owners
) -> None:
    """It says who each participant is, which group they are in, and when their work came."""
    sheet = moodle.with_groups(sheet, {who.name for who in everyone})
    listed = roster.read_people(sheet, lab, moodle)
    teams = {squeezed(row.group): row.group for row in listed if row.group}
    by_group = [who for who in everyone if squeezed(who.name) in teams]
    rows = {row.id_of("Moodle"): row.name for row in listed}
    known = [who for who in everyone if who.id in rows and moodle.is_named(rows[who.id], who.name)]
    if not (by_group or known):
        raise CourseError(
            f"No one in this download is in {sheet.path}: is it this lab's grading worksheet?"
        )
    for who in by_group:  # first, as a group's number may also be some participant's
        owners.students[who] = _as_group(db, course, who, teams[squeezed(who.name)])
    enrolled = roster.enrol(db, course, listed)
    if by_group:
        roster.set_groups(db, course, enrolled, [lab])
    if enrolled.new:
        owners.notices.append(f"Added to the roster, from the worksheet: {len(enrolled.new)}.")
    owners.notices += enrolled.notices
    students = {row.id_of("Moodle"): student for row, student in enrolled.students.items()}
    for row in sheet:
        if (person := moodle.person(row, lab)) and (time := moodle.time(row)):
            participant, team = person.id_of("Moodle"), row.get("Group") if by_group else ""
            owners.times[
                groups.group_id(team) if team else students.get(participant, participant)
            ] = time


def _unmask(db: Connection, course: Course, lab: str, matches: list[Match], owners: Owners) -> None:
    """Canvas's anonymous and named downloads have the same numbers on the same uploads."""
    uploads = defaultdict(set)
    for match in matches:
        if match.receipt.lms == canvas.NAME and match.who in owners.students:
            uploads[match.receipt.serial].add(match.who)
    if not uploads:
        return
    is_masked = all(_is_anonymous(who.id) for several in uploads.values() for who in several)
    for earlier in course.students_in("submitted", lab):
        receipt = Receipt.read(course.sidecar("submitted", lab, earlier))
        same = uploads.get(receipt.serial, set()) if receipt.serial else set()
        if is_masked and len(same) == 1 and not _is_anonymous(earlier):
            owners.students[same.pop()] = earlier
        elif _is_anonymous(earlier) and not is_masked:
            if len(same) == 1:
                owners.notices.append(
                    join.join_if_safe(db, course, earlier, owners.students[same.pop()])
                )
            else:
                owners.notices.append(
                    f"{earlier} has handed in again since the anonymous download, so who they are "
                    f"is not known. To move their marks, run `course join {earlier} STUDENT`."
                )


def _is_anonymous(student: str) -> bool:
    return student.startswith(canvas.ANONYMOUS)


def _not_in_roster(who: Person, student: str, found: Found) -> str:
    why = "is not in the roster"
    if found.tie:
        why = (
            f"could be {' or '.join(found.tie)}" if found.tie[1:] else f"is not the only {who.name}"
        )
    hint = "Collect again with --worksheet, or run" if moodle.lab_of(student) else "Run"
    return (
        f"{who.name or who.id} {why}, so their work is under {student}. "
        f"{hint} `course join {student} STUDENT` to say who it is."
    )
