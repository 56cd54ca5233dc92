"""One lab's grades out. Work without a final grade is never sent as 0."""

from dataclasses import dataclass, field, replace

from course_utils.classroom.gradebook.directory import Directory, differ
from course_utils.classroom.gradebook.people import Person
from course_utils.classroom.gradebook.standing import Standing, by_person
from course_utils.classroom.intake import canvas, moodle, sheet
from course_utils.classroom.intake.lms import Lms
from course_utils.classroom.intake.sheet import Sheet
from course_utils.errors import CourseError
from course_utils.grading.notebook.lab import Lab

NOT_FINAL = {"needs_marking": "Still to mark.", "missing": "Nothing handed in."}
EXCUSED = {"ex", "excused", "exempt", "exempted"}


@dataclass
class Export:
    """A file, and a remark on each student whose grade is not in it as it stands."""

    content: bytes = b""
    remarks: dict[str, str] = field(default_factory=dict)
    summary: str = ""


def table(lab: Lab, standings: list[Standing]) -> Export:
    """A row for each person, with a column for each question."""
    header = ["student_id", "name", "status", "score", "max_score", "late", "late_penalty"]
    rows, remarks = [[*header, *map(sheet.as_text, lab.questions)]], {}
    for person, standing in by_person(standings):
        late = "yes" if standing.seconds_late or standing.receipt.late else ""
        penalty = standing.penalty if standing.scores else None
        rows.append(
            [
                *map(sheet.as_text, [person.id, person.name, standing.status]),
                *map(sheet.points, [standing.score, lab.total]),
                late,
                *map(sheet.points, [penalty, *map(standing.scores.get, lab.questions)]),
            ]
        )
        if standing.attention:
            remarks[person.id] = " ".join(standing.attention)
    return Export(sheet.write(rows).encode(), remarks)


def for_lms(
    lms: Lms,
    lab: Lab,
    standings: list[Standing],
    book: Sheet | None,
    title: str | None = None,
    out_of: float | None = None,
) -> Export:
    """The final grades, on the scale that the LMS's own sheet has, or else `out_of` that much."""
    everyone = by_person(standings)
    if book and out_of:
        raise CourseError(f"{book.path} gives the points, so leave out --out-of.")
    if not book:
        book = _blank_sheet(lms, [person for person, _ in everyone], title or lab.name, out_of)
    elif not any(lms.person(row, lab.name) for row in book):
        raise book.lacks(f"students of {lms.NAME}'s", f"give {lms.SHEET}")
    column = lms.column(book, title or lab.name, bool(title))
    owners = _owners(lms, lab, book, everyone)
    if not owners and not any(s.student.startswith(canvas.ANONYMOUS) for s in standings):
        raise CourseError(
            f"No one who handed in {lab.name} is in {book.path}: is it the right worksheet? "
            "If they go by other ids there, run `course roster`."
            if book.path.name
            else f"No one's id in {lms.NAME} is known: run `course roster`, or give --worksheet."
        )
    remarks = {person.id: _why_left_out(lms, standing) for person, standing in everyone}
    grades = {}
    for number, (student, standing) in owners.items():
        cell, share = (
            book.rows[number][column.index].strip(),
            (standing.score or 0) / (lab.total or 1),
        )
        if cell.casefold() in EXCUSED:
            remarks[student] = f"Left out. {lms.NAME} has them as excused ({cell})."
        elif standing.status == "graded":
            doubts = " ".join(standing.attention)
            remarks[student] = doubts and f"Included, but check: {doubts}"
            if share > 1 and lms.SKIPS_EXTRA_CREDIT:
                share, remarks[student] = 1, f"Capped at the maximum, as {lms.NAME} skips any more."
            grades[number] = column.written(share)
    heading = book.header[column.index].strip()
    return Export(
        lms.upload(book, column, grades),
        {student: remark for student, remark in remarks.items() if remark},
        f"Grades for {heading!r}, out of {column.out_of:g}: {len(grades)}.",
    )


def _blank_sheet(lms: Lms, people: list[Person], title: str, out_of: float | None) -> Sheet:
    book = lms.blank_sheet(people, title, out_of or 1)
    if book and out_of:
        return book
    advice = f"Download {lms.SHEET} from {lms.NAME}, and name it with --worksheet."
    if book:
        advice = (
            f"{lms.NAME} takes the raw number, and the assignment's points there are not known. "
            f"{advice} Or give the points with --out-of."
        )
    raise CourseError(advice)


def _owners(
    lms: Lms, lab: Lab, book: Sheet, everyone: list[tuple[Person, Standing]]
) -> dict[int, tuple[str, Standing]]:
    """Whose each row is, by its number, for those who handed in. A tie is no one's."""
    rows = {i: person for i, row in enumerate(book) if (person := lms.person(row, lab.name))}
    standings = {person.id: standing for person, standing in everyone}
    folders = {person.id: s.receipt.name for person, s in everyone if moodle.lab_of(person.id)}
    # A group's work that came with no worksheet is under a number that may be some participant's.
    book, teams = moodle.teams(book, lab.name, folders) if lms is moodle else (book, {})
    people = {person.id: person for person, _ in everyone if person.id not in teams}
    owners = {}
    for is_listed in False, True:  # the roster has the last word
        directory = Directory(p for p in people.values() if p.is_listed == is_listed)
        for number, found in zip(rows, directory.find_all(list(rows.values())), strict=True):
            if found.student and standings[found.student].status != "missing":
                owners[number] = found.student
    if lms is moodle:
        owners = {n: s for n, s in owners.items() if _is_participant(lab, rows[n], people[s])}
    holders = {team: student for student, team in teams.items()}
    owners |= {
        n: holders[team] for n, row in enumerate(book) if (team := row.get("Group")) in holders
    }
    return {number: (student, standings[student]) for number, student in owners.items()}


def _is_participant(lab: Lab, row: Person, known: Person) -> bool:
    """Another lab's worksheet has the same people under other numbers."""
    own = {value for _, value in known.ids if moodle.lab_of(value) == lab.name}
    is_blind = " " not in known.name or " " not in row.name
    return (not own or row.id_of(moodle.NAME) in own) and (
        is_blind or not differ(replace(row, email=""), known)
    )


def _why_left_out(lms: Lms, standing: Standing) -> str:
    if standing.student.startswith(canvas.ANONYMOUS):
        return "Left out. Collect the download that has names, once the grades are posted."
    if standing.status == "graded":
        return f"Left out. Not clearly anyone in {lms.NAME}'s sheet: see `course roster`."
    return f"Left out. {' '.join(standing.attention) or NOT_FINAL[standing.status]}"
