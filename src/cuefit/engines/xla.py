"""All that reaches below JAX's stable interface.

Each use is looked up when it is needed, and has a plain fallback, so a new JAX can cost speed and no more.
"""

import glob
import re
import warnings
import zlib
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import jax
import numpy as np
import platformdirs

from cuefit.errors import InputError
from cuefit.parameters import Value

Tree = TypeVar("Tree")

GONE = (ImportError, AttributeError, TypeError)  # what a use raises once JAX has dropped or changed it
OPTIONS: dict[str, Any] = {
    "xla_disable_hlo_passes": "cse_barrier_expander",  # or JAX 0.10 drops the barriers too early
    "xla_cpu_prefer_vector_width": 512,  # where the processor has it
}
COPIED = {"func.call", "stablehlo.add", "stablehlo.subtract", "stablehlo.multiply", "stablehlo.select"}
FEWEST = 128  # trials in an array, below which computing it again is quicker than storing it
UNREADABLE = re.compile(r"Error reading persistent compilation cache entry for '(.*?)'")
# What each comparison gives when its first operand is above the second, and when it is below.
COMPARISONS = {"gt": (1, 0), "ge": (1, 0), "lt": (0, 1), "le": (0, 1), "sign": (1, -1)}
STAIRCASES = {"floor", "ceil", "round", "rint", "trunc", "floor_divide", "heaviside", "argmax", "argmin"}


@cache
def device() -> Any:
    """Give a device that computes on the calling thread. JAX's own hands each call on, which is slower."""
    with suppress(*GONE):
        from jaxlib.xla_client import make_cpu_client

        client: Any = make_cpu_client(asynchronous=False)
        return client.devices()[0]
    return jax.devices("cpu")[0]


def compile_program(lowered: jax.stages.Lowered, large: bool) -> jax.stages.Compiled:
    if large:  # the others would gain little, and take longer to compile
        with suppress(*GONE):
            _add_barriers(lowered.compiler_ir())
    with suppress(jax.errors.JaxRuntimeError):
        return lowered.compile(OPTIONS)
    return lowered.compile()


def _add_barriers(module: Any) -> None:
    """Put a barrier after each array over trials that is read more than once. No result changes.

    XLA joins operations into loops, and copies a value's whole recipe into each loop that reads it. A
    gradient reads most values several times, so the copies cost more than the loops save.
    """
    from jax.extend.mlir import ir
    from jax.extend.mlir.dialects import stablehlo

    shared: list[Any] = []

    def note(operation: Any) -> Any:
        if operation.name in COPIED:
            arrays = (x for x in operation.results if x.type.rank and x.type.shape[-1] >= FEWEST)
            shared.extend(x for x in arrays if len([*x.uses]) > 1)
        return ir.WalkResult.ADVANCE

    with module.context, ir.Location.unknown():
        module.operation.walk(note)
        for value in shared:
            with ir.InsertionPoint.after(value.owner):
                barrier = stablehlo.OptimizationBarrierOp([value])
            value.replace_all_uses_except(barrier.results[0], barrier.operation)


def as_one_kernel(function: Callable[..., Tree], *arguments: object) -> Tree:
    """Call a loop, marked for XLA to compile as one kernel, which is several times quicker.

    XLA fails on such a kernel if it has an inner loop, or sums over thousands of values.
    """
    (first, *rest), tree = jax.tree.flatten(jax.jit(function)(*arguments))
    with suppress(*GONE):
        from jax.experimental.xla_metadata import set_xla_metadata

        first = set_xla_metadata(first, xla_cpu_small_call="true", inlineable="false")
    result: Tree = jax.tree.unflatten(tree, [first, *rest])
    return result


def split_at_thresholds(
    function: Callable[[Sequence[Value]], Tree], draws: Sequence[Value]
) -> tuple[int, Callable[[Sequence[int]], tuple[Tree, list[Value]]]]:
    """Count the comparisons that depend on `draws`, and give a way to run with their outcomes forced.

    It takes a side, 1 or −1, for each comparison, and gives the result and the margin by which each holds.
    """
    closed, shapes = jax.make_jaxpr(function, return_shape=True)(draws)
    program, noisy = closed.jaxpr, set(map(id, closed.jaxpr.invars))
    numbers: dict[Hashable, int] = {}  # equal for values that are worked out in the same way
    named: dict[int, int] = {}
    tests: dict[tuple[int | str, ...], list[Any]] = {}
    for step in program.eqns:
        operands = tuple(named.get(id(x)) or str(getattr(x, "val", id(x))) for x in step.invars)
        name = step.params.get("name", step.primitive.name)
        for place, output in enumerate(step.outvars):
            named[id(output)] = numbers.setdefault(
                (name, str(step.params), operands, place), len(numbers) + 1
            )
        if not noisy.isdisjoint(map(id, step.invars)):
            noisy.update(map(id, step.outvars))
            if name in STAIRCASES:
                raise InputError(f'An observer cannot apply "{name}" to a measurement. Use a comparison.')
            if name in COMPARISONS:
                tests.setdefault(operands, []).append(step)

    def follow(sides: Sequence[int]) -> tuple[Tree, list[Value]]:
        try:
            from jax.extend.core import ClosedJaxpr, jaxpr_as_fun
        except ImportError:
            raise InputError("This JAX cannot integrate a comparison. Use jax.nn.sigmoid for it.") from None
        forced = {
            step.outvars[0]: np.full(aval.shape, COMPARISONS[step.primitive.name][side < 0], aval.dtype)
            for side, steps in zip(sides, tests.values(), strict=True)
            for step in steps
            for aval in [step.outvars[0].aval]
        }
        edited = program.replace(
            invars=[*program.invars, *forced],
            eqns=[step for step in program.eqns if forced.keys().isdisjoint(step.outvars)],
            outvars=[*(x for step, *_ in tests.values() for x in step.invars), *program.outvars],
        )
        values = iter(jaxpr_as_fun(ClosedJaxpr(edited, closed.consts))(*draws, *forced.values()))
        margins = [
            side * (next(values) - (next(values) if len(operands) > 1 else 0))
            for side, operands in zip(sides, tests, strict=True)
        ]
        return jax.tree.unflatten(jax.tree.structure(shapes), values), margins

    return len(tests), follow


def keep_compilations() -> None:
    """Store compiled code in the user's cache folder. This is a setting of the whole process."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(platformdirs.user_cache_path("cuefit")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    warnings.filterwarnings("always", UNREADABLE.pattern)
    if not isinstance(warnings.showwarning, partial):
        warnings.showwarning = partial(_mend_cache, warnings.showwarning)


def _mend_cache(show: Callable[..., None], message: Warning | str, *rest: Any) -> None:
    """JAX warns of an entry that is cut short, and never replaces it. With that gone, it writes a new one."""
    if not (match := UNREADABLE.match(str(message))):
        return show(message, *rest)
    for entry in Path(jax.config.values["jax_compilation_cache_dir"]).glob(f"{glob.escape(match[1])}-*"):
        with suppress(OSError):
            try:
                zlib.decompress(entry.read_bytes())
            except zlib.error:
                entry.unlink()
    return None
