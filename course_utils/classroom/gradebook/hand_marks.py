"""Marks and comments that people give. None is overwritten: it is only followed by another."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from datetime import datetime

from sqlalchemy import Connection, func, insert, select, update

from course_utils.classroom.gradebook import schema
from course_utils.classroom.gradebook.only import Only, among
from course_utils.grading.notebook import answers
from course_utils.grading.notebook.lab import Place


@dataclass(frozen=True)
class HandMark:
    """All that a person has said of one answer. An empty one takes back those before it."""

    answer: str = ""  # the digest of the work that it was given to; empty if that is not known
    score: float | None = None
    out_of: float = 0  # the question's points at the time
    extra_credit: float | None = None
    comment: str | None = None
    rubric_items: list[str] = field(default_factory=list)  # the ids of those that make the score
    adjustment: float | None = None  # added to their points; None if the score is a plain one
    overrode: float | None = None  # the fraction that the grader had given, if any
    marker: str = ""  # empty for the formgrader, which keeps no name
    time: datetime | None = None  # in UTC; for the formgrader, when the mark was taken in

    @property
    def given(self) -> list[float | str]:
        """Those of its score, extra credit and comment that it has."""
        parts = self.score, self.extra_credit, self.comment
        return [part for part in parts if part is not None]

    @property
    def digest(self) -> str:
        """The same for marks that say the same, whoever gave them and whatever the items weigh."""
        numbers = (
            self.score if self.adjustment is None else None,
            self.adjustment,
            self.extra_credit,
        )
        rounded = [None if number is None else round(number, 4) + 0.0 for number in numbers]
        return answers.digest([*rounded, self.comment, sorted(self.rubric_items)])


History = dict[Place, list[HandMark]]  # oldest first


def in_force(history: list[HandMark], answer: str, points: float) -> HandMark:
    """The latest mark on this answer, scaled to the question's points; an empty one if none.

    While a question is worth nothing its marks wait, and a 0 out of 0 never hides them.
    """
    if not history:
        return HandMark(answer, out_of=points)
    own = [mark for mark in history if mark.answer == answer]
    alike = [mark for mark in own if bool(mark.out_of) == bool(points)]
    mark = alike[-1] if alike else HandMark(answer, out_of=points)
    if mark.score is not None and mark.out_of != points:
        score = mark.score * points / mark.out_of
        adjustment = mark.adjustment and mark.adjustment * points / mark.out_of
        mark = replace(mark, score=score, adjustment=adjustment, out_of=points)
    if points and own and not own[-1].out_of:  # what was said meanwhile is added
        since = {name: getattr(own[-1], name) for name in ("score", "extra_credit", "comment")}
        mark = replace(mark, **{name: part for name, part in since.items() if part is not None})
        if own[-1].score is not None:
            mark = replace(mark, rubric_items=[], adjustment=None)
    return mark


def set_aside(history: list[HandMark], answer: str) -> HandMark | None:
    """The last mark on an earlier answer, so long as no one has marked this one."""
    if not history or any(mark.answer == answer for mark in history):
        return None
    return history[-1] if history[-1].given else None


def add(db: Connection, lab: str, student: str, marks: Iterable[tuple[Place, HandMark]]) -> None:
    """Put these at the end of their cells' histories."""
    whose = {"lab": lab, "student": student}
    if rows := [whose | place._asdict() | asdict(mark) for place, mark in marks]:
        db.execute(insert(schema.hand_mark), rows)


def read(
    db: Connection, lab: str, only: Only = None, at: Place | None = None
) -> dict[str, History]:
    """Every mark ever given on the lab, by student; or `only` these students', or `at` one cell."""
    table = schema.hand_mark
    query = select(table).filter_by(lab=lab, **(at._asdict() if at else {}))
    query = query.where(among(table.c.student, only)).order_by(table.c.id)
    found: dict[str, History] = defaultdict(lambda: defaultdict(list))
    names = [column.name for column in fields(HandMark)]
    for row in db.execute(query).mappings().all():
        mark = HandMark(**{name: row[name] for name in names})
        found[row["student"]][Place(row["notebook"], row["cell"])].append(mark)
    return found


def students(db: Connection, lab: str, place: Place) -> list[str]:
    """Those who have ever had a mark on this cell."""
    query = select(schema.hand_mark.c.student).filter_by(lab=lab, **place._asdict())
    return list(db.scalars(query.distinct()))


def comments(db: Connection, lab: str, place: Place) -> list[str]:
    """The comments in students' latest marks on one question, commonest first."""
    table = schema.hand_mark
    last = select(func.max(table.c.id)).filter_by(lab=lab, **place._asdict())
    query = select(table.c.comment).where(table.c.id.in_(last.group_by(table.c.student)))
    query = query.where(table.c.comment.is_not(None)).group_by(table.c.comment)
    return list(db.scalars(query.order_by(func.count().desc(), func.max(table.c.id).desc())))


def rename_answer(db: Connection, lab: str, student: str, place: Place, old: str, new: str) -> None:
    """Say that the answer known by the digest `old` is the one now known by `new`."""
    marks = update(schema.hand_mark).filter_by(lab=lab, student=student, **place._asdict())
    db.execute(marks.filter_by(answer=old).values(answer=new))


def move(db: Connection, lab: str, old: Place, new: Place) -> None:
    """Have every student's marks follow a cell to another notebook."""
    marks = update(schema.hand_mark).filter_by(lab=lab, **old._asdict())
    db.execute(marks.values(new._asdict()))
