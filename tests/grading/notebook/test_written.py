"""What was handed in for a written question is what its cell of the graded copy shows."""

import io
import json
import zipfile
from base64 import b64decode, b64encode
from dataclasses import replace

import nbformat
import pytest
from bs4 import BeautifulSoup
from PIL import Image

from course_utils.classroom import copies
from course_utils.classroom.commands import returning
from course_utils.classroom.gradebook import grades
from course_utils.classroom.gradebook.database import open_lab
from course_utils.classroom.intake.collect import collect
from course_utils.grading.notebook import answers, picture_files, safe_html
from course_utils.grading.notebook.choose import choose
from course_utils.grading.notebook.lab import Cell
from course_utils.grading.notebook.read import SubmittedCell
from course_utils.grading.notebook.step import Step
from course_utils.grading.notebook.write import graded_copy
from tests.toy import AUTOMATIC, PROSE, cell, find, insert

STUB = "YOUR ANSWER HERE"
NOTE = " ".join([PROSE] * 4)


def picture(colour, kind="png"):
    file = io.BytesIO()
    Image.new("RGB", (2, 2), colour).save(file, kind)
    return file.getvalue()


RED, BLUE, PHOTO = picture("red"), picture("blue"), picture("green", "jpeg")


def pasted(content, text="![image.png](attachment:image.png)"):
    bundle = {"image/png": b64encode(content).decode()}
    return cell(text, kind="markdown") | {"attachments": {"image.png": bundle}}


def saved(content, code="Image('gone.jpg')"):
    data = {"image/jpeg": b64encode(content).decode(), "text/plain": "<Image>"}
    return cell(code) | {"outputs": [{"output_type": "display_data", "data": data, "metadata": {}}]}


def prose(text, kind="markdown"):
    return cell(text, kind=kind)


def pictures_in(page):
    return [b64decode(image["src"].partition(",")[2]) for image in page("img")]


@pytest.fixture(scope="module")
def toy(new_room):
    return new_room()


@pytest.fixture(scope="module")
def read(toy):
    """The written answer's cell of the graded copy, and its digest, with no code run."""
    lab, solved = toy.lab, json.dumps(toy.solved())

    def read(answer=STUB, beside=(), at_end=(), files=None, name="toy.ipynb"):
        work = json.loads(solved)
        own = prose(answer) if isinstance(answer, str) else answer
        find(work, "written_why").update({k: v for k, v in own.items() if k != "metadata"})
        insert(insert(work, "written_why", *beside), "end", *at_end)
        chosen = choose(lab, {name: json.dumps(work).encode()})
        picture_files.attach(lab, chosen, files or {})
        steps = chosen["toy"][1].steps
        copy = json.loads(graded_copy(steps, {}, {}, {}, 500))
        nbformat.validate(copy)
        source = find(copy, "written_why")["source"]
        page = BeautifulSoup(source, "html.parser")
        assert BeautifulSoup(safe_html.render(source), "html.parser") == page
        return page, answers.digests(lab.notebooks[0], steps, {})["written_why"]

    return read


WAYS = {
    "two pasted under one name": lambda p: {"answer": pasted(p), "beside": [pasted(BLUE)]},
    "in the text": lambda p: {"answer": f"![](data:image/png;base64,{b64encode(p).decode()})"},
    "a file": lambda p: {
        "answer": "![](proof.png)",
        "files": {"proof.png": p, "x/proof.png": BLUE},
    },
    "a file in a folder": lambda p: {
        "answer": "![](q%201/proof.png)",
        "files": {"q 1/proof.png": p, "proof.png": BLUE},
    },
    "a file beside a notebook in a folder": lambda p: {
        "answer": "![](proof.png)",
        "files": {"toy/proof.png": p, "proof.png": BLUE},
        "name": "toy/toy.ipynb",
    },
    "a file that Canvas renamed": lambda p: {"answer": "![](a.png)", "files": {"a-1.png": p}},
    "a file named in words": lambda p: {"answer": "As in Proof.png.", "files": {"proof.png": p}},
    "a file that nothing names": lambda p: {"files": {"IMG_1.jpg": p}},
    "a file under another name": lambda p: {"answer": "![](a.png)", "files": {"b.png": p}},
    "a file that code shows": lambda p: {"beside": [cell("Image('a.png')")], "files": {"a.png": p}},
    "saved in the answer's cell": lambda p: {"answer": saved(p)},
    "saved beside a blank": lambda p: {"beside": [saved(p)]},
    "saved beside words": lambda p: {"answer": PROSE, "beside": [saved(p, "plt.plot(data)")]},
    "saved at the end": lambda p: {"at_end": [saved(p)]},
    "pasted at the end": lambda p: {"answer": "See the last cell.", "at_end": [pasted(p)]},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_picture_is_shown_and_is_part_of_the_answer(read, way):
    page, digest = read(**WAYS[way](RED))
    assert pictures_in(page)[0] == RED
    assert page.img.find_parent("details", open=None) is None  # it is not folded away
    assert read(**WAYS[way](RED))[1] == digest != read(**WAYS[way](PHOTO))[1]


def test_pictures_with_one_name_both_appear(read):
    assert pictures_in(read(pasted(RED), beside=[pasted(BLUE)])[0]) == [RED, BLUE]


def test_a_scan_is_named_and_is_part_of_the_answer(read):
    page, digest = read("[My proof](proof.pdf)", files={"proof.pdf": b"%PDF-1"})
    assert "proof.pdf was handed in" in page.get_text()
    assert digest != read("[My proof](proof.pdf)", files={"proof.pdf": b"%PDF-2"})[1]


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (cell("# It is a*b*c,\n# <robust>"), "It is a*b*c,\n<robust>"),
        (cell("x = 1  # since __init__"), "x = 1  # since __init__"),
        (prose("# _as_ typed\n  here", "raw"), "# _as_ typed\n  here"),
    ],
)
def test_code_and_raw_cells_appear_as_typed(read, answer, words):
    assert read(answer)[0].pre.get_text() == words


@pytest.mark.parametrize("answer", [STUB, "", "See the end.", f"{STUB} (below)"])
@pytest.mark.parametrize("stray", [prose(PROSE), cell(f"# {NOTE}")])
def test_an_answer_at_the_end_is_offered_beside_the_question(read, answer, stray):
    page, digest = read(answer, at_end=[stray])
    offer = page.select_one("details[open]")
    assert "at the end" in offer.summary.get_text() and PROSE in offer.get_text()
    assert digest != read(answer, at_end=[prose("Another answer.")])[1]


def test_notes_elsewhere_are_folded_under_an_answer_and_no_part_of_it(read):
    page, digest = read(PROSE, at_end=[prose(NOTE), prose("Thanks!")], files={"a.png": RED})
    assert [offer.has_attr("open") for offer in page("details")] == [False, False]
    assert "Thanks" not in page.get_text()
    assert digest == read(PROSE)[1]


def test_a_task_is_offered_only_what_does_not_stand_under_it():
    def given(name):
        meta = {"nbgrader": {"grade_id": name, "task": True, "points": 1}}
        return Step(Cell("", prose("Explain.") | {"id": name, "metadata": meta}))

    near, far = (Step(None, SubmittedCell(text, is_code=False)) for text in ("Near.", "Far."))
    copy = json.loads(graded_copy([given("a"), near, given("b"), far], {}, {}, {}, 500))
    page = BeautifulSoup(safe_html.render(find(copy, "a")["source"]), "html.parser")
    assert [paragraph.get_text() for paragraph in page("p")] == ["Explain.", "Far."]


def test_a_macro_from_another_cell_holds(read):
    page, _ = read(r"$\R$", at_end=[prose(r"$\newcommand{\R}{\mathbb{R}}$")])
    assert page.math.get_text() == "ℝ"


def test_an_ordinary_answer_has_the_digest_that_gradebooks_hold(read):
    assert [read(answer)[1] for answer in (PROSE, pasted(RED, "![](attachment:image.png)"))] == [
        answers.digest([(PROSE.split(), {})]),
        answers.digest(
            [
                (
                    ["![](attachment:image.png)"],
                    {"image.png": f"data:image/png;base64,{b64encode(RED).decode()}"},
                )
            ]
        ),
    ]


def test_a_download_s_pictures_reach_feedback_and_no_other_file_does(room, tmp_path):
    (room.root / "source/toy/key.png").write_bytes(BLUE)
    paths = "figs/a b.png", "../b.jpg", "key.png", "../../../source/toy/key.png", "link.png"
    work = room.solved(written_why=" ".join(f"![](<{path}>)" for path in paths))
    with zipfile.ZipFile(inner := io.BytesIO(), "w") as file:
        file.writestr("lab/toy.ipynb", json.dumps(work))
        file.writestr("lab/figs/a b.png", RED)
    with zipfile.ZipFile(download := tmp_path / "submissions.zip", "w") as file:
        file.writestr("leekim_101_5001_lab.zip", inner.getvalue())
        file.writestr("leekim_101_5002_b.jpg", PHOTO)
    assert collect(room.course, room.lab, download).skipped == {}
    (room.root / "submitted/101/toy/link.png").symlink_to(room.root / "source/toy/key.png")
    room.grade()
    returning.feedback(room.course, room.lab)
    page = BeautifulSoup((room.root / "feedback/101/toy/toy.html").read_bytes(), "html.parser")
    assert pictures_in(page.find(id="written_why")) == [RED, PHOTO]
    assert page.get_text().count("was not handed in") == 3


def test_an_earlier_grade_stays_current_and_marked_until_a_picture_changes(room):
    text = "![](proof.png)"
    room.hand_in("kim", room.solved(written_why=text))
    room.hand_in("kim", RED, "proof.png")
    room.grade()
    with open_lab(room.course, "toy", write=True) as db:  # as version 0.2.0 left it
        grade = grades.latest(db, "toy")["kim"]
        old = grade.notebooks["toy"].answers | {"written_why": answers.digest([([text], {})])}
        notebooks = {"toy": replace(grade.notebooks["toy"], answers=old)}
        earlier = replace(grade, work=grade.work[:64], grader="0.2.0", notebooks=notebooks)
        grades.add(db, "toy", "kim", earlier)
    room.mark("kim", 2)

    def standing():
        result = room.results()["kim"]
        return result.status, result.score

    assert standing() == ("graded", AUTOMATIC + 2)
    assert (room.grade().graded, standing()) == (1, ("graded", AUTOMATIC + 2))
    room.hand_in("kim", BLUE, "proof.png")
    assert standing() == ("needs_marking", None)
    assert (room.grade().graded, standing()) == (1, ("needs_marking", AUTOMATIC))
    assert "changed since it was marked" in room.results()["kim"].attention[0]


@pytest.mark.parametrize("marked", [RED, BLUE], ids=["same", "changed"])
def test_stock_nbgrader_s_mark_is_on_the_picture_that_it_copied(room, marked):
    work = room.solved(written_why="![](proof.png)")
    room.hand_in("kim", insert(work, "written_why", saved(PHOTO, "plt.plot(data)")))
    room.hand_in("kim", RED, "proof.png")
    room.grade()
    work["cells"][-2]["outputs"] = []
    for name, content in ("toy.ipynb", json.dumps(work).encode()), ("proof.png", marked):
        (room.root / "autograded/kim/toy" / name).write_bytes(content)
    stock = copies.read_stock(room.course, room.lab, "kim")["toy"].answers["written_why"]
    ours = room.results()["kim"].grade.notebooks["toy"].answers["written_why"]
    assert (stock == ours) == (marked == RED)


def test_a_copy_from_an_earlier_version_is_shown_as_it_was():
    formula = '<math display="inline"><mrow><msup><mi>x</mi><mn>2</mn></msup></mrow></math>'
    image = f'<img src="data:image/png;base64,{b64encode(RED).decode()}" alt="">'
    earlier = f"<div><p>a_b_ {formula} {image} <code>$a$</code> 5 &lt; 6</p>&#10;<p>*b*</p></div>"
    page = BeautifulSoup(safe_html.render(earlier), "html.parser")
    assert page.div.div == BeautifulSoup(earlier, "html.parser").div


def test_a_notebook_of_format_3_is_graded(room):
    work = insert(room.solved(), "written_why", saved(PHOTO), prose("## A heading"))
    for one in work["cells"]:
        one.pop("id", None)
    old = json.dumps(nbformat.convert(nbformat.from_dict(work | {"nbformat_minor": 4}), 3))
    room.hand_in("kim", old.encode())
    room.grade()
    assert json.loads(old)["nbformat"] == 3 and room.results()["kim"].score == AUTOMATIC
    page = BeautifulSoup(
        find(json.loads(room.graded("kim")), "written_why")["source"], "html.parser"
    )
    assert PROSE in page.get_text() and "A heading" in page.get_text()
    assert pictures_in(page) == [PHOTO]
