"""A trial that was run still teaches when its answer is filtered out."""

import numpy as np
import pandas as pd
import pytest

import cuefit as cf

LEARNER = cf.Model("kalman", {"retention": cf.Free()})


@pytest.fixture(scope="module")
def reaches():
    rng, aim, rows = np.random.default_rng(0), 0.0, []
    for number, rotation in enumerate(np.repeat([0, 20, -20, 20, -20, 0], 40), start=1):
        reach = aim + rng.normal(0, 1)
        rows.append((number, rotation, reach, rng.random()))
        aim -= 0.2 * (reach + rotation)
    return pd.DataFrame(rows, columns=["trial", "rotation", "reach", "rt"])


@pytest.mark.parametrize("columns", [["trial", "rotation", "reach", "rt"], ["rotation", "reach", "rt"]])
def test_filtering_a_reach_is_blanking_it(reaches, columns):
    filtered = cf.read_trials(reaches[columns], where="rt<0.85")
    blanked = reaches.assign(reach=reaches["reach"].where(reaches["rt"] < 0.85))
    fits = cf.fit(LEARNER, filtered)
    assert fits.record().loglik == pytest.approx(cf.fit(LEARNER, blanked).record().loglik)
    assert cf.loglik(fits.fitted_model(), filtered) == pytest.approx(fits.record().loglik, abs=0.05)
    assert (len(filtered.table), len(fits.states())) == ((reaches["rt"] < 0.85).sum(), 240)
    assert fits.table["kalman_gain"][0] == pytest.approx(0.2, abs=0.015)


def test_rows_that_are_no_trials_of_the_sequence_stay_out(tmp_path):
    lines = [
        "participant,screen,trial,rotation,reach",
        "a,practice,1,5,1",
        "a,practice,2,5,1",
        "a,welcome,,Press a key,",
        "a,fixation,1,0,",
        "a,main,1,0,1",
        "a,slow,2,30,timeout",
        "a,main,3,30,2",
        "b,slow,1,30,3",
    ]
    (tmp_path / "trials.csv").write_text("\n".join(lines))
    as_run = cf.read_trials(tmp_path / "trials.csv", where="screen=main").as_run.table
    assert as_run[["trial", "rotation", "resp_reach"]].fillna(-1).to_numpy().tolist() == [
        [1, 0, 1],
        [2, 30, -1],
        [3, 30, 2],
    ]


def test_the_config_of_a_result_names_nobody_who_was_left_out(reaches):
    both = pd.concat([reaches.assign(who="a"), reaches.assign(who="A Name")])
    trials = cf.read_trials(both, columns={"participant": "who"}, where=["who!=A Name", "rt<0.85"])
    config = cf.fit(LEARNER, trials).config
    assert "rt<0.85" in config
    assert "A Name" not in config
