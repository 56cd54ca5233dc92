"""Lab 2's toys explain their misuse."""

import numpy as np
import pytest

from course_utils.labkit.rgd_examples import toy_learner, toy_score


def test_toys_say_what_they_were_given():
    X, y = np.ones((4, 2)), np.ones(4)
    with pytest.raises(ValueError, match=r"learner\(X, y\).*y is an array of shape \(3,\)"):
        toy_learner(X, y[1:])
    with pytest.raises(ValueError, match=r"w of shape \(2,\), not None"):
        toy_score(None, X, y)
