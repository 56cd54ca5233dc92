"""Whether a plot's words are on the wrong data."""

import re

from course_utils.labkit.core.plots import UNLABELLED
from course_utils.labkit.core.verdict import RIGHT, Verdict

# What a label must hold to name each kind of row.
CORRUPT = r"(?<!un)(?<!non.)(corrupt|outlier)|unclean"
CLEAN = r"(?<!un)clean|inlier|(un|non.)(corrupt|outlier)"


def not_swapped(*groups: dict[str, list[str]]) -> Verdict:
    """Each group maps a pattern that names a thing to the texts that the plot puts on that thing.

    Wording is free, so it takes at least two things that each bear another's name, and not its own.
    """
    for group in groups:
        misplaced = []
        for own, texts in group.items():
            named = {other for other in group if re.search(other, " ".join(texts).lower())}
            if named and own not in named:
                misplaced.append(repr(max(texts)))
        if len(misplaced) > 1:
            reason = f"The labels {' and '.join(misplaced)} are on the wrong data."
            advice = "A list given to `legend` must be in the order in which things were drawn."
            return Verdict(UNLABELLED, reason, f"Swap them. {advice}", "labels swapped")
    return RIGHT
