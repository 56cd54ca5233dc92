"""Explorers follow their sliders, and Lab 1's can draw at both ends of each."""

import itertools
import sys
from types import SimpleNamespace

import IPython.display
import ipywidgets
import matplotlib.pyplot as plt
import pytest

from course_utils.labkit import huber_explorers
from course_utils.labkit.core import style
from course_utils.labkit.core.drawing import snapshot
from course_utils.labkit.core.explorer import explore, slider
from course_utils.reference import huber

X, Y, TRUTH, ROWS = huber.generate_data()
EXPLORERS = {
    "one_bad_label": (),
    "one_bad_row": (huber.irls_huber,),
    "pull": (huber.huber_loss, huber.huber_gradient),
    "step_size": (huber.subgradient_descent_huber, X, Y, TRUTH),
    "features": (X, Y, ROWS, TRUTH, TRUTH + 1, TRUTH - 1),
    "contamination": (huber.generate_data, huber.irls_huber),
}


@pytest.fixture(autouse=True)
def no_screen():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_picture_follows_the_slider_and_an_error_is_shown_beside_it(monkeypatch):
    def draw(k):
        figure, axes = style.subplots(figsize=(1, 1))
        axes.plot([0, 1 / k])
        return figure

    pictures, boxes, control = [], [], slider("k", [0, 1, 2], 1)

    def display(bundle, **_):
        pictures.extend(filter(None, [bundle.get("image/png")]))
        return SimpleNamespace(update=display)

    monkeypatch.setattr(IPython.display, "display", display)
    monkeypatch.setattr(ipywidgets.Widget, "_widget_construction_callback", boxes.append)
    explore(draw, k=control)
    _, problem = next(box for box in boxes if isinstance(box, ipywidgets.HBox)).children

    control.value = 2
    assert len(set(pictures)) == 2
    control.value = 0
    assert "ZeroDivisionError" in problem.value


def test_with_colab_s_packages_the_controls_show_and_the_picture_is_a_widget(monkeypatch):
    shown, control = [], slider("k", [1, 2], 1)
    monkeypatch.setitem(sys.modules, "google.colab", SimpleNamespace())
    monkeypatch.delattr(ipywidgets.Widget, "_repr_mimebundle_")  # ipywidgets 7 has none
    monkeypatch.setattr(IPython.display, "display", lambda item, **_: shown.append(item))
    explore(lambda k: style.subplots(figsize=(k, 1))[0], k=control)
    controls, picture, _ = shown
    before, control.value = picture.value, 2
    assert controls["application/vnd.jupyter.widget-view+json"]["model_id"]
    assert picture.value != before and picture.value.startswith('<img src="data:image/png')


@pytest.mark.parametrize("name", EXPLORERS)
def test_each_end_of_each_slider_draws_something_else(name, monkeypatch):
    drawings = []

    def try_the_ends(draw, **controls):
        ends = [(control.options[0][1], control.options[-1][1]) for control in controls.values()]
        for values in itertools.product(*ends):
            drawings.append(repr(snapshot(draw(**dict(zip(controls, values, strict=True))))))

    monkeypatch.setattr(huber_explorers, "explore", try_the_ends)
    getattr(huber_explorers, name)(*EXPLORERS[name])
    assert len(set(drawings)) == len(drawings) > 1
