"""The prior and the noise that a fit implies, with bands, as a table that a figure has only to draw."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.dual import is_dual, plain
from cuefit.errors import InputError
from cuefit.optimize.intervals import Z
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import ROUGH_DEPTH

VAGUE = 5  # the SD, along the axes of the search, that is left to what the data do not determine


def shapes(binding: Binding, fitted: Mapping[str, float]) -> pd.DataFrame:
    """Columns: `curve`, `condition`, `x`, `value`, and its pointwise 95% band from `low` to `high`.

    The bands carry the covariance of the estimates, as the answers' tangents give it, into each log curve.
    """
    objective = Objective(binding)
    position = binding.space.to_point(np.array([fitted[name] for name in binding.definitions.free], float))
    curves = list(objective.engine.shapes(position))
    if not curves:
        raise InputError(
            f'"{binding.model.label}" has a Gaussian prior and constant noise, so it has no shapes.'
        )
    information = objective.value_and_gradient(position[None], ROUGH_DEPTH).information[0]
    covariance = np.linalg.inv(information + np.eye(len(position)) / VAGUE**2)

    distinct: dict[tuple[str, bytes], tuple[list[dict[str, str]], pd.DataFrame]] = {}
    for condition, name, x, curve in curves:
        valid = plain(curve) > 0
        logs, half = np.log(curve[valid]), 0.0
        if is_dual(logs):
            own = covariance[np.ix_(logs.indices, logs.indices)]
            half = Z * np.sqrt(np.vecdot(logs.tangents.T, logs.tangents.T @ own).clip(0, 1e4))
        value, low, high = (np.exp(plain(logs) + side * half) for side in (0, -1, 1))
        table = pd.DataFrame({"curve": name, "x": x[valid], "value": value, "low": low, "high": high})
        distinct.setdefault((name, value.tobytes()), ([], table))[0].append(condition)
    parts = []  # a curve is named by what its conditions share, and those of some other curve lack
    for (name, _), (conditions, table) in distinct.items():
        labels = [each for (other, _), (listed, _) in distinct.items() if other == name for each in listed]
        telling = [
            value
            for key, value in conditions[0].items()
            if all(each.get(key) == value for each in conditions)
            and any(each.get(key) != value for each in labels)
        ]
        parts.append(table.assign(condition=", ".join(telling)))
    table = pd.concat(parts).sort_values(["curve", "condition"], kind="stable", ignore_index=True)
    return table[["curve", "condition", "x", "value", "low", "high"]]
