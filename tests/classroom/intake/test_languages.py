"""A download's times are read in other languages too: exactly, or not at all."""

from datetime import datetime

import pytest

from course_utils.classroom.intake import sheet
from course_utils.classroom.times import read_clock
from tests.classroom.intake.downloads import ANN, moodle


@pytest.mark.parametrize(
    "text",
    [
        "Dienstag, 2. März 2027, 21:00",
        "2. Ma\u0308rz 2027 21:00 Uhr",
        "mardi 2 mars 2027, 21:00",
        "mar. 2 mars 2027 21:00",
        "martes, 2 de marzo de 2027, 9:00 p. m.",
        "mar, 2 mar 2027, 21:00",
        "terça-feira, 2 mar. 2027, 21:00",
        "вторник, 2 марта 2027 г., 21:00",
        "2027. március 2., kedd, 21:00",
        "2027年 03月 2日(火曜日) 21:00",
        "2027年3月2日星期二 21:00",
        "March 2nd 2027, 9pm",
    ],
)
def test_a_date_in_words_is_read(text):
    assert read_clock(text) == (datetime(2027, 3, 2, 21), "")


@pytest.mark.parametrize(
    "text",
    [
        "3 listopada 2027, 21:00",  # November in Polish, October in Croatian
        "lundi 2 mars 2027, 21:00",  # it is a Tuesday
        "2 de 2027, 21:00",
        "2 März 27, 21:00",
        "31 février 2027, 21:00",
        "2027年3月2日 下午 9:00",
        "2 März 2027, 9:00 abends",
        "2 März 2027, 21:00 MEZ oder so",
    ],
)
def test_a_date_that_may_mean_something_else_is_refused(text):
    with pytest.raises(ValueError):
        read_clock(text)


def test_a_weekday_tells_two_languages_apart():
    assert read_clock("środa, 3 listopada 2027, 21:00")[0].month == 11


def test_a_german_worksheet_gives_the_time_of_the_work_and_not_of_the_grade(term):
    (term.root / "sheet.csv").write_text(
        "ID;Vollständiger Name;E-Mail-Adresse;Fälligkeitsdatum;Bewertung;Bestwertung;"
        "Zuletzt geändert (Abgabe);Zuletzt geändert (Bewertung)\n"
        f"Teilnehmer/in{ANN.number};Ann Poe; {ANN.email};Montag, 1. März 2027, 12:00;;10,00;"
        "Dienstag, 2. März 2027, 09:05;Mittwoch, 3. März 2027, 10:00\n"
        f"Teilnehmer/in2;{ANN.email};bo@example.edu;-;;10,00;-;-\n",  # a name is no address
        encoding="utf-8",
    )
    worksheet = sheet.read(term.root / "sheet.csv")
    outcome = term.download(moodle(ANN, "a.ipynb", b""), worksheet=worksheet)
    ((student, receipt, _),) = outcome.matched
    assert (student, receipt.time) == (ANN.email, "2027-03-02 09:05:00")


def test_the_last_of_brightspace_s_attempts_is_found_in_dutch(term):
    days = "9 maart 2027 905", "10 maart 2027 2105", "27 februari 2027 1000"
    entries = {f"5-7 - Ann Poe - {day}/a.ipynb": day.encode() for day in days}
    assert term.download(entries).matched[0][1].time == "2027-03-10 21:05:00"
