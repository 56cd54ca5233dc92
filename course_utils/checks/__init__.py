"""The hidden tests, a folder for each lab, and the pieces that a new question is made of."""

from course_utils.checks.question import (
    Mistake,
    Question,
    function_question,
    outcome_question,
    plot_question,
)
from course_utils.labkit.core.goals import Goal, Problem
from course_utils.labkit.core.ladder import Contract
from course_utils.labkit.core.verdict import RIGHT, Verdict

__all__ = [
    "RIGHT",
    "Contract",
    "Goal",
    "Mistake",
    "Problem",
    "Question",
    "Verdict",
    "function_question",
    "outcome_question",
    "plot_question",
]
