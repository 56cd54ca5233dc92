"""The hidden tests, a folder for each lab, and the pieces that a new question is made of."""

from course_utils.checks.question import Mistake, Question, function_question, plot_question
from course_utils.labkit.core.ladder import Contract
from course_utils.labkit.core.verdict import RIGHT, Verdict

__all__ = [
    "RIGHT",
    "Contract",
    "Mistake",
    "Question",
    "Verdict",
    "function_question",
    "plot_question",
]
