"""A figure that follows its controls, and stays as a picture where widgets do not run."""

import io
from collections.abc import Callable, Sequence
from typing import Any

RUN_IT = "If the controls are missing or do nothing, run this cell again."


def explore(draw: Callable[..., Any], **controls: Any) -> None:
    """Show the figure that `draw` returns, with each control's value as a keyword argument."""
    import ipywidgets
    import matplotlib.pyplot as plt
    from IPython.display import display

    def render() -> dict[str, Any]:
        figure, png = draw(**{name: c.value for name, c in controls.items()}), io.BytesIO()
        figure.savefig(png, format="png")
        plt.close(figure)
        return {"image/png": png.getvalue(), "text/plain": "A figure that follows the controls."}

    def update(change: object) -> None:
        try:
            picture.update(render(), raw=True)
            problem.value = ""
        except Exception as error:  # a widget's callback has no cell to show a traceback in
            problem.value = f"With these settings: {type(error).__name__}: {error}"

    # The first drawing is outside any callback, so an unfinished exercise is reported as usual.
    still = render()
    problem = ipywidgets.Label()
    row = ipywidgets.HBox([*controls.values(), problem], layout={"flex_flow": "row wrap"})
    display({**row._repr_mimebundle_(), "text/plain": "(Controls)"}, raw=True)
    # The picture is no widget, so it is saved with the notebook, and shows with no kernel.
    picture = display(still, raw=True, display_id=True)
    display({"text/html": f"<small>{RUN_IT}</small>"}, raw=True)
    for control in controls.values():
        control.observe(update, "value")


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
