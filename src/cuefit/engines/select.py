"""The one place where an engine is chosen, from what the observer offers and the model asks of it."""

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import read_by, subject
from cuefit.engines.engine import Engine
from cuefit.engines.gaussian.engine import Gaussian
from cuefit.engines.general import General
from cuefit.engines.grid.engine import Grid
from cuefit.engines.grid.requirements import needs_grid
from cuefit.engines.recalibration import Recalibrating
from cuefit.engines.sequential.engine import Sequential
from cuefit.engines.window import Windowed
from cuefit.model import Model
from cuefit.observers.shapes import NEED_A_GRID
from cuefit.trials.names import kind_of, tidy

SLOW_PARTS = (*NEED_A_GRID, "weber", "noise_shape")


def engine_for(binding: Binding) -> Engine:
    """Give the quickest engine that is right for the model, or raise `InputError` if none is."""
    observer = binding.setup.observer
    if needs_grid(binding.definitions):
        return Grid(binding)
    if observer.judges_order:
        return Recalibrating(binding) if observer.learns else Windowed(binding)
    if observer.learns:
        return Sequential(binding)
    return Gaussian(binding) if observer.gaussian else General(binding)


def may_be_slow(model: Model) -> bool:
    """Guess, with no trials and erring toward yes, whether a fit is long and mostly in Python."""
    names = [*map(subject, model.params), *map(tidy, read_by(model.params.values()))]
    return any(kind_of(name) == "stim" or any(part in name for part in SLOW_PARTS) for name in names)
