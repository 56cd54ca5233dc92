"""A figure that follows its controls, and stays as a picture where widgets do not run."""

import io
from collections.abc import Callable, Sequence
from typing import Any


def explore(draw: Callable[..., Any], **controls: Any) -> None:
    """Show the figure that `draw` returns, with each control's value as a keyword argument."""
    import ipywidgets
    import matplotlib.pyplot as plt
    from IPython.display import display

    def render() -> bytes:
        figure, png = draw(**{name: c.value for name, c in controls.items()}), io.BytesIO()
        figure.savefig(png, format="png")
        plt.close(figure)
        return png.getvalue()

    def update(change: object) -> None:
        try:
            picture.value, problem.value = render(), ""
        except Exception as error:  # a widget's callback has no cell to show a traceback in
            problem.value = f"With these settings: {type(error).__name__}: {error}"

    # The first drawing is outside any callback, so an unfinished exercise is reported as usual.
    still = render()
    picture, problem = ipywidgets.Image(value=still, format="png"), ipywidgets.Label()
    for control in controls.values():
        control.observe(update, "value")
    row = ipywidgets.HBox(list(controls.values()), layout={"flex_flow": "row wrap"})
    box = ipywidgets.VBox([row, picture, problem], layout={"align_items": "flex-start"})
    text = "A figure with controls. Run this cell to use them."
    display({**box._repr_mimebundle_(), "image/png": still, "text/plain": text}, raw=True)


def slider(name: str, values: Sequence[float], start: float) -> Any:
    """A slider over the given values, which redraws when it is let go."""
    import ipywidgets

    return ipywidgets.SelectionSlider(
        description=name,
        options=[(f"{value:g}", value) for value in values],
        value=start,
        continuous_update=False,
        style={"description_width": "initial"},
        layout={"width": "24em"},
    )
