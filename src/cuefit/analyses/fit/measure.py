"""The read-outs of one fit, with their intervals and their differences between conditions."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cuefit.analyses.fit.resample import percentiles
from cuefit.binding.binding import Binding
from cuefit.binding.conditions import join_name
from cuefit.engines.select import engine_for
from cuefit.errors import InputError
from cuefit.model import Model
from cuefit.optimize.functions import correlations_of, difference_intervals, function_intervals
from cuefit.optimize.intervals import Region
from cuefit.optimize.objective import Objective
from cuefit.prediction.readouts import Readouts
from cuefit.record import Difference, Estimate
from cuefit.table.trials import Trials


class Measured(NamedTuple):
    estimates: dict[str, Estimate]
    meanings: dict[str, str]
    differences: tuple[Difference, ...]


def require_readouts(models: Sequence[Model], trials: Trials) -> None:
    """Refuse a formula that none of its models can work out. One that some can is given for those."""
    faults: dict[tuple[str, str], InputError] = {}
    met: set[tuple[str, str]] = set()
    for model in (model for model in models if model.readouts):
        for name, own in trials.by_participant.items():
            if met >= {*model.readouts.items()}:
                break
            try:
                binding = Binding(model.of(name), own)
            except InputError:  # which this participant's fit will report
                continue
            space = binding.space
            unmet = Readouts(engine_for(binding), space.to_values(space.starts(2)[1])).unmet
            met |= {formula for formula in model.readouts.items() if formula[0] not in unmet}
            faults = {(readout, model.readouts[readout]): fault for readout, fault in unmet.items()} | faults
    for formula in faults.keys() - met:
        raise faults[formula]


def measure_readouts(
    objective: Objective, point: np.ndarray, region: Region | None, refits: np.ndarray | None
) -> Measured:
    """`region` is None if nothing was fitted, and `refits` are the points of any bootstrap."""
    space = objective.binding.space
    near = np.clip(space.to_values(point), *space.bounds)
    readouts = Readouts(objective.engine, near, (objective.cases, objective.origins))
    if not readouts.quantities:
        return Measured({}, {}, ())
    values, gradients = readouts.near()
    ends, correlations = np.array([values, values]), np.eye(len(values))
    if region:
        ends = function_intervals(region, readouts.linearised, values, gradients)
        correlations = correlations_of(region, gradients)
    gaps = difference_intervals(values, ends, correlations)
    if refits is not None and np.isfinite(draws := readouts(space.to_values(refits))).all(axis=0).any():
        sound = np.flatnonzero(np.isfinite([values, *draws]).all(axis=0))
        own, draws = values[sound], draws[:, sound]
        ends[:, sound] = percentiles(draws, own)
        gaps[:, sound[:, None], sound] = percentiles(draws[..., None] - draws[:, None], own[:, None] - own)
    lows, highs = np.minimum(ends[0], values), np.maximum(ends[1], values)
    estimates = {
        name: Estimate(value=value, low=low, high=high)
        for name, value, low, high in zip(readouts.names, values, lows, highs, strict=True)
    }
    differences = tuple(
        Difference(
            readout=second.base,
            level=join_name("", second.level)[1:-1],
            versus=join_name("", first.level)[1:-1],
            estimate=Estimate(
                value=float(values[j]) - float(values[i]), low=gaps[0, j, i], high=gaps[1, j, i]
            ),
        )
        for (i, first), (j, second) in combinations(enumerate(readouts.quantities), 2)
        if first.base == second.base and gaps[0, j, i] != gaps[1, j, i]
    )
    return Measured(estimates, readouts.meanings, differences)
