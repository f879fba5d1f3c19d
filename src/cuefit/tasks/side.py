"""The left/right task."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from cuefit.parameters import OFFSET, Parameter, Value, Values
from cuefit.table.trials import Trials
from cuefit.tasks.choice import Choice
from cuefit.tasks.task import Origin

SIDE_BIAS = Parameter(
    "side_bias", OFFSET, "the percept at which left turns to right", neutral=0, fitted=False
)
FEWEST, FEWEST_ALONE = 10, 100  # answers that may all be right by chance; and where there are no others


class Side(Choice):
    """Left or right: the sign of the percept, less a bias."""

    stem = "side"
    answers: ClassVar = {"left": -1, "right": 1}
    parameters = usually_free = (SIDE_BIAS,)

    def borders(self, p: Values) -> Sequence[Value]:
        return [p.get(SIDE_BIAS.name, default=0)]

    def doubts(self, trials: Trials, column: str, origin: Origin) -> Iterator[str]:
        if self.subject(column) or origin.stated:
            return
        sides, fewest = trials.table[column].to_numpy(), FEWEST_ALONE if origin.alone else FEWEST
        for signal in trials.signals:
            signs = np.sign(trials.table[f"stim_{signal}"].to_numpy())
            both = ~np.isnan(signs + sides)
            pairs = np.unique(signs[both] + 1j * sides[both])
            # One side for each sign, even for a stimulus at 0, where a person would answer either way.
            if both.sum() >= fewest and len(set(pairs.real)) == len(pairs) and len(set(pairs.imag)) == 2:
                yield (
                    f'"side" always goes with the sign of stim_{signal}, so it is the side of the stimulus'
                    " and no answer. Add --drop side."
                )
