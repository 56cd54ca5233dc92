"""What every plot needs, whatever it shows. This is all that a plot's self-check covers."""

from .answer import Answer
from .drawing import MAX_POINTS, MAX_SERIES, Panel, Series
from .verdict import RIGHT, Outcome, Stop, Verdict

UNLABELLED = 0.75  # the share that the right data keep without labels or a legend


def candidates(answer: Answer) -> list[list[Panel]]:
    """Ways to read the answer: all of its figures together, or any one alone."""
    figures = answer.kit("drawn", answer.name)
    if not figures:
        reason = "No curves, points or bars have been drawn for it."
        advice = "Does its cell draw them? Run that cell, and then this check."
        raise Stop(Verdict(0, reason, advice, Outcome.NOT_STARTED))
    figures = [panels for panels in figures if all(panel["series"] for panel in panels)]
    if not figures:
        reason = (
            f"It went past the limit of {MAX_POINTS:,} points or {MAX_SERIES:,} series a panel."
        )
        raise Stop(Verdict(0, reason, "Draw what the exercise asks for.", Outcome.HIT_A_LIMIT))
    together = [panel for figure in figures for panel in figure]
    return [together, *figures[::-1]] if len(figures) > 1 else figures


def labelled(panels: list[Panel], titled: bool = False) -> Verdict:
    """Right if each panel has both axis labels, and a legend where it has several series.

    If they must be `titled`, one panel needs a title, and several need at least two that differ.
    """
    labels = {"x": [p["xlabel"] for p in panels], "y": [p["ylabel"] for p in panels]}
    faults = []
    if bare := [axis for axis, texts in labels.items() if not all(map(str.strip, texts))]:
        reason = f"There is no label on the {' axis or the '.join(bare)} axis."
        faults.append(
            (reason, "Say what each axis measures, before `plt.show()`.", "no axis label")
        )
    if any(_needs_legend(panel) and not panel["legend"] for panel in panels):
        advice = "Give each series a `label=`, then ask for the legend."
        faults.append(("There are several series, but no legend.", advice, "no legend"))
    titles = {panel["title"].strip() for panel in panels} - {""}
    if titled and len(titles) < min(2, len(panels)):
        advice = "Give each its own, with `plt.title` or the panel's `set_title`."
        faults.append(("No titles tell the panels apart.", advice, "no title"))
    if not faults:
        return RIGHT
    reasons, advices, mistakes = zip(*faults, strict=True)
    return Verdict(UNLABELLED, " ".join(reasons), " ".join(advices), mistakes[0])


def _needs_legend(panel: Panel) -> bool:
    """A line and the markers on it are one series."""
    drawn = (series for series in panel["series"] if not _is_guide(series))
    return len({(series["x"].tobytes(), series["y"].tobytes()) for series in drawn}) > 1


def _is_guide(series: Series) -> bool:
    """Whether it is a lone point, an upright or level stroke, or the caps of error bars."""
    if series["kind"] == "line":
        return len(set(series["x"])) < 2 or (len(series["y"]) == 2 and len(set(series["y"])) == 1)
    return len(series["x"]) < 2 or series["marker"] in ("_", "|")


def self_check(answer: Answer, titled: bool = False) -> Verdict:
    """The best verdict of `labelled` on any reading of what the answer drew."""
    verdicts = (labelled(panels, titled) for panels in candidates(answer))
    return max(verdicts, key=lambda verdict: verdict.fraction)
