"""Recovery studies, against the sampling theory of a normal SD."""

import numpy as np
import pandas as pd
import pytest
from common import A8, DESIGN, NORMAL, person

import cuefit as cf

ONE_CUE = pd.DataFrame({"stim_x": [0.0]})


@pytest.mark.slow
def test_precision_and_the_trials_needed_follow_the_textbook(tmp_path):
    """The SE of a normal SD is σ/√(2n), so ±0.3 around 3 needs 192 trials."""
    found = cf.recover(
        NORMAL, ONE_CUE, people=39, truth={"sigma_x": 3}, sizes=[75], precision={"sigma_x": 0.3}
    )
    assert found.sizes == [75, 150, 300]
    assert found.trials_needed.loc[0, ["bound", "trials"]].tolist() == ["about", pytest.approx(192, rel=0.06)]
    assert list(found.parameters["rmse"]) == pytest.approx(3 / np.sqrt(2 * np.array(found.sizes)), rel=0.3)
    assert 0.88 < found.parameters["coverage"].mean() < 1
    found.save(tmp_path)
    assert str(cf.load(tmp_path)) == str(found)
    assert len(list((tmp_path / "figures").iterdir())) == 2


@pytest.mark.slow
def test_models_are_told_apart_unless_they_agree():
    def confusion(p_common):
        truth = A8 | {"p_common": p_common, "sigma_visual": (1.5, 3)}
        found = cf.recover(["fusion", "causal-matching"], DESIGN, people=4, repeats=4, truth=truth)
        drawn = found.table.query("parameter == 'sigma_visual'")["truth"]
        assert drawn.between(1.5, 3).all()
        assert drawn.nunique() == 8
        return found.confusion.loc[140].to_numpy().tolist()

    assert confusion(0.5) == [[1, 0], [0, 1]]
    assert confusion(1) == [[1, 0], [1, 0]]


def test_an_easy_target_halves_the_trials():
    found = cf.recover(["fusion", "causal-matching"], DESIGN, people=2, sizes=[70], truth=A8, correct=0.4)
    assert found.sizes == [35, 70]
    assert list(found.trials_needed["bound"]) == ["at most"] * 2
    assert set(found.figures()) == {
        "recovery-fusion",
        "recovery-causal-matching",
        "confusion",
        "trials-needed",
    }


def test_fits_lend_their_estimates_and_their_trials():
    tables = [person(seed, 3 + 2 * seed).assign(participant=seed, hand=seed) for seed in range(2)]
    trials = pd.concat([*tables, tables[0].head(2).assign(participant="brief")])
    params = {"sigma_visual": cf.Free(by="hand"), "sigma_auditory": "2 * base", "base": cf.Free(1, 9)}
    fits = cf.fit(cf.Model("causal-matching", params), trials)
    found = cf.recover(fits, people=4)
    assert not found.failures
    truths = found.table.pivot(index="person", columns="parameter", values="truth")
    assert list(truths["base"]) == list(fits.table["base"][:2]) * 2
    assert list(truths["sigma_visual[hand=1]"].notna()) == [False, True] * 2
    assert cf.recover(fits, people=2).people == found.people[:2]
    assert cf.recover(fits, people=2, seed=1).people != found.people[:2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"truth": {"sigma_y": 1}}, 'Did you mean "sigma_x"'),
        ({"truth": {"sigma_x": -1}}, "must be above 0"),
        ({"truth": {"sigma_x": (1, 2, 3)}}, "truth"),
        ({"precision": {"lapse": 0.1}}, "Unknown free parameter"),
        ({"correct": 0.9}, "two models"),
        ({"criterion": "loo"}, "Unknown criterion"),
        ({"people": 0}, "people"),
        ({"repeats": 1}, "cannot determine"),
    ],
)
def test_bad_studies_are_refused(options, message):
    with pytest.raises(cf.InputError, match=message):
        cf.recover(NORMAL, ONE_CUE, **{"repeats": 50, "people": 2} | options)


@pytest.mark.slow
def test_a_task_brings_its_own_parameters():
    model = cf.Model("causal-matching", A8 | {"lapse": 0.01})
    design = cf.read_trials(DESIGN.dropna(), ratings=(1, 3))
    found = cf.recover(model, design, tasks="rating", repeats=40, people=2, truth={"rating_slope": 3})
    assert list(found.table.query("parameter == 'rating_slope'")["estimate"]) == pytest.approx(
        [3, 3], rel=0.3
    )
