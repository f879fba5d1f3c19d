"""The chance of answering "same" or "different", or of a rating."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp

from cuefit.engines import normal
from cuefit.engines.gaussian.forms import Forms, across_the_edge, chance_of_judgement, chance_when_sure
from cuefit.engines.gaussian.regions import chance_of_all, where_positive
from cuefit.engines.nodes import expectation, rounding
from cuefit.observers.observer import log_weight
from cuefit.observers.rules import Rule
from cuefit.parameters import Value
from cuefit.tasks.events import Judgement, Verdict


def log_judgement(forms: Forms, rule: Rule, same: Verdict, depth: Value) -> Value:
    if len(set(forms.common)) == 1:
        return log_weight(chance_when_sure(forms.common[0], same))
    last = forms.size - 1
    log_weights = across_the_edge(forms.log_weights, list(forms.common).index(True), 0, forms.size)
    exact_line = rule.is_map and len(log_weights) == 2 and isinstance(same, Judgement)

    def integrand(terms: Any, node: Sequence[Value], sharpness: Value) -> Value:
        log_weights, same, eased = terms
        if exact_line:
            along = [part(node) for part in log_weights[0].powers_of(last)]
            sign = jnp.where((same.same > 0) == forms.common[0], 1, -1)
            return chance_of_all([where_positive(along, sign, eased)])
        return chance_of_judgement(rule, forms.at(log_weights, node), forms.common, same, sharpness)

    dimensions = forms.size - exact_line
    terms = (log_weights, same, rounding(dimensions, depth))
    return normal.floored_log(expectation(integrand, terms, dimensions, depth))
