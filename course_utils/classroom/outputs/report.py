"""One page on the class: the scores, what to reteach, and who needs attention."""

import os
import statistics
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any
from urllib.parse import quote

from course_utils.classroom.course import Course
from course_utils.classroom.gradebook.standing import Standing
from course_utils.classroom.pages import render
from course_utils.grading.notebook.lab import Lab
from course_utils.labkit.core.verdict import Outcome

# Rungs of the ladder that say an answer is wrong, and not how.
UNNAMED = {"", Outcome.NOT_STARTED, Outcome.WRONG_VALUE, Outcome.FAILED_A_TEST}
STRUGGLING = 0.5  # of the points marked so far


def write_report(course: Course, lab: Lab, standings: list[Standing], path: Path) -> None:
    """Write the page at `path`. Its links lead to feedback, or else to what was handed in."""
    scored = [standing for standing in standings if standing.scores]
    tenths = Counter(
        min(9, int(10 * (standing.score or 0) / (lab.total or 1))) for standing in scored
    )
    mistakes = defaultdict(list)
    for standing in scored:
        for name, mark in standing.marks.items():
            if mark.mistake not in UNNAMED:
                mistakes[name, mark.mistake].append(standing)
    commonest = sorted(mistakes.items(), key=lambda item: -len(item[1]))[:10]
    page = render(
        "report.html",
        lab=lab,
        title=lab.title,
        total=lab.total,
        median=statistics.median(standing.score or 0 for standing in scored) if scored else None,
        statuses=Counter(standing.status for standing in standings),
        histogram=[tenths[tenth] for tenth in range(10)],
        mistakes=[
            (name, mistake, len(who), _link(course, lab, who[0], path, name))
            for (name, mistake), who in commonest
        ],
        questions=[_question(lab, name, scored) for name in lab.questions],
        attention=[(standing, why) for standing in standings if (why := _attention(lab, standing))],
        links={r.student: _link(course, lab, r, path) for r in standings if r.status != "missing"},
    )
    course.write(path, page)


def _question(lab: Lab, name: str, standings: list[Standing]) -> dict[str, Any]:
    scores = [score for standing in standings if (score := standing.scores[name]) is not None]
    points = lab.questions[name]
    return {
        "name": name,
        "marked": len(scores),
        "share": statistics.fmean(scores) / points if scores and points else 0,
        "full": sum(score >= points for score in scores),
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


def _link(course: Course, lab: Lab, standing: Standing, report: Path, question: str = "") -> str:
    """Their feedback, at this question, if there is any; else what they handed in."""
    notebook = lab.places[question].notebook if question else lab.notebooks[0].name
    target = course.folder("feedback", lab.name, standing.student) / f"{notebook}.html"
    if not (standing.scores and target.exists()):
        target = course.folder("submitted", lab.name, standing.student)
    link = quote(os.path.relpath(target, report.resolve().parent))
    return f"{link}#{quote(question)}" if question else link
