"""Simulate, fit and compare Bayesian models of multisensory perception."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cuefit.errors import InputError as InputError
    from cuefit.trials.read import read_trials as read_trials
    from cuefit.trials.table import Trials as Trials

# Names load on first use, so that `cuefit --help` waits for neither JAX nor pandas.
_HOMES = {
    "InputError": "errors",
    "Trials": "trials.table",
    "read_trials": "trials.read",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cuefit' has no attribute {name!r}")
    return getattr(import_module(f"cuefit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
