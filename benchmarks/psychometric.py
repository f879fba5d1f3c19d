"""One psychometric function, beside psignifit: python benchmarks/psychometric.py

It needs the `benchmark` extra. Both fit a cumulative normal with equal lapses at its two ends, and give a 95%
interval for its 50% point. Times are CPU seconds in a running Python, and the first call's is given apart.
"""

import time
import warnings

import numpy as np
import pandas as pd
import psignifit
from scipy.stats import norm

import cuefit as cf

LEVELS, REPEATS, PEOPLE = np.linspace(-10, 10, 9), 40, 12


def timed(function, *arguments):
    start = time.process_time()
    return *function(*arguments), time.process_time() - start


def ours(rights):
    sides, counts = np.repeat([1, -1], len(LEVELS)), np.append(rights, REPEATS - rights)
    trials = pd.DataFrame({"stim_x": np.tile(LEVELS, 2), "side": sides, "count": counts})
    pse = cf.analyse(trials[counts > 0], workers=1, progress=False).record().estimates["pse"]
    return pse.value, pse.low, pse.high


def theirs(rights):
    data = np.column_stack([LEVELS, rights, np.full(len(LEVELS), REPEATS)])
    with warnings.catch_warnings(action="ignore"):
        result = psignifit.psignifit(data, sigmoid="norm", experiment_type="equal asymptote")
    return result.parameter_estimate["threshold"], *result.confidence_intervals["threshold"]["0.95"]


if __name__ == "__main__":
    rng, rows = np.random.default_rng(0), []
    for _ in range(PEOPLE):
        rights = rng.binomial(REPEATS, 0.02 + 0.96 * norm.cdf(LEVELS, rng.uniform(-2, 2), rng.uniform(2, 4)))
        rows.append([*timed(ours, rights), *timed(theirs, rights)])
    columns = ["pse", "lo", "hi", "seconds", "threshold", "its_lo", "its_hi", "its_seconds"]
    table = pd.DataFrame(rows, columns=columns)
    print(table.round(3).to_string())
    print(f"Within psignifit's interval: {table.pse.between(table.its_lo, table.its_hi).sum()} of {PEOPLE}.")
    gaps = abs(table.pse - table.threshold) / (table.its_hi - table.its_lo)
    print(f"The largest gap is {gaps.max():.1%} of its width.")
    later = table[["seconds", "its_seconds"]][1:].median()
    print(f"Median seconds after the first: cuefit {later.seconds:.3f}, psignifit {later.its_seconds:.3f}.")
