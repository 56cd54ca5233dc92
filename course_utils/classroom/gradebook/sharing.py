"""Whose work counts for each member of a group."""

from dataclasses import dataclass, field

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.groups import group_id
from course_utils.classroom.submission import contents_digest


@dataclass
class Shares:
    """A lab's groups, as far as they have handed in."""

    holders: dict[str, str] = field(default_factory=dict)  # whose work each other member shares
    members: dict[str, list[str]] = field(default_factory=dict)  # of each holder's work
    doubts: dict[str, list[str]] = field(default_factory=dict)  # by student


def share(course: Course, lab: str, teams: dict[str, list[str]], filed: list[str]) -> Shares:
    """A group's work is what is filed under the group's id, or else under any member's.

    Of identical copies, the first in `filed` stands for all. One whose work differs keeps their
    own, and then no member's version is chosen for the rest.
    """
    shares, turns = Shares(), {student: turn for turn, student in enumerate(filed)}
    for name, members in teams.items():
        versions = sorted(turns.keys() & members, key=turns.__getitem__)
        versions = [group_id(name), *versions] if group_id(name) in turns else versions
        if not versions:
            continue
        holder, others = versions[0], []
        if len(versions) > 1:
            digests = {s: contents_digest(course.folder("submitted", lab, s)) for s in versions}
            others = [student for student in versions if digests[student] != digests[holder]]
        if not others or holder not in members:
            shares.members[holder] = [student for student in members if student not in others]
            shares.holders |= {s: holder for s in shares.members[holder] if s != holder}
        if others:
            doubt = (
                f"The group {name} has different work under {', '.join(versions)}. To choose, run "
                f"`course join OTHER CHOSEN --lab {lab}`."
            )
            shares.doubts |= {student: [doubt] for student in (holder, *members)}
    return shares
