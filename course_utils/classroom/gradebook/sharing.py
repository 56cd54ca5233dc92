"""Whose work counts for each member of a group."""

from dataclasses import dataclass, field

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.groups import group_id
from course_utils.classroom.submission import contents_digest


@dataclass
class Shares:
    """A lab's groups, as far as they have handed in."""

    holders: dict[str, str] = field(default_factory=dict)  # for one with no work, whose they share
    members: dict[str, list[str]] = field(default_factory=dict)  # of each holder's work
    doubts: dict[str, list[str]] = field(default_factory=dict)  # by student


def share(course: Course, lab: str, teams: dict[str, list[str]], filed: set[str]) -> Shares:
    """A group's work is what is filed under the group's id, or else under any member's.

    One who has work of their own always keeps it. If a group has several versions, none is chosen
    for the rest.
    """
    shares = Shares()
    for name, members in teams.items():
        versions = [student for student in (group_id(name), *members) if student in filed]
        if not versions:
            continue
        holder, without = versions[0], [student for student in members if student not in filed]
        folders = (course.folder("submitted", lab, student) for student in versions)
        is_agreed = len(versions) == 1 or len(set(map(contents_digest, folders))) == 1
        if is_agreed or holder not in members:
            shares.holders |= dict.fromkeys(without, holder)
            shares.members[holder] = [s for s in members if s == holder or s in without]
        if not is_agreed:
            doubt = (
                f"The group {name} has different work under {', '.join(versions)}. To make one the "
                f"group's, move the others out of submitted/."
            )
            shares.doubts |= {student: [doubt] for student in (*versions, *without)}
    return shares
