"""An observer on a grid as a scene for compiled code: bilinear interpolation in a table of its beliefs."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import jax
import numpy as np
from jax.scipy.ndimage import map_coordinates

from cuefit.engines import latents
from cuefit.engines.grid.lattice import Measured
from cuefit.engines.grid.sums import Sums
from cuefit.engines.signature import Signature
from cuefit.observers.encoding import measure
from cuefit.observers.scene import Beliefs, Scene
from cuefit.parameters import Signal, Value

NODES = {1: 4096, 2: 512}  # along each axis, by the number of cues
REACH = 9  # SDs of the noise
DEPTH = 3  # of the sum over the source


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Tabulated:
    """Beliefs at evenly spaced measurements."""

    starts: Sequence[Value]
    steps: Sequence[Value]
    log_weights: Sequence[np.ndarray]
    estimates: Sequence[Sequence[np.ndarray]]  # for each hypothesis, of each signal
    common: tuple[bool, ...] = field(metadata={"static": True})

    @classmethod
    def of(cls, sums: Sums, present: Sequence[Signal], measured: Sequence[Measured]) -> "Tabulated":
        shape = (NODES[len(present)],) * len(present)
        axes = [
            np.linspace(min(x.mean - REACH * x.sd), max(x.mean + REACH * x.sd), shape[0]) for x in measured
        ]
        beliefs = sums.beliefs(dict(zip(present, axes, strict=True)), DEPTH, crossed=len(present) > 1)
        return cls(
            [axis[0] for axis in axes],
            [axis[1] - axis[0] for axis in axes],
            [np.broadcast_to(each - beliefs.log_weights[-1], shape) for each in beliefs.log_weights[:-1]],
            [[np.broadcast_to(each[signal], shape) for signal in present] for each in beliefs.estimates],
            tuple(beliefs.common),
        )

    def scene(self, signature: Signature, parameters: Sequence[Value], stimuli: Sequence[Value]) -> Scene:
        p, shown = signature.values(parameters), dict(zip(signature.present, stimuli, strict=False))

        def infer(draws: Sequence[Value]) -> Beliefs:
            axes = zip(measure(p, shown, draws).values(), self.starts, self.steps, strict=True)
            places = [(x - start) / step for x, start, step in axes]

            def at(table: np.ndarray) -> Value:
                value: Value = map_coordinates(table, places, order=1, mode="nearest")
                return value

            estimates = [dict(zip(shown, map(at, each), strict=True)) for each in self.estimates]
            return Beliefs([*map(at, self.log_weights), 0.0], estimates, self.common)

        return Scene(signature.present, infer)


def kernel(signature: Signature, packed: jax.Array, depth: Value, tables: Sequence[Tabulated]) -> list[Value]:
    """Give what `latents.kernel` does, with a table for each of its views."""
    return latents.kernel(signature, packed, depth, lambda number, *view: tables[number].scene(*view))
