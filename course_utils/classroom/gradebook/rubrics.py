"""The items that markers tick. A rubric is stored from its first use, and so is every change."""

from collections.abc import Collection
from dataclasses import asdict, dataclass, replace
from datetime import datetime

from sqlalchemy import Connection, insert, select, update

from course_utils.classroom.gradebook import schema
from course_utils.grading.notebook.answers import digest
from course_utils.grading.notebook.lab import Place


@dataclass(frozen=True)
class Item:
    """One thing that earns points, or with negative points loses them."""

    id: str
    points: float
    label: str = ""  # for students; may be empty
    guidance: str = ""  # for staff alone, as it may give the answer away


@dataclass(frozen=True)
class Rubric:
    """One question's items."""

    items: tuple[Item, ...]
    out_of: float  # the question's points
    origin: str = ""  # the `digest` of the source notebook's rubric, when this one was made

    @property
    def digest(self) -> str:
        """It changes whenever an item does."""
        return digest([(i.id, float(i.points), i.label, i.guidance) for i in self.items])

    def scaled(self, points: float) -> "Rubric":
        """The same rubric, for when the question is worth these points."""
        if points == self.out_of:
            return self
        items = (replace(item, points=item.points * points / self.out_of) for item in self.items)
        return replace(self, items=tuple(items), out_of=points)

    def total(self, ticked: Collection[str]) -> float:
        """The points of the items with these ids. One that has been removed counts for nothing."""
        return sum(item.points for item in self.items if item.id in ticked)

    def score(self, ticked: Collection[str], adjustment: float) -> float:
        """The total and the adjustment, kept between 0 and the question's points."""
        return float(min(max(round(self.total(ticked) + adjustment, 6), 0), self.out_of))


def add(
    db: Connection, lab: str, place: Place, rubric: Rubric, marker: str, time: datetime
) -> None:
    """Make this the question's rubric."""
    whose = {"lab": lab, "marker": marker, "time": time}
    db.execute(insert(schema.rubric), whose | place._asdict() | asdict(rubric))


def read(db: Connection, lab: str) -> dict[Place, Rubric]:
    """The latest rubric of each question that has one stored."""
    rows = db.execute(select(schema.rubric).filter_by(lab=lab).order_by(schema.rubric.c.id))
    latest = {Place(row["notebook"], row["cell"]): row for row in rows.mappings()}
    return {
        place: Rubric(tuple(Item(**item) for item in row["items"]), row["out_of"], row["origin"])
        for place, row in latest.items()
    }


def move(db: Connection, lab: str, old: Place, new: Place) -> None:
    """Have a rubric follow its cell to another notebook."""
    db.execute(update(schema.rubric).filter_by(lab=lab, **old._asdict()).values(new._asdict()))
