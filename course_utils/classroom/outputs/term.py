"""The whole term in one table: a row for each person, and each lab's score and status."""

from collections import defaultdict

from course_utils.classroom.gradebook.standing import Standing, by_person
from course_utils.classroom.intake import moodle, sheet
from course_utils.classroom.outputs.export import Export
from course_utils.grading.notebook.lab import Lab

WHY = {"needs_marking": "still to grade or mark", "missing": "not handed in"}
BY_NAME = "Their labs are joined by name alone, as Moodle numbers people afresh in each."


def table(labs: dict[Lab, list[Standing]]) -> Export:
    """Only a final score is given. `total` is empty unless every lab has one; see `so_far`."""
    names, grades = {}, defaultdict[str, dict[Lab, Standing]](dict)
    for lab, standings in labs.items():
        for person, standing in by_person(standings):
            names[person.id], grades[person.id][lab] = person.name, standing
    joined = _join_participants(grades, names)
    headings = [f"{lab.name}_{part}" for lab in labs for part in ("score", "status")]
    rows = [["student_id", "name", *map(sheet.as_text, headings), "so_far", "total", "max_total"]]
    remarks, most = {}, sum(lab.total for lab in labs)
    for student, own in sorted(grades.items()):
        statuses = {lab: own[lab].status if lab in own else "missing" for lab in labs}
        final = {lab: own[lab].score or 0 for lab in own if own[lab].status == "graded"}
        cells = [cell for lab in labs for cell in (sheet.points(final.get(lab)), statuses[lab])]
        so_far = sum(final.values())
        totals = so_far, so_far if len(final) == len(labs) else None, most
        rows.append(
            [*map(sheet.as_text, [student, names[student]]), *cells, *map(sheet.points, totals)]
        )
        if moodle.lab_of(student) and student not in joined and len(own) < len(labs):
            remarks[student] = "No total, as Moodle's number is for one lab: run `course roster`."
        elif gaps := [
            f"{lab.name} is {WHY.get(s, s)}" for lab, s in statuses.items() if s != "graded"
        ]:
            remarks[student] = f"No total, as {' and '.join(gaps)}."
        elif doubts := [f"{lab.name}: {line}" for lab in own for line in own[lab].attention]:
            remarks[student] = f"Included, but check. {' '.join(doubts)}"
        if student in joined:
            remarks[student] = f"{BY_NAME} {remarks.get(student, '')}".strip()
    return Export(sheet.write(rows).encode(), remarks)


def _join_participants(grades: dict[str, dict[Lab, Standing]], names: dict[str, str]) -> set[str]:
    """Move the grades of Moodle's numbers to the first with the same name. Returns those firsts.

    Namesakes are left apart, and so is blind marking's one word for a name.
    """
    by_name = defaultdict(list)
    for student in sorted(grades):
        if moodle.lab_of(student) and " " in names[student].strip():
            by_name[names[student]].append(student)
    joined = set()
    for first, *others in by_name.values():
        labs = [lab for student in (first, *others) for lab in grades[student]]
        if others and len(set(labs)) == len(labs):
            joined.add(first)
            for other in others:
                grades[first] |= grades.pop(other)
    return joined
