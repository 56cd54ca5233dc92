"""A term of two labs through each LMS, from the roster to the term's table.

Ann and Bob are a group. Cat is a day late, as is Dan, who has an extension. Eve emails her work.
"""

import csv
import json
import sys
import zipfile
from datetime import datetime

import pytest
from nbgrader.apps import ExportApp

from course_utils import cli
from course_utils.classroom.intake import sheet
from tests.classroom.intake import downloads
from tests.classroom.intake.downloads import ANN, BOB, CAT, CLASS, DAN, EVE, ON_TIME
from tests.toy import Classroom, zipped

LATE = datetime(2027, 3, 1, 17, 30)  # half an hour late in Berlin, though not yet due in UTC
TIMES = {ANN: ON_TIME, CAT: LATE, DAN: LATE}
MARKS = {"toy": {ANN: 6, CAT: 6, DAN: 1, EVE: 2}, "two": {ANN: 4, CAT: 1, DAN: 3}}


def participant(who, lab):
    """Moodle numbers people afresh in each assignment."""
    return who._replace(number=CLASS.index(who) + 1 if lab == "toy" else 5 - CLASS.index(who))


def gradebook(lms, lab):
    """The rows of the LMS's own sheet, in which each lab is out of 20, and the lab's heading."""
    if lms == "canvas":
        rows = [[f"{s.last}, {s.first}", s.number, s.login, "A", "", ""] for s in CLASS]
        header = ["Student", "ID", "SIS Login ID", "Section", "Lab toy (71)", "Lab two (72)"]
        return [header, ["    Points Possible", "", "", "", 20, 20], *rows]
    if lms == "brightspace":
        items = [f"{name} Points Grade <Numeric MaxPoints:20 Weight:5>" for name in MARKS]
        header = ["OrgDefinedId", "Username", "Last Name", "First Name", *items]
        rows = [[f"#7{s.number}", f"#{s.login}", s.last, s.first, "", "", "#"] for s in CLASS]
        return [[*header, "End-of-Line Indicator"], *rows]
    if lms == "blackboard":
        items = [f"{name} [Total Pts: 20 Score] |66461{i}" for i, name in enumerate(MARKS)]
        rows = [[s.last, s.first, s.login, 0, "Needs Grading", ""] for s in CLASS]
        return [
            ["Last Name", "First Name", "Username", "Total [Total Pts: up to 40 Score] |1", *items],
            *rows,
        ]
    header = ["Identifier", "Full name", "Email address", "Group", "Grade", "Maximum Grade"]
    rows = [[*header, "Last modified (submission)", "Last modified (grade)"]]
    for s in CLASS:
        team, time = ("Team A", ON_TIME) if s in (ANN, BOB) else (f"Solo {s.first}", TIMES.get(s))
        written = f"{time:%A, %d %B %Y, %I:%M %p}" if time else "-"
        number = f"Participant {participant(s, lab).number}"
        rows.append([number, s.name, s.email, team, "", "20.00", written, "-"])
    return rows


def download(lms, room):
    entries = {}
    for who, time in TIMES.items():
        work = json.dumps(room.solved(written_why=who.name)).encode()
        if lms == "moodle":
            team = "Team A" if who is ANN else f"Solo {who.first}"
            entries[f"{team}_{who.number % 10 + 1}_assignsubmission_file/mine.ipynb"] = work
        elif lms == "canvas":
            entries |= downloads.canvas(who, "mine.ipynb", work, late=time == LATE)
        else:  # these keep every attempt: a draft, the work, and the same again after the deadline
            for attempt in (
                (b"{}", datetime(2027, 2, 27, 23, 59)),
                (work, time),
                (work, datetime(2027, 3, 9)),
            ):
                entries |= getattr(downloads, lms)(who, "mine.ipynb", *attempt)
    return zipped(entries)


@pytest.fixture
def course(term, monkeypatch, capsys):
    """Runs a command in the course's folder, and returns what it said."""
    monkeypatch.chdir(term.root)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["course", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert not stop.value.code
        return capsys.readouterr().out

    return run


@pytest.mark.parametrize("lms", ["canvas", "moodle", "brightspace", "blackboard"])
def test_a_term(term, course, lms):
    def save(name, rows):
        delimiter, encoding = ("\t", "utf-16") if lms == "blackboard" else (",", "utf-8-sig")
        (term.root / name).write_bytes(sheet.write(rows, delimiter).encode(encoding))
        return name

    term.configure("c.LatePolicy.percent_per_day = 10", "c.LatePolicy.timezone = 'Europe/Berlin'")
    rows = [[s.login, s.first, s.last, s.email, "Team A" if s in (ANN, BOB) else ""] for s in CLASS]
    course(
        "roster", save("roster.csv", [["id", "first_name", "last_name", "email", "group"], *rows])
    )
    assert "New: 0" in course(
        "roster",
        save(
            "sheet.csv",
            [r[:3] + r[4:] for r in gradebook(lms, "toy")]
            if lms == "moodle"
            else gradebook(lms, "toy"),
        ),
    )

    for lab, marks in MARKS.items():
        room, worksheet = Classroom(term.root, lab), save("sheet.csv", gradebook(lms, lab))
        course("due", lab, "2027-03-01 17:00")
        course("extend", lab, DAN.email, 1)
        (term.root / "in.zip").write_bytes(download(lms, room))
        options = ["--worksheet", worksheet] if lms == "moodle" else []
        assert f"Read as a {lms.title()}" in course("collect", lab, "in.zip", *options)
        if lms == "canvas":  # whose download has no times
            for who in CAT, DAN:
                room.hand_in(who.login, b"2027-03-01 17:30", "timestamp.txt")
        if EVE in marks:
            (term.root / f"{lab}.ipynb").write_text(json.dumps(room.solved()))
            course("collect", lab, f"{lab}.ipynb", "--student", EVE.name)
        course("grade", lab, "--jobs=1")
        holders = {p.id: s.student for s in room.results().values() for p in s.people}
        for who, score in marks.items():
            room.mark(holders[who.login], score, f"Said to {who.first}.")

        said = course("feedback", lab)
        assert "Said to Ann." in (term.root / f"feedback/{BOB.login}/{lab}/{lab}.html").read_text()
        archive = term.root / f"reports/{lab}-feedback.zip"
        if lms == "blackboard":
            assert "send each their page" in said and not archive.exists()
        else:
            returned = zipfile.ZipFile(archive)
            texts = {name: returned.read(name).decode() for name in returned.namelist()}
            (cat,) = [
                name
                for name, text in texts.items()
                if "Said to Cát." in text or "Said to C\\u00e1t." in text
            ]
            own = {"canvas": "_10103_", "moodle": "Solo Cát_4_", "brightspace": "10103-777 - "}
            assert own[lms] in cat and "1. " in said

    said = course(
        "export", "toy", "--to", lms, "--worksheet", save("sheet.csv", gradebook(lms, "toy"))
    )
    (output,) = (term.root / "reports").glob(f"toy-{lms}.*")
    upload, grades = sheet.read(output), ["20", "20", "18", "10", "12"]
    column = next(i for i, name in enumerate(upload.header) if "toy" in name or name == "Grade")
    keys = {"canvas": "ID", "moodle": "Email address"}.get(lms, "Username")
    ids = {"canvas": "{0.number}", "moodle": "{0.email}", "brightspace": "#{0.login}"}
    expected = {ids.get(lms, "{0.login}").format(s): g for s, g in zip(CLASS, grades, strict=True)}
    assert {row.get(keys): row.cells[column] for row in upload if row.get(keys)} == expected
    assert "out of 20: 5" in said and "  1. " in said and "Left out" not in said

    assert "eve: No total, as two is not handed in" in course("export", "--all")
    assert (term.root / "reports/term.csv").read_text().splitlines() == [
        "student_id,name,toy_score,toy_status,two_score,two_status,so_far,total,max_total",
        "a_poe,Ann Poe,10,graded,8,graded,18,18,20",
        "bkim,Bob Kim,10,graded,8,graded,18,18,20",
        "cn3,Cát O'Néil,9,graded,4.5,graded,13.5,13.5,20",
        "dli,Dan Li,5,graded,7,graded,12,12,20",
        "eve,Eve van der Berg,6,graded,,missing,6,,20",
    ]

    app = ExportApp(config=term.course.config)
    app.plugin_class(config=term.course.config, assignment=["two"]).export(term.gradebook())
    with (term.root / "grades.csv").open() as file:
        assert [row["score"] for row in csv.DictReader(file)] == ["8.0", "8.0", "4.5", "7.0", ""]
