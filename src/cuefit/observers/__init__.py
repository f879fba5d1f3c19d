"""From trials to percepts. Each observer is one file, and one line in `OBSERVERS`."""

from cuefit.errors import InputError, unknown
from cuefit.observers.aftereffect import Aftereffect, DisparityAftereffect
from cuefit.observers.asynchrony import Asynchrony, AsynchronyCriterion
from cuefit.observers.body import BodyDual, BodyDualFeedback, BodySingle
from cuefit.observers.causal import Causal, Partitions
from cuefit.observers.coupling import Coupling, RobustCoupling
from cuefit.observers.fixed_criterion import DivergenceCriterion, DPrimeCriterion, FixedCriterion
from cuefit.observers.fusion import Fusion
from cuefit.observers.kalman import Kalman, TwoStateKalman
from cuefit.observers.learned_coupling import LearnedCoupling
from cuefit.observers.observer import Observer
from cuefit.observers.recalibration import (
    CausalRecalibration,
    ContingentRecalibration,
    CriterionRecalibration,
    SkewedCausalRecalibration,
    SkewedContingentRecalibration,
    SkewedCriterionRecalibration,
)
from cuefit.observers.remapping import ReliabilityRemapping, Remapping
from cuefit.observers.robust_likelihood import RobustLikelihood
from cuefit.observers.rules import RULES, Rule
from cuefit.observers.segregation import Segregation
from cuefit.observers.switching import Switching
from cuefit.observers.timing import SkewedTimingCausal, SkewedTimingCriterion, TimingCausal, TimingCriterion

OBSERVERS: dict[str, Observer] = {
    "segregation": Segregation(),
    "fusion": Fusion(),
    "causal": Causal(),
    "partitions": Partitions(),
    "switching": Switching(),
    "fixed-criterion": FixedCriterion(),
    "fixed-criterion-dprime": DPrimeCriterion(),
    "fixed-criterion-kl": DivergenceCriterion(),
    "coupling": Coupling(),
    "robust-coupling": RobustCoupling(),
    "robust-likelihood": RobustLikelihood(),
    "kalman": Kalman(),
    "kalman-two-state": TwoStateKalman(),
    "remapping": Remapping(),
    "remapping-ghahramani": ReliabilityRemapping(),
    "aftereffect": Aftereffect(),
    "aftereffect-disparity": DisparityAftereffect(),
    "learned-coupling": LearnedCoupling(),
    "asynchrony": Asynchrony(),
    "asynchrony-criterion": AsynchronyCriterion(),
    "timing-criterion": TimingCriterion(),
    "timing-criterion-skewed": SkewedTimingCriterion(),
    "timing-causal": TimingCausal(),
    "timing-causal-skewed": SkewedTimingCausal(),
    "recalibration-causal": CausalRecalibration(),
    "recalibration-causal-skewed": SkewedCausalRecalibration(),
    "recalibration-criterion": CriterionRecalibration(),
    "recalibration-criterion-skewed": SkewedCriterionRecalibration(),
    "recalibration-contingent": ContingentRecalibration(),
    "recalibration-contingent-skewed": SkewedContingentRecalibration(),
    "body-single": BodySingle(),
    "body-dual": BodyDual(),
    "body-dual-feedback": BodyDualFeedback(),
}


def register_observer(name: str, observer: Observer) -> None:
    if name in OBSERVERS and is_built_in(OBSERVERS[name]):
        raise InputError(f'"{name}" is one of cuefit\'s own observers. Choose another name.')
    OBSERVERS[name] = observer


def is_built_in(observer: Observer) -> bool:
    return type(observer).__module__.startswith(f"{__name__}.")


def model_names() -> list[str]:
    return [
        f"{name}-{rule}" if len(observer.rules) > 1 else name
        for name, observer in OBSERVERS.items()
        for rule in observer.rules
    ]


def learns(model: str) -> bool:
    """False for a model whose observer is not registered, as when results are opened without their plugin."""
    observer = OBSERVERS.get(model) or OBSERVERS.get(model.rpartition("-")[0])
    return bool(observer and observer.learns)


def look_up(model: str) -> tuple[Observer, Rule]:
    """The observer and the decision rule that a name such as `causal-matching` stands for."""
    if model in OBSERVERS:
        return OBSERVERS[model], RULES[OBSERVERS[model].rules[0]]
    name, _, rule = model.rpartition("-")
    if name not in OBSERVERS or rule not in RULES:
        raise unknown("model", model, model_names())
    if rule not in OBSERVERS[name].rules:
        raise InputError(f'"{name}" has no choice of decision rule, so "{model}" is no model. Use "{name}".')
    return OBSERVERS[name], RULES[rule]
