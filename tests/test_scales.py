"""Telling levels from continuous reports, and matching what a user writes to what the trials hold."""

import numpy as np
import pandas as pd
import pytest
from common import A8, DESIGN, POSITIONS, fit_row, person

import cuefit as cf

MODEL = cf.Model("causal-matching", A8)
SIGMAS = ["sigma_visual", "sigma_auditory"]


def pressed(levels, repeats=12):
    return cf.simulate(MODEL, DESIGN, 0, repeats=repeats, levels=levels)


@pytest.mark.parametrize("stray", [2, -11, 40, 999])
def test_a_stray_among_buttons_is_a_lapse_and_no_new_level(stray):
    trials = pressed(POSITIONS)
    trials.loc[0, "resp_visual"] = stray
    fits = cf.fit(MODEL.name, trials)
    assert fits.trials.scale("visual").levels == tuple(POSITIONS)
    assert fits.record().diagnostics.likely_lapses[0].place == "DataFrame, row 0"
    assert fits.table.loc[0, "sigma_auditory"] == pytest.approx(
        fit_row(MODEL.name, pressed(POSITIONS))["sigma_auditory"], rel=0.05
    )


def test_a_long_row_of_positions_is_levels():
    trials = pressed(range(-45, 46, 4))
    assert len(cf.read_trials(trials).scale("visual").levels) > 15
    assert list(fit_row(MODEL.name, trials)[SIGMAS]) == pytest.approx([2, 5], rel=0.15)


def test_rounding_error_makes_no_levels_of_its_own():
    counts = pressed(POSITIONS) / 12
    tenths = (counts * 0.1).assign(resp_auditory=(counts["resp_auditory"] + 3) * 0.1 - 0.3)
    assert fit_row("fusion", tenths)["loglik"] == pytest.approx(fit_row("fusion", counts)["loglik"], abs=0.01)


def test_one_cue_on_buttons_and_one_continuous():
    trials = cf.read_trials(person().assign(resp_auditory=pressed(POSITIONS)["resp_auditory"]))
    assert (trials.scale("visual").levels, trials.scale("auditory").levels) == ((), tuple(POSITIONS))


def test_repeating_a_table_does_not_turn_its_reports_into_levels():
    assert cf.simulate(MODEL, person().head(4), 0, repeats=100)["resp_visual"].nunique() == 400


def test_each_dimension_can_have_its_range():
    params = {"sigma_a_x": 2, "sigma_a_t": 30, "prior_sd_x": np.inf, "prior_sd_t": np.inf}
    design = cf.factorial({"a_x": [-10, 10], "a_t": [-200, 200], "b_x": [np.nan]}, alone=False)
    trials = cf.simulate(cf.Model("fusion", params | {"sigma_b_x": 1}), design, 0, repeats=20)
    assert cf.read_trials(trials, response_range={"t": (-500, 500)}).scale("a_t").high == 500
    with pytest.raises(cf.InputError, match='"resp_a_t" lies outside the range'):
        cf.fit("fusion", cf.read_trials(trials, response_range=(-45, 45)))


def noise(cells, **params):
    model = cf.Model("fusion", {"prior_sd": np.inf, **params})
    return list(cf.predict(model, pd.DataFrame({"stim_x": 0, "g": cells}))["sd_x"].round(9))


def test_levels_and_words_match_as_a_user_expects():
    assert noise(["low", "High"], sigma_x="where(g == 'high', 2, 1)") == [1, 2]
    assert (
        noise([False, True], sigma_x="1 + g")
        == noise([False, True], sigma_x=1, **{"sigma_x[g=1]": 2})
        == [1, 2]
    )
    assert noise([0, 0.1 * 3], sigma_x=1, **{"sigma_x[g=0.3]": 2}) == [1, 2]
    assert noise(["1", "01", "a"], sigma_x=1, **{"sigma_x[g=01]": 2}) == [1, 2, 1]
    assert noise(["low"], **{"sigma_x[g=low]": 1, "sigma_x[g=high]": 2}) == [1]


@pytest.mark.parametrize(
    "params", [{"sigma_x": "where(g == 'hgih', 2, 1)"}, {"sigma_x": 1, "sigma_x[g=hgih]": 2}]
)
def test_a_misspelt_level_or_word_is_refused(params):
    with pytest.raises(cf.InputError, match="hgih"):
        noise(["low", "high"], **params)


def test_odd_level_names_survive_a_round_trip():
    fits = cf.fit(cf.Model("fusion", {"lapse": cf.Free(by="g")}), person().assign(g="a, b=[c]"))
    assert cf.loglik(fits.fitted_model(), fits.trials) == pytest.approx(fits.record().loglik)


def test_a_model_of_two_cues_takes_a_design_with_one_but_no_misspelling():
    design = pd.DataFrame({"stim_visual": [0.0]})
    assert cf.predict(MODEL, design)["sd_visual"].item() == pytest.approx(2 * 225 / 229)
    with pytest.raises(cf.InputError, match='Did you mean "sigma_visual"'):
        cf.predict(MODEL.replace(params=A8 | {"sigma_visaul": 1}), design)


def test_a_flat_prior_has_no_mean_to_fit():
    assert fit_row(cf.Model("fusion", {"prior_sd": np.inf}), person())["k"] == 3
