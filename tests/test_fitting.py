"""Fits that cannot be fooled: strays, units, order, bounds, and data that says too little."""

import re
from threading import Barrier, BrokenBarrierError

import numpy as np
import oracle
import pandas as pd
import pytest
from common import A8, DESIGN, fit_row, person
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logit

import cuefit as cf
from cuefit.analyses.fit import run
from cuefit.optimize import bhhh
from cuefit.parallel import workers
from cuefit.record import Fit
from cuefit.trials.summary import summarise

MATCHING = "causal-matching"
SIGMAS = ["sigma_visual", "sigma_auditory"]
SIZES = [*SIGMAS, "prior_sd"]


@pytest.fixture(scope="module")
def clean():
    trials = person()
    return trials, fit_row(MATCHING, trials)


def test_the_optimum_is_the_one_that_scipy_finds(clean):
    trials, fit = (
        cf.read_trials(clean[0]),
        fit_row(cf.Model(MATCHING, {"lapse": 0.01, "prior_mean": 0}), clean[0]),
    )
    names = ["p_common", *SIZES]

    def loglik(values):
        return cf.loglik(cf.Model(MATCHING, dict(zip(names, values, strict=True)) | {"lapse": 0.01}), trials)

    found = oracle.best(loglik, [A8[name] for name in names])
    assert fit["loglik"] == pytest.approx(-found.fun, abs=0.01)
    assert list(fit[names]) == pytest.approx(found.x, rel=0.01)


def test_a_normal_sample_gives_the_textbook_numbers():
    reports = np.random.default_rng(0).normal(0, 3, 400)
    model = cf.Model("fusion", {"prior_sd": np.inf, "prior_mean": 0, "lapse": 0})
    fit = fit_row(
        model, cf.read_trials(pd.DataFrame({"stim_x": 0, "resp_x": reports}), response_range=(-20, 20))
    )
    sd = np.sqrt(np.mean(reports**2))
    loglik = -200 * (1 + np.log(2 * np.pi * sd**2))
    assert (fit["n"], fit["k"]) == (400, 1)
    assert list(fit[["sigma_x_lo", "sigma_x", "sigma_x_hi"]]) == pytest.approx(
        sd * np.exp(np.array([-1.96, 0, 1.96]) / 800**0.5), rel=3e-3
    )
    assert list(fit[["loglik", "aic", "bic"]]) == pytest.approx(
        [loglik, 2 - 2 * loglik, np.log(400) - 2 * loglik], abs=0.01
    )
    assert fit["r2"] == pytest.approx(1 - np.exp(2 * (-np.log(40) - loglik / 400)), abs=1e-4)
    assert np.isnan(fit["r2_nagelkerke"])


def test_an_interval_at_a_bound_is_the_profile_interval():
    """Fifty right answers out of fifty: at the upper end, their chance (1 − lapse/2)**50 is 5%."""
    trials = pd.DataFrame({"stim_x": [100], "side": 1, "count": 50})
    fit = fit_row(cf.Model("fusion", {"sigma_x": 1, "prior_sd": np.inf, "prior_mean": 0}), trials)
    assert list(fit[["lapse_lo", "lapse", "lapse_hi"]]) == pytest.approx(
        [0, 0, 2 * (1 - 0.05 ** (1 / 50))], abs=1e-3
    )
    assert fit["r2_nagelkerke"] == pytest.approx(1)
    assert "At a bound: lapse = 0" in fit["warnings"]


def test_copied_answers_do_not_narrow_the_interval():
    once = pd.DataFrame({"stim_a": 0, "stim_b": 0, "resp_a": np.random.default_rng(0).normal(0, 3, 2000)})
    model = cf.Model("segregation", {"sigma_b": "sigma_a", "prior_sd": np.inf, "prior_mean": 0, "lapse": 0})
    widths = [
        np.ptp(fit_row(model, t)[["sigma_a_lo", "sigma_a_hi"]])
        for t in (once, once.assign(resp_b=once["resp_a"]))
    ]
    assert widths[1] == pytest.approx(widths[0], rel=0.06)


@pytest.mark.parametrize("stray", [-24, 40, 999])
def test_one_stray_report_hardly_moves_the_noise(clean, stray):
    trials, before = clean[0].copy(), clean[1]
    position = trials.index[trials["stim_visual"] == (24 if stray < 0 else -12)][0]
    trials.loc[position, "resp_visual"] = stray
    fits = cf.fit(MATCHING, trials)
    assert list(fits.table.loc[0, SIGMAS]) == pytest.approx(list(before[SIGMAS]), rel=0.05)
    assert f"row {position}, resp_visual" in str(fits)
    assert fits.trials.scale("visual").high < 45


@pytest.mark.parametrize("model", ["causal-averaging", "causal-selection", MATCHING])
@pytest.mark.parametrize(("factor", "offset"), [(0.01, 0), (1000, 0), (1, 500)])
def test_units_do_not_matter(clean, model, factor, offset):
    before, after = fit_row(model, clean[0]), fit_row(model, clean[0] * factor + offset)
    assert after["p_common"] == pytest.approx(before["p_common"], abs=1e-5)
    for name in [*SIZES, "prior_sd_hi"]:
        assert after[name] == pytest.approx(factor * before[name], rel=1e-5)
    assert after["prior_mean"] == pytest.approx(factor * before["prior_mean"] + offset, abs=1e-4 * factor)


@pytest.mark.slow
def test_company_order_and_workers_do_not_matter(clean, monkeypatch):
    me, other = clean[0].assign(participant="me"), (3 * person(1)).assign(participant="other")
    numbers = ["loglik", "p_common", "p_common_lo", "lapse_hi", *SIZES]

    def mine(trials, **options):
        return list(cf.fit(MATCHING, trials, **options).table.set_index("participant").loc["me", numbers])

    alone = list(clean[1][numbers])
    assert mine(pd.concat([other, me]), workers=1) == alone
    assert mine(pd.concat([me, other]), workers=2) == alone
    assert mine(pd.concat([me, other]).sample(frac=1, random_state=0)) == pytest.approx(alone, rel=1e-8)
    monkeypatch.setattr(workers, "JOBS_A_PROCESS", 1)
    assert mine(pd.concat([other, me]), workers=2) == alone


@pytest.mark.parametrize("cores", [1, 2])
def test_work_within_a_job_uses_the_idle_workers_and_no_more(cores):
    """The parts of the job pass their barrier only if they all run at once."""

    def meet(parties):
        barrier = Barrier(parties)
        workers.side_by_side(lambda _: barrier.wait(30 if parties <= cores else 0.2), range(parties))
        return Fit(participant="", model="")

    runner = workers.Runner(cores, progress=False)
    assert runner.run("", meet, [(cores,)], Fit, [])
    with pytest.raises(BrokenBarrierError):
        runner.run("", meet, [(cores + 1,)], Fit, [])


def test_counts_stand_for_rows():
    trials = cf.simulate(cf.Model(MATCHING, A8), DESIGN, 0, repeats=20, levels=[-24, -12, 0, 12, 24])
    counted = trials.value_counts(dropna=False).reset_index()
    numbers = ["n", "loglik", "p_common", "p_common_lo", *SIGMAS]
    assert list(fit_row(MATCHING, counted)[numbers]) == pytest.approx(
        list(fit_row(MATCHING, trials)[numbers]), rel=1e-6
    )


def test_very_wide_bounds_give_the_same_optimum(clean):
    wide = cf.Free(6e-6, 1.6e5)
    for params in (dict.fromkeys(SIZES, wide), {"sigma_visual": "base", "base": wide}):
        assert fit_row(cf.Model(MATCHING, params), clean[0])["loglik"] == pytest.approx(
            clean[1]["loglik"], abs=0.01
        )


def test_bounds_hold_and_are_reported(clean):
    fit = fit_row(cf.Model(MATCHING, {"sigma_visual": cf.Free(30, 40)}), clean[0])
    assert list(fit[["sigma_visual", "sigma_visual_lo"]]) == pytest.approx([30, 30])
    assert "sigma_visual = 30" in fit["warnings"]


def test_one_free_parameter_and_none(clean):
    fixed = cf.Model(MATCHING, A8 | {"lapse": 0.01})
    none, one = (
        fit_row(fixed, clean[0]),
        fit_row(fixed.replace(params={**fixed.params, "p_common": cf.Free()}), clean[0]),
    )
    assert (none["k"], none["loglik"]) == (0, cf.loglik(fixed, clean[0]))
    assert one["k"] == 1
    assert one["p_common_lo"] < 0.5 < one["p_common_hi"]


def test_stimuli_that_never_repeat():
    design = pd.DataFrame(np.random.default_rng(0).uniform(-20, 20, (1000, 2)), columns=DESIGN.columns)
    trials = cf.simulate(cf.Model(MATCHING, A8 | {"lapse": 0.1}), design, 0)
    fits = cf.fit(cf.Model(MATCHING, {"lapse": 0.1}), trials)
    assert list(fits.table.loc[0, SIGMAS]) == pytest.approx([2, 5], rel=0.1)
    assert list(fits.figures()) == ["curves"]


@settings(max_examples=15)
@given(st.integers(0, 1000), st.sampled_from([0.001, 0.97, 0.999]))
def test_few_trials_give_intervals_that_hold_the_estimate(seed, p_common):
    fit = fit_row(MATCHING, person(seed, repeats=1, p_common=p_common))
    assert 0 <= fit["p_common_lo"] <= fit["p_common"] <= fit["p_common_hi"] <= 1
    assert logit(fit["p_common_hi"]) - logit(fit["p_common_lo"]) > 1


def test_too_little_data_never_gives_a_confident_number(clean):
    trials = clean[0]
    with pytest.raises(cf.InputError, match="6 free parameters"):
        cf.fit(MATCHING, trials.head(1))
    alone = cf.fit(MATCHING, trials[trials.isna().any(axis="columns")]).record()
    assert "p_common" in alone.diagnostics.undetermined
    assert (alone.estimates["p_common"].low, alone.estimates["p_common"].high) == (0, 1)
    unreported = cf.fit("segregation", trials.drop(columns="resp_auditory"))
    assert set(SIGMAS) & set(unreported.record().diagnostics.undetermined) == {"sigma_auditory"}
    assert re.search(r"sigma_visual +[\d.]+ .*\n +sigma_auditory +[\d.]+\?", str(unreported))
    assert "An estimate marked ? is not determined" in str(unreported)


def test_a_search_that_is_cut_short_says_so(clean, monkeypatch):
    monkeypatch.setattr(bhhh, "MOST_STEPS", 0)
    fits = cf.fit(MATCHING, clean[0])
    assert not fits.table.loc[0, "converged"]
    assert "did not converge" in fits.table.loc[0, "warnings"]
    assert "did not converge" in str(fits)


def test_the_number_of_starts_can_be_set(clean):
    assert len(cf.fit(MATCHING, clean[0], starts=3).record().diagnostics.shortfalls) == 3


def test_one_failure_does_not_lose_the_others(clean):
    trials = pd.concat([clean[0].head(1).assign(participant="brief"), clean[0].assign(participant="whole")])
    fits = cf.fit([MATCHING, "fusion"], trials)
    assert list(fits.table["loglik"].isna()) == [True, True, False, False]
    assert fits.ranking.loc[0, "loglik"] == clean[1]["loglik"]
    assert "Not fitted" in str(fits)


def test_a_checkpoint_is_reused_only_for_the_same_job(clean, tmp_path, monkeypatch):
    first = cf.fit(MATCHING, clean[0], checkpoint=tmp_path)
    monkeypatch.setattr(run, "fit_one", lambda *_: 1 / 0)
    assert cf.fit(MATCHING, clean[0], checkpoint=tmp_path).records == first.records
    for model, trials in [(MATCHING, clean[0] + 1e-9), (cf.Model(MATCHING, {"lapse": 0}), clean[0])]:
        with pytest.raises(ZeroDivisionError):
            cf.fit(model, trials, checkpoint=tmp_path)


def test_levels_and_formulas_are_recovered():
    params = {"sigma_visual[noise=lo]": 1.5, "sigma_visual[noise=hi]": 4, "base": 4, "k": 1.5}
    formula = {"sigma_auditory": "base * k ** present(visual)"}
    design = pd.concat(DESIGN.assign(noise=level) for level in ("lo", "hi"))
    trials = cf.simulate(cf.Model(MATCHING, A8 | params | formula), design, 0, repeats=30)
    free = {"sigma_visual": cf.Free(0.1, 30, by="noise"), "base": cf.Free(1, 30), "k": cf.Free(0.5, 3)}
    fits = cf.fit(cf.Model(MATCHING, free | formula), trials)
    assert list(fits.table.loc[0, [*list(params)[:3], "param_k"]]) == pytest.approx(
        list(params.values()), rel=0.1
    )
    assert fits.table.loc[0, "k"] == 8
    assert cf.loglik(fits.fitted_model(), trials) == pytest.approx(fits.record().loglik, abs=0.05)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"p_common": 1.5}, '"p_common" must be at least 0 and at most 1'),
        ({"sigma_visual": -2}, '"sigma_visual" must be above 0'),
        ({"sigma_visaul": 2}, 'Did you mean "sigma_visual"'),
        ({"p_common": cf.Free(0, 2)}, '"p_common".*2 cannot be one of its bounds'),
        ({"sigma_visual": cf.Free(by="noice")}, 'Unknown column "noice"'),
        ({"sigma_visual[noise=3]": 1}, r'Unknown level "sigma_visual\[noise=3\]"'),
        ({"sigma_visual": cf.Free(by="gappy")}, 'row 0, column "gappy": it is empty'),
        ({"sigma_visual": "sigma_auditory", "sigma_auditory": "sigma_visual"}, "circle"),
        ({"sigma_visual": "bsae * 2", "lapse": 0}, '"bsae"'),
        ({"sigma_visual": "base", "base": cf.Free()}, "needs both bounds"),
        ({"sigma_visual": "noise - 5"}, '"sigma_visual" must be above 0'),
        ({"prior_mean": "stim_visual"}, "never sees the true stimulus"),
        ({"lapse": "resp_visual"}, "which is an answer"),
    ],
)
def test_bad_models_are_refused_by_name(clean, params, message):
    trials = clean[0].assign(noise=2, gappy=[np.nan] + [1] * (len(clean[0]) - 1))
    with pytest.raises(cf.InputError, match=message):
        cf.fit(cf.Model(MATCHING, params), trials)


def test_questions_that_a_model_cannot_answer_are_refused(clean):
    with pytest.raises(cf.InputError, match='"prior_sd" needs a value'):
        cf.loglik(cf.Model("fusion", dict.fromkeys(SIGMAS, 1)), clean[0])
    with pytest.raises(cf.InputError, match=r'"causal".*--judged-cue'):
        cf.fit("causal", DESIGN.assign(side=1))
    with pytest.raises(cf.InputError, match='"motor_sd" is 0'):
        cf.loglik(cf.Model(MATCHING, A8, reports="joint"), clean[0])
    with pytest.raises(cf.InputError, match="up to 4 cues"):
        cf.fit("fusion", clean[0].assign(stim_c=1, stim_d=1, stim_e=1))
    with pytest.raises(cf.InputError, match="a parameter may have 100"):
        cf.fit(cf.Model("fusion", {"lapse": cf.Free(by="trial")}), clean[0].assign(trial=clean[0].index))


def test_columns_that_would_change_a_fit_unseen_are_pointed_out(clean):
    assert "--column duration=stim_duration" in summarise(cf.read_trials(clean[0].assign(stim_duration=50)))
    with pytest.raises(cf.InputError, match=r"rating_owned.*--ratings"):
        cf.fit("fusion", clean[0].assign(rating_owned=7))
