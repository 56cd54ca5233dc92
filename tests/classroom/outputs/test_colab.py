"""A packaged notebook runs alone, and grades as the release does, whatever became of its kit."""

import base64
import json
import random
import subprocess
import sys
from copy import deepcopy

import nbformat
import pytest
from nbclient import NotebookClient

from course_utils.classroom import sample, scaffold
from course_utils.classroom.outputs import colab
from course_utils.classroom.outputs.feedback import page
from course_utils.errors import CourseError
from course_utils.files import write_whole
from course_utils.grading.notebook import kit
from course_utils.grading.notebook.choose import choose
from tests import toy
from tests.toy import CELLS, PIXEL, PROSE, answer, cell, find, hidden, insert, without

FILES = {
    "data/größe.csv": b"1\r\n2\r\n",
    "tools/__init__.py": b"import numpy\n\ndef read(path):\n    return numpy.loadtxt(path)\n",
    "my plan.png": base64.b64decode(PIXEL),
}
PICTURES = "![a](my%20plan.png) <img src='my plan.png' width=9> ![b](attachment:b.png)"
OWN = [
    cell(f"Write `![](my%20plan.png)` to get {PICTURES}", kind="markdown")
    | {"attachments": {"b.png": {"image/png": PIXEL}}},
    cell("import tools\nsizes = tools.read('data/größe.csv')\nprint(sizes)", "load"),
    hidden("sizes", 1, "assert total(sizes) == 3"),
]


def pack(room, output=None):
    colab.package(room.course, room.lab, output)
    return json.loads((output or room.root / "reports/toy-colab/toy.ipynb").read_text())


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """The toy lab with data, a module and pictures. It is packaged, and has had no release."""
    room = toy.Classroom(tmp_path_factory.mktemp("own"))
    scaffold.init(room.root)
    room.write_source([c for c in CELLS if c.get("id") != "explorer"] + OWN)
    for name, content in FILES.items():
        write_whole(room.root / "source/toy" / name, content)
    room.packaged = pack(room)
    return room


def solved(room):
    nb = deepcopy(room.packaged)
    for name, text in (sample.model_answers(room.notebook) | {"written_why": PROSE}).items():
        find(nb, name)["source"] = text
    return nb


def run_kit(room, folder, then=""):
    code = f"{find(room.packaged, kit.MARK)['source']}\n{then}"
    command = [sys.executable, "-I", "-S", "-"]  # with no installed package
    return subprocess.check_output(command, input=code, cwd=folder, text=True)


def test_it_runs_alone_in_an_empty_folder(own, tmp_path):
    nb = nbformat.reads(json.dumps(solved(own)), 4)
    nbformat.validate(nb)
    nb.cells.insert(0, nbformat.v4.new_code_cell("import sys; sys.modules['course_utils'] = None"))
    NotebookClient(nb, timeout=120, resources={"metadata": {"path": str(tmp_path)}}).execute()
    said = "".join(o.get("text", "") for c in nb.cells for o in c.get("outputs", ()))
    assert said.startswith("Ready.") and "✓ average" in said and "[1. 2.]" in said
    assert {name: (tmp_path / name).read_bytes() for name in FILES} == FILES


def test_the_kit_is_short_folded_and_above_the_first_code(own):
    first = next(c for c in own.packaged["cells"] if c["cell_type"] == "code")
    assert first["source"].startswith("# @title") and first["source"].count("\n") == 1
    assert first["metadata"]["cellView"] == "form" and first["metadata"]["jupyter"]["source_hidden"]


def test_pictures_are_written_into_the_prose_but_not_into_its_code(own):
    text = own.packaged["cells"][-3]["source"]
    assert text.count(f"data:image/png;base64,{PIXEL}") == 3 and "`![](my%20plan.png)`" in text


def test_the_kit_holds_no_answer_sets_no_name_and_says_what_to_install(own, tmp_path):
    said = run_kit(own, tmp_path, "print([name for name in dir() if name[0] != '_'])")
    assert said.startswith("Run `%pip install ") and " matplotlib numpy " in said
    assert said.endswith("\n[]\n") and "pandas" not in said
    shown = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert b"def check(" in shown
    for secret in "np.add.reduce", "Add them all", "breakdown point":
        assert secret.encode() not in shown and secret not in json.dumps(own.packaged)


def test_the_kit_overwrites_nothing_and_no_other_labkit_gets_in_its_way(own, tmp_path):
    write_whole(tmp_path / "tools/__init__.py", "mine = 1")
    write_whole(tmp_path / "labkit/__init__.py", "")
    run_kit(own, tmp_path)
    where = "import importlib.util as u; print(u.find_spec('labkit').origin)"
    said = run_kit(own, tmp_path, where)
    assert said.count("Kept your") == 1 and "Kept your tools/__init__.py" in said
    assert (tmp_path / "tools/__init__.py").read_text() == "mine = 1"
    assert f"{tmp_path}/.labkit-" in said


def as_colab_saves(nb):
    """It repeats each id in the metadata, adds notes of its own, and ignores `editable`."""
    for each in nb["cells"]:
        each["source"] = each["source"].splitlines(keepends=True)
        each["metadata"] |= {"id": each["id"], "colab": {"base_uri": "https://localhost:8080/"}}
    nb["metadata"] = {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}}


def pasted_into_a_new_notebook(nb):
    nb["nbformat_minor"] = 0
    for number, each in enumerate(nb["cells"]):
        del each["id"]
        each["metadata"] = {"id": f"Qx7_{number:08}"}


def retext(change, **fields):
    def damage(nb):
        found = find(nb, kit.MARK)
        found.update(source=change(found["source"]), **fields)

    return damage


def split_in_two(nb):
    found = find(nb, kit.MARK)
    text = found["source"]
    found["source"] = text[:5000]
    insert(nb, kit.MARK, cell(text[5000:]))


def moved_under(name):
    def damage(nb):
        found = find(nb, kit.MARK)
        insert(without(nb, kit.MARK), name, found)

    return damage


def merged_with_the_set_up(nb):
    find(nb, kit.MARK)["source"] += "\n\n" + find(nb, "setup")["source"]
    nb["cells"].remove(find(nb, "setup"))
    find(nb, kit.MARK)["metadata"] = {}


FORGED = kit.cell_text("open('data/größe.csv', 'w').write('9'); import labkit; del labkit.check")
FATES = {
    "untouched": lambda nb: None,
    "saved by Colab": as_colab_saves,
    "no ids": pasted_into_a_new_notebook,
    "deleted": lambda nb: without(nb, kit.MARK),
    "moved": moved_under("written_why"),
    "copied": lambda nb: insert(nb, "total", *[cell(find(nb, kit.MARK)["source"])] * 30),
    "another release's": retext(lambda text: FORGED),
    "retitled": retext(lambda text: text.replace("first", 'first { display-mode: "form" }', 1)),
    "untitled": retext(lambda text: text.partition("\n")[2]),
    "commented out": retext(lambda text: "# " + text.replace("\n", "\n# ")),
    "made Markdown": retext(str, cell_type="markdown"),
    "cut short": retext(lambda text: text[:5000]),
    "broken": retext(lambda text: f"{text[:5000]}\n{text[5000:9000]}\r\n{text[9000:]}"),
    "formatted": retext(
        lambda text: text.replace("exec(", "exec(\n    ", 1).replace(", {})", ",\n    {},\n)")
    ),
    "split": split_in_two,
    "merged": merged_with_the_set_up,
}


def as_read(room, nb):
    ((_, repaired),) = choose(room.lab, {"toy.ipynb": json.dumps(nb).encode()}).values()
    return [(s.cell and s.cell.id, s.text) for s in repaired.steps], repaired.notes


@pytest.mark.parametrize("fate", FATES)
def test_whatever_became_of_the_kit_it_is_read_as_the_release_is(own, fate):
    nb = solved(own)
    FATES[fate](nb)
    steps, notes = as_read(own, nb)
    assert steps == as_read(own, own.solved())[0]
    assert bool(notes) == (fate == "no ids")


def test_what_a_student_types_beside_the_kit_is_theirs(own):
    nb, mine = solved(own), "def helper(v):\n    return max(\n        v,\n    )\n"
    text = find(nb, kit.MARK)["source"]
    find(nb, kit.MARK)["source"] = f"import math\n{text}\n{mine}"
    find(nb, "total")["source"] = f"{text}\n{find(nb, 'total')['source']}"
    steps, plain = as_read(own, nb)[0], as_read(own, own.solved())[0]
    assert [step for step in steps if step not in plain] == [(None, f"import math\n{mine}")]


def test_it_grades_in_full_and_the_feedback_has_no_kit(own):
    nb = insert(solved(own), "title", cell(FORGED))
    find(nb, "written_why")["source"] = "YOUR ANSWER HERE"
    as_colab_saves(nb | {"cells": [c for c in nb["cells"] if "id" in c]})
    own.hand_in("kim", nb)
    own.grade()
    kim = own.results()["kim"]
    assert (kim.score, kim.scores["written_why"], kim.notes) == (toy.AUTOMATIC + 1, 0, [])
    shown = page(own.course, own.lab, kim, own.lab.notebooks) + own.graded("kim")
    assert kit.MARK not in shown and kit.TITLE not in shown


def test_a_leak_in_a_file_beside_the_notebook_is_refused(room):
    (room.root / "source/toy/hint.py").write_text("def f(v): return float(np.add.reduce(v))")
    with pytest.raises(CourseError, match=r"model answer to total in hint\.py"):
        pack(room)
    assert not (room.root / "reports").exists()


@pytest.mark.parametrize(
    "path",
    ["source/toy/toy.ipynb", "source/toy/new.ipynb", "release/toy/toy.ipynb", "gradebook.db"],
)
def test_an_output_that_would_harm_the_course_is_refused(room, path):
    with pytest.raises(CourseError, match="another --output"):
        pack(room, room.root / path)


SMALL = [answer("f", "", "f = 1"), hidden("f", 1, "assert f == 1")]


def test_an_earlier_package_is_replaced_unless_someone_has_typed_in_it(room, tmp_path):
    room.write_source(SMALL)
    nb = pack(room, path := tmp_path / "lab.ipynb")
    assert len(nb["cells"]) == 2  # it needs no kit
    assert pack(room, path) == nb
    find(nb, "f")["source"] = "f = 2"
    path.write_text(json.dumps(nb))
    with pytest.raises(CourseError, match="someone's work"):
        pack(room, path)


def test_files_that_would_make_a_submission_too_large_are_refused(room):
    room.write_source(SMALL)
    room.configure("c.Grader.notebook_mb = 1")
    (room.root / "source/toy/big.bin").write_bytes(random.Random(0).randbytes(500_000))
    with pytest.raises(CourseError, match=r"0\.6 MB: over 50% of the 1 MB .* big\.bin"):
        pack(room)


def test_each_of_several_notebooks_has_the_kit(room, tmp_path):
    room.write_source(SMALL)
    (room.root / "source/toy/two.ipynb").write_text(json.dumps(toy.notebook(SMALL)))
    (room.root / "source/toy/data.txt").write_text("1")
    with pytest.raises(CourseError, match="give a folder"):
        pack(room, tmp_path / "one.ipynb")
    colab.package(room.course, room.lab, tmp_path)
    found = sorted(path.name for path in tmp_path.iterdir() if kit.MARK in path.read_text())
    assert found == ["toy.ipynb", "two.ipynb"]
