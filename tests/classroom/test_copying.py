"""What is flagged for a person, on the real first lab and with nothing run."""

import json

import pytest
from bs4 import BeautifulSoup

from course_utils.classroom import copying, sample
from course_utils.classroom.commands import grading, returning
from course_utils.classroom.course import Course
from course_utils.classroom.outputs import report
from course_utils.classroom.source import read_lab
from tests.toy import ROOT, cell, insert

OWN = (
    "When one of the responses is very far from the rest, squaring its residual lets that single "
    "row outweigh all of the others put together, so the fitted line swings over to meet it. With "
    "the other loss its pull stops growing once it has passed the threshold, and the line stays "
    "close to the bulk of the data, as the second figure showed me. <b>Surely</b> so."
)
REWORDED = OWN.replace("very far", "a long way").replace("swings", "moves").replace("bulk", "mass")
OTHER = (
    "Least squares punishes big errors much more than small ones, so an outlier in the responses "
    "drags the fit. The other loss is only linear out there, which means that the gradient from "
    "each row is bounded and no single row can outweigh the rest of the data. That is why the "
    "line in the figure hardly moves when I push the point away."
)


@pytest.fixture(scope="module")
def lab():
    return read_lab(Course.open(ROOT), "huber")


def questions(lab):
    return [c for c in lab.notebooks[0].cells if c.points is not None and not c.is_code]


def work(lab, **answers):
    """The model's code, which is no sign of anything, and this prose."""
    (notebook,) = lab.notebooks
    code = {k: v for k, v in sample.model_answers(notebook).items() if k not in lab.questions}
    return sample.hand_in(notebook, code | answers)


def seen(lab, notebook):
    return copying.examine(lab, [json.dumps(notebook).encode()])


def test_the_source_shows_in_three_ways_and_right_work_in_none(lab):
    source = json.loads((ROOT / "source/huber/huber.ipynb").read_text())
    assert [line.rpartition("it has ")[2][:12] for line in seen(lab, source).ours] == [
        "our marker `",
        "lines of our",
        "the words of",
    ]
    assert seen(lab, work(lab, **{c.id: OWN for c in questions(lab)})).ours == []


def test_model_prose_shows_without_its_markers_wherever_it_is_put(lab):
    for question in questions(lab):
        model = sample.model_answers(lab.notebooks[0])[question.id].partition("Marking criteria")[0]
        (line,) = seen(lab, insert(work(lab), question.id, cell(model, kind="markdown"))).ours
        assert question.id in line


def test_only_long_answers_in_the_students_own_words_are_near_copies(lab):
    key, cells = questions(lab)[0].id, lab.notebooks[0].cells
    quoted = max((c.text for c in cells if not c.is_code), key=len) + " I agree."
    algebra = "So " + " and ".join(f"$x_{i} + y = z_{i} a b c$" for i in range(15))
    answers = {"ann": OWN, "bob": REWORDED, "cat": OTHER}
    for pair, text in ("de", "One wild value drags the mean."), ("fg", quoted), ("hi", algebra):
        answers |= dict.fromkeys(pair, text)
    writing = {who: seen(lab, work(lab, **{key: text})).writing for who, text in answers.items()}
    assert [(x.key, x.students) for x in copying.near_copies(lab, writing)] == [
        (key, ["ann", "bob"])
    ]


def test_flags_reach_the_summary_and_the_report_and_change_no_grade(term, capsys):
    term.roster("id,group", "ann", "bob", "cat,A", "dan,A", "eve")
    for student, text in ("ann", OWN), ("bob", REWORDED), ("cat", OTHER), ("dan", OTHER):
        term.hand_in(student, term.solved(written_why=text))
    term.hand_in("eve", (term.root / "source/toy/toy.ipynb").read_bytes())
    grading.summarise(term.course, term.lab, term.grade())
    said = capsys.readouterr().out
    assert "  ann, bob: Near copies in written_why" in said and "eve: Possibly copied" in said
    assert {row["score"] for row in term.table().values()} == {"4"}

    page = BeautifulSoup(returning.report(term.course, term.lab, None).read_text(), "html.parser")
    ann, bob = page.select(".beside .typed")
    assert (ann.text, bob.text) == (OWN, REWORDED)
    assert "swings" not in "".join(mark.text for mark in ann.select("mark"))
    returning.feedback(term.course, term.lab)
    assert "copied" not in (term.root / "feedback/eve/toy/toy.html").read_text()


def test_the_report_compares_a_few_of_many_near_copies_and_names_the_rest(term, monkeypatch):
    monkeypatch.setattr(report, "LISTED", 2)
    for student in "ann", "bob", "cat":
        term.hand_in(student, term.solved(written_why=f"{OWN} Says {student}."))
    term.grade()
    page = BeautifulSoup(returning.report(term.course, term.lab, None).read_text(), "html.parser")
    assert len(page.select(".beside .typed")) == 2 and "Also from: cat" in page.text
    assert page.select_one("details:has(.beside) summary b").text == "3"
