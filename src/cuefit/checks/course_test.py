"""Whether a free curve through a learner's reports fits better than the learner does.

A learner of the wrong kind can follow the reports from trial to trial as a random walk. Its residuals then
look plain, though its curve lies far from the data. A curve that is free, with independent noise, shows that
up. If the learner is true, the curve gains at most what its knots gain by chance.
"""

import numpy as np
from scipy.interpolate import BSpline
from scipy.special import chdtrc

from cuefit.binding.binding import Binding
from cuefit.binding.order import changes
from cuefit.checks.deviance import POSITION, Deviance, finding_at
from cuefit.model import Model
from cuefit.prediction.curves import expected_answers
from cuefit.record import Place
from cuefit.tasks import questions
from cuefit.trials.names import of_kind
from cuefit.wording import shown

SHORTEST_PHASE, ANSWERS_A_KNOT, MOST_KNOTS = 8, 5, 200
LAGS = np.unique(
    np.round(np.append(0, 3 * 2.4 ** np.arange(16)))
)  # of knots after a change, where learning is fast
ROUNDS = 5


def course_deviance(binding: Binding, fitted: Model, loglik: float, guess: float) -> Deviance | None:
    """Test a learner's curve, if the trials have one continuous report and a few long phases."""
    trials, asked = binding.trials, questions(binding.trials)
    if (
        not binding.setup.observer.learns
        or len(asked) > 1
        or not all(task.continuous for task in asked.values())
    ):
        return None
    ((column, task),) = asked.items()
    reports = trials.table[column].to_numpy()
    rows, knots = np.flatnonzero(~np.isnan(reports)), _knots(changes(binding))
    if not 2 <= len(knots) <= min(MOST_KNOTS, len(rows) / ANSWERS_A_KNOT):
        return None
    basis = BSpline.design_matrix(rows, np.pad(knots, 1, "edge"), 1).toarray()
    curve, free_loglik = _robust_curve(basis, reports[rows], np.exp(task.log_guess(trials, column)))
    gain, p = free_loglik - loglik, float(chdtrc(len(knots), max(2 * (free_loglik - loglik), 0)))
    if p > 0.05:
        return None

    ((_, predicted),) = expected_answers(Binding.fixed(fitted, trials, conditioned=False), [column])
    gaps = curve - predicted[rows]
    run = np.cumsum(np.diff(np.sign(gaps), prepend=0) != 0)  # of trials on one side of the model's curve
    chosen = run == np.bincount(run, gaps**2).argmax()
    span, gap = rows[chosen][[0, -1]] + 1, gaps[chosen].mean()
    place = Place(column=column, cues=tuple(of_kind(trials.table, "stim")), spans={POSITION: tuple(span)})
    how = f"the answers lie {shown(abs(gap))} {'above' if gap > 0 else 'below'} the model's curve"
    # The random walk hides much of the gain, so the size is at least the share of variance that is missed.
    missed = np.mean(gaps**2) / max(reports[rows].var(), 2 * np.mean(gaps**2))
    excess = max(gain - len(knots) / 2, (loglik - guess) * missed / (1 - missed))
    return Deviance(excess, p, place, finding_at(place, how))


def _knots(changed: np.ndarray) -> np.ndarray:
    starts = np.flatnonzero(changed)
    lengths = np.diff(starts, append=len(changed))
    phases = [
        start + LAGS[length - 1 > LAGS]
        for start, length in zip(starts, lengths, strict=True)
        if length >= SHORTEST_PHASE
    ]
    return np.unique(np.concatenate([[0, len(changed) - 1], *phases]))


def _robust_curve(basis: np.ndarray, reports: np.ndarray, guess: float) -> tuple[np.ndarray, float]:
    """Least squares with lapses, by expectation-maximisation, and its log likelihood."""
    meant = 1.0 * (abs(reports - np.median(reports)) * guess < 2)
    for _ in range(ROUNDS):
        roots = np.sqrt(meant)
        curve = basis @ np.linalg.lstsq(basis * roots[:, None], reports * roots)[0]
        variance = max(np.average((reports - curve) ** 2, weights=meant), (1e-3 / guess) ** 2)
        lapse = max(1 - meant.mean(), 0.5 / len(reports))
        density = (
            (1 - lapse) * np.exp(-((reports - curve) ** 2) / (2 * variance)) / np.sqrt(2 * np.pi * variance)
        )
        meant = density / (density + lapse * guess)
    return curve, float(np.log(density + lapse * guess).sum())
