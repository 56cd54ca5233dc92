"""Every right answer in the corpus passes and every wrong one fails, on any seed.

`corpus/<lab>/<question>.toml` holds `[[right]]` and `[[wrong]]` tables, each with `why` and `code`.
In place of `code`, `old` and `new` may give a replacement to make in the model answer.
A wrong one gives the `mistake` that must be named, and the `fraction` that it keeps if any.
CORPUS_SEEDS=200 runs the long version.
"""

import importlib
import json
import os
import tomllib
from functools import cache
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from pytest import approx

from course_utils.checks import Question
from course_utils.labkit.core import journal
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.frozen import freeze, thaw
from course_utils.labkit.core.verdict import Outcome, decide

ROOT = Path(__file__).parents[2]
SEEDS = range(int(os.environ.get("CORPUS_SEEDS", "2")))
FILES = sorted(Path(__file__).parent.glob("corpus/*/*.toml"))


def answers(kind):
    for path in FILES:
        for entry in tomllib.loads(path.read_text(encoding="utf-8"))[kind]:
            label = f"{path.parent.name}-{path.stem}-{entry['why']}"
            yield pytest.param(path.parent.name, path.stem, entry, id=label)


def questions(lab):
    module = importlib.import_module(f"course_utils.checks.{lab}")
    return {q.name: q for q in vars(module).values() if isinstance(q, Question)}


@cache
def released(lab, name):
    return thaw(json.loads(json.dumps(freeze(questions(lab)[name].self_check()))))


@cache
def cells(lab):
    notebook = json.loads((ROOT / "source" / lab / f"{lab}.ipynb").read_text(encoding="utf-8"))
    return {cell["id"]: cell for cell in notebook["cells"]}


def code_of(lab, name, entry):
    if "code" in entry:
        return entry["code"]
    model = "".join(cells(lab)[name]["source"])
    assert entry["old"] in model
    return model.replace(entry["old"], entry["new"])


@cache
def before(lab):
    """The model notebook's variables as each answer cell finds them."""
    plt.switch_backend("agg")
    shell = InteractiveShell.instance()
    shell.reset()
    namespaces = {}
    for cell in cells(lab).values():
        meta = cell["metadata"].get("nbgrader", {})
        skipped = meta.get("grade") or "skip-execution" in cell["metadata"].get("tags", [])
        if cell["cell_type"] == "code" and not skipped:
            namespaces[meta.get("grade_id")] = dict(shell.user_ns)
            shell.run_cell("".join(cell["source"])).raise_error()
    plt.close("all")
    return namespaces


def answered(lab, name, entry):
    variables = before(lab)[name]
    shell = InteractiveShell.instance()
    shell.user_ns.clear()
    shell.user_ns.update(variables)
    journal._latest.clear()
    result = shell.run_cell(code_of(lab, name, entry), cell_id=name)
    plt.close("all")
    # Or else a typo in the corpus would pass for a wrong answer.
    if entry.get("mistake", Outcome.WRONG_VALUE) == Outcome.WRONG_VALUE:
        result.raise_error()
    return shell.user_ns


@pytest.mark.parametrize(("lab", "name", "entry"), list(answers("right")))
def test_right_answer_passes_the_check_and_the_self_check(lab, name, entry):
    question, namespace = questions(lab)[name], answered(lab, name, entry)
    for seed in SEEDS:
        verdict = question.verdict(namespace, str(seed))
        assert verdict.fraction == 1, (seed, verdict)
    with np.errstate(all="ignore"):
        assert decide(released(lab, name), Answer(namespace, name)).fraction == 1


@pytest.mark.parametrize(("lab", "name", "entry"), list(answers("wrong")))
def test_wrong_answer_fails_for_its_reason(lab, name, entry):
    question, namespace = questions(lab)[name], answered(lab, name, entry)
    for seed in SEEDS:
        verdict = question.verdict(namespace, str(seed))
        assert abs(verdict.fraction - entry.get("fraction", 0)) <= 0.01, (
            seed,
            verdict,
        )
        assert verdict.fraction < 1
        assert verdict.mistake == entry["mistake"], (seed, verdict)
        assert sum(lost for lost, _ in verdict.deductions) in (0, approx(1 - verdict.fraction))
        if verdict.mistake == Outcome.WRONG_VALUE and verdict.advice.startswith("With"):
            assert "an array of shape" not in verdict.advice, (seed, verdict)


@pytest.mark.parametrize("lab", ["huber", "rgd_sever"])
def test_the_public_examples_show_every_known_mistake_and_tell_them_apart(lab):
    with np.errstate(all="ignore"):
        assert [flaw for question in questions(lab).values() for flaw in question.flaws()] == []


@pytest.mark.parametrize("lab", sorted({path.parent.name for path in FILES}))
def test_corpus_covers_every_question(lab):
    assert set(questions(lab)) == {path.stem for path in FILES if path.parent.name == lab}
