"""One look for every figure, in colours that colour-blind readers can tell apart."""

from typing import Any

# Okabe and Ito's palette.
BLUE, VERMILION, GREEN, ORANGE = "#0072B2", "#D55E00", "#009E73", "#E69F00"
PINK, SKY, GREY, BLACK = "#CC79A7", "#56B4E9", "#7F7F7F", "#000000"
OURS = "labkit"  # marks the figures that earn no plot points


def use() -> None:
    """Make this look matplotlib's default."""
    import matplotlib as mpl
    from cycler import cycler

    mpl.rcParams.update(
        {
            "figure.figsize": (6.4, 4.0),
            "axes.prop_cycle": cycler(color=[BLUE, VERMILION, GREEN, ORANGE, PINK, SKY, GREY]),
            "axes.spines.top": False,
            "axes.spines.right": False,
        }
    )


def subplots(*shape: int, **options: Any) -> tuple[Any, Any]:
    """`plt.subplots`, for every figure that labkit draws."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(*shape, layout="constrained", **options)
    figure.set_gid(OURS)
    return figure, axes
