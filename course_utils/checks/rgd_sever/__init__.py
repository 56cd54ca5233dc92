"""Lab 2's hidden tests, under the names that its notebook calls."""

from course_utils.checks.rgd_sever.challenge import defend
from course_utils.checks.rgd_sever.descent import rgd
from course_utils.checks.rgd_sever.least_squares import ridge, sample_gradients
from course_utils.checks.rgd_sever.loop import filter_and_fit
from course_utils.checks.rgd_sever.means import inner_ball, robust_mean
from course_utils.checks.rgd_sever.median import geometric_median
from course_utils.checks.rgd_sever.plots import plot_errors, plot_scores
from course_utils.checks.rgd_sever.scores import l2_scores, sever_scores

__all__ = [
    "defend",
    "filter_and_fit",
    "geometric_median",
    "inner_ball",
    "l2_scores",
    "plot_errors",
    "plot_scores",
    "rgd",
    "ridge",
    "robust_mean",
    "sample_gradients",
    "sever_scores",
]
