"""The order in which a learner met its trials, and where its learning began afresh."""

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import Conditions
from cuefit.errors import InputError
from cuefit.table.trials import Trials
from cuefit.trials.names import ORDER


def in_order(conditions: Conditions, reset: str | None) -> tuple[np.ndarray, np.ndarray]:
    """The rows, person by person, and for each of them whether it starts from the initial state."""
    trials, model = conditions.trials, conditions.setup.name
    for position in np.flatnonzero(trials.counts != 1):
        raise InputError(
            f'{trials.place(position)}: "{model}" learns from trial to trial, so it needs a row for each,'
            " not counts."
        )
    people = pd.factorize(trials.table["participant"])[0]
    runs = pd.factorize(conditions.column(reset))[0] if reset else np.zeros(len(people))
    for position in np.flatnonzero(runs < 0):
        raise InputError(f'{trials.place(position)}, column "{reset}": it is empty, and reset names it.')
    order = np.argsort(people, kind="stable")
    fresh = np.asarray(np.diff([people[order], runs[order]], prepend=-1).any(axis=0))
    _check_numbering(trials, order, fresh, model)
    return order, fresh


def changes(binding: Binding) -> np.ndarray:
    """Mark the trials that differ from the one before, in their stimuli or by a reset."""
    (order, fresh), setup = in_order(binding.conditions, binding.model.reset), binding.setup
    shown = [
        *np.nan_to_num(setup.stimuli(binding.trials)),
        *setup.observer.inputs(binding.trials.table).values(),
    ]
    return np.asarray(np.diff(shown, prepend=np.inf).any(axis=0) | fresh[np.argsort(order)])


def _check_numbering(trials: Trials, order: np.ndarray, fresh: np.ndarray, model: str) -> None:
    table = trials.table
    if ORDER not in table or not pd.api.types.is_numeric_dtype(table[ORDER]):
        return
    numbers = table[ORDER].to_numpy(float)[order]
    known = np.flatnonzero(~np.isnan(numbers))
    same_run = np.diff(np.cumsum(fresh)[known]) == 0
    for index in np.flatnonzero((np.diff(numbers[known]) <= 0) & same_run):
        before, after = numbers[known[index : index + 2]]
        fault = f"{after:g} comes twice" if before == after else f"{after:g} comes after {before:g}"
        raise InputError(
            f'{trials.place(order[known[index + 1]])}, column "{ORDER}": {fault}, and'
            f' "{model}" learns from the rows in order. Put them in the order run. If the'
            " numbers begin again with each session, name its column with --reset to begin learning"
            f" afresh, or add --drop {ORDER} to carry on."
        )
