"""The prior and the noise that a fit implies, with bands, as a table that a figure has only to draw."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import spelled
from cuefit.dual import Dual, plain
from cuefit.engines.grid.engine import Grid
from cuefit.engines.grid.requirements import reads_of_setting
from cuefit.engines.grid.sums import Sums
from cuefit.errors import InputError
from cuefit.observers.hypotheses import SD_LIMIT
from cuefit.optimize.intervals import Z
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import HIGHEST_ROUGH
from cuefit.parameters import Value
from cuefit.trials.names import of_kind, tidy

POINTS = 241
MARGIN = 0.1  # of the range of the stimuli, on each side
VAGUE = 5  # the SD, along the axes of the search, that is left to what the data do not determine


def shapes(binding: Binding, fitted: Mapping[str, float]) -> pd.DataFrame:
    """Columns: `curve`, `condition`, `x`, `value`, and its pointwise 95% band from `low` to `high`.

    The bands carry the covariance of the estimates, as the answers' slopes give it, into each log curve.
    """
    objective = Objective(binding)
    if not isinstance(grid := objective.integrator, Grid):
        raise InputError(
            f'"{binding.model.label}" has a Gaussian prior and constant noise, so it has no shapes.'
        )
    position = binding.space.to_point(np.array([fitted[name] for name in binding.definitions.free], float))
    information = objective.value_and_gradient(position[None], HIGHEST_ROUGH).information[0]
    covariance = np.linalg.inv(information + np.eye(len(position)) / VAGUE**2)
    point, stimuli = grid.point(position, with_slopes=True), binding.setup.stimuli(binding.trials)

    found: dict[tuple[str, bytes], tuple[list[dict[str, str]], pd.DataFrame]] = {}
    for row, condition in _conditions(grid):
        signature = binding.signature(binding.setup.shown(~np.isnan(stimuli[:, row])))
        for name, x, curve in _curves(grid.sums(point, signature, binding.contexts[0, row], True), stimuli):
            valid = plain(curve) > 0
            logs, half = np.log(curve[valid]), 0.0
            if isinstance(logs, Dual):
                own = covariance[np.ix_(logs.slots, logs.slots)]
                half = Z * np.sqrt(np.vecdot(logs.slopes.T, logs.slopes.T @ own).clip(0, 1e4))
            value, low, high = (np.exp(plain(logs) + side * half) for side in (0, -1, 1))
            table = pd.DataFrame({"curve": name, "x": x[valid], "value": value, "low": low, "high": high})
            found.setdefault((name, value.tobytes()), ([], table))[0].append(condition)
    parts = []  # a curve is named by what its conditions share, and those of some other curve lack
    for (name, _), (conditions, table) in found.items():
        labels = [each for (other, _), (listed, _) in found.items() if other == name for each in listed]
        telling = [
            value
            for key, value in conditions[0].items()
            if all(each.get(key) == value for each in conditions)
            and any(each.get(key) != value for each in labels)
        ]
        parts.append(table.assign(condition=", ".join(telling)))
    table = pd.concat(parts).sort_values(["curve", "condition"], kind="stable", ignore_index=True)
    return table[["curve", "condition", "x", "value", "low", "high"]]


def _conditions(grid: Grid) -> Iterator[tuple[int, dict[str, str]]]:
    """A trial of each setting and each set of cues, with what describes it."""
    binding = grid.binding
    table, shown = binding.trials.table, binding.conditions.shown[:, : len(binding.trials.table)]
    stimuli = of_kind(map(tidy, reads_of_setting(binding.definitions)), "stim")
    columns = sorted({*of_kind(binding.used_columns, "condition"), *stimuli})
    keys = pd.DataFrame([grid.settings[binding.contexts[0]], *shown]).T
    for row in np.flatnonzero(~keys.duplicated().to_numpy() & shown.any(axis=0)).tolist():
        cells = table[columns].iloc[row].dropna()
        words = {str(name): f"{name} {spelled(cell)}" for name, cell in cells.items()}
        yield row, {"": "both cues" if shown[:, row].sum() > 1 else "alone", **words}


def _curves(sums: Sums, stimuli: np.ndarray) -> Iterator[tuple[str, np.ndarray, Value]]:
    low, high = np.nanmin(stimuli), np.nanmax(stimuli)
    margin = MARGIN * (high - low) or 1
    sources = np.linspace(low - margin, high + margin, POINTS)
    for signal, noise in sums.noise.items():
        yield f"noise of {signal.cue}", sources, noise(sources, with_slopes=True)
    for account in sums.accounts:
        for cause, prior in account.causes:
            shared = cause.mean is sums.p.prior_mean and cause.sd is sums.p.prior_sd
            if prior.curve or min(plain(part.scale) for part in prior.parts) < SD_LIMIT:
                name = "prior" if shared else f"prior of {', '.join(cause.loadings)}"
                yield name, sources, prior.density(sources)
    if sums.coupling:
        gaps = np.linspace(*sums.coupling.span, POINTS) * (1 + MARGIN)
        yield "coupling prior", gaps, sums.coupling(gaps)
