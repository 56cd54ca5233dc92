"""Whether a plot's words are on the wrong data."""

import re
from itertools import combinations

from course_utils.labkit.core.plots import UNLABELLED
from course_utils.labkit.core.verdict import RIGHT, Verdict


def not_swapped(*groups: dict[str, list[str]]) -> Verdict:
    """Each group maps a pattern that names a thing to the texts that the plot puts on that thing.

    Wording is free, so only a plain swap counts: two things that each bear the other's name alone.
    """

    def names(texts: list[str], other: str, own: str) -> bool:
        text = " ".join(texts).lower()
        return bool(re.search(other, text)) and not re.search(own, text)

    for group in groups:
        for (a, on_a), (b, on_b) in combinations(group.items(), 2):
            if names(on_a, b, a) and names(on_b, a, b):
                reason = f"The labels {max(on_a)!r} and {max(on_b)!r} are on each other's data."
                return Verdict(UNLABELLED, reason, "Swap them.", "labels swapped")
    return RIGHT
