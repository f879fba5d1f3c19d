"""What a parameter is when the model does not say: free, neutral, or the unit of others."""

from collections.abc import Mapping, Sequence
from math import inf

from cuefit.binding.conditions import subject
from cuefit.model import Free, Model
from cuefit.parameters import Parameter, suffixed


def default(
    parameter: Parameter, declared: Mapping[str, Parameter], model: Model, cues: Sequence[str], fitting: bool
) -> float | Free | None:
    """None for a parameter that the model must give."""
    if parameter.stands_in and {suffixed(parameter.name, cue) for cue in cues} <= set(
        map(subject, model.params)
    ):
        return 0.0
    if _is_anchor(parameter, declared, model, fitting):
        return 1.0
    free = parameter.fitted and fitting and not _is_flat(parameter, declared, model)
    return Free() if free else parameter.neutral


def _is_flat(parameter: Parameter, declared: Mapping[str, Parameter], model: Model) -> bool:
    """A prior of infinite width has no centre to fit."""
    width = declared.get(suffixed(parameter.width, *parameter.owner) if parameter.width else "")
    if width is None:
        return False
    stated = [setting for name, setting in model.params.items() if name.startswith(parameter.width)]
    usual = model.params.get(width.name, None if width.fitted else width.neutral)
    return all(setting == inf for setting in [usual, *stated])


def _is_anchor(parameter: Parameter, declared: Mapping[str, Parameter], model: Model, fitting: bool) -> bool:
    """The first of a set of relative parameters is their unit, unless a fit has another to go by."""
    relatives = [name for name, other in declared.items() if other.relative]
    fixed = any(not isinstance(model.params.get(name, Free()), Free) for name in relatives)
    return parameter.name in relatives[:1] and not (fixed and fitting)
