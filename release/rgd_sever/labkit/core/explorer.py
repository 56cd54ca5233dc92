"""A figure that follows its controls, and stays as a picture where widgets do not run."""

import base64
import io
import sys
from collections.abc import Callable, Sequence
from typing import Any

CAPTION = "A figure that follows the controls."
RUN_IT = "If the controls are missing or do nothing, run this cell again."
WIDGET = "application/vnd.jupyter.widget-view+json"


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
            replace_picture(render())
            problem.value = ""
        except Exception as error:  # a widget's callback has no cell to show a traceback in
            problem.value = f"With these settings: {type(error).__name__}: {error}"

    # The first drawing is outside any callback, so an unfinished exercise is reported as usual.
    still = render()
    problem = ipywidgets.Label()
    row = ipywidgets.HBox([*controls.values(), problem], layout={"flex_flow": "row wrap"})
    view = {"version_major": 2, "version_minor": 0, "model_id": row.model_id}  # ipywidgets 7 or 8
    display({WIDGET: view, "text/plain": "(Controls)"}, raw=True)
    replace_picture = _show(still)
    display({"text/html": f"<small>{RUN_IT}</small>"}, raw=True)
    for control in controls.values():
        control.observe(update, "value")


def _show(png: bytes) -> Callable[[bytes], None]:
    """Display a picture, and return a function that puts another in its place."""
    import ipywidgets
    from IPython.display import display

    if "google.colab" in sys.modules:  # a widget is the surest to be redrawn there
        display(frame := ipywidgets.HTML(_as_html(png)))
        return lambda new: setattr(frame, "value", _as_html(new))
    # The picture is no widget, so it is saved with the notebook, and shows with no kernel.
    shown = display({"image/png": png, "text/plain": CAPTION}, raw=True, display_id=True)
    return lambda new: shown.update({"image/png": new, "text/plain": CAPTION}, raw=True)


def _as_html(png: bytes) -> str:
    address = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img src="{address}" alt="{CAPTION}" style="max-width: 100%">'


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
