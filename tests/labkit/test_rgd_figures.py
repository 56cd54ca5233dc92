"""Lab 2's figures show what the functions passed to them did, and the study what is stored."""

import IPython.display
import matplotlib.pyplot as plt
import pytest

from course_utils import reference
from course_utils.labkit import rgd_plane, rgd_study
from course_utils.labkit.core.drawing import snapshot

FIGURES = {
    "explore_attacks": ["ridge"],
    "show_gradients": ["ridge", "sample_gradients"],
    "explore_filters": ["ridge", "filter_and_fit", "l2_scores", "sever_scores"],
    "explore_ball": ["inner_ball"],
    "show_descent": ["ridge", "rgd"],
}


@pytest.fixture
def explorer(monkeypatch):
    """Opens an explorer. Returns its controls, and a function that reads its panels."""
    plt.switch_backend("agg")
    monkeypatch.setattr(IPython.display, "display", lambda *_, **__: None)

    def open_(module, name, *arguments):
        opened = []
        monkeypatch.setattr(module, "explore", lambda *a, **k: opened.extend([*a, k]))
        getattr(module, name)(*arguments)
        draw, controls = opened
        values = {key: control.value for key, control in controls.items()}
        return controls, lambda **changes: snapshot(draw(**values | changes))

    yield open_
    plt.close("all")


def as_lists(name):
    return lambda *arguments: getattr(reference, name)(*arguments).tolist()


def series(panel):
    return {one["label"]: one for one in panel["series"]}


@pytest.mark.parametrize("name", [name for name in FIGURES if name.startswith("explore")])
def test_every_setting_draws_something_else_even_from_lists(name, explorer):
    controls, panels = explorer(rgd_plane, name, *map(as_lists, FIGURES[name]))
    for key, control in controls.items():
        drawings = [repr(panels(**{key: value})) for _, value in control.options]
        plt.close("all")
        assert len(set(drawings)) == len(drawings)


@pytest.mark.parametrize("name", FIGURES)
def test_unfinished_exercise_leaves_no_empty_figure(name, explorer):
    def stub(*_):
        raise NotImplementedError

    with pytest.raises(NotImplementedError):
        getattr(rgd_plane, name)(*map(as_lists, FIGURES[name][:-1]), stub)
    assert not plt.get_fignums()


def test_filters_show_the_rows_that_each_kept(explorer):
    _, panels = explorer(rgd_plane, "explore_filters", *map(as_lists, FIGURES["explore_filters"]))
    l2, sever = map(series, panels(attack="aligned", n_rounds=4))
    assert len(l2["corrupt"]["x"]) == len(sever["corrupt, dropped"]["x"]) == 50
    assert len(l2["clean, dropped"]["x"]) == 100


def test_the_study_s_controls_all_say_what_they_are(explorer):
    controls, _ = explorer(rgd_study, "explore_study")
    attack, metric, *methods = (control.description for control in controls.values())
    assert (attack, metric) == ("attack", "metric")
    assert methods and all(": " in line for line in methods)


def test_study_offers_whatever_methods_are_stored(explorer, monkeypatch, tmp_path):
    monkeypatch.setattr(rgd_study, "RESULTS", tmp_path / "results.csv")
    rgd_study.RESULTS.write_text(
        "attack,eps,method,param_error,test_mse,seconds\n"
        + "".join(
            f"{attack},{eps},{method},1,{a + m + eps},1\n"
            for a, attack in [(10, "aligned"), (20, "high_variance")]
            for m, method in enumerate(["oracle", "sever", "new_idea"])
            for eps in (0.5, 0)
        )
    )
    controls, panels = explorer(rgd_study, "explore_study")
    assert list(controls) == ["attack", "metric", "sever", "new_idea"]
    [panel] = panels(attack="high_variance", metric="test_mse", sever=False, new_idea=True)
    drawn = {label: list(one["y"]) for label, one in series(panel).items()}
    assert drawn == {"new idea": [22, 22.5], "oracle": [20, 20.5]}
    assert list(panel["xticks"].values()) == ["0", "50"]
