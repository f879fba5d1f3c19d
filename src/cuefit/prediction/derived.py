"""Quantities that an observer derives from its parameters, such as the strength of integration."""

import jax
import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import join_name, spelled
from cuefit.engines.select import engine_for
from cuefit.observers.observer import Observer
from cuefit.parameters import suffixed

MOST_LEVELS = 24


def derived_by_trial(binding: Binding, values: np.ndarray) -> dict[str, np.ndarray]:
    """Give each quantity on each trial. It is NaN if a cue is absent, or a parameter acts on nothing."""
    setup, size, derived = binding.setup, len(binding.trials.table), {}
    if type(setup.observer).derived is Observer.derived or engine_for(binding).is_shaped:
        return {}
    p, declared = binding.by_trial(values), binding.definitions.declared
    acting = [
        binding.definitions.plays_part(name)
        for name in binding.definitions.varying
        if declared[name].only_with
    ]
    for dimension in setup.dimensions:
        cues = [signal.cue for signal in setup.signals if signal.dimension == dimension]
        rows = np.all([*(binding.conditions.present(cue, dimension) for cue in cues), *acting], axis=0)[:size]
        with jax.enable_x64(True):
            for name, value in setup.observer.derived(p.within(dimension), cues).items():
                derived[suffixed(name, dimension)] = np.where(rows, value, np.nan)
    return derived


def derived_by_level(binding: Binding, values: np.ndarray) -> dict[str, float]:
    """One value for each level of the conditions that a quantity varies with, if those are few."""
    derived: dict[str, float] = {}
    for name, by_trial in derived_by_trial(binding, values).items():
        rows = ~np.isnan(by_trial)
        table, series = binding.trials.table[rows], pd.Series(by_trial[rows])
        columns = sorted(binding.definitions.used_columns) if series.nunique() > 1 else []
        for column in list(columns):
            others = [table[other].to_numpy() for other in columns if other != column]
            if others and series.groupby(others, dropna=False).nunique().max() == 1:
                columns.remove(column)
        if not columns:
            if series.nunique() == 1:
                derived[name] = series.iloc[0]
            continue
        levels = series.groupby([table[column].to_numpy() for column in columns], dropna=False)
        if levels.ngroups <= MOST_LEVELS and levels.nunique().max() == 1:
            for level, own in levels:
                derived[join_name(name, tuple(zip(columns, map(spelled, level), strict=True)))] = own.iloc[0]
    return derived
