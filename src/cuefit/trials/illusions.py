"""Fission and fusion of counted events, with the d′ of signal detection theory.

Rates of 0 and 1 are kept finite by the log-linear rule (Hautus 1995), which adds half a trial to each answer.
"""

from collections.abc import Iterator
from statistics import NormalDist

import numpy as np
import pandas as pd

from cuefit.table.trials import signal_pairs, signals_of
from cuefit.trials.measures import WHO

MOST_EVENTS = 9
COLUMNS = [*WHO, "cue", "other", "counts", "illusion", "n", "rate", "rate_alone", "d_prime", "criterion"]


def illusions(table: pd.DataFrame) -> pd.DataFrame:
    """How often a count is overstated beside one more of another cue, and understated beside one fewer."""
    rows = []
    for cue, other in signal_pairs(signals := signals_of(table)):
        if f"resp_{cue}" not in table:
            continue
        shown, beside, reports = table[f"stim_{cue}"], table[f"stim_{other}"].fillna(0), table[f"resp_{cue}"]
        if not _are_counts(np.append(shown.dropna(), beside), reports.dropna()):
            continue
        rest = table[[f"stim_{name}" for name in signals if name not in (cue, other)]].fillna(0)
        own = table[[*WHO, "count"]].assign(shown=shown, beside=beside, report=reports)
        for who, trials in own[reports.notna() & (rest == 0).all(axis="columns")].groupby(WHO, sort=False):
            for fewer in range(1, int(shown.max())):
                rows += [
                    (*who, cue, other, f"{fewer} or {fewer + 1}", *row) for row in _between(trials, fewer)
                ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _are_counts(stimuli: np.ndarray, reports: pd.Series) -> bool:
    whole = np.isin(stimuli, range(MOST_EVENTS + 1)).all()
    return bool(whole and 2 in stimuli and reports.isin(range(2 * MOST_EVENTS)).mean() > 0.9)


def _between(trials: pd.DataFrame, fewer: int) -> Iterator[tuple[str, int, float, float, float, float]]:
    """Yield a row for each illusion that confuses `fewer` events with one more, and for the cue alone."""
    more, (weights, shown, beside, reports) = (
        fewer + 1,
        trials[["count", "shown", "beside", "report"]].to_numpy(float).T,
    )

    def errors(own: int, other: int) -> tuple[float, float]:
        cell = weights * ((shown == own) & (beside == other))
        return cell @ ((reports >= more) != (own == more)), cell.sum()

    for name, own, other in (("fission", fewer, more), ("fusion", more, fewer), ("none", fewer, 0)):
        false_alarms, misses = errors(fewer, other), errors(more, other)
        (wrong, n), (wrong_alone, n_alone) = errors(own, other), errors(own, 0)
        detection = _detection(false_alarms, misses) if false_alarms[1] and misses[1] else (np.nan, np.nan)
        if n and other:
            yield name, int(n), wrong / n, wrong_alone / n_alone if n_alone else np.nan, *detection
        elif n and misses[1]:
            yield name, int(n + misses[1]), np.nan, np.nan, *detection


def _detection(false_alarms: tuple[float, float], misses: tuple[float, float]) -> tuple[float, float]:
    """Give d′ and the criterion, from each kind of error and the number of its trials."""
    alarm, miss = (NormalDist().inv_cdf((wrong + 0.5) / (n + 1)) for wrong, n in (false_alarms, misses))
    return -miss - alarm, (miss - alarm) / 2
