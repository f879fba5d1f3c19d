"""Posterior predictive checks: each condition's answers, against answers simulated from the posterior."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.model import Plain
from cuefit.prediction.simulate import answered_again
from cuefit.tasks import questions
from cuefit.trials.designs import one_row_a_trial
from cuefit.trials.names import of_kind
from cuefit.wording import as_typed

TRIALS_A_CHECK = 10  # on average, at least
FINEST_BINS = 12


class Check(Plain):
    column: str
    condition: str
    statistic: str  # "mean" or "sd"
    n: int
    observed: float
    predicted: float
    low: float  # 95% of the simulations lie between these
    high: float
    p: float  # the share of simulations above what was observed, counting ties as half


def predictive_checks(binding: Binding, values: np.ndarray, rng: np.random.Generator) -> list[Check]:
    """`values` has a row of free values for each simulation."""
    table = one_row_a_trial(binding.trials, 1).table.reset_index(drop=True)
    experiments = [answered_again(binding, row, rng) for row in values]
    keys = table[
        [*of_kind(table, "stim", "test"), *sorted(of_kind(binding.definitions.used_columns, "condition"))]
    ]
    if binding.setup.observer.learns:
        keys = keys.assign(**{"trial number": np.arange(1, len(table) + 1)})
    checks = []
    for column, task in questions(binding.trials).items():
        given = np.array([table[column], *(each[column] for each in experiments)])
        for condition, rows in _conditions(keys[table[column].notna()]).items():
            statistics = {"mean": given[:, rows].mean(axis=1)}
            if task.on_scale and len(rows) > 1:
                statistics["sd"] = given[:, rows].std(axis=1, ddof=1)
            for statistic, both in statistics.items():
                observed, simulated = both[0], both[1:]
                low, high = np.quantile(simulated, [0.025, 0.975], method="weibull")
                checks.append(
                    Check(
                        column=column,
                        condition=condition,
                        statistic=statistic,
                        n=len(rows),
                        observed=observed,
                        predicted=simulated.mean(),
                        low=low,
                        high=high,
                        p=(np.sign(simulated - observed).mean() + 1) / 2,
                    )
                )
    return checks


def _conditions(keys: pd.DataFrame) -> dict[str, np.ndarray]:
    """The rows of each condition. Numbers are binned, as coarsely as it takes to fill the conditions."""
    for bins in range(FINEST_BINS, 1, -1):
        binned = [_binned(cells, bins) for _, cells in keys.items()]
        groups = keys.groupby(binned, dropna=False)
        if groups.ngroups * TRIALS_A_CHECK <= len(keys):
            break
    return {_label(rows): rows.index.to_numpy() for _, rows in groups}


def _binned(cells: pd.Series, bins: int) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(cells) or cells.nunique() <= bins:
        return cells
    return np.ceil(cells.rank(pct=True) * bins)  # type: ignore[return-value]


def _label(rows: pd.DataFrame) -> str:
    def span(values: Sequence[object]) -> str:
        return " to ".join(dict.fromkeys(map(as_typed, (values[0], values[-1]))))

    present = {str(name): sorted(cells.dropna()) for name, cells in rows.items()}
    return ", ".join(
        f"{name.removeprefix('stim_')} {span(values)}" for name, values in present.items() if values
    )
