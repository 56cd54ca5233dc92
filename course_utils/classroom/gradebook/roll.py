"""Who is in the class on one lab, whose work counts for whom, and where that is in doubt."""

from collections import Counter
from functools import cache, partial

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook import boxes, grades, groups, people, sharing
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.gradebook.people import Id, Person
from course_utils.classroom.intake import canvas, moodle
from course_utils.classroom.intake.receipt import Receipt


class Roll:
    """The whole class; or `only` one student, at a cost that does not grow with the class."""

    holders: list[str]  # by id: all who have work of their own, and all who have none to share

    def __init__(self, course: Course, lab: str, only: str | None) -> None:
        self._excluded, self.receipt = course.excluded, cache(partial(Receipt.of, course, lab))
        with open_lab(course, lab) as db:
            teams, circle = groups.members(db, lab, of=only), None
            if only is not None:
                circle = [only, *map(groups.group_id, teams)]
                circle += (member for members in teams.values() for member in members)
            self.known, self._has_roster = people.read(db, circle), people.has_roster(db)
            in_turn, graded = grades.in_turn(db, lab, circle), boxes.students(db, lab, circle)
            if circle:  # the work may have come from the account of someone outside it
                self.known |= people.read(db, people.owners(db, list(map(self._account, circle))))
        found = circle or course.students_in("submitted", lab)
        self._filed = {s for s in found if course.folder("submitted", lab, s).is_dir()}
        self._filed -= course.excluded
        in_turn += sorted(self._filed)  # what was graded first may have been marked
        filed = [student for student in dict.fromkeys(in_turn) if student in self._filed]
        self._shares = sharing.share(course, lab, teams, filed)
        if only is None:
            holders = {s for s in self.known if s in graded or _can_hand_in(s, lab)} | self._filed
            holders -= self._shares.holders.keys()
        else:
            holders = {self._shares.holders.get(only, only)}
        self.holders = sorted(holders - course.excluded)
        self._spellings = Counter(map(str.casefold, self.holders))
        self._owners = {i: person for person in self.known.values() for i in person.ids}

    def members(self, holder: str) -> list[str]:
        """Those for whom this work counts."""
        return [s for s in self._shares.members.get(holder, [holder]) if s not in self._excluded]

    def senders(self, holder: str) -> list[str]:
        """Those who have this work in submitted/."""
        return [s for s in dict.fromkeys([holder, *self.members(holder)]) if s in self._filed]

    def stranger(self, holder: str) -> str:
        """The classmate from whose account this student's work came, unless they share it."""
        sender, members = self._owners.get(self._account(holder)), self.members(holder)
        is_strange = sender and sender.is_listed and holder in members and sender.id not in members
        return sender.id if sender and is_strange else ""

    def doubts(self, holder: str) -> list[str]:
        """What else a person should settle about whose work this is."""
        found = list(self._shares.doubts.get(holder, []))
        is_named = holder in self._filed and not holder.startswith(canvas.ANONYMOUS)
        members = (self.known.get(student, Person(student)) for student in self.members(holder))
        if self._has_roster and is_named and not all(person.is_listed for person in members):
            found.append(f"Not in the roster: see `course join {holder} STUDENT`.")
        if self._spellings[holder.casefold()] > 1:
            found.append("Another id differs from this one only in case: one person?")
        return found

    def _account(self, student: str) -> Id:
        receipt = self.receipt(student)
        return Id(receipt.lms, receipt.sender)


def _can_hand_in(student: str, lab: str) -> bool:
    """Some ids stand for one piece of work, and so are not missing from any other lab."""
    is_for_one_lab = student.startswith((groups.PREFIX, canvas.ANONYMOUS))
    return moodle.lab_of(student) in ("", lab) and not is_for_one_lab
