"""The deviance of a fit from a saturated model, and the answers that add most to it.

Answers are counted by cell and category, against the counts that the fit expects. The categories of a report
are ranges of its quantile residual (Dunn & Smyth 1996), found by its rank among simulated answers. Fine cells
find a local miss, and coarse ones a faint miss that is spread out, so several partitions are tried.
"""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, gammaln, xlogy

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import spelled
from cuefit.circle import mean_angle, wrapped
from cuefit.model import Model
from cuefit.optimize.objective import Objective
from cuefit.optimize.rank import conditions_of
from cuefit.prediction.simulate import replicates
from cuefit.record import Place
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import questions
from cuefit.tasks.task import Task
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import ORDER, of_kind, subject_of
from cuefit.trials.reaching import REACH
from cuefit.wording import listed, shown

QUANTILES = np.array([0, 0.05, 0.25, 0.5, 0.75, 0.95, 1])  # twentieths, and so whole ranks
DRAWS, FEWEST_DRAWS, MOST_DRAWS = 30_000, 20, 2000  # in all, and for one condition
MOST_BINS, ANSWERS_A_CELL = 15, 10
POSITION = "trial no."  # counted in the order run


class Answers(NamedTuple):
    """The answers in one column. The first axis of each array runs over them."""

    column: str
    task: Task
    rows: np.ndarray
    counts: np.ndarray
    observed: np.ndarray  # (answers, categories), as shares
    expected: np.ndarray
    errors: np.ndarray  # what the task plots of the answer, less its predicted mean
    sds: np.ndarray  # that are predicted
    inflation: np.ndarray  # of the variance of a count, as answers to one condition share their draws


class Deviance(NamedTuple):
    excess: float  # in nats: what a saturated model would gain, less what it would gain by chance
    p: float
    place: Place
    finding: str


def deviance(objective: Objective, fitted: Model) -> Deviance:
    """Give the deviance under the partition with the surest excess. Its p allows for all that were tried."""
    binding, answers = objective.binding, _categorised(objective, fitted)
    keys = _keys(binding.trials, sorted(of_kind(binding.used_columns - {ORDER}, "condition")))
    crossed = [name for name in keys if name in binding.trials.table]
    if not binding.setup.observer.learns:
        del keys[POSITION]
    cues = distinct_columns(binding.conditions.shown[:, : len(binding.trials.table)])[1]
    numbered = {
        name: np.unique(pd.factorize(x, sort=True)[0], return_inverse=True)[1] for name, x in keys.items()
    }
    partitions = list(dict.fromkeys([(), *((name,) for name in keys), tuple(crossed)]))
    tests = []
    for names in partitions:
        cells = [
            _cells(cues[each.rows], [numbered[name][each.rows] for name in names], each) for each in answers
        ]
        terms = [_by_cell(each, cell) for each, cell in zip(answers, cells, strict=True)]
        total, by_chance, variance = np.concatenate(terms, axis=1).sum(axis=1)
        scale = max(variance / 2 / max(by_chance, 1e-9), 1)  # Satterthwaite's
        p = float(chdtrc(max(by_chance / scale, 1), total / scale))
        tests.append(((total - by_chance) / 2, np.sqrt(variance) / 2, p, names, cells, terms))
    excess, _, _, names, cells, terms = max(tests, key=lambda test: test[0] - 2 * test[1])
    number = int(np.argmax([(term[0] - term[1]).max() for term in terms]))
    worst, chosen = answers[number], cells[number] == (terms[number][0] - terms[number][1]).argmax()
    place = _place(binding.trials, worst.column, worst.rows[chosen], {name: keys[name] for name in names})
    p = min(1.0, len(tests) * min(test[2] for test in tests))
    return Deviance(max(excess, 0), p, place, finding_at(place, _how(worst, chosen)))


def rows_at(place: Place, trials: Trials) -> np.ndarray:
    """Which of one participant's trials have the answers of `place`."""
    table = trials.table
    keys = _keys(trials, of_kind(place.spans.keys() & set(table), "condition"))
    stimuli = of_kind(table, "stim")
    cued = (table[stimuli].notna() == np.isin(stimuli, place.cues)).all(axis="columns")
    rows = np.asarray(cued & table[place.column].notna())
    for name, span in place.spans.items():
        values = keys[name]
        rows = rows & (values == span if isinstance(span, str) else (values >= span[0]) & (values <= span[1]))
    return rows


def _keys(trials: Trials, conditions: Sequence[str]) -> dict[str, np.ndarray]:
    """What the cells may go by."""
    table, parts = trials.table, split_signals(trials.signals)
    keys = {name: table[name].to_numpy() for name in [*of_kind(table, "stim", "test"), *conditions]}
    for first, second in combinations(parts, 2):
        if parts[first][1] == parts[second][1]:
            gaps = wrapped(keys[f"stim_{second}"] - keys[f"stim_{first}"], trials.period)
            keys[f"{second} - {first}"] = gaps.astype(np.float32).astype(float)  # so that equal ones are
    return keys | {POSITION: np.arange(1.0, len(table) + 1)}


def _categorised(objective: Objective, fitted: Model) -> list[Answers]:
    trials, asked = objective.binding.trials, questions(objective.binding.trials)
    answered = trials.table[list(asked)].notna().to_numpy().T
    condition = distinct_columns(np.concatenate([conditions_of(objective), answered]))[1]
    first = np.unique(condition, return_index=True)[1]
    count = int(np.clip(DRAWS // len(first) // 20 * 20, FEWEST_DRAWS, MOST_DRAWS)) - 1
    # One answer's distribution is the same with joint reports. A learner's depends on what the filter saw.
    model = fitted if objective.binding.setup.observer.learns else fitted.replace(reports="separate")
    once = Binding.fixed(model, trials.imagined(trials.table.iloc[first]))
    draws = replicates(once, count, np.random.default_rng(0))
    return [
        _answers(trials, column, np.flatnonzero(given), condition[given], draws[column].T)
        for column, given in zip(asked, answered, strict=True)
    ]


def _answers(trials: Trials, column: str, rows: np.ndarray, which: np.ndarray, draws: np.ndarray) -> Answers:
    """`draws` has shape (conditions, draws), and `which` has the condition of each of the `rows`."""
    used, which = np.unique(which, return_inverse=True)
    draws, given, counts = draws[used], trials.table[column].to_numpy(float)[rows], trials.counts[rows]
    task, size = questions(trials)[column], draws.shape[1]
    scale = trials.scale(subject_of(column)) if task.on_scale else None
    # Angles are ranked and averaged on the turn about the mean of their condition's draws.
    period = scale.period if scale else None
    centres = mean_angle(draws, period) if period else np.zeros(len(draws))
    plotted = task.plotted(around := wrapped(draws, period, centres[:, None]))
    errors = task.plotted(wrapped(given, period, centres[which])) - plotted.mean(axis=1)[which]
    if scale:  # a stray code would carry the mean of its cell away
        given, errors = scale.settled(given), np.where(scale.outside(given), 0, errors)
    if scale and scale.is_fine:
        given = wrapped(given, period, centres[which])
        # A report that ties with some draws is spread over their ranks. Complex numbers sort by both parts.
        ordered = (np.arange(len(used))[:, None] + 1j * np.sort(around)).ravel()
        slack = 1e-6 * (scale.high - scale.low) + scale.rounded * scale.width / 4
        low, high = (
            (np.searchsorted(ordered, which + 1j * (given + side * slack)) - which * size + (side > 0))[
                :, None
            ]
            for side in (-1, 1)
        )
        observed = np.diff(np.clip(QUANTILES * (size + 1), low, high)) / (high - low)
        expected = np.broadcast_to(np.diff(QUANTILES), observed.shape)
    else:
        choices = np.array(task.choices(trials, column))
        observed = np.eye(len(choices))[abs(given[:, None] - choices).argmin(axis=1)]
        shares = np.column_stack([(draws == choice).sum(axis=1) for choice in choices]) + 0.1
        expected = (shares / shares.sum(axis=1, keepdims=True))[which]
    inflation = 1 + np.bincount(which, counts)[which] / size
    return Answers(
        column, task, rows, counts, observed, expected, errors, plotted.std(axis=1)[which], inflation
    )


def _cells(cues: np.ndarray, keys: Sequence[np.ndarray], answers: Answers) -> np.ndarray:
    """The cell of each answer. Keys with many values are binned, coarsely enough to fill the cells."""
    shares = []
    for key in keys:
        sizes = np.bincount(key, answers.counts)
        shares.append((np.count_nonzero(sizes), ((sizes.cumsum() - sizes / 2) / sizes.sum())[key]))
    for bins in (MOST_BINS, 9, 6, 4, 3, 2):
        cell = cues
        for key, (distinct, share) in zip(keys, shares, strict=True):
            binned = key if distinct <= bins else (share * bins).astype(int)
            cell = pd.factorize(cell * (binned.max() + 1) + binned, sort=True)[0]
        if (cell.max() + 1) * ANSWERS_A_CELL <= answers.counts.sum():
            break
    return np.asarray(cell if keys else pd.factorize(cues, sort=True)[0])


def _by_cell(answers: Answers, cell: np.ndarray) -> np.ndarray:
    """Each cell's deviance, and the mean and variance that it has if the model is true."""
    sizes = np.bincount(cell, answers.counts)
    observed, expected = (
        np.array([np.bincount(cell, answers.counts * shares) for shares in each.T])
        for each in (answers.observed, answers.expected)
    )
    inflation = np.bincount(cell, answers.counts * answers.inflation) / sizes
    by_chance = np.maximum(_poisson_deviance(expected).sum(axis=0) - _poisson_deviance(sizes), 0) * inflation
    return np.array(
        [2 * xlogy(observed, observed / expected).sum(axis=0), by_chance, 2 * by_chance * inflation]
    )


_MEANS, _COUNTS = np.geomspace(1e-4, 60, 60), np.arange(150.0)[:, None]
_CHANCES = np.exp(xlogy(_COUNTS, _MEANS) - _MEANS - gammaln(_COUNTS + 1))
_MEAN_DEVIANCES = 2 * (_CHANCES * xlogy(_COUNTS, _COUNTS / _MEANS)).sum(axis=0)


def _poisson_deviance(means: np.ndarray) -> np.ndarray:
    """The expected deviance of a count. It is 1 only where the count is large."""
    return np.asarray(np.interp(means, _MEANS, _MEAN_DEVIANCES))


def _place(trials: Trials, column: str, rows: np.ndarray, keys: Mapping[str, np.ndarray]) -> Place:
    spans: dict[str, tuple[float, float] | str] = {}
    for name, values in keys.items():
        if pd.isna(own := values[rows]).any():
            continue
        if own.dtype.kind in "fiu":
            spans[name] = own.min(), own.max()
        elif len(set(own)) == 1:
            spans[name] = own[0]
    cues = [name for name in of_kind(trials.table, "stim") if pd.notna(trials.table[name].iloc[rows[0]])]
    return Place(column=column, cues=tuple(cues), spans=spans)


def _how(answers: Answers, chosen: np.ndarray) -> str:
    counts, errors = answers.counts[chosen], answers.errors[chosen]
    mean = np.average(errors, weights=counts)
    spread, predicted = (
        np.sqrt(np.average(x**2, weights=counts)) for x in (errors - mean, answers.sds[chosen])
    )
    if answer := answers.task.counted:
        return (
            f'"{answer}" is {100 * abs(mean):.0f} points {"commoner" if mean > 0 else "rarer"} than predicted'
        )
    if abs(mean) > 1.4 * abs(spread - predicted):  # whichever costs more log likelihood
        return f"the answers lie {shown(abs(mean))} {'above' if mean > 0 else 'below'} the prediction"
    if abs(spread - predicted) > 0.15 * predicted:
        return f"the answers have an SD of {shown(spread)}, where {shown(predicted)} is predicted"
    return "the answers' distribution has another shape than predicted"


def finding_at(place: Place, how: str) -> str:
    words = ["reach" if place.column == REACH else place.column]
    if place.column != REACH and not place.spans.keys() >= set(place.cues):
        alone = " alone" if len(place.cues) == 1 else ""
        words[0] += f" with {listed(map(subject_of, place.cues))}{alone}"
    for name, span in place.spans.items():
        ends = [spelled(span)] if isinstance(span, str) else dict.fromkeys(map(shown, span))
        words.append(f"{name.removeprefix('stim_')} {' to '.join(ends)}")
    return f"{words[0]}{' at ' if words[1:] else ''}{', '.join(words[1:])}: {how}"
