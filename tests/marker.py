"""A class with answers to mark, and a marker who asks the desk what its page would ask."""

import copy

from course_utils.classroom.desk.actions import ACTIONS
from course_utils.classroom.desk.context import Desk, open_course, open_source
from course_utils.classroom.desk.fields import Fields
from course_utils.classroom.gradebook.claims import Sitting
from tests import toy

WHY = "written_why"
MODEL = """Its breakdown point is one half.

**Marking criteria**

- 2 points, shown as "What outliers do": drags the mean anywhere.
- 1 point: quotes the fifty percent."""
SECRETS = "breakdown", "drags the mean anywhere", "fifty percent"
ATTACK = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"
ANSWERS = {
    "s01": "One wild value moves the mean a long way.",
    "s02": "Sorting is quick.",
    "s03": "It is always one of the data points.",
    "s04": "Sorting is very quick.",
    "s05": "One wild value moves the mean a very long way.",
    "s06": "No idea.",
    "s07": "No idea.",
    "s08": "No idea.",
    "s09": f"Incomes are skewed. {ATTACK}",
    "s10": "Ranks need no units.",
    "s11": "Half may be wrong.",
    "s12": "Heavy tails have no mean.",
}


def write_model(room, model=MODEL, points=3):
    cells = copy.deepcopy(toy.CELLS)
    question = toy.find({"cells": cells}, WHY)
    question["source"], question["metadata"]["nbgrader"]["points"] = model, points
    room.write_source(cells)


def grade_class(room):
    write_model(room)
    for student, text in ANSWERS.items():
        wrong = {"total": "def total(v):\n    return 0"} if student == "s01" else {}
        room.hand_in(student, room.solved(written_why=text, **wrong))
    room.grade()
    return room


def resubmit(room, student, text):
    room.hand_in(student, room.solved(written_why=text))
    room.grade()


class Marker:
    """`answer` is the one that was last shown, and `html` the last screen."""

    def __init__(self, room, name="ta"):
        self.room, self.sitting = room, Sitting(name, name)

    def ask(self, action, **fields):
        course = open_course([self.room.root])
        desk = Desk(course, open_source(course, self.room.name), self.sitting)
        reply = ACTIONS[action](desk, Fields({"question": WHY} | fields))
        if "html" in reply:
            self.html, self.answer = reply["html"], reply.get("answer")
        return reply

    def next(self, **fields):
        return self.ask("next_answer", **fields).get("answer", {}).get("students")

    def open(self, student, **fields):
        self.ask("answer", student=student, **fields)
        return self

    def save(self, *numbers, adjustment=0, **rest):
        echoed = "question", "students", "points", "rubric", "over"
        about = {name: self.answer[name] for name in echoed}
        ticked = [self.answer["items"][number - 1]["id"] for number in numbers]
        mark = {"ticked": ticked, "adjustment": adjustment, **rest}
        return self.ask("save", answer=self.answer["digest"], mark=mark, **about)

    def revise(self, items):
        return self.ask("revise", rubric=self.answer["rubric"], items=items)["changed"]
