"""What an observer may know: never the true stimulus, but on a grid how its noise depends on a source."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import spelled
from cuefit.binding.definitions import Definitions
from cuefit.errors import InputError, quoted
from cuefit.observers import OBSERVERS
from cuefit.observers.encoding import ASSUMED_SIGMA, FRAME
from cuefit.observers.shapes import NEED_A_GRID
from cuefit.parameters import Signal
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import kind_of, of_kind, subject_of, tidy

TRUE_NOISE = ("sigma", "weber", "noise_shape")
NOT_ON_A_GRID = ("rho", *(parameter.name for parameter in FRAME))


def needs_grid(defined: Definitions) -> bool:
    """Say whether the model needs sums over the source. Raise `InputError` if its observer cannot do them."""
    setup, reasons = defined.setup, []
    own = [*setup.observer.declare(setup.signals), *setup.observer.shapes]
    of_observer = {each.name for parameter in own for each in parameter.expanded(setup.signals)}
    for name in defined.varying:
        signal = defined.declared[name].owner
        stimuli = [column for column in defined.columns_behind(name) if kind_of(column) in ("stim", "test")]
        if name in of_observer and stimuli:
            raise InputError(
                f'"{name}" depends on "{stimuli[0]}", but an observer never sees the true stimulus.'
            )
        grows = name == f"weber_{signal.name}" or signal.name in map(subject_of, stimuli)
        if name in NEED_A_GRID or (grows and name in believed_noise(defined, signal)):
            reasons.append(name)
    for name in reasons:
        if obstacle := _obstacle(defined, name):
            signal = defined.declared[name].owner
            message = f'"{name}" needs an observer on a grid, which {obstacle}.'
            if signal.cue:
                message += (
                    f' Or give "assumed_sigma_{signal.name}" a value that does not depend on the stimulus.'
                )
            raise InputError(message)
    return bool(reasons)


def believed_noise(defined: Definitions, signal: Signal) -> list[str]:
    """The parameters that make up the noise that the observer believes it has."""
    if ASSUMED_SIGMA not in defined.setup.observer.encoding:
        return []
    kinds = ("assumed_sigma",) if f"assumed_sigma_{signal.name}" in defined.varying else TRUE_NOISE
    return [name for kind in kinds if (name := f"{kind}_{signal.name}") in defined.varying]


def reads_of_stimulus(defined: Definitions, signal: Signal) -> list[str]:
    """The names under which formulas read it."""
    return [read for read in defined.columns if tidy(read) == f"stim_{signal.name}"]


def reads_of_setting(defined: Definitions) -> list[str]:
    """The `columns` that decide what the observer believes and how it answers, given its measurements."""
    reads: set[str] = set()
    for name in defined.varying:
        signal, behind = defined.declared[name].owner, defined.steps.behind([name])
        behind |= {f"level of {step}" for step in behind}
        if name in believed_noise(defined, signal):
            reads |= behind.difference(reads_of_stimulus(defined, signal))
        elif defined.declared[name].base not in ("gain", "shift", "lapse", *TRUE_NOISE):
            reads |= behind
    return sorted(reads & defined.columns.keys())


def settings(binding: Binding) -> np.ndarray:
    """Number the contexts by those columns."""
    reads = (binding.columns[name] for name in reads_of_setting(binding.definitions))
    columns = np.array([np.zeros(binding.contexts.max() + 1), *reads])
    return distinct_columns(np.where(np.isnan(columns), np.inf, columns))[1]


def distinct_conditions(binding: Binding) -> Iterator[tuple[int, dict[str, str]]]:
    """A trial of each setting and each set of cues, with what describes it."""
    table, shown = binding.trials.table, binding.conditions.shown[:, : len(binding.trials.table)]
    stimuli = of_kind(map(tidy, reads_of_setting(binding.definitions)), "stim")
    columns = sorted({*of_kind(binding.used_columns, "condition"), *stimuli})
    keys = pd.DataFrame([settings(binding)[binding.contexts[0]], *shown]).T
    for row in np.flatnonzero(~keys.duplicated().to_numpy() & shown.any(axis=0)).tolist():
        cells = table[columns].iloc[row].dropna()
        words = {str(name): f"{name} {spelled(cell)}" for name, cell in cells.items()}
        yield row, {"": "both cues" if shown[:, row].sum() > 1 else "alone", **words}


def _obstacle(defined: Definitions, name: str) -> str | None:
    setup, signal = defined.setup, defined.declared[name].owner
    if not setup.observer.shapes:
        return f'"{setup.name}" is not; those are {quoted([n for n, x in OBSERVERS.items() if x.shapes])}'
    if len(setup.cues) > 2 or any(each.dimension for each in setup.signals):
        return "takes one or two cues, with no dimensions"
    for other in defined.varying:
        if defined.declared[other].base in NOT_ON_A_GRID:
            return f'cannot have "{other}"'
    by_level = [column for step in defined.steps.behind([name]) for column in defined.split_by.get(step, ())]
    if f"stim_{signal.name}" in by_level or f"test_{signal.name}" in defined.columns_behind(name):
        return f"must know the noise of any source. Make it a formula over stim_{signal.name}"
    return None
