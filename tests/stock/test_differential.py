"""A course that stock nbgrader has graded and a TA has marked is switched to us in mid-term."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from nbgrader.api import Gradebook

from course_utils.classroom.commands import returning
from course_utils.files import write_whole
from tests.stock.traits import AUTOTESTS, FILES, TRAITS
from tests.toy import Classroom, cell, find, notebook, run

CONFIG = """\
c.CourseDirectory.course_id = "theirs"
c.IncludeHeaderFooter.header = "source/header.ipynb"
c.IncludeHeaderFooter.footer = "source/footer.ipynb"
c.ClearHiddenTests.begin_test_delimeter = "SECRET STARTS"
c.ClearHiddenTests.end_test_delimeter = "SECRET ENDS"

import os, tempfile  # kernels that start at once would race for a free port
c.KernelManager.transport = "ipc"
c.KernelManager.ip = f"{tempfile.gettempdir()}/kernel-{os.getpid()}"
"""
STUDENTS = "model", "blank", "wrong"
KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
MARKED = "partial credit"  # this notebook also has what a person marks


def listed(texts):
    return texts if isinstance(texts, list) else [texts]


def cells_of(name, trait):
    cells = [cell(text) for text in listed(trait.given) if text]
    cells.append(cell(f"### BEGIN SOLUTION\n{trait.model}\n### END SOLUTION", "q", solution=True))
    for number, text in enumerate(listed(trait.test)):
        if text.startswith("#given\n"):
            cells.append(cell(text.removeprefix("#given\n")))
        else:
            cells.append(cell(f"# SECRET STARTS\n{text}\n# SECRET ENDS", f"t{number}", points=2))
    if name == MARKED:
        scheme = "Be tidy.\n=== BEGIN MARK SCHEME ===\nOne for names.\n=== END MARK SCHEME ==="
        task = cell(scheme, "task", "markdown", 1)
        task["metadata"]["nbgrader"] |= {"grade": False, "task": True}
        cells += [cell("assert sq(3) == 9", "free", points=0), task]
        cells.append(cell("Because it is so.", "why", "markdown", 3, True))
    return cells


def hand_in(root, student, why="I think so."):
    folder = root / "submitted" / student / "ps 1"
    shutil.copytree(root / "release/ps 1", folder, dirs_exist_ok=True)
    for name, trait in TRAITS.items() if student != "blank" else ():
        work = json.loads((folder / f"{name}.ipynb").read_text())
        find(work, "q")["source"] = (
            trait.wrong if student == "wrong" else trait.right or trait.model
        )
        if name == MARKED:
            find(work, "why")["source"] = why
        (folder / f"{name}.ipynb").write_text(json.dumps(work))


def automatic_scores(root):
    with Gradebook(f"sqlite:///{root}/gradebook.db", "theirs") as book:
        return {
            (work.name, student, grade.name): grade.auto_score
            for student in STUDENTS
            for work in book.find_submission("ps 1", student).notebooks
            for grade in work.grades
        }


@pytest.fixture(scope="module")
def room(tmp_path_factory):
    root = tmp_path_factory.mktemp("theirs")
    files = {f"source/ps 1/{name}": text for name, text in FILES.items()}
    files |= {"nbgrader_config.py": CONFIG, "autotests.yml": AUTOTESTS}
    sources = {f"ps 1/{name}": cells_of(name, trait) for name, trait in TRAITS.items()}
    sources |= {"header": [cell("NAME = ''")], "footer": [cell("The end.", kind="markdown")]}
    for name, cells in sources.items():
        cells = [{"id": f"{name[:2].strip()}-{i}"} | one for i, one in enumerate(cells)]
        files[f"source/{name}.ipynb"] = json.dumps(notebook(cells) | {"metadata": KERNEL})
    for name, text in files.items():
        write_whole(root / name, text)

    run(root, "nbgrader", "generate_assignment", "ps 1")
    for student in STUDENTS:
        hand_in(root, student)
    with ThreadPoolExecutor() as pool:
        list(
            pool.map(lambda s: run(root, "nbgrader", "autograde", "ps 1", "--student", s), STUDENTS)
        )
    room = Classroom(root, "ps 1")
    room.stock = automatic_scores(root)
    room.stock_release = shutil.copytree(root / "release/ps 1", root / "stock_release")
    for student in "model", "wrong":
        room.mark(student, 2.5, "Nearly.", "why", MARKED)
        room.mark(student, 1, question="task", notebook=MARKED)
    hand_in(root, "wrong", why="On second thoughts, no.")

    assert "run `course grade ps 1`" in run(root, "course", "adopt").stdout
    room.grade()
    room.ours = automatic_scores(root)
    return room


@pytest.mark.parametrize("trait", TRAITS)
def test_every_score_is_stock_s(room, trait):
    stock, ours = ({k: v for k, v in s.items() if k[0] == trait} for s in (room.stock, room.ours))
    assert ours == stock
    for test in {name for _, _, name in stock if name[1:].isdigit()}:
        assert stock[trait, "wrong", test] < stock[trait, "model", test] == 2
        assert stock[trait, "blank", test] == 0


def test_the_config_and_the_hand_marks_are_kept(room):
    assert (room.root / "nbgrader_config.py").read_text().startswith(CONFIG)
    assert "already" in run(room.root, "course", "adopt").stdout
    _, model, wrong = room.results().values()
    assert (model.status, model.attention) == ("graded", [])
    assert (model.score, model.comments) == (room.lab.total - 0.5, {f"{MARKED}/why": "Nearly."})
    assert wrong.attention == [f"{MARKED}/why changed since it was marked (it had 2.5, 'Nearly.')."]
    assert wrong.scores[f"{MARKED}/task"] == 1


def test_the_release_is_stock_s_with_nothing_of_ours_and_regrades_no_one(room):
    said = run(room.root, "nbgrader", "generate_assignment", "ps 1").stderr

    def contents(folder):
        paths = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
        return {path.relative_to(folder): cells(path) for path in paths}

    def cells(path):
        if path.suffix != ".ipynb":
            return path.read_text()
        return [
            ("".join(c["source"]), c["metadata"]) for c in json.loads(path.read_text())["cells"]
        ]

    assert contents(room.root / "release/ps 1") == contents(room.stock_release)
    unrepeatable = said.partition("cannot repeat")[2].partition("\n")[0]
    assert "t0 of class.ipynb" in unrepeatable and "main guard" not in unrepeatable
    assert room.grade().graded == 0


def test_feedback_has_a_page_for_each_notebook_and_nothing_hidden(room):
    returning.feedback(room.course, room.lab)
    pages = {path.stem: path.read_text() for path in room.root.glob("feedback/wrong/ps 1/*.html")}
    assert pages.keys() == TRAITS.keys()
    assert "Use sq." in pages["del"]
    for secret in "sq(5)", "One for names", "Because it is so", "isinstance", "SECRET":
        assert secret not in "".join(pages.values())
