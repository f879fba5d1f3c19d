"""Angles that wrap around, and a 0 that is no position."""

import numpy as np
import pandas as pd
import pytest
from common import A8, person
from hypothesis import given, settings
from hypothesis import strategies as st

import cuefit as cf

CODINGS = {
    "0 to 360": (lambda x: x % 360, 360),
    "around ±180": (lambda x: x % 360 - 180, 360),
    "radians": (lambda x: np.radians(x % 360), 2 * np.pi),
}


@pytest.mark.parametrize("coding", CODINGS)
def test_wrapped_angles_are_refused_until_the_period_is_given(coding):
    plain, (code, period) = person(lapse=0.02), CODINGS[coding]
    with pytest.raises(cf.InputError, match=rf"row \d+: .* --period {period:.5g}\..* --period 0"):
        cf.read_trials(code(plain))
    read = cf.read_trials(code(plain), period=period).table[plain.columns] * 360 / period
    offsets = (read.to_numpy() - plain.to_numpy())[plain.notna()]
    assert np.ptp(offsets) < 1e-9
    as_they_are = cf.read_trials(code(plain), period=0).table[plain.columns]
    assert np.array_equal(as_they_are, code(plain), equal_nan=True)


def test_judgements_of_wrapped_angles_are_refused_too():
    with pytest.raises(cf.InputError, match="--period 360"):
        cf.read_trials(person().filter(like="stim").dropna().assign(same=1) % 360)


def test_on_a_full_circle_each_trial_stays_together():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 360, 600)
    table = pd.DataFrame({"stim_a": angles, "stim_b": angles + 10, "resp_a": rng.normal(angles, 8)}) % 360
    with pytest.raises(cf.InputError, match="--period 360"):
        cf.read_trials(table)
    read = cf.read_trials(table, period=360).table
    assert list(read["stim_b"] - read["stim_a"]) == pytest.approx([10] * 600)
    assert abs(read["resp_a"] - read["stim_a"]).max() < 40


@settings(max_examples=30)
@given(st.integers(0, 10_000), st.floats(100, 180), st.sampled_from([0, 180]), st.floats(0, 0.3))
def test_positions_on_a_line_of_that_length_are_not_taken_for_angles(seed, reach, centre, lapse):
    rng, places = np.random.default_rng(seed), np.linspace(-reach, reach, 5)
    stimuli = rng.choice(places, (500, 2))
    reports = np.where(rng.random(500) < lapse, rng.uniform(-180, 180, 500), rng.normal(stimuli[:, 0], 10))
    table = pd.DataFrame(np.column_stack([stimuli, reports.clip(-180, 180)]) + centre)
    table.columns = ["stim_a", "stim_b", "resp_a"]
    assert list(cf.read_trials(table).table["resp_a"]) == list(table["resp_a"])


def heard(places):
    """Only the sound is reported, and 0 stands for no light."""
    design = cf.factorial({"visual": places, "auditory": places}).dropna(subset="stim_auditory")
    trials = cf.simulate(cf.Model("causal-matching", A8), design, 0, repeats=10)
    return trials.drop(columns="resp_visual").fillna(0)


def test_a_zero_that_is_out_of_step_with_the_positions_is_refused():
    with pytest.raises(cf.InputError, match=r"stim_visual is 0 on 40 trials.*--absent 0"):
        cf.read_trials(heard([-15, -5, 5, 15]))
    assert cf.read_trials(heard([-15, -5, 5, 15]), absent=0).table["stim_visual"].isna().sum() == 40
    cf.read_trials(heard([-15, -5, 5, 15]), values={"stim_visual": {0: 0}})


def test_a_zero_that_the_other_cue_never_takes_gets_a_hint():
    assert "--absent 0" in str(cf.read_trials(heard([-20, -10, 10, 20])))
    assert "--absent" not in str(cf.read_trials(heard([-20, -10, 0, 10, 20])))
