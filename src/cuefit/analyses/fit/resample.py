"""Fitting again to other trials: the bias-corrected percentile bootstrap, and k-fold cross-validation.

The bootstrap follows Efron & Tibshirani (1993), An Introduction to the Bootstrap.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from cuefit.analyses.records import observed_columns
from cuefit.binding.binding import Binding
from cuefit.errors import InputError
from cuefit.optimize.intervals import Z
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions
from cuefit.optimize.search import Optimum, search
from cuefit.prediction.simulate import answered_again
from cuefit.progress import advance
from cuefit.table.trials import Trials
from cuefit.tasks import questions

BOOTSTRAP_TOLERANCE = 0.005  # nats


def bootstrap(
    objective: Objective, optimum: Optimum, ends: np.ndarray, effort: FitOptions
) -> tuple[np.ndarray, np.ndarray]:
    """Return the intervals as points, and the point of each refit. `ends` are of the usual intervals."""
    space, rng = objective.binding.space, np.random.default_rng(effort.seed)
    refits = []
    for other in (_simulated if objective.binding.setup.observer.learns else _resampled)(
        objective, optimum, rng
    ):
        # A search from the estimate alone would stay at its mode, and make the interval too narrow.
        starts = np.array([optimum.point, rng.uniform(*np.clip(ends, optimum.point - 1, optimum.point + 1))])
        depths = optimum.rough_depths if other.origins is objective.origins else optimum.rough_depths.max()
        optima, _ = other.maximise(depths, starts, BOOTSTRAP_TOLERANCE)
        refits.append(optima.points[optima.values.argmax()])
        advance(1 / effort.resamples)
        if len(refits) == effort.resamples:
            break
    points = np.array(refits)
    own = percentiles(points, optimum.point)
    # Resamples cannot show what the data lack: with no lapse among them, every refit would give lapse = 0.
    open_ended = (ends == space.box).any(axis=0)
    return np.where(open_ended, [np.minimum(own[0], ends[0]), np.maximum(own[1], ends[1])], own), points


def percentiles(refits: np.ndarray, estimates: np.ndarray) -> np.ndarray:
    """Return the bias-corrected ends (2, ...) of estimates whose refits lie along the first axis."""
    bias = ndtri(np.clip((1 - np.sign(refits - estimates).mean(axis=0)) / 2, 0.1, 0.9))
    pairs = zip(refits.reshape(len(refits), -1).T, ndtr(2 * bias.reshape(-1, 1) + [-Z, Z]), strict=True)
    return np.array([np.quantile(*pair, method="weibull") for pair in pairs]).T.reshape(2, *estimates.shape)


def _resampled(objective: Objective, _: Optimum, rng: np.random.Generator) -> Iterator[Objective]:
    """Whole trials are drawn, so that answers that depend on each other stay together."""
    trials, origins = objective.binding.trials, objective.origins
    order, counts = _answered_rows(trials), np.zeros(len(trials.table))
    own = trials.counts[order]
    while True:
        counts[order] = rng.multinomial(int(own.sum()), own / own.sum())
        yield objective.on(
            replace(objective.cases, weights=np.bincount(origins.cases, counts[origins.trials]))
        )


def _simulated(objective: Objective, optimum: Optimum, rng: np.random.Generator) -> Iterator[Objective]:
    """The trials of a learner cannot be shuffled, so the fitted model runs them again."""
    binding = objective.binding
    values = np.clip(binding.space.to_values(optimum.point), *binding.space.bounds)
    while True:
        yield _on(binding, answered_again(binding, values, rng))


def cross_validate(objective: Objective, effort: FitOptions) -> float:
    """The log likelihood of each fold's answers, at the best fit to the other folds, summed."""
    binding, trials, total = objective.binding, objective.binding.trials, 0.0
    for held_out in _folds(trials, effort):
        counts = trials.counts - held_out
        answers = {column: np.where(counts > 0, trials.table[column], np.nan) for column in questions(trials)}
        training = _on(binding, answers | ({"count": counts} if "count" in trials.table else {}))
        top = search(training, effort)
        point = _allowing_a_slip(training, top.point)
        seen = top.refined if np.array_equal(point, top.point) else training.refined(point)
        # For a learner, what is left is the probability of the held-out answers given all the others.
        total += objective.refined(point).loglik
        total -= seen.loglik
    return float(total)


def _allowing_a_slip(training: Objective, point: np.ndarray) -> np.ndarray:
    """A fold with no slip gives a lapse rate of 0, under which one held-out slip would decide the score."""
    space, owners = training.binding.space, training.binding.definitions.owners
    least = [(owners[free.name] == "lapse") / (training.cases.weights.sum() + 2) for free in space.parameters]
    values = space.to_values(point)
    raised = np.minimum(np.maximum(values, least), space.bounds[1])
    return np.where((values < least) & (np.array(least) > 0), space.to_point(raised), point)


def _folds(trials: Trials, effort: FitOptions) -> Iterator[np.ndarray]:
    """How many of each row's trials each fold holds. They depend on the trials, and never on the model."""
    assert effort.folds
    order, rng = _answered_rows(trials), np.random.default_rng(effort.seed)
    order = np.sort(order) if effort.blocks else order
    left = trials.counts[order].astype(int)
    if left.sum() < effort.folds:
        raise InputError(f"{left.sum()} trials cannot be split into {effort.folds} folds. Ask for fewer.")
    for size in np.diff(np.linspace(0, left.sum(), effort.folds + 1).round()).astype(int):
        taken = (
            np.diff(np.minimum(left.cumsum(), size), prepend=0)
            if effort.blocks
            else rng.multivariate_hypergeometric(left, size)
        )
        left = left - taken
        yield np.bincount(order, taken, len(trials.table))


def _answered_rows(trials: Trials) -> np.ndarray:
    """The rows that have an answer, sorted by content so that the order of the file makes no difference."""
    table = trials.table.reset_index(drop=True)
    rows = table[table[list(questions(trials))].notna().any(axis="columns")]
    return rows.sort_values(observed_columns(table), kind="stable").index.to_numpy()


def _on(binding: Binding, columns: Mapping[str, np.ndarray]) -> Objective:
    """Give the objective of the same model and space, on trials with some columns replaced."""
    other = Binding(binding.model, binding.trials.imagined(binding.trials.table.assign(**columns)))
    for name in binding.definitions.free.keys() - other.definitions.free.keys():
        raise InputError(f'One fold holds every answer that bears on "{name}". Use other folds, or fix it.')
    other.space = binding.space
    return Objective(other)
