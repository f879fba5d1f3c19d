"""A task that is written outside the package, as docs/tasks.md describes."""

import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from common import A8, chance, holds, near_share
from scipy.stats import norm

import cuefit as cf
from cuefit.extend import P_COMMON, PROBABILITY, Choice, Parameter, register
from cuefit.observers import OBSERVERS
from cuefit.tasks import TASKS

FLAT = {"prior_mean": 0, "prior_sd": np.inf}
TRUTH = {"sigma_visual": 3, "sigma_auditory": 4, "zone_width": 6, "lapse": 0.03}
DESIGN = cf.factorial({"visual": [-8, -4, 0, 4, 8], "auditory": [-8, -4, 0, 4, 8]})
WORDS = {-1: "Left", 0: "center", 1: "right"}


@pytest.fixture(autouse=True)
def zone(examples):
    before = [(registry, dict(registry)) for registry in (TASKS, OBSERVERS)]
    runpy.run_path(str(examples / "zone.py"))
    yield TASKS["zone"]
    for registry, entries in before:
        registry.clear()
        registry.update(entries)


def answered(repeats=20):
    table = cf.simulate(cf.Model("fusion", FLAT | TRUTH), DESIGN, seed=1, tasks="zone", repeats=repeats)
    return table.assign(zone=table["zone"].map(WORDS))


def test_the_recipe_in_the_docs_is_the_example(examples):
    recipe = (examples / "zone.py").read_text(encoding="utf-8").partition('"""\n\n')[2]
    assert recipe in (examples.parent / "docs/tasks.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("motor_sd", [0, 1.5])
def test_likelihood_prediction_and_simulation_follow_the_closed_form(motor_sd):
    model = cf.Model("fusion", FLAT | TRUTH | {"zone_middle": 1, "motor_sd": motor_sd})
    cells = {"stim_visual": 3, "stim_auditory": -2}
    fused = norm(0.64 * 3 + 0.36 * -2, np.hypot(2.4, motor_sd))
    expected = 0.97 * np.diff(fused.cdf([-np.inf, -2, 4, np.inf])) + 0.01
    assert [chance(model, cells | {"zone": code}) for code in WORDS] == pytest.approx(expected, rel=1e-6)
    predicted = cf.predict(model, pd.DataFrame([cells]), tasks="zone")
    assert list(predicted.loc[0, ["p_zone_-1", "p_zone_0", "p_zone_1"]]) == pytest.approx(expected, rel=1e-6)
    drawn = cf.simulate(model, pd.DataFrame([cells]), seed=0, tasks="zone", repeats=20_000)["zone"]
    assert all(near_share(share, drawn == code) for code, share in zip(WORDS, expected, strict=True))


def test_each_dimension_has_its_own_borders():
    widths, noise = {"x": 2, "t": 8}, {f"sigma_{cue}_{dim}": 3 for cue in "ab" for dim in "xt"}
    params = {f"zone_width_{dim}": width for dim, width in widths.items()}
    params |= {f"{name}_{dim}": value for name, value in FLAT.items() for dim in widths}
    model = cf.Model("segregation", noise | params | {"lapse": 0})
    cells = {f"stim_{cue}_{dim}": 0 for cue in "ab" for dim in "xt"}
    for dim, width in widths.items():
        assert chance(model, cells | {f"zone_a_{dim}": 0}) == pytest.approx(2 * norm.cdf(width / 6) - 1)
    with pytest.raises(cf.InputError, match="which dimension"):
        chance(model, cells | {"zone_a": 0})


def test_its_parameters_reach_a_grid_and_a_learner():
    cells, plain = {"stim_visual": 3, "stim_auditory": -2, "zone_auditory": 0}, A8 | TRUTH
    expected = chance(cf.Model("causal", plain), cells)
    on_grid = cf.Model("causal", plain | {"weber_visual": 1e-6})
    assert chance(on_grid, cells) == pytest.approx(expected, rel=2e-3)
    learner = cf.Model("aftereffect", plain | {"rate": 0.1})
    assert chance(learner, cells) == pytest.approx(expected, rel=2e-3)  # it has learned nothing yet


def test_its_parameters_are_fitted_only_to_its_answers():
    reports = cf.simulate(cf.Model("fusion", FLAT | TRUTH), DESIGN, seed=1, repeats=2)
    assert "zone_width" not in cf.fit(cf.Model("fusion", FLAT), reports, starts=1).table


def test_its_cells_are_read_checked_and_described():
    table = answered()
    assert set(cf.read_trials(table).table["zone"]) == set(WORDS)
    with pytest.raises(cf.InputError, match='"middle" is not right or centre or left'):
        cf.read_trials(table.replace("center", "middle"))
    with pytest.raises(cf.InputError, match="reversed"):
        cf.read_trials(table.replace({"Left": "right", "right": "left"}))
    with pytest.raises(cf.InputError, match="no stim_visaul"):
        cf.read_trials(table.rename(columns={"zone": "zone_visaul"}))
    named = cf.read_trials(table.rename(columns={"zone": "zone_visual"}))
    assert named.set_aside == {"answers about an absent cue": 100}
    curve = cf.describe(named).answers.query("cues == 'visual' and value == 0")
    alone = table[(table["stim_visual"] == 0) & table["stim_auditory"].isna()]
    assert curve["mean"].item() == pytest.approx((alone["zone"] == "center").mean())


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("side", {"stem": "up"}, "cuefit's own"),
        ("up", {}, "needs a stem"),
        ("up", {"stem": "up_down"}, "needs a stem"),
        ("up", {"stem": "zone"}, "taken"),
        ("up", {"stem": "stim"}, "taken"),
        ("up", {"stem": "up", "answers": {}}, "two or more answers"),
        ("up", {"stem": "up", "counted": "upp"}, "Did you mean"),
        ("up", {"stem": "up", "answers": {"down": 1, "up": 1}}, "two or more answers"),
    ],
)
def test_a_task_that_could_not_be_read_is_refused(name, fields, message):
    with pytest.raises(cf.InputError, match=message):
        register(name, type("Up", (Choice,), {"answers": {"down": 0, "up": 1}} | fields)())


def test_too_few_borders_are_refused(zone):
    register("zone", type("Short", (type(zone),), {"borders": lambda self, p: [0]})())
    with pytest.raises(cf.InputError, match="must give 2 values"):
        answered()


def test_an_observers_own_parameter_is_no_prior_of_a_question():
    far = Parameter("p_common_far", PROBABILITY, "unused here", per="model")
    causal = type(OBSERVERS["causal"])
    assert P_COMMON in causal.parameters
    register("far", type("Far", (causal,), {"parameters": (*causal.parameters, far)})())
    for question in ("same", "same_far"):
        cells = {"stim_visual": 3, "stim_auditory": -2, question: 1}
        expected = chance(cf.Model("causal", A8), cells)
        assert chance(cf.Model("far", A8 | {"p_common_far": 0.01}), cells) == pytest.approx(expected)


def test_reading_and_describing_load_no_jax():
    code = "import sys, cuefit as cf; cf.describe(cf.factorial({'a': [1]})); sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.slow
def test_from_a_file_of_words_to_the_report(examples, tmp_path):
    answered().to_csv(tmp_path / "trials.csv", index=False)

    def run(line):
        words = [sys.executable, "-m", "cuefit", *line.split(), "--plugin", str(examples / "zone.py")]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert "700 answers in zone" in run("describe trials.csv --out described")
    run("fit trials.csv --model fusion --fix prior_sd=inf")
    fits = cf.load(tmp_path / "results")
    assert holds(fits.records[0], **TRUTH)
    assert list(fits.trials.table["zone"].map(WORDS)) == list(answered()["zone"])
    assert {axes.get_ylabel() for axes in fits.figures()["curves"].axes} == {"P(centre)"}
    report = (tmp_path / "results/report.html").read_text(encoding="utf-8")
    assert "zone (left, centre or right: where the percept lies against a zone" in report
    assert "width of the zone that is called the centre" in report
