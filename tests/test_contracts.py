"""What must hold for every registered observer with every task. A new one is tested here unasked."""

import runpy
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from common import near_share, row

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.observers import OBSERVERS, look_up
from cuefit.observers.observer import Observer
from cuefit.optimize.objective import Objective
from cuefit.prediction.evaluate import chances
from cuefit.tasks import TASKS, questions
from cuefit.tasks.confidence import Confidence
from cuefit.tasks.order import ForcedOrder

LEVELS = [-12, -5, 0, 5, 12]
DESIGN = pd.DataFrame(
    [(v, v + gap) for v in (-6, -2, 1, 5) for gap in (-14, -7, -3, 0, 4, 8, 15)],
    columns=["stim_visual", "stim_auditory"],
)
NOISE = {"sigma_visual": 2.5, "sigma_auditory": 4, "prior_mean": 1, "prior_sd": 12, "lapse": 0.04}


NEEDED = {
    "robust-likelihood": {"outlier_sd_visual": cf.Free()},
    "robust-coupling": {"prior_mean": 1, "prior_sd": 12},  # sides alone cannot tell these from the coupling
}
EVERY_RULE_WITH_EVERY_TASK = ("causal", "partitions")


ORDERS = [name for name, task in TASKS.items() if isinstance(task, ForcedOrder)]  # see test_timing.py
SURE = [name for name, task in TASKS.items() if isinstance(task, Confidence)]  # see test_confidence.py
ANY_OBSERVER = [name for name in TASKS if name not in ORDERS + SURE]


def takes_any_cues(observer):
    return not observer.learns and observer.example_signals == Observer.example_signals


def pairings():
    """Other observers take their rules in turn, and the quick tests take one task of each."""
    for place, (name, observer) in enumerate(OBSERVERS.items()):
        for number, task in enumerate(ANY_OBSERVER if takes_any_cues(observer) else []):
            turn = observer.rules[number % len(observer.rules)]
            its_task = number == place % len(ANY_OBSERVER) and not TASKS[task].two_intervals
            for rule in observer.rules if name in EVERY_RULE_WITH_EVERY_TASK else [turn]:
                yield paired(f"{name}-{rule}", task, quick=its_task and rule == turn)
    yield from (paired("gated", task) for task in ANY_OBSERVER)  # a plugin, on the general engine


def paired(name, task, quick=False):
    return pytest.param((name, task), id=f"{name}/{task}", marks=[] if quick else [pytest.mark.slow])


@pytest.fixture(scope="module", autouse=True)
def _with_a_plugin(examples):
    with patch.dict(OBSERVERS):
        runpy.run_path(str(examples / "gated.py"))
        yield


@pytest.mark.slow
@pytest.mark.parametrize(
    "name", [name for name, each in OBSERVERS.items() if not (takes_any_cues(each) or each.judges_order)]
)
def test_observers_with_trials_of_their_own_agree_with_their_simulation(name):
    rules = OBSERVERS[name].rules
    assert cf.check_observer(f"{name}-{rules[-1]}" if len(rules) > 1 else name) is None


@pytest.fixture(scope="module", params=list(pairings()))
def pairing(request):
    """A model with true values, the same to be fitted, and a way to have it answer a design."""
    name, task = request.param
    free = cf.Model(name, NEEDED.get(name.rpartition("-")[0]), judged_cue="auditory")
    if TASKS[task].judges and not look_up(name)[0].judges_sameness:
        with pytest.raises(cf.InputError, match=f'"{name}".*"same"'):
            cf.fit(name, DESIGN.assign(same=1))
        pytest.skip("the pairing is refused by name")
    rated = DESIGN.assign(rating_same=0) if task == "rating" else DESIGN
    space = Binding(free, cf.read_trials(rated)).space
    usual = dict(
        zip((free.name for free in space.parameters), space.to_values(space.starts(1)[0]), strict=True)
    )
    truth = {key: NOISE.get(key, value * 1.1) for key, value in usual.items()}
    model = free.replace(params={**free.params, **truth})
    options = {"levels": LEVELS} if task == "level" else {"response_range": (-40, 40)}

    def run(design, repeats):
        if TASKS[task].two_intervals:
            design = design.assign(test_auditory=design["stim_visual"] / 2 + 1)
        return cf.read_trials(
            cf.simulate(model, design, 5, tasks=task, repeats=repeats, **options), **options
        )

    return model, free, run


@pytest.mark.slow
def test_probabilities_sum_to_one_and_agree_with_simulation(pairing):
    model, _, run = pairing
    trials = run(row(stim_visual=-2, stim_auditory=4), 40_000)
    for column, task in questions(trials).items():
        answers, choices = trials.table[column].to_numpy(), np.array(task.choices(trials, column), float)
        if task.continuous:
            choices = np.linspace(*choices, 8001)[1::2]
        found = chances(model, trials, trials.table.iloc[[0] * len(choices)], column, choices, 5)
        if task.continuous:
            found, answers, choices = 0.02 * found.reshape(40, -1).sum(axis=1), (answers + 40) // 2, range(40)
        assert found.sum() == pytest.approx(1, abs=1e-3)
        assert all(
            near_share(p, answers == choice, slack=5e-4) for p, choice in zip(found, choices, strict=True)
        )


def test_gradients_agree_with_finite_differences(pairing):
    _, free, run = pairing
    objective = Objective(Binding(free, run(DESIGN, 2)))
    point, cases = objective.binding.space.starts(2)[1], objective.cases
    steps = 1e-6 * np.eye(len(point))
    logs, slopes = objective.engine.scores(np.concatenate([[point], point + steps, point - steps]), cases, 2)
    up, down = np.split(logs[1:] @ cases.weights, 2)
    assert slopes[0] @ cases.weights == pytest.approx((up - down) / 2e-6, rel=1e-3, abs=1e-3)


@pytest.mark.slow
def test_parameters_are_recovered(pairing):
    """Some tasks determine few parameters, so the truth must be within what the fit says that it knows."""
    model, free, run = pairing
    trials = run(DESIGN, 60)
    fit = cf.fit(free, trials).record()
    gain = fit.loglik - cf.loglik(model, trials)
    assert fit.diagnostics.converged
    assert -0.1 < gain < 12
    for name, truth in model.params.items():
        estimate = fit.estimates[name]
        margin = 0.6 * (estimate.high - estimate.low)
        assert estimate.low - margin <= truth <= estimate.high + margin, name
    if all(task.continuous for task in questions(trials).values()):
        assert not set(fit.diagnostics.undetermined) & {"sigma_visual", "sigma_auditory", "lapse"}
