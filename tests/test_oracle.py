"""The likelihood and the predictions against plain NumPy and closed forms."""

import numpy as np
import oracle
import pandas as pd
import pytest
from common import A8, DESIGN, RULES, chance, near_share, person, row
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import log_ndtr, ndtr
from scipy.stats import norm

import cuefit as cf

# p_common, and the ratio of the two SDs
CORNERS = [(0.001, 3), (0.999, 3), (0.5, 20), (0.98, 20), (0.3, 1 / 20), (0.15, 1)]


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("kind", ["sharp", "motor", "levels", "levels and motor"])
def test_two_cues_at_random_and_extreme_parameters(rule, kind):
    rng = np.random.default_rng([RULES.index(rule), len(kind)])
    for p_common, ratio in CORNERS:
        sd = rng.uniform(2, 4)
        p = {"p_common": p_common, "sigma_visual": sd / ratio**0.5, "sigma_auditory": sd * ratio**0.5}
        p |= {
            "prior_mean": rng.uniform(-5, 5),
            "prior_sd": rng.uniform(4, 40),
            "lapse": rng.uniform(0.001, 0.05),
        }
        p |= {"gain_visual": rng.uniform(0.8, 1.2), "shift_auditory": rng.uniform(-2, 2)}
        p |= {"motor_sd": rng.uniform(0.3, 2)} if "motor" in kind else {}
        options = {"levels": [-15, -6, -2, 0, 5, 14]} if "levels" in kind else {"response_range": (-45, 45)}
        stimuli = {"stim_visual": [-3, 9, 2, np.nan], "stim_auditory": [-2, -4, np.nan, 6]}
        # The answers come from another observer, so that the tails count too.
        other = cf.Model("causal-matching", p | {"p_common": 0.5, "lapse": 0.05})
        table = cf.simulate(other, pd.DataFrame(stimuli), rng, repeats=8, **options)
        found = cf.loglik(cf.Model(f"causal-{rule}", p), cf.read_trials(table, **options))
        assert found == pytest.approx(oracle.loglik(rule, p, table, **options), abs=0.1), p


@settings(max_examples=30)
@given(st.floats(0.1, 20), st.floats(0.1, 20), st.floats(-0.9, 0.9), st.floats(-300, 300), st.floats(0, 3))
def test_fusion_is_a_normal_density_even_far_in_its_tails(first, second, rho, report, motor):
    covariance = np.array([[first**2, rho * first * second], [rho * first * second, second**2]])
    weights = np.linalg.solve(covariance, np.ones(2))
    mean, sd = weights @ [3, -1] / weights.sum(), np.sqrt(1 / weights.sum() + motor**2)
    params = {
        "sigma_visual": first,
        "sigma_auditory": second,
        "rho": rho,
        "motor_sd": motor,
        "prior_sd": np.inf,
    }
    trials = cf.read_trials(
        row(stim_visual=3, stim_auditory=-1, resp_auditory=report), response_range=(-9, 9)
    )
    assert cf.loglik(cf.Model("fusion", params), trials) == pytest.approx(
        norm.logpdf(report, mean, sd), rel=1e-7, abs=1e-7
    )


@pytest.mark.parametrize("stimulus", [-200, -30, -1, 0.5, 40])
def test_side_is_a_cumulative_normal_even_far_in_its_tails(stimulus):
    model = cf.Model("fusion", {"sigma_visual": 2, "prior_sd": np.inf, "side_bias": 1})
    found = cf.loglik(model, row(stim_visual=stimulus, side=1))
    assert found == pytest.approx(log_ndtr((stimulus - 1) / 2), rel=1e-5, abs=1e-9)


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(("p_common", "twin"), [(1, "fusion"), (0, "segregation")])
def test_causal_inference_at_its_limits(rule, p_common, twin):
    trials, params = person(), {name: A8[name] for name in A8 if name != "p_common"} | {"lapse": 0.02}
    found = cf.loglik(cf.Model(f"causal-{rule}", params | {"p_common": p_common}), trials)
    assert found == pytest.approx(cf.loglik(cf.Model(twin, params), trials), abs=1e-3)


def test_predictions_of_linear_observers_are_exact():
    params = {"sigma_visual": 2, "sigma_auditory": 4, "prior_sd": 10, "prior_mean": 1, "gain_auditory": 1.5}
    design = pd.DataFrame(
        {"stim_visual": [5, np.nan, np.nan], "stim_auditory": [-2, 4, np.nan]}, index=[7, 8, 9]
    )
    found = cf.predict(cf.Model("fusion", params), design)
    both, alone = 1 / 4 + 1 / 16 + 1 / 100, 1 / 16 + 1 / 100
    assert list(found.index) == [7, 8, 9]
    assert list(found["mean_auditory"][:2]) == pytest.approx(
        [(5 / 4 - 3 / 16 + 0.01) / both, (6 / 16 + 0.01) / alone], rel=1e-12
    )
    assert list(found["sd_auditory"][:2]) == pytest.approx(
        [(1 / 4 + 1 / 16) ** 0.5 / both, 1 / 4 / alone], rel=1e-12
    )
    assert found["mean_visual"][1:].isna().all()


@pytest.mark.slow
def test_a_prior_of_1e35_loses_nothing():
    """The rubber hand of Samad (2016), chapter 2."""
    params = {
        "p_common": 0.5,
        "sigma_visual_x": 1,
        "sigma_body_x": 15,
        "sigma_visual_t": 20,
        "sigma_body_t": 20,
    }
    model = cf.Model("causal", params | {"prior_sd_x": 1e35, "prior_sd_t": 1e35})
    design = pd.DataFrame({"stim_visual_x": 0, "stim_body_x": [160, 160, 160, 240, 265, 280]})
    design = design.assign(stim_visual_t=[0, np.nan, 0, 0, 0, 0], stim_body_t=[0, np.nan, 500, 0, 0, 0])
    found = cf.predict(model, design)["posterior_common"]
    assert list(found) == pytest.approx([1, 0.965, 0.001, 0.946, 0.483, 0.151], abs=0.005)


def test_switching_mixes_the_cues_by_reliability():
    model = cf.Model("switching", {"sigma_visual": 1, "sigma_auditory": 2})
    found = chance(model, {"stim_visual": 0, "stim_auditory": 5, "resp_visual": 3}, response_range=(-9, 9))
    assert found == pytest.approx(0.8 * norm.pdf(3, 0, 1) + 0.2 * norm.pdf(3, 5, 2), rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("fixed-criterion", 3),
        ("fixed-criterion-dprime", 3 * 5**0.5),
        ("fixed-criterion-kl", np.sqrt((4 * 3 + 2 - 4 - 1 / 4) / (1 + 1 / 4))),
    ],
)
def test_a_fixed_criterion_cuts_the_measured_gap(name, limit):
    model = cf.Model(name, {"sigma_visual": 1, "sigma_auditory": 2, "criterion": 3, "prior_sd": 9})
    found = cf.predict(model, row(stim_visual=0, stim_auditory=4))["p_same"].item()
    assert found == pytest.approx(ndtr((limit - 4) / 5**0.5) - ndtr((-limit - 4) / 5**0.5), abs=1e-6)


def test_log_scale_gives_a_lognormal_and_webers_law():
    model = cf.Model("fusion", {"sigma_size": 0.2, "prior_sd": np.inf}, log_scale=True)
    found = chance(model, {"stim_size": 50, "resp_size": 60}, response_range=(1, 99))
    assert found == pytest.approx(norm.pdf(np.log(60), np.log(50), 0.2) / 60)
    predicted = cf.predict(model, pd.DataFrame({"stim_size": [5, 50], "test_size": [6, 60]}))
    assert list(predicted["mean_size"]) == pytest.approx(np.array([5, 50]) * np.exp(0.02))
    assert list(predicted["p_chose_test"]) == pytest.approx([ndtr(np.log(1.2) / 0.2 / 2**0.5)] * 2)


def test_weber_noise_is_true_noise_and_the_assumed_sd_sets_the_weights():
    params = {
        "sigma_visual": 1,
        "weber_visual": 0.1,
        "assumed_sigma_visual": 3,
        "sigma_auditory": 4,
        "prior_sd": np.inf,
    }
    found = cf.predict(cf.Model("fusion", params), row(stim_visual=-10, stim_auditory=0)).iloc[0]
    assert (found["mean_visual"], found["sd_visual"]) == pytest.approx((-6.4, np.hypot(0.64 * 2, 0.36 * 4)))


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_known_coordinates_change_nothing_but_the_units(rule):
    trials = person().assign(resp_visual=np.nan)
    moved = trials.assign(
        stim_auditory=3 * trials["stim_auditory"] + 7, resp_auditory=3 * trials["resp_auditory"] + 7
    )
    frame = {"frame_scale_auditory": 3, "frame_origin_auditory": 7, "sigma_auditory": 15}
    found = cf.loglik(cf.Model(f"causal-{rule}", A8 | frame), moved) + moved[
        "resp_auditory"
    ].count() * np.log(3)
    assert found == pytest.approx(cf.loglik(cf.Model(f"causal-{rule}", A8), trials), abs=0.02)


def test_conditions_ties_and_formulas_equal_separate_models():
    easy, hard = person(1, sigma_visual=1), person(2, sigma_visual=4)
    both = pd.concat([easy.assign(noise=1), hard.assign(noise=2)])
    both.loc[both["stim_visual"].isna(), "noise"] = np.nan

    def loglik(trials, **params):
        return cf.loglik(
            cf.Model("causal-matching", A8 | params), cf.read_trials(trials, response_range=(-45, 45))
        )

    expected = pytest.approx(loglik(easy, sigma_visual=1) + loglik(hard, sigma_visual=4), abs=0.02)
    assert loglik(both, **{"sigma_visual[noise=1]": 1, "sigma_visual[noise=2.0]": 4}) == expected
    assert (
        loglik(both, **{"sigma_visual[noise=1]": 1, "sigma_visual[noise=2]": "4 * sigma_visual[noise=1]"})
        == expected
    )
    assert loglik(both, sigma_visual="base * noise ** 2", base=1) == expected
    assert (
        loglik(both.replace({"noise": {1: "lo", 2: "hi"}}), sigma_visual="where(noise == 'hi', 4, 1)")
        == expected
    )


SIZE = 400_000
THREE = {"sigma_a": 1.5, "sigma_b": 3, "sigma_c": 2, "prior_mean": 1, "prior_sd": 7}
GROUPINGS = [(0, 0, 0), (0, 0, 1), (0, 1, 0), (0, 1, 1), (0, 1, 2)]
# name, parameters, stimuli, true noise, and the oracle's hypotheses
WORLDS = {
    "three cues": (
        "causal",
        THREE | {"p_common": 0.4},
        {"a": 0, "b": 5, "c": -2},
        np.diag([1.5, 3, 2]) ** 2,
        [
            (w, np.ones(3), 49 * oracle.grouping(*g))
            for w, g in zip([2, 1.5, 1.5, 1.5, 2.25], GROUPINGS, strict=True)
        ],
    ),
    "free weights": (
        "partitions",
        THREE | {"weight_a_b_c": 3, "weight_a_b": 0.5, "weight_a_c": 2, "weight_b_c": 0.2},
        {"a": 0, "b": 5, "c": -2},
        np.diag([1.5, 3, 2]) ** 2,
        [
            (w, np.ones(3), 49 * oracle.grouping(*g))
            for w, g in zip([3, 0.5, 2, 0.2, 1], GROUPINGS, strict=True)
        ],
    ),
    "space and time": (
        "causal",
        {
            "p_common": 0.6,
            "sigma_v_x": 1,
            "sigma_a_x": 3,
            "sigma_v_t": 40,
            "sigma_a_t": 20,
            "prior_sd_x": 8,
            "prior_sd_t": 200,
        },
        {"a_x": 4, "v_x": -1, "a_t": 70, "v_t": 0},
        np.diag([3, 1, 20, 40]) ** 2,
        [
            (w, np.zeros(4), np.diag([8, 8, 200, 200]) ** 2 @ oracle.grouping(*g))
            for w, g in [(0.6, (0, 0, 1, 1)), (0.4, range(4))]
        ],
    ),
    "own priors and correlation": (
        "causal",
        {
            "p_common": 0.5,
            "sigma_a": 2,
            "sigma_b": 3,
            "rho": 0.6,
            "prior_sd": 6,
            "prior_mean_a": -3,
            "prior_sd_b": 12,
        },
        {"a": 1, "b": 6},
        np.array([[4, 3.6], [3.6, 9]]),
        [(0.5, np.zeros(2), 36 * np.ones((2, 2))), (0.5, np.array([-3, 0]), np.diag([36, 144]))],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("world", "rule"),
    [
        pytest.param(world, rule, marks=[] if rule == RULES[place % 3] else [pytest.mark.study])
        for place, world in enumerate(WORLDS)
        for rule in RULES
    ],
)
def test_richer_worlds_against_monte_carlo(world, rule):
    name, params, stimuli, noise, hypotheses = WORLDS[world]
    rng = np.random.default_rng(1)
    x = rng.multivariate_normal(list(stimuli.values()), noise, SIZE)
    percepts, same = oracle.observe(rule, hypotheses, x, noise, rng)
    model, first = cf.Model(f"{name}-{rule}", params), next(iter(stimuli))
    cells = {f"stim_{signal}": value for signal, value in stimuli.items()}

    predicted = cf.predict(model, row(**cells)).iloc[0]
    assert near_share(predicted["p_same"], same, slack=0.003)
    for signal, values in zip(stimuli, percepts.T, strict=True):
        assert predicted[f"mean_{signal}"] == pytest.approx(values.mean(), abs=0.015 * values.std())
        assert predicted[f"sd_{signal}"] == pytest.approx(values.std(), rel=0.015)
    for report in np.quantile(percepts[:, 0], [0.15, 0.5, 0.85]):
        density = chance(model, cells | {f"resp_{first}": report}, response_range=(-50, 50))
        assert density == pytest.approx(np.mean(abs(percepts[:, 0] - report) < 0.08) / 0.16, rel=0.06)


@pytest.mark.slow
def test_four_cues_against_monte_carlo():
    rng, sds, stimuli = np.random.default_rng(2), np.array([1, 2, 1.5, 3]), [0, 2, -3, 1]
    labels = [g for g in np.ndindex(4, 4, 4, 4) if all(g[i] <= max(g[:i], default=-1) + 1 for i in range(4))]
    assert len(labels) == 15
    # Ewens' formula at p_common = 1/2: the product of (size − 1)! over the groups
    weights = [np.prod([[1, 1, 2, 6][size - 1] for size in np.bincount(g)]) for g in labels]
    hypotheses = [(w, np.zeros(4), 25 * oracle.grouping(*g)) for w, g in zip(weights, labels, strict=True)]
    percepts, _ = oracle.observe(
        "matching", hypotheses, rng.normal(stimuli, sds, (SIZE, 4)), np.diag(sds**2), rng
    )
    params = {f"sigma_{cue}": sd for cue, sd in zip("abcd", sds, strict=True)} | {
        "p_common": 0.5,
        "prior_sd": 5,
    }
    cells = {f"stim_{cue}": s for cue, s in zip("abcd", stimuli, strict=True)}
    assert near_share(
        chance(cf.Model("causal-matching", params), cells | {"side_b": 1}), percepts[:, 1] > 0, slack=0.005
    )


@pytest.mark.slow
@pytest.mark.parametrize("rule", [RULES[0], *(pytest.param(x, marks=pytest.mark.study) for x in RULES[1:])])
def test_joint_and_two_interval_answers_against_monte_carlo(rule):
    rng, noise = np.random.default_rng(3), np.diag([4.0, 25])
    hypotheses = [(0.5, np.zeros(2), 225 * oracle.grouping(*g)) for g in [(0, 0), (0, 1)]]

    def observe(*stimuli):
        percepts, same = oracle.observe(
            rule, hypotheses, rng.multivariate_normal(stimuli, noise, SIZE), noise, rng
        )
        return percepts + rng.normal(0, 1, percepts.shape), same

    (reports, same), (tests, _) = observe(1, 9), observe(6, 4)
    model = cf.Model(f"causal-{rule}", A8 | {"motor_sd": 1}, reports="joint", judged_cue="auditory")
    cells = {"stim_visual": 1, "stim_auditory": 9}
    for answer in (0, 1):
        density = chance(model, cells | {"resp_auditory": 4, "same": answer}, response_range=(-45, 45))
        assert near_share(
            0.3 * density, (abs(reports[:, 1] - 4) < 0.15) & (same == answer), slack=0.003 * density
        )
    both = chance(model, cells | {"resp_visual": 0, "resp_auditory": 6}, levels=[-6, 0, 6, 12])
    assert near_share(both, (abs(reports - [0, 6]) < 3).all(axis=1), slack=0.002)
    larger = chance(model, cells | {"test_visual": 6, "test_auditory": 4, "chose_test": 1})
    assert near_share(larger, tests[:, 1] > reports[:, 1], slack=0.002)


@pytest.mark.parametrize("rule", RULES)
def test_joint_simulation_shares_one_measurement(rule):
    design = DESIGN.dropna().query("stim_visual == stim_auditory == 0")
    rng, noise = np.random.default_rng(4), np.diag([4.0, 25])
    hypotheses = [(0.5, np.zeros(2), 225 * oracle.grouping(*g)) for g in [(0, 0), (0, 1)]]
    percepts, _ = oracle.observe(rule, hypotheses, rng.multivariate_normal([0, 0], noise, SIZE), noise, rng)
    for reports, expected in {"joint": np.corrcoef(percepts.T)[0, 1], "separate": 0}.items():
        table = cf.simulate(cf.Model(f"causal-{rule}", A8, reports=reports), design, 0, repeats=40_000)
        assert table["resp_visual"].corr(table["resp_auditory"]) == pytest.approx(expected, abs=0.025)
