"""One page on the class: the scores, what to reteach, and who needs attention.

It holds its own examples and links to no other file, so it is whole wherever it is opened.
"""

import statistics
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from course_utils.classroom import copies
from course_utils.classroom.copying import Likeness
from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.ledger import now
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.outputs import cells, flags, reasons
from course_utils.classroom.pages import render
from course_utils.classroom.source import find_cell
from course_utils.grading.notebook.lab import Lab
from course_utils.labkit.core.goals import rounded
from course_utils.labkit.core.verdict import Outcome

# Rungs of the ladder that say an answer is wrong, and not how.
UNNAMED = {"", Outcome.NOT_STARTED, Outcome.WRONG_VALUE, Outcome.FAILED_A_TEST}
STRUGGLING = 0.5  # of the points marked so far
LISTED = 10  # of the mistakes, the rubric items, a contest's results, and one answer's near copies


def write_report(course: Course, lab: Lab, standings: list[Standing], path: Path) -> None:
    """Write the page at `path`. It is for staff: it names students, and may quote guidance."""
    scored = [standing for standing in standings if standing.scores]
    tenths = Counter(
        min(9, int(10 * (standing.score or 0) / (lab.total or 1))) for standing in scored
    )
    waiting = {key: [s for s in scored if s.scores[key] is None] for key in lab.questions}
    page = render(
        "report.html",
        lab=lab,
        time=now(),
        median=statistics.median(standing.score or 0 for standing in scored) if scored else None,
        statuses=Counter(standing.status for standing in standings),
        histogram=[tenths[tenth] for tenth in range(10)],
        mistakes=_mistakes(course, lab, scored),
        missed=_missed_items(scored),
        questions=[_question(lab, name, scored) for name in lab.questions],
        contests={key: best for key in lab.questions if (best := _best_results(key, scored))},
        waiting={key: who for key, who in waiting.items() if who},
        alike=[_sample(likeness) for likeness in flags.near_copies(course, lab, standings)],
        called={standing.student: standing.name for standing in standings},
        attention=[(standing, why) for standing in standings if (why := _attention(lab, standing))],
    )
    course.write(path, page)


def _mistakes(course: Course, lab: Lab, standings: list[Standing]) -> list[dict[str, Any]]:
    """The commonest that the checks know by name, each with one student's work and verdict."""
    made_by = defaultdict(list)
    for standing in standings:
        for key, mark in standing.marks.items():
            if mark.mistake not in UNNAMED and lab.questions[key]:
                made_by[key, mark.mistake].append(standing)
    found = []
    for (key, mistake), who in sorted(made_by.items(), key=lambda item: -len(item[1]))[:LISTED]:
        example, (notebook, cell) = who[0], find_cell(lab, key)
        copy = copies.cells_if_of(course, lab, example.student, notebook, example.grade.stamp)
        work = cells.show(lab, notebook, copies.work_on(cell, notebook, copy))
        why = reasons.of_grader(example.marks[key], lab.questions[key])
        found.append({"key": key, "name": mistake, "count": len(who), "work": work, "why": why})
    return found


def _missed_items(standings: list[Standing]) -> list[dict[str, Any]]:
    """The rubric items on which the largest share of those marked by them lost points."""
    marked, missed = Counter[str](), Counter[tuple]()
    for standing in standings:
        for key, rubric in standing.rubrics.items():
            marked[key] += 1
            for item in rubric.items:
                is_ticked = item.id in standing.by_hand[key].rubric_items
                if item.points < 0 if is_ticked else item.points > 0:
                    missed[key, item] += 1
    rows = [
        {"key": key, "item": i, "count": n, "of": marked[key]} for (key, i), n in missed.items()
    ]
    return sorted(rows, key=lambda row: -row["count"] / row["of"])[:LISTED]


def _best_results(key: str, standings: list[Standing]) -> list[dict[str, Any]]:
    """The leading results in a contest, with who has each. Results that read alike are a tie."""
    tied = defaultdict(list)
    for standing in standings:
        if (result := standing.marks[key].result) is not None:
            tied[rounded(result)].append(standing)
    rows, place = [], 1
    for shown in sorted(tied, key=float)[:LISTED]:
        rows.append({"place": place, "result": shown, "who": tied[shown]})
        place += len(tied[shown])
    return rows


def _sample(likeness: Likeness) -> tuple[Likeness, list[str]]:
    """As many of the near copies as a person would compare, and who gave the rest."""
    shown = replace(likeness, versions=likeness.versions[:LISTED])
    return shown, sorted(set(likeness.students) - set(shown.students))


def _question(lab: Lab, name: str, standings: list[Standing]) -> dict[str, Any]:
    if points := lab.questions[name]:
        scores = (standing.scores[name] for standing in standings)
        shares = [score / points for score in scores if score is not None]
    else:  # every score is 0, so say what the grader made of it
        fractions = (standing.marks[name].fraction for standing in standings)
        shares = [fraction for fraction in fractions if fraction is not None]
    return {
        "name": name,
        "marked": len(shares),
        "share": statistics.fmean(shares) if shares else 0,
        "full": sum(share >= 1 for share in shares),
        "blank": sum(standing.marks[name].mistake == Outcome.NOT_STARTED for standing in standings),
    }


def _attention(lab: Lab, standing: Standing) -> list[str]:
    marked = sum(
        lab.questions[name] for name, score in standing.scores.items() if score is not None
    )
    if standing.status == "missing":
        return ["Nothing handed in.", *standing.attention]
    if 0 < standing.earned < STRUGGLING * marked:
        return [*standing.attention, "Under half of the points."]
    return standing.attention
