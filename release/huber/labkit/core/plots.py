"""What every plot needs, whatever it shows. This is all that a plot's self-check covers."""

from .answer import Answer
from .drawing import Panel
from .verdict import RIGHT, Outcome, Stop, Verdict

UNLABELLED = 0.75  # the share that the right data keep without labels or a legend


def candidates(answer: Answer) -> list[list[Panel]]:
    """Ways to read the answer: all of its figures together, or any one alone."""
    figures = answer.kit("drawn", answer.name)
    if not figures:
        advice = "If your cell stops at an error, mend that first."
        raise Stop(Verdict(0, "Not started: nothing has been drawn.", advice, Outcome.NOT_STARTED))
    return [[panel for figure in figures for panel in figure], *figures[::-1]]


def labelled(panels: list[Panel]) -> Verdict:
    """Right if each panel has both axis labels, and a legend where it has several series."""
    for panel in panels:
        missing = [
            axis for axis in "xy" if not panel["xlabel" if axis == "x" else "ylabel"].strip()
        ]
        if missing:
            reason = f"There is no label on the {' axis or the '.join(missing)} axis."
            return Verdict(UNLABELLED, reason, "Say what each axis measures.", "no axis label")
        # A line and the markers on it are one series. A lone point, or a stem under it, is none.
        drawn = [
            s for s in panel["series"] if len(s["x"] if s["kind"] != "line" else set(s["x"])) > 1
        ]
        distinct = {(series["x"].tobytes(), series["y"].tobytes()) for series in drawn}
        if len(distinct) > 1 and not panel["legend"]:
            advice = "Give each a `label=`, then ask for the legend."
            return Verdict(UNLABELLED, "Several series, but no legend.", advice, "no legend")
    return RIGHT


def self_check(answer: Answer) -> Verdict:
    """The best verdict of `labelled` on any reading of what the answer drew."""
    return max(map(labelled, candidates(answer)), key=lambda verdict: verdict.fraction)
