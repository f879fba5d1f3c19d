"""Running JAX functions on NumPy arrays, in float64, with one compilation for data of any size."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from threading import Lock
from typing import Any

import jax
import numpy as np
import platformdirs

from cuefit.likelihood.kernel import Layout

# Trials in one call: enough to hide its cost, and few enough to stay in the processor's cache. Trials with
# discrete answers repeat, which leaves few distinct ones, and a large call would be mostly padding.
LARGE, SMALL = 512, 128
WIDE_VECTORS: dict[str, Any] = {"xla_cpu_prefer_vector_width": 512}  # where the processor has them
# XLA fuses operations by copying them into each of their users. With many hypotheses or signals, that
# takes minutes to compile and runs no faster.
UNFUSED = {"xla_disable_hlo_passes": "fusion"}


class _Program:
    def __init__(self, function: Callable[..., Any], layout: Layout) -> None:
        self.function = partial(function, layout)
        large = layout.has_many_hypotheses or len(layout.present) > 4
        self.options = WIDE_VECTORS | (UNFUSED if large else {})
        self.lock = Lock()  # so that threads wait for one compilation, and do not each repeat it
        self.executable: Any = None

    def compiled_for(self, *arguments: Any) -> Any:
        with self.lock:
            if self.executable is None:
                lowered = jax.jit(self.function).lower(*arguments)
                self.executable = lowered.compile(self.options)
        return self.executable


@lru_cache(maxsize=256)
def _program(function: Callable[..., Any], layout: Layout, size: int) -> _Program:
    return _Program(function, layout)


_finding = Lock()


def run_compiled(function: Callable[..., Any], layout: Layout, size: int, *arguments: Any) -> Any:
    """`function(layout, *arguments)`. Calls with the same `size` must have arguments of the same shapes."""
    with _finding:
        program = _program(function, layout, size)
    with jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        return program.compiled_for(*arguments)(*arguments)


def in_chunks(
    function: Callable[..., Sequence[Any]],
    layout: Layout,
    rows: Sequence[np.ndarray],
    *shared: Any,
    chunk: int = SMALL,
) -> np.ndarray:
    """Apply `function(layout, packed, *shared)`, where `packed` stacks `rows`, which broadcast together.

    Each of its outputs must have one value for each column of `packed`. The result stacks them.
    """
    shape = np.broadcast_shapes(*(row.shape for row in rows))
    size = int(np.prod(shape))
    packed = np.empty((len(rows), -(-size // chunk) * chunk))
    for line, row in zip(packed, rows, strict=True):
        line[:size].reshape(shape)[...] = row
    packed[:, size:] = packed[:, :1]
    chunks = np.ascontiguousarray(packed.reshape(len(rows), -1, chunk).swapaxes(0, 1))
    outputs = [run_compiled(function, layout, chunk, each, *shared) for each in chunks]
    return np.concatenate([np.stack([np.asarray(o) for o in part]) for part in outputs], axis=1)[
        :, :size
    ].reshape(-1, *shape)


def keep_compilations() -> None:
    """Store compiled code in the user's cache folder. This is a setting of the whole process."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        jax.config.update("jax_compilation_cache_dir", str(platformdirs.user_cache_path("cuefit")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
