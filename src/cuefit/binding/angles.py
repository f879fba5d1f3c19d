"""Which models work on the circle. Any other takes angles as places on a line, if they keep to an arc."""

import numpy as np

from cuefit.binding.conditions import subject
from cuefit.circle import middle_of_arc
from cuefit.errors import InputError, quoted
from cuefit.model import Model
from cuefit.observers import OBSERVERS, look_up
from cuefit.observers.circular import Circular
from cuefit.parameters import Signal
from cuefit.table.trials import Trials
from cuefit.trials.angles import WIDEST_ARC, unwrapped, with_period
from cuefit.trials.names import of_kind


def as_angles(model: Model, trials: Trials) -> Trials:
    """Give the trials with the model's period. A model on a line needs them unwrapped."""
    trials = with_period(trials, model.period)
    return unwrapped(trials, trials.period) if model.period and needs_line(model, trials) else trials


def needs_line(model: Model, trials: Trials) -> str:
    """Name what keeps the model off the circle, if anything does."""
    observer, signals = look_up(model.name)[0], list(map(Signal, trials.signals))
    if not observer.circular:
        return f'"{model.name}"'
    if model.log_scale:
        return "log_scale"
    linear = [each for each in (*observer.encoding, *observer.shapes) if each not in Circular.encoding]
    names = {each.name for parameter in linear for each in parameter.expanded(signals)}
    return next((f'"{name}"' for name in map(subject, model.params) if name in names), "")


def require_arc(reason: str, trials: Trials, period: float) -> None:
    """Refuse angles that reach too far round the circle for a model on a line."""
    stimuli = trials.table[of_kind(trials.table, "stim", "test")].to_numpy(float)
    for rows in trials.table.groupby("participant", sort=False).indices.values():
        if (arc := middle_of_arc(np.ravel(stimuli[rows]), period)[1]) > WIDEST_ARC * period:
            names = [name for name, each in OBSERVERS.items() if each.circular]
            raise InputError(
                f"{reason} is defined on a line, so it needs angles within half a turn, and the stimuli span"
                f" {arc:g} of {period:g}. On the circle there are {quoted(names)}, with sigma, assumed_sigma"
                " and shift for each cue. Use those, or keep a narrower arc with --where."
            )
