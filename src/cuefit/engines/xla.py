"""Keeping XLA from computing a value more than once.

XLA joins operations into loops, and copies a value's whole recipe into each loop that reads it. A gradient
reads most values several times, so the copies cost more than the loops save. A barrier ends the copying.
"""

from typing import Any

from jax.extend.mlir import ir
from jax.extend.mlir.dialects import stablehlo

KEEP_BARRIERS = {"xla_disable_hlo_passes": "cse_barrier_expander"}  # or JAX 0.10 drops them too early
COPIED = {"func.call", "stablehlo.add", "stablehlo.subtract", "stablehlo.multiply", "stablehlo.select"}
FEWEST = 128  # trials in an array, below which computing it again is quicker than storing it


def shield_shared_values(module: Any) -> None:
    """Put a barrier after each array over trials that is read more than once. No result changes."""
    shared: list[Any] = []

    def note(operation: Any) -> Any:
        if operation.name in COPIED:
            arrays = (x for x in operation.results if x.type.rank == 1 and x.type.shape[0] >= FEWEST)
            shared.extend(x for x in arrays if len([*x.uses]) > 1)
        return ir.WalkResult.ADVANCE

    with module.context, ir.Location.unknown():
        module.operation.walk(note)
        for value in shared:
            with ir.InsertionPoint.after(value.owner):
                barrier = stablehlo.OptimizationBarrierOp([value])
            value.replace_all_uses_except(barrier.results[0], barrier.operation)
