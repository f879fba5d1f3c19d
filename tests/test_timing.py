"""Temporal order, simultaneity and recalibration, against plain NumPy and published fits."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.optimize.objective import Objective

STIMULI = np.array([-400, -200, -100, -50, 0, 50, 100, 200, 400.0])
DESIGN = pd.DataFrame({"stim_asynchrony": STIMULI})
SHIFT, LAPSE, GUESS, UP, DOWN = -25, 0.04, 0.7, 90, 40
SIGMA = np.hypot(UP, DOWN)
TIMING = {"sigma_asynchrony": SIGMA, "shift_asynchrony": SHIFT, "lapse": LAPSE}
SKEW = {"skew": (UP - DOWN) / (UP + DOWN)}
CAUSAL = {"p_common": 0.58, "common_sd": 65, "prior_sd": 226, "prior_mean": -48}
PAIRS = {"pairs": 250, "pair_asynchrony": "adaptor", "row_weight": 0}


def noise(name, rng, size):
    if name.endswith("skewed"):
        return rng.exponential(UP, size) - rng.exponential(DOWN, size)
    return rng.normal(0, SIGMA, size)


def causal(m, p):
    """Give the probability of one cause, and the estimates under one cause and under two."""
    accounts = (p["p_common"], 0, p["common_sd"]), (1 - p["p_common"], p["prior_mean"], p["prior_sd"])
    one, two = (prior * stats.norm.pdf(m, mean, np.hypot(sd, SIGMA)) for prior, mean, sd in accounts)
    return one / (one + two), *(mean + (m - mean) / (1 + (SIGMA / sd) ** 2) for _, mean, sd in accounts)


def summed_chances(name, p):
    """Sum the density of the measurement over the steps of a fine grid that give each answer."""
    e = np.arange(-1500, 1500, 0.02) + 0.01
    skewed = np.exp(np.where(e > 0, -e / UP, e / DOWN)) / (UP + DOWN)
    mass = 0.02 * (skewed if name.endswith("skewed") else stats.norm.pdf(e, 0, SIGMA))
    m = STIMULI[:, None] + SHIFT + e
    belief, _, judged = (abs(m) < p["criterion"], m, m) if "criterion" in p else causal(m, p)
    answers = np.where(belief > 0.5, 0, np.sign(judged))
    return [(answers == answer) @ mass for answer in (-1, 0, 1)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("timing-criterion", {"criterion": 110}),
        ("timing-causal-skewed", CAUSAL | SKEW),
        ("timing-causal-skewed", CAUSAL | SKEW | {"common_sd": 300}),  # "simultaneous" lies outside
        ("timing-causal-skewed", CAUSAL | SKEW | {"p_common": 0.05}),  # and here nowhere
    ],
)
def test_all_three_questions_agree_with_a_sum_and_with_simulation(name, params):
    model = cf.Model(name, {**TIMING, **params, "guess_bias": GUESS})
    negative, together, positive = summed_chances(name, params)
    trials = cf.simulate(model, DESIGN, 0, tasks=["order", "order-forced", "same"], repeats=3000)
    shares = {
        ("order", -1): (1 - LAPSE) * negative + LAPSE / 3,
        ("order", 0): (1 - LAPSE) * together + LAPSE / 3,
        ("order", 1): (1 - LAPSE) * positive + LAPSE / 3,
    }
    for column, other, chance in (("same", 0, together), ("order_forced", -1, positive + GUESS * together)):
        shares[column, 1] = (1 - LAPSE) * chance + LAPSE / 2
        shares[column, other] = 1 - shares[column, 1]
    total = 0
    for (column, answer), share in shares.items():
        counts = (trials[column] == answer).groupby(trials["stim_asynchrony"]).sum().to_numpy()
        assert (abs(counts / 3000 - share) < 4.5 * np.sqrt(share * (1 - share) / 3000)).all()
        total += counts @ np.log(share)
    assert cf.loglik(model, trials) == pytest.approx(total, abs=0.05)


def test_an_order_without_zeros_is_a_forced_choice():
    model = cf.Model("timing-criterion", {**TIMING, "criterion": 110, "guess_bias": GUESS})
    forced = cf.simulate(model, DESIGN, 1, tasks="order-forced", repeats=50)
    plain = forced.rename(columns={"order_forced": "order"})
    assert cf.loglik(model, plain) == cf.loglik(model, forced)
    assert set(cf.simulate(model, plain, 2)["order"]) == {-1, 1}
    chances = cf.predict(model, plain, tasks="order")
    assert (chances["p_order_-1"] + chances["p_order_1"]).to_numpy() == pytest.approx(1)


@pytest.mark.slow
def test_one_model_recovers_a_person_from_forced_choices_and_simultaneity():
    rng, stimuli = np.random.default_rng(3), np.tile(STIMULI, 300)
    m, asked = stimuli + SHIFT + noise("skewed", rng, len(stimuli)), rng.random(len(stimuli)) < 0.5
    order = np.where(abs(m) < 110, np.where(rng.random(len(m)) < GUESS, 1, -1), np.sign(m))
    answers = {"order": np.where(asked, order, np.nan), "same": np.where(asked, np.nan, abs(m) < 110)}
    fits = cf.analyse(pd.DataFrame({"stim_asynchrony": stimuli, **answers}), workers=1)
    assert fits.winner == "timing-criterion-skewed"
    estimates = fits.record(model=fits.winner).estimates
    truth = {"sigma_asynchrony": SIGMA, "shift_asynchrony": SHIFT, "criterion": 110, "guess_bias": GUESS}
    for name, value in (truth | SKEW).items():
        width = estimates[name].high - estimates[name].low
        assert estimates[name].low - width / 4 < value < estimates[name].high + width / 4, name


def learned(name, p, adaptors, rng):
    """Give the bias of 3,000 learners after 250 pairs at each adaptor."""
    bias = np.zeros((3000, len(adaptors)))
    for _ in range(250):
        m = adaptors + SHIFT + bias + noise(name, rng, bias.shape)
        if "causal" in name:
            belief, one, two = causal(m, p)
            pull = belief * one + (1 - belief) * two - m
        elif "criterion" in name:
            pull = -m * (abs(m) > p["criterion"])
        else:
            pull = -m * np.exp(-(((m - SHIFT) / SIGMA) ** 2) / 2)
        bias = (bias + p["rate"] * pull) / (1 + p["rate"] * (SIGMA / p.get("bias_sd", np.inf)) ** 2)
    return bias


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("recalibration-causal", {**CAUSAL, "rate": 0.005}),
        ("recalibration-criterion-skewed", {"criterion": 110, "rate": 0.01, **SKEW}),
        ("recalibration-contingent", {"criterion": 110, "rate": 0.01, "bias_sd": 100}),
    ],
)
def test_exposure_teaches_what_it_teaches_simulated_learners(name, params):
    adaptors = np.array([-700, -200, 0, 100, 300.0])
    biases = learned(name, params, adaptors, np.random.default_rng(4))
    design = pd.DataFrame({"stim_asynchrony": 0.0, "adaptor": adaptors})
    states = cf.states(cf.Model(name, TIMING | params | PAIRS), design)
    assert states["state_shift"].to_numpy() == pytest.approx(biases.mean(axis=0), abs=0.7)
    assert states["state_shift_sd"].to_numpy() == pytest.approx(biases.std(axis=0), rel=0.06, abs=0.05)


def sessions(adaptors):
    """Give 40 unanswered pairs and then a few tests for each adaptor."""
    return pd.concat(
        pd.DataFrame(
            {"stim_asynchrony": [*[adaptor] * 40, *STIMULI], "is_pair": [1] * 40 + [0] * len(STIMULI)}
        ).assign(session=session, adaptor=adaptor)
        for session, adaptor in enumerate(adaptors)
    ).reset_index(drop=True)


@pytest.mark.slow
def test_pairs_that_are_rows_teach_as_pairs_that_are_not():
    name, p = "recalibration-criterion", TIMING | {"criterion": 110, "rate": 0.02}
    as_rows = cf.Model(name, p | {"row_weight": "is_pair"}, reset="session")
    as_count = cf.Model(name, p | PAIRS | {"pairs": 40}, reset="session")
    design = sessions([300, -300] * 400)
    tests = design.query("is_pair == 0")
    expected = cf.predict(as_count, tests[:18], tasks="order")["p_order_1"].to_numpy()
    assert expected[7] < 0.5 < expected[16]
    for model, shown in ((as_count, tests), (as_rows, design)):
        trials = cf.simulate(model, shown, 5)
        seen = (trials.query("is_pair == 0")["order"] == 1).to_numpy().reshape(400, -1).mean(axis=0)
        assert (abs(seen - expected) < 4.5 * np.sqrt(expected * (1 - expected) / 400)).all()
    trials = trials[:490].assign(order=trials["order"].where(trials["is_pair"] == 0))
    assert cf.loglik(as_rows, trials) == pytest.approx(cf.loglik(as_count, trials.dropna()), abs=1e-6)


@pytest.mark.slow
def test_the_gradient_passes_through_pairs_and_rows():
    trials = sessions([300, -100]).assign(order=lambda x: np.sign(x["stim_asynchrony"]) * (x.index % 3 > 0))
    params = {"pairs": 30, "pair_asynchrony": "adaptor", "bias_sd": cf.Free(by="session")}
    model = cf.Model("recalibration-criterion", params, reset="session")
    objective = Objective(Binding(model, cf.read_trials(trials)))
    point = objective.binding.space.starts(2)[1]
    steps = 1e-6 * np.eye(len(point))
    seen = objective.value_and_gradient(np.concatenate([[point], point + steps, point - steps]), 1)
    assert seen.gradients[0] == pytest.approx(np.subtract(*np.split(seen.values[1:], 2)) / 2e-6, rel=1e-4)


def test_what_cannot_be_an_order_is_refused_with_a_remedy():
    stimuli = np.tile(STIMULI, 40)
    trials = pd.DataFrame(
        {"stim_asynchrony": stimuli, "order": np.sign(stimuli), "block": np.arange(360) // 180}
    )
    with pytest.raises(
        cf.InputError, match=r'"asynchrony" does not judge temporal order.*"timing-criterion"'
    ):
        cf.fit("asynchrony", trials)
    with pytest.raises(cf.InputError, match="looks reversed"):
        cf.read_trials(trials.assign(order=-trials["order"]))
    with pytest.raises(cf.InputError, match=r"only 0 and 1.*order:0=-1"):
        cf.read_trials(trials.assign(order=1 * (stimuli > 0)))
    with pytest.raises(cf.InputError, match=r"never 0 where block is 1.*order_forced"):
        cf.read_trials(trials.assign(order=np.where(abs(stimuli) < 80, trials["block"], trials["order"])))


def test_describe_has_all_three_answers():
    trials = pd.DataFrame({"stim_asynchrony": [-100] * 4 + [100] * 4, "order": [-1, -1, -1, 0, 0, 0, 1, -1]})
    shares = cf.describe(trials).answers.pivot_table("mean", "answer", "value").to_numpy()
    assert shares.tolist() == [[0.75, 0.25], [0, 0.25], [0.25, 0.5]]


@pytest.mark.slow
def test_the_example_matches_the_published_fits(shared, examples):
    folder = shared / "data/temporal-order"
    trials = cf.read_trials(pd.read_csv(folder / "trials.csv").query("participant == 7"))
    published = pd.read_csv(folder / "published-fits.csv").query("participant == 7").set_index("model")
    models = cf.load_config(examples / "temporal-order.toml").build_models(trials)
    for fit in cf.fit(models, trials, workers=1).table.itertuples():
        assert fit.k == published["k"][fit.model]
        assert fit.loglik > published["loglik"][fit.model] - 0.5
