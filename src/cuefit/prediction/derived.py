"""Quantities that an observer derives from its parameters, such as the strength of integration."""

from collections.abc import Collection
from math import ceil, log

import jax
import numpy as np

from cuefit.binding.binding import Binding
from cuefit.engines.engine import Engine
from cuefit.engines.select import engine_for
from cuefit.observers.observer import Observer
from cuefit.parameters import Values, suffixed

LEAST_BATCH = 512


def has_derived(engine: Engine) -> bool:
    """Say whether the observer derives anything. Its formulas do not hold for shaped priors or noise."""
    return type(engine.setup.observer).derived is not Observer.derived and not engine.is_shaped


def derived_by_context(binding: Binding, values: np.ndarray) -> dict[str, np.ndarray]:
    """Give each quantity (..., contexts) at the free values (..., parameters)."""
    table, derived = binding.parameters(values), {}
    shape, size = table["lapse"].shape, table["lapse"].size
    # JAX compiles each operation for each size of array, so they come in few sizes.
    padded = LEAST_BATCH * 8 ** max(0, ceil(log(size / LEAST_BATCH, 8)))
    varying = {name: np.pad(value.ravel(), (0, padded - size), "edge") for name, value in table.items()}
    p = Values(binding.definitions.neutral | varying)
    for dimension in binding.setup.dimensions:
        with jax.enable_x64(True):
            own = binding.setup.observer.derived(p.within(dimension), _cues(binding, dimension))
        for name, value in own.items():
            derived[suffixed(name, dimension)] = np.broadcast_to(value, padded)[:size].reshape(shape)
    return derived


def derived_rows(binding: Binding, names: Collection[str]) -> dict[str, np.ndarray]:
    """Give the trials on which each means something: all cues are there, and each parameter acts."""
    rows: dict[str, np.ndarray] = {}
    defined = binding.definitions
    acting = [defined.plays_part(name) for name in defined.varying if defined.declared[name].only_with]
    for dimension in binding.setup.dimensions:
        present = [binding.conditions.present(cue, dimension) for cue in _cues(binding, dimension)]
        own = np.all([*present, *acting], axis=0)[: len(binding.trials.table)]
        rows |= {name: own for name in names if not dimension or name.endswith(f"_{dimension}")}
    return rows


def derived_by_trial(binding: Binding, values: np.ndarray) -> dict[str, np.ndarray]:
    """Give each quantity on each trial, and NaN where it means nothing."""
    derived = derived_by_context(binding, values) if has_derived(engine_for(binding)) else {}
    return {
        name: np.where(rows, derived[name][binding.contexts[0]], np.nan)
        for name, rows in derived_rows(binding, derived).items()
    }


def _cues(binding: Binding, dimension: str) -> list[str]:
    return [signal.cue for signal in binding.setup.signals if signal.dimension == dimension]
