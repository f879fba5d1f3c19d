"""Running JAX functions on NumPy arrays, in float64, with one compilation for data of any size."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from math import prod
from threading import Lock
from typing import Any

import jax
import jax.numpy as jnp
import loky
import numpy as np

from cuefit.engines import xla
from cuefit.engines.signature import Signature
from cuefit.errors import InputError, quoted
from cuefit.observers import is_built_in

# Trials in one call: enough to hide its cost, and few enough to stay in the processor's cache. Trials with
# discrete answers repeat, which leaves few distinct ones, and a large call would be mostly padding.
LARGE, SMALL = 512, 128
QUICK_CHUNKS = 16  # of a simple layout, which are done before a second thread is of use


def _is_costly(signature: Signature) -> bool:
    """Say whether there is so much work that a slower compilation, and a second thread, are worth it."""
    return signature.is_high_dimensional or bool(signature.setup.period and signature.tasks)


class _Program:
    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        self.function, self.signature, self.device = partial(function, signature), signature, xla.device()
        self.lock = Lock()  # so that threads wait for one compilation, and do not each repeat it
        self.executable: Any = None

    def __call__(self, *arguments: Any) -> Any:
        """Every call must have arguments of the same shapes."""
        with jax.enable_x64(True), jax.default_device(self.device):
            with self.lock:
                if self.executable is None:
                    self.executable = xla.compile_program(self._lower(arguments), _is_costly(self.signature))
            return self.executable(*arguments)

    def _lower(self, arguments: Sequence[object]) -> jax.stages.Lowered:
        try:
            return jax.jit(self.function).lower(*arguments)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            setup = self.signature.setup
            if isinstance(error, InputError) or is_built_in(setup.observer):
                raise
            cause, cues = str(error).partition("\n")[0], quoted(x.name for x in self.signature.present)
            raise InputError(
                f'"{setup.name}" raised a {type(error).__name__} on a trial with {cues} ({cause}).'
                " It must allow for absent cues, and use jax.numpy in place of numpy and math, and"
                " jax.numpy.where in place of an `if` on a value."
            ) from error


@lru_cache(maxsize=256)
def _program(function: Callable[..., Any], signature: Signature, size: int) -> _Program:
    return _Program(function, signature)


_finding = Lock()
_cores = ThreadPoolExecutor(min(loky.cpu_count(), 4))  # it starts no thread until it has work


def compiled(function: Callable[..., Any], signature: Signature, size: int) -> Callable[..., Any]:
    """`function` with its first argument set to `layout`. Each `size` of the others is compiled once."""
    with _finding:
        return _program(function, signature, size)


def in_chunks(
    function: Callable[..., Sequence[Any]],
    signature: Signature,
    rows: Sequence[np.ndarray],
    *shared: Any,
    chunk: int = SMALL,
) -> np.ndarray:
    """Apply `function(layout, packed, *shared)`, where `packed` stacks `rows`, which broadcast together.

    Each of its outputs must have one value for each column of `packed`. The result stacks them.
    """
    shape = np.broadcast_shapes(*{row.shape for row in rows})
    size = prod(shape)
    packed = np.empty((len(rows), -(-size // chunk) * chunk))
    for line, row in zip(packed[:, :size].reshape(len(rows), *shape, copy=False), rows, strict=True):
        line[...] = row
    packed[:, size:] = packed[:, :1]
    chunks = np.ascontiguousarray(packed.reshape(len(rows), -1, chunk).swapaxes(0, 1))
    program = compiled(_stacking(function), signature, chunk)
    spread = _cores.map if len(chunks) > (1 if _is_costly(signature) else QUICK_CHUNKS) else map
    outputs = list(spread(lambda each: np.asarray(program(each, *shared)), chunks))
    return np.concatenate(outputs, axis=1)[:, :size].reshape(-1, *shape)


@cache
def _stacking(function: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    return lambda *arguments: jnp.stack(jax.lax.optimization_barrier(function(*arguments)))
