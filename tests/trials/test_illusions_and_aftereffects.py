"""Fission, fusion and the trial-by-trial aftereffect in `describe`, against sums done by other means."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import cuefit as cf


def test_fission_and_fusion_are_counted_with_their_d_prime():
    twos = {(1, 2): 12, (2, 2): 20, (1, 1): 1, (2, 1): 15, (1, 0): 2, (2, 0): 18}  # of 20 trials
    rows = [(*cell, report, n) for cell, two in twos.items() for report, n in ((2, two), (1, 20 - two)) if n]
    table = pd.DataFrame(rows, columns=["stim_visual", "stim_auditory", "resp_visual", "count"])
    measured = cf.describe(table).illusions.set_index("illusion")
    assert measured.loc[["fission", "fusion"], "rate"].tolist() == [0.6, 0.25]
    assert measured.loc[["fission", "fusion"], "rate_alone"].tolist() == [0.1, 0.1]
    for illusion, beeps in {"fission": 2, "fusion": 1, "none": 0}.items():
        hits, false_alarms = (norm.ppf((twos[flashes, beeps] + 0.5) / 21) for flashes in (2, 1))
        expected = [hits - false_alarms, -(hits + false_alarms) / 2]
        assert measured.loc[illusion, ["d_prime", "criterion"]].tolist() == pytest.approx(expected)


def test_the_trial_by_trial_aftereffect_is_a_regression_on_the_last_disparity():
    rng = np.random.default_rng(0)
    sound, gap, noise = rng.normal(0, 10, (3, 200))
    probe = 0.5 * gap + rng.normal(0, 10, 200)  # which follows the disparity, so compression would mislead
    error = 0.04 * gap - 0.2 * probe + noise / 5
    pairs = pd.DataFrame({"trial": np.arange(0, 400, 2), "stim_visual": sound + gap, "stim_auditory": sound})
    probes = pd.DataFrame(
        {"trial": pairs["trial"] + 1, "stim_auditory": probe, "resp_auditory": probe + error}
    )
    kept = rng.random(200) < 0.8
    table = pd.concat([pairs[kept], probes]).sort_values("trial")
    description = cf.describe(table, keep_suspects=True)
    design = np.column_stack([gap, probe, np.ones(200)])[kept]
    (slope, *_), (squares,), *_ = np.linalg.lstsq(design, error[kept])
    se = np.sqrt(squares / (kept.sum() - 3) * np.linalg.inv(design.T @ design)[0, 0])
    (row,) = description.trial_aftereffect.itertuples()
    assert (row.cue, row.toward, row.n) == ("auditory", "visual", kept.sum())
    assert [row.slope, row.se] == pytest.approx([slope, se])
    assert description.illusions.empty
