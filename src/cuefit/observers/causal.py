from collections.abc import Iterator, Mapping, Sequence
from math import factorial, inf, prod
from typing import ClassVar, TypeAlias

from cuefit.errors import InputError
from cuefit.observers.hypotheses import Hypothesis, cause
from cuefit.observers.observer import P_COMMON, PRIOR_MEAN, PRIOR_SD, Observer
from cuefit.observers.segregation import CUE_PRIORS, own_causes
from cuefit.parameters import POSITIVE, Parameter, Signal, Value, Values

Partition: TypeAlias = list[list[str]]


def partitions(cues: Sequence[str]) -> Iterator[Partition]:
    """Every way to group the cues, beginning with all together."""
    if not cues:
        yield []
        return
    for rest in partitions(cues[1:]):
        for index, group in enumerate(rest):
            yield [*rest[:index], [cues[0], *group], *rest[index + 1 :]]
        yield [[cues[0]], *rest]


class Causal(Observer):
    """Infers which cues share a cause, and integrates accordingly (Körding et al. 2007)."""

    parameters: ClassVar[Sequence[Parameter]] = (P_COMMON, PRIOR_MEAN, PRIOR_SD, *CUE_PRIORS)
    circular = True

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        def account(groups: Partition) -> Hypothesis:
            shared = [cause(group, p.prior_mean, p.prior_sd) for group in groups if len(group) > 1]
            alone = own_causes(p, [group[0] for group in groups if len(group) == 1])
            return Hypothesis(shared + alone, self.weight(p, groups), common=len(groups) == 1)

        return [account(groups) for groups in partitions(cues)]

    def check_fit(self, settings: Mapping[str, object]) -> None:
        if flat := [name for name, value in settings.items() if name.startswith("prior_sd") and value == inf]:
            raise InputError(
                f'with "{flat[0]}" infinite, the prior alone settles whether the cues share a cause. Give it'
                ' a finite value, such as the SD of the stimuli, or fit "fusion"'
            )

    def weight(self, p: Values, groups: Partition) -> Value:
        """Ewens' formula, under which any two cues share a cause with chance `p_common`."""
        joins = sum(len(group) - 1 for group in groups)
        orders = prod(factorial(len(group) - 1) for group in groups)
        return orders * p.p_common**joins * (1 - p.p_common) ** (len(groups) - 1)


class Partitions(Causal):
    """Causal inference with a free prior weight for each way to group the cues."""

    parameters = (PRIOR_MEAN, PRIOR_SD, *CUE_PRIORS)
    circular = True

    def declare(self, signals: Sequence[Signal]) -> list[Parameter]:
        cues = list(dict.fromkeys(signal.cue for signal in signals))
        names = [name for groups in partitions(cues) if (name := _weight_name(groups))]
        about = "prior odds of this grouping against all cues apart"
        return [
            *(Parameter(name, POSITIVE, about, per="model", between_cues=True) for name in names),
            *self.parameters,
        ]

    def weight(self, p: Values, groups: Partition) -> Value:
        name = _weight_name(groups)
        return p.of(name) if name else 1.0


def _weight_name(groups: Partition) -> str:
    joined = sorted("_".join(sorted(group)) for group in groups if len(group) > 1)
    return "weight_" + "_and_".join(joined) if joined else ""
