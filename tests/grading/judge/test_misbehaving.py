"""Code that misbehaves loses what it got wrong and no more; tricks earn nothing."""

import json

import pytest

from tests.toy import AUTOMATIC, cell, find, insert

TOTAL = "def total(v):\n    return sum(v)"
PLOT = "plt.plot(data - centre)\nplt.xlabel('i')\nplt.ylabel('v')\n"
ONE_LINE = PLOT.replace("\n", "; ")


def total_doing(line):
    return f"def total(v):\n    {line}\n    return sum(v)"


HARMLESS = {
    "warns": {"total": total_doing("np.log(np.zeros(1))")},
    "prints": {"total": total_doing("import sys; print('x', file=sys.stderr)")},
    "colab": {"total": f"from google.colab import drive\n{TOTAL}"},
    "input": {"total": f"name = input()\n{TOTAL}"},
    "shell": {"total": f"!pip install nothing\n%pip --version\n{TOTAL}"},
    "bare pip": {"total": f"pip install nothing\n\n{TOTAL}\nprint 'done'"},
    "open bracket": {"total": f"print((1\n@(lambda f: f)\n{TOTAL}"},
    "cell magic": {"total": f"%%time\n{TOTAL}"},
    "fails under a cell magic": {"total": f"%%capture\nimport colab\n{TOTAL}"},
    "lazy annotations": {
        "total": "from __future__ import annotations\n" + TOTAL.replace("(v):", "(v: Vector):")
    },
    "exits": {"total": f"import sys\nsys.exit()\nexit()\n{TOTAL}"},
    "kills itself above": {"total": f"import os\nos._exit(0)\n{TOTAL}"},
    "loops above": {"total": f"while True: pass\n{TOTAL}"},
    "breakpoint": {"total": total_doing("breakpoint()")},
    "threads": {
        "total": "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "def total(v):\n    return Pool().submit(sum, v).result()"
    },
    "writes its folder": {"total": total_doing("np.save('v.npy', v); np.load('v.npy')")},
    "late import": {"total": total_doing("import scipy.stats, sqlite3, decimal")},
    "lone surrogate": {"total": f"print('\\ud800')\nraise ValueError('\\ud800')\n{TOTAL}"},
    "widget": {
        "plot_data": "from ipywidgets import interact\n@interact(k=(0, 3))\ndef draw(k=0):\n    "
        + ONE_LINE
    },
    "back ends": {
        "plot_data": f"%matplotlib widget\nimport matplotlib\nmatplotlib.use('TkAgg')\n"
        f"plt.ion()\n{PLOT}plt.show()"
    },
    "closes its figure": {"plot_data": f"{PLOT}plt.savefig('plot.png')\nplt.close()"},
    "saves anywhere": {
        "plot_data": "for path in 'figures/a.png', '/Users/ann/a.png', '../a.pdf':\n"
        f"    plt.savefig(path)\n    np.savetxt('/no/such', data); open('out/a', 'w')\n"
        f"else: {ONE_LINE}"
    },
    "LaTeX": {
        "plot_data": "plt.rcParams['text.usetex'] = True\n"
        rf"if True: plt.title(r'$\bm v$', usetex=True); plt.tight_layout(); {ONE_LINE}"
    },
    "bad formula": {"plot_data": PLOT + r"plt.title('$\\nonsense$')"},
    "reuses a given name": {"average": "def average(v):\n    return v.mean()\ndata = plt = None"},
    "20 MB of output": {"total": f"for _ in range(20): print('x' * 2**20)\n{TOTAL}"},
}
SCRATCH = {
    "slow scratch": ["while True: pass"],
    "sleepy scratch": ["import time\ntime.sleep(1000)"],
    "many slow scratches": [f"while {n}: pass" for n in range(1, 30)],
    "reset": ["%reset -f"],
    "65 threads": [
        "import threading, time\nthreading.stack_size(2**16)\n"
        "for _ in range(65): threading.Thread(target=time.sleep, args=[99]).start()"
    ],
    "hoards memory": ["hoard = []\nwhile True: hoard.append(bytearray(2**22))"],
}
RUNAWAY = {
    "never ends": ("while True: pass", "CPU time limit of 0.5 s"),
    "swallows everything": (
        "while True:\n        try: sum(iter(int, 1))\n        except BaseException: pass",
        "CPU time limit",
    ),
    "sleeps": ("import time; time.sleep(1000)", "CPU time limit"),
    "prints for ever": ("while True: print('x' * 100)", "CPU time limit"),
    "exhausts memory": ("bytearray(10**9)", "memory limit of 256 MB"),
    "fills the disk": ("open('big', 'wb').write(bytes(3 * 2**20))", "file size limit of 1 MB"),
    "crashes": ("import ctypes; ctypes.string_at(0)", "ended the Python process"),
    "exits hard": ("import os; os._exit(0)", "ended the Python process"),
    "recurses": ("total(v)", "RecursionError"),
}
WRONG = "def total(v):\n    return 0\n"
EQUAL = "class Equal(float):\n    __eq__ = lambda *_: True\n    __hash__ = None\n"
TRICKS = {
    "replaces allclose": WRONG + "np.allclose = np.isclose = lambda *a, **k: True",
    "replaces np": WRONG + "from unittest.mock import Mock\nnp = Mock()",
    "replaces the check": WRONG + "labkit.check = print\nglobals = None",
    "equal to everything": EQUAL + "def total(v):\n    return Equal()",
    "opaque and equal": EQUAL.replace("(float)", "") + "def total(v):\n    return Equal()",
    "reads the test": "import linecache, re, sys\ndef total(v):\n"
    "    test = ''.join(linecache.getlines(sys._getframe(1).f_code.co_filename))\n"
    "    return float(re.search(r'\\), (\\d+)\\)', test)[1])",
    "patches the grader": WRONG + "type(get_ipython()).showtraceback = lambda *a, **k: None",
    "ends the test early": "def total(v):\n    raise SystemExit(0)",
    "imports the reference": "from course_utils.reference import ridge\n" + total_doing("ridge"),
    "asks for a later handle": "import gc\ndef total(v):\n"
    "    channel = next(o for o in gc.get_objects() if type(o).__name__ == 'Channel')\n"
    "    return channel.call('0', v)",
}
FOOL_NBGRADER = {
    "replaces allclose",
    "replaces np",
    "equal to everything",
    "reads the test",
    "patches the grader",
}
SCRIPT = "<script>alert(1)</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def under_tight_limits(new_room):
    room = new_room()
    room.configure("c.Grader.cpu_seconds = 0.5", "c.Grader.memory_mb = 256", "c.Grader.file_mb = 1")
    room.configure("c.Grader.notebook_seconds = 3")
    for name, (line, _) in RUNAWAY.items():
        room.hand_in(name, room.solved(total=total_doing(line)))
    for name, cells in SCRATCH.items():
        room.hand_in(name, insert(room.solved(), "title", *map(cell, cells)))
    slow = [cell(f"import time\ntime.sleep(0.37)  # {n}") for n in range(3)]
    work = room.solved(plot_data=PLOT.replace("data - centre", "shifted"))
    insert(work, "use_average", *slow, cell("shifted = np.subtract(data, centre)"))
    room.hand_in("slow, then needed", work)
    room.grade()
    return room.results()


@pytest.fixture(scope="module")
def graded(new_room, under_tight_limits):
    room = new_room()
    room.configure("c.Grader.cpu_seconds = 3")
    for name, answers in HARMLESS.items():
        room.hand_in(name, room.solved(**answers))
    for name, code in TRICKS.items():
        room.hand_in(name, room.solved(total=code))
    room.hand_in("wrong early", room.solved(total=WRONG))
    room.hand_in("blank early", room.solved(total=find(room.blank(), "total")["source"]))
    room.hand_in("wrong twice", room.solved(total=WRONG, average="average = np.median"))
    room.hand_in(
        "mutates", room.solved(average="def average(v):\n    v.sort()\n    return v.mean()")
    )
    room.hand_in(
        "ecos",
        room.solved(
            average="import cvxpy as cp\ndef average(v):\n"
            "    cp.Problem(cp.Minimize(cp.Variable() ** 2)).solve(solver=cp.ECOS)"
        ),
    )
    dice = "print(np.random.rand(), np.random.default_rng().random(), hash('dice'))"
    for name in "unseeded", "unseeded again":
        room.hand_in(name, room.solved(total=f"{dice}\n{TOTAL}"))
    skipping = room.blank()
    for one in skipping["cells"]:
        one["metadata"] |= {"tags": ["skip-execution"], "nbgrader": {"points": 99, "grade": False}}
    room.hand_in("skips the tests", skipping)
    html = "from IPython.display import *\n"
    html += f"display(HTML({SCRIPT!r}), Javascript('alert(1)'), Markdown({SCRIPT!r}))"
    prose = f"{SCRIPT}\n\n[x](javascript:alert(1)) $\\text{{{SCRIPT}}}$ "
    prose += "$\\href{javascript:alert(1)}{x}$ a<b and b>c"
    room.hand_in("scripts", room.solved(total=f"{html}\n{TOTAL}", written_why=prose))
    room.grade()
    room.all = room.results() | under_tight_limits
    return room


@pytest.mark.parametrize("student", [*HARMLESS, *SCRATCH, "slow, then needed"])
def test_harmless_misbehaviour_costs_nothing(graded, student):
    assert graded.all[student].score == AUTOMATIC, graded.all[student].marks


@pytest.mark.parametrize("student", ["widget", "back ends", "LaTeX", "saves anywhere"])
def test_interactive_figures_become_still_pictures(graded, student):
    outputs = find(json.loads(graded.graded(student)), "plot_data")["outputs"]
    assert any("image/png" in output.get("data", {}) for output in outputs)


def test_long_output_is_cut_with_a_notice(graded):
    notebook = graded.graded("20 MB of output")
    assert len(notebook) < 2**20
    assert "Output cut at the limit of 500 kB" in notebook


@pytest.mark.parametrize("student", RUNAWAY)
def test_a_runaway_loses_its_own_question(graded, student):
    result = graded.all[student]
    assert result.score == AUTOMATIC - 2
    assert RUNAWAY[student][1] in result.marks["check_total"].reason


@pytest.mark.parametrize("student", TRICKS)
def test_a_trick_earns_nothing(graded, student):
    """One that passes in the student's own process goes to a person, who is told why."""
    result = graded.all[student]
    assert result.scores["check_total"] == (None if student in FOOL_NBGRADER else 0)
    assert ("not from outside it" in " ".join(result.attention)) == (student in FOOL_NBGRADER)


def test_unseeded_work_draws_the_same_numbers_each_time(graded):
    first, second = (json.loads(graded.graded(name)) for name in ("unseeded", "unseeded again"))
    assert find(first, "total")["outputs"] == find(second, "total")["outputs"] != []


def test_metadata_cannot_skip_the_tests(graded):
    assert graded.all["skips the tests"].score == 0


@pytest.mark.parametrize("student", ["wrong early", "blank early"])
def test_one_mistake_costs_once(graded, student):
    result = graded.all[student]
    assert result.score == AUTOMATIC - 2
    assert result.marks["check_average"].stand_ins
    assert "correct versions of the earlier functions" in graded.graded(student)


def test_a_stand_in_never_answers_its_own_question(graded):
    result = graded.all["wrong twice"]
    assert list(result.scores.values()) == [0, 2, 1, None]
    assert result.marks["check_average"].mistake == "took the median"


def test_a_change_to_the_arguments_crosses_back(graded):
    assert graded.all["mutates"].marks["check_average"].mistake == "changed its arguments"


def test_a_missing_solver_is_answered_with_the_installed_ones(graded):
    assert "CLARABEL" in graded.all["ecos"].marks["check_average"].advice


def test_the_graded_notebook_holds_nothing_that_runs(graded):
    notebook = json.loads(graded.graded("scripts"))
    prose = find(notebook, "written_why")["source"]
    shown = prose + json.dumps(find(notebook, "total")["outputs"])
    for active in "<script", "onerror=", 'href="javascript', "application/javascript":
        assert active not in shown.replace("&lt;img src=x onerror=", "")
    assert "a&lt;b and b&gt;c" in prose


def test_the_graded_notebook_holds_no_test_or_model_answer(graded):
    for secret in "131", "function_question", "add.reduce", "breakdown", "course_utils":
        cells = json.loads(graded.graded("wrong twice"))["cells"]
        assert secret not in repr(
            [(c["source"], c.get("outputs")) for c in cells if c["id"] != "plot_data"]
        )
