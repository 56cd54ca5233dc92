"""What the page sends, checked and made into marks and rubrics."""

from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from course_utils.classroom.desk.criteria import MAX_LABEL
from course_utils.classroom.gradebook.hand_marks import HandMark
from course_utils.classroom.gradebook.rubrics import Item, Rubric
from course_utils.errors import CourseError
from course_utils.grading.notebook.write import plain

MAX_POINTS = 1e6


@dataclass(frozen=True)
class Fields:
    """A JSON object. A field that is absent is empty, and one of another type is an error."""

    values: dict[str, Any]

    def text(self, name: str) -> str:
        """A string, less what a database cannot hold."""
        return plain(self._get(name, str, "text") or "")

    def flag(self, name: str) -> bool:
        """A Boolean."""
        return bool(self._get(name, bool, "true or false"))

    def number(self, name: str) -> float | None:
        """A number of points."""
        value = self._get(name, int | float, "a number")
        if value is not None and not abs(value) <= MAX_POINTS:
            raise CourseError(f"{name} must be a number of points, not {value}.")
        return None if value is None else float(value)

    def texts(self, name: str) -> list[str]:
        """A list of strings."""
        return [Fields({name: one}).text(name) for one in self._get(name, list, "a list") or []]

    def part(self, name: str) -> "Fields":
        """An object."""
        return Fields(self._get(name, dict, "an object") or {})

    def parts(self, name: str) -> list["Fields"]:
        """A list of objects."""
        return [Fields({name: one}).part(name) for one in self._get(name, list, "a list") or []]

    def _get(self, name: str, kind: Any, what: str) -> Any:
        value = self.values.get(name)
        if value is not None and not isinstance(value, kind):
            raise CourseError(f"{name} must be {what}.")
        return value


def mark_from(draft: Fields, answer: str, rubric: Rubric, marker: str) -> HandMark:
    """The mark that the form holds. Points given with nothing ticked are a plain score."""
    ticked, adjustment = draft.texts("ticked"), draft.number("adjustment")
    extra, comment = draft.number("extra") or None, draft.text("comment").strip() or None
    if extra and extra < 0:
        raise CourseError("Extra credit cannot be negative.")
    if ticked and not rubric.out_of:
        raise CourseError("A question that is worth no points has no rubric.")
    if ticked or (rubric.items and adjustment == 0):
        adjustment = adjustment or 0.0
        score: float | None = rubric.score(ticked, adjustment)
    else:
        score, adjustment = adjustment, None
        if score is not None and not 0 <= score <= rubric.out_of:
            raise CourseError(f"A score is from 0 to {rubric.out_of:g}, not {score:g}.")
    return HandMark(answer, score, rubric.out_of, extra, comment, ticked, adjustment, marker=marker)


def items_from(rows: list[Fields]) -> tuple[Item, ...]:
    """The items that the rubric's editor holds. A new one is given an id."""
    items: list[Item] = []
    for number, row in enumerate(rows, 1):
        label, guidance = (" ".join(row.text(name).split()) for name in ("label", "guidance"))
        if (points := row.number("points")) is None:
            raise CourseError(f"Item {number} needs points; they may be 0, or negative.")
        if not (label or guidance):
            raise CourseError(f"Item {number} needs a label or guidance.")
        if len(label) > MAX_LABEL or set(label) & set('"“”'):
            raise CourseError(
                f"Item {number}'s label must have at most {MAX_LABEL} characters, "
                "and no double quotes."
            )
        if any(item.id == row.text("id") for item in items):
            raise CourseError(f"Item {number} is there twice.")
        items.append(Item(row.text("id") or uuid4().hex[:16], points, label, guidance))
    return tuple(items)
