"""Moodle numbers people afresh in each lab, and the term's table still has one row for each."""

import csv

from course_utils.classroom.commands import returning
from tests.toy import Classroom


def test_with_no_roster_labs_are_joined_by_name_unless_there_are_namesakes(term):
    senders = {
        "toy": ["Ann Poe_1", "Bo Li_2", "Bo Li_3", "Participant_4"],
        "two": ["Ann Poe_2", "Bo Li_7", "Participant_8"],
    }
    for lab, names in senders.items():
        room = Classroom(term.root, lab)
        blank = room.solved(written_why="")
        room.download({f"{name}_assignsubmission_file/a.ipynb": blank for name in names})
        room.grade()
    returning.export_all(term.course, None)
    rows = csv.DictReader((term.root / "reports/term.csv").read_text().splitlines())
    assert sorted((row["name"], row["total"]) for row in rows) == [
        ("Ann Poe", "8"),
        *[("Bo Li", "")] * 3,
        *[("Participant", "")] * 2,
    ]
