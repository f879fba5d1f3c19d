"""Body ownership: the rubber hand, asynchrony, the body models and ratings."""

import body_oracle
import numpy as np
import oracle
import pandas as pd
import pytest
from common import A8, DESIGN, near_share, row
from scipy.special import ndtr

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.config import Config
from cuefit.figures.fit import fit_figures
from cuefit.gallery import ENTRIES
from cuefit.gallery.body import TOUCH, read_outs
from cuefit.optimize.objective import Objective
from cuefit.prediction.evaluate import chances

DOUBTFUL = {
    **{"stim_visual_x": 170, "stim_body_x": 320, "stim_visual_skin": 35, "stim_body_skin": 0},
    **{"stim_visual_t": 85, "stim_body_t": 0, "stim_visual_form": 0.85, "stim_visual_gap": 100},
}
RATINGS = {"rating_slope": 4, "rating_cut": -0.5, **{f"rating_gap_{n}": 0.6 + n / 10 for n in range(2, 7)}}
CUTS = np.cumsum([-0.5, 0.8, 0.9, 1, 1.1, 1.2])


@pytest.mark.slow
def test_the_published_preset_gives_the_published_table_with_finite_gradients():
    distances, delays = [160, 160, 160, 220, 240, 265, 280, 300], [0, np.nan, 500, 0, 0, 0, 0, 0]
    design = pd.concat(map(cf.hand_design, distances, delays), ignore_index=True)
    found = cf.illusion(cf.rubber_hand(), design)
    assert found["ownership"].tolist() == pytest.approx(
        [1, 0.965, 0.001, 0.998, 0.946, 0.483, 0.151, 0.009], abs=0.005
    )
    assert found["drift"][[0, 2]].tolist() == pytest.approx([-160 * 225 / 226, 0], abs=0.3)

    trials = cf.read_trials(
        cf.simulate(cf.rubber_hand(), design, 1, tasks=["resp_body_x", "same"], repeats=5)
    )
    free = {"sigma_body_x": cf.Free(5, 50), "p_common": cf.Free(), "sigma_body_t": cf.Free(5, 80)}
    free |= {"prior_sd_x": cf.Free(1e34, 1e36), "prior_mean_x": 0, "prior_mean_t": 0}
    objective = Objective(
        Binding(cf.rubber_hand().replace(params={**cf.rubber_hand().params, **free}), trials, fitting=True)
    )
    logs, slopes = objective.engine.scores(objective.binding.space.starts(3), objective.cases, 1)
    assert np.isfinite(logs).all()
    assert np.isfinite(slopes).all()
    assert (slopes != 0).any(axis=(0, 2)).all()


def test_trials_with_and_without_stroking_get_panels_of_their_own():
    trials = cf.simulate(
        cf.rubber_hand(), cf.hand_design([160, 260, 300], [0, 500, np.nan]), 1, tasks="same", repeats=40
    )
    figure = fit_figures(cf.rubber_hand(), cf.read_trials(trials), "")["curves"]
    assert sorted(axes.get_title() for axes in figure.axes) == [
        "same: visual + body",
        "same: visual + body, in x only",
    ]


@pytest.mark.slow
def test_the_bodily_preset_and_the_extensions():
    def ownership(design, **options):
        return cf.illusion(cf.rubber_hand("bodily", **options), design)["ownership"].tolist()

    near, late, far = ownership(pd.concat(map(cf.hand_design, [160, 160, 360], [0, 500, 0])))
    assert near > 0.85 > 0.15 > max(late, far)
    aligned, turned = ownership(
        cf.hand_design(stim_visual_posture=[0, 90], stim_body_posture=0), posture=True
    )
    assert aligned > near > 0.01 > turned
    growing = ownership(cf.hand_design(240, [0, 40], n=[1, 10, 100]), strokes="n")
    assert growing[0] < growing[1] < growing[2]
    assert growing[3] > growing[4] > growing[5]
    alone = cf.illusion(cf.rubber_hand(midline=True), row(stim_visual_x=np.nan, stim_body_x=320))
    assert alone["drift"][0] == pytest.approx(-31.5)


def test_asynchrony_has_its_closed_form_and_a_prior_for_each_question():
    params = {
        "sigma_asynchrony": 90,
        "prior_sd": 300,
        "p_common": 0.5,
        "p_common_ownership": 0.85,
        "lapse": 0.1,
    }
    offsets = np.array([-400.0, -100, 0, 200])
    model, design = cf.Model("asynchrony", params), pd.DataFrame({"stim_asynchrony": offsets})
    found = cf.predict(model, design, tasks=["same_ownership", "same_simultaneity"])
    for question, prior in [("ownership", 0.85), ("simultaneity", 0.5)]:
        limit = np.sqrt(
            (2 * np.log(prior / (1 - prior)) + np.log(1 + 300**2 / 90**2)) / (90**-2 - 1 / (90**2 + 300**2))
        )
        inside = ndtr((limit - offsets) / 90) - ndtr((-limit - offsets) / 90)
        assert found[f"p_same_{question}"].to_numpy() == pytest.approx(0.9 * inside + 0.05, abs=1e-6)
    rival = cf.predict(
        cf.Model("asynchrony-criterion", {"sigma_asynchrony": 90, "criterion": limit, "prior_sd": 300}),
        design,
    )
    assert rival["p_same"].to_numpy() == pytest.approx(inside, abs=1e-6)
    assert rival["p_common"][0] == pytest.approx(0.5)

    trials = cf.simulate(model, design, 1, tasks=["same_ownership", "same_simultaneity"], repeats=400)
    fit = cf.fit(cf.Model("asynchrony", {"prior_sd": 300, "p_common_ownership": cf.Free()}), trials).record()
    assert [fit.estimates[name].value for name in params] == pytest.approx(list(params.values()), rel=0.2)
    assert [usual.name for usual in Config().build_models(cf.read_trials(trials))] == ["asynchrony"]
    with pytest.raises(cf.InputError, match='Did you mean "p_common_ownership"'):
        cf.fit(cf.Model("asynchrony", {"p_common_ownrship": cf.Free()}), trials)
    misspelt = {name.replace("ownership", "ownrship"): value for name, value in params.items()}
    with pytest.raises(cf.InputError, match='Did you mean "p_common_ownership"'):
        cf.predict(cf.Model("asynchrony", misspelt), design, tasks="same_ownership")


@pytest.mark.slow
def test_ownership_counts_reach_the_reference_values(shared, examples):
    config = cf.load_config(examples / "ownership.toml")
    trials = cf.read_trials(shared / "data/ownership/counts.csv", **config.reading())
    table = cf.fit(config.build_models(trials), trials).table
    for k, first, total in [
        (6, [-209.87, -145.82, -189.80], -5138.94),
        (8, [-212.34, -146.20, -188.38], -5141.41),
    ]:
        found = table.loc[table["k"] == k, "loglik"]
        assert found[:3].tolist() == pytest.approx(first, abs=0.02)
        assert total - 0.1 < found.sum() < total + 0.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("body-single", "averaging"),
        pytest.param("body-dual", "averaging", marks=pytest.mark.study),
        ("body-dual-feedback", "matching"),
    ],
)
def test_body_models_agree_with_monte_carlo_and_with_their_own_simulation(name, rule):
    model, rng = cf.body_model(f"{name}-{rule}", **RATINGS), np.random.default_rng(0)
    weights, hands, places = body_oracle.observe(
        name, model.params, DOUBTFUL, rng.standard_normal((5, 200_000))
    )
    beliefs = weights[0], weights[0] + weights[2]
    if rule == "matching":
        weights = np.diff(weights.cumsum(axis=0) > rng.random(weights.shape[1]), axis=0, prepend=False)
    hand, place = (weights * hands).sum(axis=0), (weights * places).sum(axis=0)
    expected = {
        "same_ownership": weights[0] > 0.5,
        "same_referral": weights[0] + weights[2] > 0.5,
        "rating_ownership": np.searchsorted(CUTS, 4 * beliefs[0] + rng.standard_normal(len(hand))) == 4,
    }
    found = cf.illusion(model, row(**DOUBTFUL)).iloc[0]
    assert found[["ownership", "referral"]].tolist() == pytest.approx(np.mean(beliefs, axis=1), abs=0.004)
    moments = found[["mean_body_x", "sd_body_x", "mean_body_skin", "sd_body_skin"]].tolist()
    assert moments == pytest.approx([hand.mean(), hand.std(), place.mean(), place.std()], abs=0.3)

    simulated = cf.simulate(
        model, row(**DOUBTFUL), 1, tasks=[*expected, "resp_body_x", "resp_body_skin"], repeats=20_000
    )
    trials = cf.read_trials(simulated)
    for column, hits in expected.items():
        assert near_share(chances(model, trials, trials.table[:1], column, 1.0, 7)[0], hits, slack=0.003)
        assert near_share(hits.mean(), simulated[column] == 1, slack=0.003)
    for column, reports in [("resp_body_x", hand), ("resp_body_skin", place)]:
        edges = np.linspace(*np.quantile(reports, [0.01, 0.99]), 61)
        density = chances(model, trials, trials.table.iloc[[0] * 60], column, (edges[1:] + edges[:-1]) / 2, 6)
        masses = (density * np.diff(edges)).reshape(6, -1).sum(axis=1)
        assert masses == pytest.approx(np.histogram(reports, edges[::10])[0] / len(reports), abs=0.005)
        assert simulated[column].mean() == pytest.approx(reports.mean(), abs=1)


@pytest.mark.slow
@pytest.mark.study
def test_only_the_dual_model_dissociates():
    dual, single = read_outs(cf.body_model()), read_outs(cf.body_model("body-single"))
    high = dual / dual.loc["usual"] > 0.5
    assert high.loc["not a hand"].tolist() == [False, True, False]
    assert high.loc["out of step"].tolist() == [False, False, True]
    assert high.loc["third arm"].tolist() == [False, True, False]
    assert dual.loc["third arm", "ownership"] > 0.1
    assert dual.loc["no touch", "ownership"] > 0.7
    touched = single.drop("no touch")
    assert touched["referral"].tolist() == pytest.approx(touched["ownership"].tolist())
    assert single.loc["out of step", "drift"] < 0.1 * single.loc["usual", "drift"]


@pytest.mark.slow
def test_the_comparison_finds_the_body_model_that_made_the_data(examples):
    config = cf.load_config(examples / "body.toml")
    design = cf.hand_design([60, 160, 320], [0, 500], **TOUCH | {"stim_visual_skin": [-30, 30]})
    design = design.drop(columns="stim_visual_form")
    for name in ("body-single", "body-dual"):
        trials = cf.read_trials(
            cf.simulate(cf.body_model(name), design, 1, tasks=["resp_body_x", "resp_body_skin"], repeats=20)
        )
        fits = cf.fit(config.build_models(trials), trials, starts=2)
        assert fits.ranking["model"][0] == name
        assert fits.record().estimates["sigma_body_x"].value == pytest.approx(40, rel=0.15)


@pytest.mark.slow
@pytest.mark.parametrize("reports", ["separate", "joint"])
def test_ratings_follow_an_ordered_probit_on_the_posterior(reports):
    rng = np.random.default_rng(0)
    x = rng.normal([3, -6], [2, 5], (400_000, 2))
    common, fused, apart = oracle.two_cues(A8, *x.T)
    rated = np.diff(ndtr(CUTS[[2, 3]] - 4 * common[:, None]))[:, 0]
    right = common * ndtr(fused) + (1 - common) * ndtr(apart[1])
    expected = (rated * right).mean() if reports == "joint" else rated.mean() * right.mean()
    model = cf.Model("causal-matching", A8 | RATINGS | {"motor_sd": 1}, reports=reports)
    trials = cf.read_trials(
        row(stim_visual=3, stim_auditory=-6, rating_unity=4, side_auditory=1), ratings=(1, 7)
    )
    assert np.exp(cf.loglik(model, trials)) == pytest.approx(expected, rel=0.02)


def test_a_rating_scale_is_saved_with_its_fit(tmp_path):
    model = cf.Model("asynchrony", {"sigma_asynchrony": 90, "prior_sd": 300, "p_common": 0.7})
    scale = {"rating_slope": 3, "rating_cut": 0.5, "rating_gap_2": 1.5}
    design = cf.read_trials(pd.DataFrame({"stim_asynchrony": np.arange(-400, 401, 100)}), ratings=(1, 3))
    table = cf.simulate(
        model.replace(params={**model.params, **scale}), design, 1, tasks="rating_ownership", repeats=1500
    )
    fits = cf.fit(model, cf.read_trials(table, ratings=(1, 3)))
    assert [fits.record().estimates[name].value for name in scale] == pytest.approx(
        list(scale.values()), abs=0.4
    )
    fits.save(tmp_path / "out")
    loaded = cf.load(tmp_path / "out")
    assert cf.loglik(loaded.fitted_model(), loaded.trials) == pytest.approx(fits.record().loglik, abs=0.1)


@pytest.mark.parametrize(
    ("model", "table", "message"),
    [
        ("body-dual", DESIGN.assign(same=1), "stim_visual_x and stim_body_x"),
        ("body-dual", cf.hand_design().assign(same_agency=1), '"same_ownership", "same_referral"'),
        ("body-dual", cf.hand_design().assign(resp_visual_x=1), 'no percept of "visual_x"'),
        ("body-dual", cf.hand_design(stim_visual_form=7).assign(same=1), "not between 0 and 1"),
        ("asynchrony", DESIGN.assign(same=1), "one stimulus column"),
        ("asynchrony", row(stim_asynchrony=0, rating_ownership=5), "--ratings 1 7"),
    ],
)
def test_what_a_body_model_cannot_answer_is_refused(model, table, message):
    with pytest.raises(cf.InputError, match=message):
        cf.fit(model, pd.concat([table] * 30))


NOT_REPRODUCED = {
    "rubber-hand": ["ownership with priors the size of a body"],
    "ventriloquism": ["slope of the bias of touch (% a degree)", "Nagelkerke's R²"],
}


@pytest.mark.slow
@pytest.mark.parametrize("name", ENTRIES)
def test_the_gallery_reproduces_what_the_docs_say_it_does(name, examples):
    entry = cf.reproduce(name)
    assert entry.table.query("not reproduced")["quantity"].tolist() == NOT_REPRODUCED.get(name, [])
    assert entry.markdown(f"{name}.png") in (examples.parent / "docs/gallery/index.md").read_text(
        encoding="utf-8"
    )


@pytest.mark.parametrize("preset", ["published", "bodily"])
def test_a_preset_fits_only_what_is_freed(preset):
    model = cf.rubber_hand(preset)
    trials = cf.simulate(model, cf.hand_design([0, 100, 200], [0, 60]), 0, tasks="same", repeats=10)
    assert cf.fit(model.replace(params={**model.params, "p_common": cf.Free()}), trials).record().k == 1
