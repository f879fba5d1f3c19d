"""What an observer perceives within a small cell of measurements: a Gaussian sum (Sorenson & Alspach 1971).

Within a cell the percept is nearly linear in the noise, and so nearly normal. Each option of the decision
rule gives one normal component, with the mass, mean and variance that it really has there. The error falls
with the fourth power of the cell's width, and the percept need not rise with the measurements.
"""

from collections.abc import Callable, Sequence
from functools import reduce

from cuefit.engines import normal
from cuefit.engines.moments import Moments
from cuefit.observers.rules import Condition, Option, Threshold, belief
from cuefit.observers.scene import Beliefs
from cuefit.parameters import Value, is_plain
from cuefit.tasks.events import Grade, Verdict
from cuefit.values import namespace, times


def conditions(option: Option[Condition], beliefs: Beliefs, verdict: Verdict | None) -> list[Condition]:
    """List what must come about for a trial to take this option and end in this verdict."""
    if verdict is None:
        return [option.chance]
    if isinstance(verdict, Grade):
        return [option.chance, normal.chance_of_grade(verdict, belief(beliefs.log_weights, beliefs.common))]
    if isinstance(option.same, Threshold):
        return [option.chance, Threshold(option.same.margin * (2 * verdict.same - 1))]
    return [option.chance, option.same * verdict.same + (1 - option.same) * (1 - verdict.same)]


def component(
    cell_mean: Callable[[Value], Value], percepts: Sequence[Value], given: Sequence[Condition], least: Value
) -> tuple[Value, Moments]:
    """Give the share of each cell that meets the conditions, and the moments of the percepts there.

    `cell_mean` averages a value over each cell. No variance is less than `least`.
    """
    share = reduce(times, [1.0, *(each for each in given if not isinstance(each, Threshold))])
    even, share = is_plain(share, 1), share + normal.TINY
    mass = 1.0 if even else cell_mean(share)

    def average(value: Value) -> Value:
        return cell_mean(value) if even else cell_mean(share * value) / mass

    means = list(map(average, percepts))
    covariance = [
        [average(percepts[i] * percepts[j]) - means[i] * means[j] for j in range(i + 1)]
        for i in range(len(means))
    ]
    moments, margins = Moments(means, covariance), [x.margin for x in given if isinstance(x, Threshold)]
    xp = namespace(*means, *margins)
    if margins:  # a normal distribution that is truncated at a line
        lead = average(margin := reduce(xp.minimum, margins))
        variance = average(xp.square(margin)) - xp.square(lead)
        scale = 1 / xp.sqrt(xp.maximum(variance, 1e-8 * xp.square(lead) + 1e-100))
        z = xp.minimum(xp.maximum(lead * scale, -normal.UNDERFLOW), normal.UNDERFLOW)
        passed = normal.below(z)
        hazard = xp.exp(normal.log_density(z)) / passed
        leans = [(average(x * margin) - mean * lead) * scale for x, mean in zip(percepts, means, strict=True)]
        mass, moments = passed * mass, moments.updated(leans, hazard, hazard * (hazard + z))
    floored = [[*row[:-1], xp.maximum(row[-1], least)] for row in moments.covariance]
    return mass, Moments(moments.means, floored)
