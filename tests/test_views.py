"""What the explorer's panels show, without a browser."""

import shlex
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from common import A8, person
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path
from PIL import Image
from scipy import stats
from typer.testing import CliRunner

import cuefit as cf
from cuefit import parameters
from cuefit.cli import app
from cuefit.explorer.outcome import view_of_fit
from cuefit.explorer.panels import PANELS
from cuefit.explorer.plan import ReadFiles, make_plan
from cuefit.explorer.recipes import view_command, view_python
from cuefit.explorer.settings import Settings
from cuefit.explorer.sliders import along, starting_value, travel
from cuefit.explorer.uploads import Upload, understood
from cuefit.observers import OBSERVERS
from cuefit.observers.fusion import Fusion

KINDS = [kind for kind in vars(parameters).values() if isinstance(kind, parameters.Kind)]


def curve(view, series, cue=""):
    table = view.table
    return table[(table["series"] == series) & (table["cue"] == cue)]


def test_fusion_is_the_textbooks_normal():
    model = cf.Model("fusion", {"sigma_visual": 3, "sigma_auditory": 4, "prior_sd": 1e9, "gain_visual": 2})
    view = cf.view("continuous", model, {"visual": -5, "auditory": 15}, show=PANELS["continuous"].toggles)
    mean = (-10 * 16 + 15 * 9) / 25
    response, encoding = curve(view, "response", "auditory"), curve(view, "encoding", "visual")
    assert response["y"].to_numpy() == pytest.approx(stats.norm.pdf(response["x"], mean, 2.4), abs=1e-9)
    assert encoding["y"].to_numpy() == pytest.approx(stats.norm.pdf(encoding["x"], -10, 3))
    assert curve(view, "mean", "visual")["x"].item() == pytest.approx(mean)
    assert curve(view, "mode", "visual")["x"].item() == pytest.approx(mean, abs=0.05)
    assert set(replace(view, show=("prior",)).table["series"]) >= {"prior", "stimulus"}
    assert not {"response", "mean"} & set(replace(view, show=("prior",)).table["series"])


def test_a_spike_is_not_lost_between_the_points():
    model = cf.Model(
        "fusion", {"sigma_visual": 50, "sigma_auditory": 50, "prior_sd": 0.1, "prior_mean": 0.06}
    )
    response = curve(cf.view("continuous", model), "response", "visual")
    inner = response[abs(response["x"] - 0.06) < 0.002]
    assert np.trapezoid(inner["y"], inner["x"]) == pytest.approx(1, abs=1e-3)


def test_a_prior_with_a_laplace_part_is_drawn_as_it_is():
    view = cf.view("continuous", cf.Model("fusion", {"laplace_weight": 0.3, "laplace_scale": 2}))
    prior = curve(view, "prior")
    expected = 0.3 * stats.laplace.pdf(prior["x"], 0, 2) + 0.7 * stats.norm.pdf(prior["x"], 0, 15)
    assert prior["y"].to_numpy() == pytest.approx(expected)


def test_the_rings_hold_the_shares_that_they_claim():
    view = cf.view("space-time")
    trials = cf.simulate(view.model, pd.DataFrame([view.stimuli]).add_prefix("stim_"), 1, repeats=20_000)
    rings = [s for s in view.chart.plots[0].series if s.style == "solid" and s.cue == "auditory"]
    percepts = trials[["resp_auditory_x", "resp_auditory_t"]]
    shares = [Path(np.transpose(ring.points)).contains_points(percepts).mean() for ring in rings]
    assert shares == pytest.approx([0.5, 0.9], abs=0.025)


def test_the_coupling_panel_is_bayes_rule():
    view = cf.view("coupling", cf.Model("coupling", {"coupling_sd": 6}), {"visual": -4, "haptic": 6})
    images = dict(list(view.table[view.table["series"] == "density"].groupby("plot")))
    prior, posterior = images["× Prior"], images["= Posterior"]
    gaps = (prior["x"] - prior["y"]).to_numpy()
    assert prior["value"].to_numpy() == pytest.approx(np.exp(-(gaps**2) / 72), abs=0.002)
    centre = [np.average(posterior[axis], weights=posterior["value"]) for axis in "xy"]
    expected = [-4 + 10 * 9 / 70, 6 - 10 * 25 / 70]
    assert centre == pytest.approx(expected, abs=0.02)
    assert curve(view, "percept")[["x", "y"]].to_numpy()[0] == pytest.approx(expected)


def test_adaptation_is_an_exponential():
    model = cf.Model("kalman", {"mapping_sd": 1, "sigma_feedback": 3, "retention": 1})
    reaches = curve(cf.view("adaptation", model, {"rotation": 20, "exposure": 30}), "reach")["y"][10:40]
    assert reaches.to_numpy() == pytest.approx(-20 * (1 - 0.9 ** np.arange(30)), abs=1e-5)


def test_every_observer_is_on_a_panel_and_a_new_one_needs_no_page_code(monkeypatch):
    class Mine(Fusion):
        parameters = (*Fusion.parameters, parameters.Parameter("whim", parameters.PROBABILITY, "a whim"))

    monkeypatch.setitem(OBSERVERS, "mine", Mine())
    assert {name for panel in PANELS for name in cf.view(panel).observers()} == set(OBSERVERS)
    view = cf.view("continuous", "mine")
    assert (view.model.params["whim"], view.travel(view.parameters["whim"])) == (0.5, (0, 1, 0.01))


def test_sliders_have_the_ranges_of_bcit():
    view = cf.view()
    found = {name: view.travel(view.parameters[name]) for name in ("sigma_visual", "prior_mean", "p_common")}
    assert found == {"sigma_visual": (0.1, 50, 0.1), "prior_mean": (-40, 40, 1), "p_common": (0, 1, 0.01)}


@given(st.sampled_from(KINDS), st.floats(-1000, 1000), st.floats(1e-3, 1e4))
def test_a_slider_reaches_only_allowed_values(kind, low, width):
    axis = low, low + width
    start = starting_value(parameters.Parameter("any", kind, ""), axis)
    for ends in (travel(kind, axis), along(axis)):
        assert 40 < (ends.high - ends.low) / ends.step < 1100
    first, last, _ = travel(kind, axis)
    assert first <= start <= last
    assert kind.allows(np.array([first, last])).all()


def test_the_python_and_the_command_reproduce_a_view(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = cf.Model("fusion", {"sigma_touch": 0.31, "lapse": 0.02})
    view = cf.view("discrete", model, {"touch": 2, "sound": None}, show=["response"], axes={"": [1, 2, 3]})
    exec(view_python(view), found := {})
    pd.testing.assert_frame_equal(found["view"].table, view.table)
    with Image.open("discrete.png") as image:
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    words = shlex.split(view_command(view))[1:]
    monkeypatch.setattr("cuefit.engines.xla.keep_compilations", lambda: None)
    assert CliRunner().invoke(app, [*words, "--out", "view.csv"]).exit_code == 0
    assert (tmp_path / "view.csv").read_bytes() == view.exported("csv")
    assert isinstance(CliRunner().invoke(app, [*words, "--out", "view.csv"]).exception, cf.InputError)
    assert ElementTree.fromstring(cf.view("coupling").exported("svg")).tag.endswith("svg")


def test_a_fitted_person_keeps_their_cues_units_and_values():
    trials = (person(repeats=4) / 100).rename(columns=lambda name: name.replace("auditory", "touch"))
    fixed = {"sigma_visual": 0.02, "prior_mean": 0, "prior_sd": 0.15}
    fits = cf.fit(cf.Model("fusion", fixed | {"sigma_touch": "2.5 * sigma_visual"}), trials)
    view, _ = view_of_fit(fits, "1", None)
    assert (view.name, list(view.stimuli)) == ("continuous", ["visual", "touch"])
    assert view.model.params["sigma_touch"] == 0.05
    assert view.model.params["lapse"] == pytest.approx(fits.table["lapse"][0], rel=1e-3)
    assert view.travel(view.parameters["sigma_touch"]).high < 1


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (["discreet"], {}, 'Did you mean "discrete"'),
        (["continuous", "kalman"], {}, "does not model|models reaching"),
        (["continuous", "remapping"], {}, "cannot show"),
        (["continuous", cf.Model("causal", A8 | {"sigma_visaul": 1})], {}, 'Did you mean "sigma_visual"'),
        (["continuous", cf.Model("causal", {"p_common": cf.Free()})], {}, "needs a number"),
        (["continuous", cf.Model("causal", {"p_common": 2})], {}, "at most 1"),
        (["continuous", None, {"visual": None, "auditory": None}], {}, "Every cue is absent"),
        (["continuous", None, {"visual": "left"}], {}, "Give numbers"),
        (["continuous", None, {"visual": np.inf}], {}, "infinite"),
        (["space-time", None, {"visual": 1}], {}, "needs stimuli like"),
        (["coupling", cf.Model("causal", {"laplace_weight": 0.5})], {}, "no slider"),
        (["adaptation", None, {"exposure": 1e9}], {}, "whole number"),
        ([], {"show": ["meen"]}, 'Did you mean "mean"'),
        ([], {"axes": {"": (1, 1)}}, "rising order"),
    ],
)
def test_bad_views_are_refused(arguments, options, message):
    with pytest.raises(cf.InputError, match=message):
        _ = cf.view(*arguments, **options).table


def test_uploads_stay_in_their_folder_and_options_reach_no_further_than_the_files():
    upload = Upload([("../../a.csv", b"1"), ("C:\\data\\--out.csv", b"2")])
    assert sorted(file.name for file in upload.folder.iterdir()) == ["a.csv", "out.csv"]
    for files, message in [([("a.py", b"")], "not a file of trials"), ([("a.csv", b"")] * 2, "Two files")]:
        with pytest.raises(cf.InputError, match=message):
            Upload(files)
    assert understood(["--range", "-4", "4"]).reading == {"response_range": (-4, 4)}
    for words in (["--plugin", "a.py"], ["--out", "there"], ["other.csv"], ["--range", "4"]):
        with pytest.raises(cf.InputError, match="More options"):
            understood(words)


@pytest.mark.parametrize(
    ("names", "state", "free"),
    [
        (["kalman", "kalman-two-state"], None, True),  # as the command fits them
        (["kalman-two-state", "kalman"], None, False),
        (["kalman-two-state", "kalman"], "free", True),
        (["kalman"], "free", True),
    ],
)
def test_the_fitting_page_can_free_what_only_some_models_fit(names, state, free):
    reading = ReadFiles(Upload([("reaches.csv", b"trial,rotation,reach\n1,0,1\n2,30,-2\n3,30,-9\n")]), [])
    settings = Settings(lambda: None)
    settings.more.active = True
    settings.offer(reading.parameters(names), [])
    if state:
        settings.rows["retention"].state.value = state
    plan = make_plan(reading, names, False, settings.choices(), {}, [])
    assert ('cf.Model("kalman", {"retention": cf.Free()})' in plan.python) == free
    assert ("--free retention" in plan.command, "--model" in plan.command) == (
        bool(state),
        bool(state) or not free,
    )
