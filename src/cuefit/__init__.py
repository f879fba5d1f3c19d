"""Simulate, fit and compare Bayesian models of multisensory perception."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cuefit.config import load_config as load_config
    from cuefit.errors import InputError as InputError
    from cuefit.explorer.view import view as view
    from cuefit.gallery import reproduce as reproduce
    from cuefit.inference.evaluate import loglik as loglik
    from cuefit.inference.illusion import illusion as illusion
    from cuefit.inference.predict import predict as predict
    from cuefit.inference.simulate import simulate as simulate
    from cuefit.inference.states import states as states
    from cuefit.model import Free as Free
    from cuefit.model import Model as Model
    from cuefit.presets import body_model as body_model
    from cuefit.presets import rubber_hand as rubber_hand
    from cuefit.report.document import Report as Report
    from cuefit.results.changes import what_changed as what_changed
    from cuefit.results.comparison import compare as compare
    from cuefit.results.fits import Fits as Fits
    from cuefit.results.hierarchy import hierarchical as hierarchical
    from cuefit.results.load import load as load
    from cuefit.results.optimality import optimal_fusion as optimal_fusion
    from cuefit.results.recover import recover as recover
    from cuefit.results.run import fit as fit
    from cuefit.results.samples import sample as sample
    from cuefit.trials.describe import describe as describe
    from cuefit.trials.designs import factorial as factorial
    from cuefit.trials.designs import hand_design as hand_design
    from cuefit.trials.read import read_trials as read_trials
    from cuefit.trials.table import Trials as Trials

# Names load on first use, so that `cuefit --help` waits for neither JAX nor pandas.
_HOMES = {
    "Fits": "results.fits",
    "Free": "model",
    "InputError": "errors",
    "Model": "model",
    "Report": "report.document",
    "Trials": "trials.table",
    "body_model": "presets",
    "compare": "results.comparison",
    "describe": "trials.describe",
    "factorial": "trials.designs",
    "fit": "results.run",
    "hand_design": "trials.designs",
    "hierarchical": "results.hierarchy",
    "illusion": "inference.illusion",
    "load": "results.load",
    "load_config": "config",
    "loglik": "inference.evaluate",
    "optimal_fusion": "results.optimality",
    "predict": "inference.predict",
    "read_trials": "trials.read",
    "recover": "results.recover",
    "reproduce": "gallery",
    "rubber_hand": "presets",
    "sample": "results.samples",
    "simulate": "inference.simulate",
    "states": "inference.states",
    "what_changed": "results.changes",
    "view": "explorer.view",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cuefit' has no attribute {name!r}")
    return getattr(import_module(f"cuefit.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
