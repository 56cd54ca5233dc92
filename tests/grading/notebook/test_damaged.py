"""Right answers in damaged notebooks keep their marks; what cannot be graded has a named cause."""

import copy
import json

import nbformat
import pytest

from tests.toy import AUTOMATIC, PIXEL, PROSE, ROOT, cell, find, insert, without

RIGHT_TOTAL = "def total(v):\n    return sum(v)"
PLOT = "plt.plot(data - centre)\nplt.xlabel('i')\nplt.ylabel('v')"


def edit(nb, name, **changes):
    find(nb, name).update(changes)
    return nb


def retype(nb, name, kind="code"):
    return without(insert(nb, name, cell(find(nb, name)["source"], kind=kind)), name)


def move(nb, name, after):
    moved = find(nb, name)
    return insert(without(nb, name), after, moved)


def stub(nb, name, blank):
    return edit(nb, name, source=find(blank, name)["source"])


def each_cell(nb, change):
    for one in nb["cells"]:
        change(one)
    return nb


def strip(one):
    one["metadata"] = {}
    del one["id"]


def rename(one):
    one["id"] = one["metadata"]["nbgrader"]["grade_id"] = "old-" + one["id"]


def old_schema(one):
    one["metadata"]["nbgrader"] |= {"schema_version": 1, "points": "many"}


def windows(one):
    one["source"] = one["source"].replace("\n", "\r\n").splitlines(keepends=True)


EDITS = {
    "answer copied": lambda nb, _: insert(nb, "total", copy.deepcopy(find(nb, "total"))),
    "copy holds the fix": lambda nb, _: insert(
        edit(nb, "total", source="def total(v):\n    return 0"),
        "total",
        find(nb, "total") | {"source": RIGHT_TOTAL},
    ),
    "stub left below": lambda nb, blank: insert(nb, "total", find(blank, "total")),
    "test deleted": lambda nb, _: without(nb, "check_total"),
    "test edited": lambda nb, _: edit(nb, "check_total", source="assert False"),
    "test moved up": lambda nb, _: move(nb, "check_plot_data", "title"),
    "given deleted": lambda nb, _: without(nb, "setup", "use_total"),
    "given edited": lambda nb, _: edit(nb, "use_total", source="data = None"),
    "answer retyped": lambda nb, _: retype(nb, "average"),
    "plot retyped": lambda nb, _: retype(nb, "plot_data"),
    "prose retyped": lambda nb, _: retype(nb, "written_why", "markdown"),
    "prose in a code cell": lambda nb, _: retype(nb, "written_why"),
    "answer became markdown": lambda nb, _: edit(nb, "total", cell_type="markdown"),
    "answer retyped as fenced markdown": lambda nb, _: without(
        insert(nb, "total", cell(f"```python\n{RIGHT_TOTAL}\n```", kind="markdown")), "total"
    ),
    "answer at the end": lambda nb, blank: insert(
        stub(nb, "total", blank), "end", cell(RIGHT_TOTAL)
    ),
    "plot after its check": lambda nb, blank: insert(
        stub(nb, "plot_data", blank), "check_plot_data", cell(PLOT)
    ),
    "two answers in one cell": lambda nb, blank: edit(
        stub(nb, "average", blank),
        "total",
        source=f"{RIGHT_TOTAL}\ndef average(v): return v.mean()",
    ),
    "answers swapped": lambda nb, _: edit(
        edit(nb, "total", source=find(nb, "average")["source"]), "average", source=RIGHT_TOTAL
    ),
    "answer typed in the test": lambda nb, blank: edit(
        stub(nb, "total", blank), "check_total", source=RIGHT_TOTAL
    ),
    "import typed in the set-up": lambda nb, _: edit(
        edit(nb, "total", source="def total(v):\n    return math.fsum(v)"),
        "setup",
        source=find(nb, "setup")["source"] + "\nimport math",
    ),
    "no metadata": lambda nb, _: each_cell(nb, strip),
    "earlier ids": lambda nb, _: each_cell(nb, rename),
}
SILENT = {  # nothing needs repair
    "untouched": lambda nb, _: nb,
    "old metadata": lambda nb, _: each_cell(nb, old_schema),
    "another kernel": lambda nb, _: nb | {"metadata": {"kernelspec": {"name": "conda-ml"}}},
    "windows line ends": lambda nb, _: each_cell(nb, windows),
    "byte-order mark": lambda nb, _: b"\xef\xbb\xbf" + json.dumps(nb).encode(),
    "utf-16": lambda nb, _: json.dumps(nb).encode("utf-16"),
    "skip tags": lambda nb, _: each_cell(
        nb, lambda c: c["metadata"].update(tags=["skip-execution"])
    ),
    "helper defined below": lambda nb, _: insert(
        edit(nb, "total", source="def total(v):\n    return add(v)"), "end", cell("add = sum")
    ),
}
UNREADABLE = {
    "cut short": (lambda nb: json.dumps(nb).encode()[:900], "cut short"),
    "web page": (lambda nb: b"<!DOCTYPE html><html></html>", "web page"),
    "empty": (lambda nb: b"", "is empty"),
    "binary": (lambda nb: b"%PDF-1.7\n\xff\xfe\x00", "not valid JSON"),
    "other json": (lambda nb: b"[1, 2]", "not a Jupyter notebook"),
    "deep json": (lambda nb: b"[" * 200_000, "not valid JSON"),
    "other lab": (lambda nb: (ROOT / "source/huber/huber.ipynb").read_bytes(), "not the toy lab"),
    "too large": (lambda nb: json.dumps(nb).encode() + b" " * 2**21, "size limit of 2 MB"),
    "too many cells": (lambda nb: nb | {"cells": [cell("1")] * 2001}, "limit of 2000 cells"),
}


@pytest.fixture(scope="module")
def graded(new_room):
    room = new_room()
    room.configure("c.Grader.notebook_mb = 2")
    right, blank = room.solved(), room.blank()
    for name, change in (EDITS | SILENT).items():
        room.hand_in(name, change(copy.deepcopy(right), blank))
    for name, (change, _) in UNREADABLE.items():
        room.hand_in(name, change(right))
    for name in "toy (1).ipynb", "toy-2.ipynb", "Toy.ipynb.json", "toy/toy.ipynb":
        room.hand_in(name.replace("/", " in "), right, name)
    for student, other in ("same twice", right), ("blank beside", blank), ("scratch beside", {}):
        room.hand_in(student, other)
        room.hand_in(student, right, "toy (1).ipynb")
    room.hand_in("loose cell beside", right)
    room.hand_in("loose cell beside", right | {"cells": [cell("total = len")]}, "Untitled.ipynb")
    room.hand_in("two versions", right)
    room.hand_in("two versions", room.solved(total=RIGHT_TOTAL), "toy-2.ipynb")
    room.hand_in("own files", right)
    for name in "labkit/__init__.py", "numpy.py", ".ipynb_checkpoints/toy-checkpoint.ipynb":
        room.hand_in("own files", b"raise SystemExit", name)
    room.hand_in("no notebook", b"%PDF", "toy.pdf")
    link = room.hand_in("link", b"")
    link.unlink()
    link.symlink_to(room.root / "source/toy/toy.ipynb")
    far = insert(stub(room.solved(), "written_why", blank), "title", cell(PROSE, kind="markdown"))
    room.hand_in("prose far away", far)
    pasted = room.solved(written_why="![sketch](attachment:my%20sketch.png)")
    find(pasted, "written_why")["attachments"] = {"my sketch.png": {"image/png": PIXEL}}
    room.hand_in("picture", pasted)

    room.before = {p: p.read_bytes() for p in room.root.glob("submitted/**/*") if p.is_file()}
    room.grade()
    room.all = room.results()
    return room


@pytest.mark.parametrize("student", EDITS | SILENT)
def test_right_answers_keep_their_marks(graded, student):
    result, notebook = graded.all[student], graded.graded(student)
    assert (result.score, result.status) == (AUTOMATIC, "needs_marking"), result.marks
    assert PROSE in find(json.loads(notebook), "written_why")["source"]
    assert bool(result.notes) == (student in EDITS), result.notes
    nbformat.validate(json.loads(notebook))


@pytest.mark.parametrize(
    ("student", "file"),
    [
        *((name, name) for name in ("toy (1).ipynb", "toy-2.ipynb", "Toy.ipynb.json")),
        ("toy in toy.ipynb", "toy/toy.ipynb"),
        ("same twice", "toy.ipynb"),
        ("blank beside", "toy (1).ipynb"),
        ("scratch beside", "toy (1).ipynb"),
        ("loose cell beside", "toy.ipynb"),
        ("own files", "toy.ipynb"),
    ],
)
def test_the_notebook_with_the_work_is_graded_and_named(graded, student, file):
    assert graded.all[student].score == AUTOMATIC
    assert json.loads(graded.graded(student))["metadata"]["course"]["file"] == file
    assert [p.name for p in (graded.root / "autograded" / student / "toy").iterdir()] == [
        "toy.ipynb"
    ]


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        *((name, cause) for name, (_, cause) in UNREADABLE.items()),
        ("two versions", "2 different notebooks"),
        ("no notebook", "No notebook"),
        ("link", "No notebook"),
    ],
)
def test_unreadable_work_has_a_cause_and_no_score(graded, student, cause):
    result = graded.all[student]
    assert (result.status, result.score) == ("unreadable", None)
    assert cause in result.attention[0]


def test_prose_anywhere_keeps_a_blank_written_answer_from_a_silent_zero(graded):
    assert graded.all["prose far away"].scores["written_why"] is None
    assert PROSE in graded.graded("prose far away")


def test_a_pasted_picture_reaches_the_marker(graded):
    assert f"data:image/png;base64,{PIXEL}" in graded.graded("picture")


def test_submitted_files_are_never_altered(graded):
    assert all(path.read_bytes() == content for path, content in graded.before.items())
