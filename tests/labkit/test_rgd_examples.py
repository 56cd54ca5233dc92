"""Lab 2's public examples are rich enough to name mistakes, and its toys explain their misuse."""

import numpy as np
import pytest

from course_utils.checks import rgd_sever
from course_utils.labkit.core.answer import Answer
from course_utils.labkit.core.verdict import decide
from course_utils.labkit.rgd_examples import toy_learner, toy_score

# These need an input of their own. The notebook names each such input.
HIDDEN_ONLY = {
    "n_remove = 0 drops everything",
    "drops everything when there is nothing to drop",
    "divides by zero on a row",
}


@pytest.mark.parametrize("name", [name for name in rgd_sever.__all__ if "plot" not in name])
def test_example_tells_every_known_mistake_from_the_others(name):
    self_check = getattr(rgd_sever, name).self_check()
    [example] = self_check.keywords["cases"]
    for verdict, result in example.mistakes:
        found = decide(self_check, Answer({name: lambda *_, result=result: result}, name))
        assert found.fraction == 1 if verdict.mistake in HIDDEN_ONLY else found == verdict


def test_toys_say_what_they_were_given():
    X, y = np.ones((4, 2)), np.ones(4)
    with pytest.raises(ValueError, match=r"learner\(X, y\).*y is an array of shape \(3,\)"):
        toy_learner(X, y[1:])
    with pytest.raises(ValueError, match=r"w of shape \(2,\), not None"):
        toy_score(None, X, y)
