"""What an observer may know: never the true stimulus, but on a grid how its noise depends on a source."""

from cuefit.binding.conditions import read_by, subject
from cuefit.binding.definitions import Definitions
from cuefit.errors import InputError, quoted
from cuefit.model import Model
from cuefit.observers import OBSERVERS, ON_GRID
from cuefit.observers.shapes import NEED_A_GRID
from cuefit.parameters import Signal
from cuefit.trials.names import kind_of, subject_of, tidy

TRUE_NOISE = ("sigma", "weber", "noise_shape")
NOT_ON_A_GRID = ("rho", "frame_")


def needs_grid(defined: Definitions) -> bool:
    """Or an `InputError`, for a model that no observer could follow."""
    setup, reasons = defined.setup, []
    own = [*setup.observer.declare(setup.signals), *ON_GRID.get(setup.observer, ())]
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
            other = f' Or give "assumed_sigma_{signal.name}" a value that does not depend on the stimulus.'
            raise InputError(
                f'"{name}" needs an observer on a grid, which {obstacle}.{other * bool(signal.cue)}'
            )
    return bool(reasons)


def may_need_grid(model: Model) -> bool:
    """A guess that needs no trials, and errs toward yes."""
    names = [*map(subject, model.params), *map(tidy, read_by(model.params.values()))]
    return any(name in NEED_A_GRID or name.startswith(("weber_", "noise_shape_", "stim_")) for name in names)


def believed_noise(defined: Definitions, signal: Signal) -> list[str]:
    """The parameters that make up the noise that the observer believes it has."""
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
        elif not name.startswith(("gain_", "shift_", "lapse", *TRUE_NOISE)):
            reads |= behind
    return sorted(reads & defined.columns.keys())


def _obstacle(defined: Definitions, name: str) -> str | None:
    setup, signal = defined.setup, defined.declared[name].owner
    if setup.observer not in ON_GRID:
        return f'"{setup.name}" is not; those are {quoted([n for n, x in OBSERVERS.items() if x in ON_GRID])}'
    if len(setup.cues) > 2 or any(each.dimension for each in setup.signals):
        return "takes one or two cues, with no dimensions"
    for other in defined.varying:
        if other.startswith(NOT_ON_A_GRID):
            return f'cannot have "{other}"'
    by_level = [column for step in defined.steps.behind([name]) for column in defined.split_by.get(step, ())]
    if f"stim_{signal.name}" in by_level or f"test_{signal.name}" in defined.columns_behind(name):
        return f"must know the noise of any source. Make it a formula over stim_{signal.name}"
    return None
