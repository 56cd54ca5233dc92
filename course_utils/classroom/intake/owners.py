"""Settle under which of our ids the work in a download is to be filed, and record it."""

from collections import defaultdict
from dataclasses import dataclass, field

from sqlalchemy import Connection

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import groups, people
from course_utils.classroom.gradebook.directory import Directory, Found
from course_utils.classroom.gradebook.people import LOGIN, TYPED, Person
from course_utils.classroom.intake import canvas, join, moodle, roster
from course_utils.classroom.intake.lms import Match
from course_utils.classroom.intake.receipt import UNKNOWN, Receipt
from course_utils.classroom.intake.sheet import Sheet
from course_utils.classroom.names import require_student_id
from course_utils.errors import CourseError


@dataclass
class Owners:
    """Those who handed in one lab. Each ends in `students` or in `refused`.

    Its steps enrol people, record what their LMS calls them, and join their earlier work to them.
    """

    db: Connection
    course: Course
    lab: str
    matches: list[Match]
    students: dict[Person, str] = field(default_factory=dict)
    refused: dict[Person, str] = field(default_factory=dict)  # with the reason
    times: dict[str, str] = field(default_factory=dict)  # by student, from Moodle's worksheet
    notices: list[str] = field(default_factory=list)

    def settle(self, worksheet: Sheet | None = None) -> None:
        """Work is a group's if it bears the group's name, and else its sender's in the roster.

        Anyone who is not clearly there goes by the LMS's id, until `course join` says who it is.
        """
        if worksheet:
            self._take_worksheet(worksheet)
        teams, known = groups.members(self.db, self.lab), people.read(self.db)
        find = groups.finder(teams)
        for who in self._unsettled():
            names = who.name.partition(" - ")[0], who.id_of(LOGIN), who.id_of(TYPED)
            called = (find(name) for name in names if name not in known)
            if team := next(filter(None, called), ""):
                self._as_group(who, team, teams[team])
        self.notices += join.join_to_roster(self.db, self.course)
        found = self._as_people()
        self._unmask()
        self._record(found)

    def _unsettled(self) -> list[Person]:
        everyone = dict.fromkeys(match.who for match in self.matches)
        return [who for who in everyone if who not in self.students]

    def _take_worksheet(self, sheet: Sheet) -> None:
        """It says who each participant is, which group they are in, and when their work came."""
        folders = {who.id: who.name for who in self._unsettled()}
        sheet, teams = moodle.teams(sheet, self.lab, folders)
        if not (teams or moodle.participants(sheet, self.lab, folders)):
            raise CourseError(
                f"No one in this download is in {sheet.path}: is it this lab's grading worksheet?"
            )
        for who in self._unsettled():  # first, as a group's number may also be some participant's
            if who.id in teams:
                self._as_group(who, teams[who.id], [])
        rows = roster.read_people(sheet, self.lab, moodle)
        enrolled = roster.enrol(self.db, self.course, rows)
        if teams:
            roster.set_groups(self.db, self.course, enrolled, [self.lab])
        if enrolled.new:
            self.notices.append(f"Added to the roster, from the worksheet: {len(enrolled.new)}.")
        self.notices += enrolled.notices
        students = {row.id_of(moodle.NAME): s for row, s in enrolled.students.items()}
        for row in sheet:
            if person := moodle.person(row, self.lab):
                participant, team = person.id_of(moodle.NAME), row.get("Group") if teams else ""
                student = groups.group_id(team) if team else students.get(participant, participant)
                self.times[student] = moodle.time(row) or self.times.get(student, UNKNOWN)

    def _as_group(self, who: Person, team: str, members: list[str]) -> None:
        """The same sender's work may be in already, from before the group was known."""
        holder = self.students[who] = groups.group_id(team)
        people.enrol(self.db, holder, team)
        if people.names(self.db, [who.id]).get(who.id) == who.name != "":
            people.unlink(self.db, who.id)
            join.join(self.db, self.course, who.id, holder)
        for member in members:
            receipt = Receipt.of(self.course, self.lab, member)
            if receipt.name == who.name != "" and not receipt.given_to:
                join.give(self.db, self.course, self.lab, member, holder)

    def _as_people(self) -> dict[Person, Found]:
        known, senders = people.read(self.db), self._unsettled()
        listed = Directory(person for person in known.values() if person.is_listed)
        linked = {known_as: person.id for person in known.values() for known_as in person.ids}
        has_roster = people.has_roster(self.db)
        outcomes = dict(zip(senders, listed.find_all(senders), strict=True))
        for who, found in outcomes.items():
            student = found.student or next((linked[i] for i in who.ids if i in linked), who.id)
            if student in known and known[student].is_listed and not found.student:
                student = f"{min(who.ids).kind.lower()}-{student}"  # ours is someone else's id
            try:
                self.students[who] = require_student_id(student)
            except CourseError as error:
                self.refused[who] = str(error)
                continue
            if not found.student and (found.tie or has_roster) and not _is_anonymous(student):
                self.notices.append(_not_in_roster(who, student, found))
        if guessed := [f.student for f in outcomes.values() if f.student and not f.is_sure]:
            more = f" and {len(guessed) - 8} more" if len(guessed) > 8 else ""
            self.notices.append(
                f"Matched with no id to confirm it: {', '.join(guessed[:8])}{more}."
            )
        return {who: found for who, found in outcomes.items() if who in self.students}

    def _unmask(self) -> None:
        """Canvas's anonymous and named downloads have the same numbers on the same uploads."""
        senders = defaultdict(set)
        for match in self.matches:
            if match.receipt.lms == canvas.NAME and match.receipt.serial:
                senders[match.receipt.serial].add(match.who)
        if not senders:
            return
        is_masked = _is_anonymous(self.matches[0].who.id)
        heirs = {}
        for earlier in self.course.students_in("submitted", self.lab):
            receipt = Receipt.of(self.course, self.lab, earlier)
            if receipt.lms != canvas.NAME or _is_anonymous(earlier) == is_masked:
                continue
            same = list(senders.get(receipt.serial, ()))
            if len(same) != 1:
                self.notices.append(
                    f"{earlier} has uploaded again since the last download, so they are now here "
                    f"twice. Join the two with `course join {canvas.ANONYMOUS}… STUDENT`."
                )
            elif is_masked:
                self.students[same[0]] = earlier
            else:
                heirs[earlier] = self.students[same[0]]
        self.notices += join.join_all(self.db, self.course, heirs).values()

    def _record(self, outcomes: dict[Person, Found]) -> None:
        known, teams = people.read(self.db), groups.read(self.db, self.lab)
        for who, found in outcomes.items():
            student = self.students[who]
            people.enrol(self.db, student, who.name)
            if not who.id_of(TYPED):
                new = who.ids - known.get(student, Person("")).ids
                people.link(self.db, student, new, is_sure=found.is_sure or not found.student)
            elif teams.get(student):  # a member's email corrects what came under the group's name
                holder = groups.group_id(teams[student])
                if self.course.folder("submitted", self.lab, holder).is_dir():
                    self.students[who] = holder


def _is_anonymous(student: str) -> bool:
    return student.startswith(canvas.ANONYMOUS)


def _not_in_roster(who: Person, student: str, found: Found) -> str:
    why = "is not in the roster"
    if len(found.tie) > 1:
        why = f"could be {' or '.join(found.tie)}"
    elif found.tie:
        why = f"is not the only {who.name}"
    hint = ", or collect with a worksheet that has their address" if moodle.lab_of(student) else ""
    return (
        f"{who.name or who.id} {why}, so their work is under {student}. "
        f"Say who it is with `course join {student} STUDENT`{hint}."
    )
