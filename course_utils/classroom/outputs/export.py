"""Grades out. Work without a final grade is never sent as 0."""

from pathlib import Path

from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.intake import canvas, moodle, sheet
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab

NOT_FINAL = {"needs_marking": "Still to mark.", "missing": "Nothing handed in."}


def export(
    lab: Lab, standings: list[Standing], to: str, worksheet: Path | None, column: str | None
) -> tuple[str, dict[str, str]]:
    """The file's text, and a remark on each student whose grade is not in it as it stands."""
    if to == "csv":
        return _table(lab, standings), {
            r.student: " ".join(r.attention) for r in standings if r.attention
        }

    final = {r.student: r.score or 0 for r in standings if r.status == "graded"}
    book = sheet.read(worksheet) if worksheet else None
    if to == "canvas":
        names = {standing.student: standing.name for standing in standings}
        text, remarks = canvas.import_file(final, names, lab.total, column or lab.name, book)
    elif book:
        text, remarks = moodle.fill(book, final, lab.total, lab.name, column)
    else:
        raise CourseError(
            "Download the grading worksheet from Moodle, and name it with --worksheet."
        )
    for standing in standings:
        if standing.student not in final:
            why = " ".join(standing.attention) or NOT_FINAL[standing.status]
            remarks[standing.student] = f"Left out. {why}"
        elif standing.attention:
            remarks.setdefault(
                standing.student, f"Included, but check: {' '.join(standing.attention)}"
            )
    return text, remarks


def _table(lab: Lab, standings: list[Standing]) -> str:
    header = ["student_id", "name", "status", "score", "max_score", "late", "late_penalty"]
    rows = [[*header, *map(sheet.as_text, lab.questions)]]
    for standing in standings:
        late = "yes" if standing.seconds_late or standing.receipt.late else ""
        penalty = standing.penalty if standing.scores else None
        rows.append(
            [
                *map(sheet.as_text, [standing.student, standing.name, standing.status]),
                *map(_number, [standing.score, lab.total]),
                late,
                *map(_number, [penalty, *map(standing.scores.get, lab.questions)]),
            ]
        )
    return sheet.write(rows)


def _number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 2):g}"
