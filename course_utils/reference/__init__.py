"""The mathematics of both labs, right and fast. It knows nothing of notebooks or grades."""

from course_utils.labkit.attacks import ATTACKS, Data, aligned, high_variance

from .descent import rgd
from .filtering import filter_and_fit, l2_scores, sever_scores
from .least_squares import ridge, sample_gradients
from .means import geometric_median, inner_ball, robust_mean
from .methods import METHODS

__all__ = [
    "ATTACKS",
    "METHODS",
    "Data",
    "aligned",
    "filter_and_fit",
    "geometric_median",
    "high_variance",
    "inner_ball",
    "l2_scores",
    "rgd",
    "ridge",
    "robust_mean",
    "sample_gradients",
    "sever_scores",
]
