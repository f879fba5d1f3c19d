"""The one transform between parameters' values and the real line: an identity, log or logit link for each.

The search space, the posterior and the population of a hierarchical fit are all built on it.
"""

from collections.abc import Sequence

import numpy as np

NEVER = 1e-10  # how near a free probability comes to 0 or 1


class Transform:
    """Links for the parameters along the last axis of an array, each applied to value / unit.

    The logit is that of a range that reaches `margin` beyond 0 and 1. With a margin, the probabilities 0 and
    1 lie at a finite distance, where the derivative does not vanish.
    """

    def __init__(self, links: Sequence[str], units: Sequence[float], margin: float = 0) -> None:
        self.units, self.margin = np.array(units), margin
        self.logs = np.flatnonzero([link == "log" for link in links])
        self.logits = np.flatnonzero([link == "logit" for link in links])

    def forward(self, values: np.ndarray) -> np.ndarray:
        """Map values to the real line."""
        linked = values / self.units
        linked[..., self.logs] = np.log(linked[..., self.logs])
        chances = values[..., self.logits].clip(NEVER, 1 - NEVER)
        linked[..., self.logits] = np.log((chances + self.margin) / (1 + self.margin - chances))
        return np.asarray(linked)

    def inverse(self, linked: np.ndarray) -> np.ndarray:
        """Map numbers on the real line back to values."""
        values = linked.copy()
        values[..., self.logs] = np.exp(linked[..., self.logs])
        values[..., self.logits] = 0.5 + (0.5 + self.margin) * np.tanh(linked[..., self.logits] / 2)
        return np.asarray(values * self.units)

    def jacobian(self, values: np.ndarray) -> np.ndarray:
        """Return the diagonal of the Jacobian of `inverse`, at the place where it gives `values`."""
        diagonal, widened = np.zeros_like(values) + self.units, values[..., self.logits] + self.margin
        diagonal[..., self.logs] = values[..., self.logs]
        diagonal[..., self.logits] = widened * (1 - widened / (1 + 2 * self.margin))
        return np.asarray(diagonal)
