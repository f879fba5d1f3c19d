"""Running JAX functions on NumPy arrays, in float64, with one compilation for data of any size."""

import glob
import re
import warnings
import zlib
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, lru_cache, partial
from math import prod
from pathlib import Path
from threading import Lock
from typing import Any

import jax
import jax.numpy as jnp
import loky
import numpy as np
import platformdirs

from cuefit.engines.signature import Signature
from cuefit.engines.xla import KEEP_BARRIERS, shield_shared_values

# Trials in one call: enough to hide its cost, and few enough to stay in the processor's cache. Trials with
# discrete answers repeat, which leaves few distinct ones, and a large call would be mostly padding.
LARGE, SMALL = 512, 128
OPTIONS: dict[str, Any] = KEEP_BARRIERS | {"xla_cpu_prefer_vector_width": 512}  # where the processor has it
QUICK_CHUNKS = 16  # of a simple layout, which are done before a second thread is of use
UNREADABLE = re.compile(r"Error reading persistent compilation cache entry for '(.*?)'")


class _Program:
    def __init__(self, function: Callable[..., Any], signature: Signature) -> None:
        self.function, self.signature, self.device = partial(function, signature), signature, _device()
        self.lock = Lock()  # so that threads wait for one compilation, and do not each repeat it
        self.executable: Any = None

    def __call__(self, *arguments: Any) -> Any:
        """Every call must have arguments of the same shapes."""
        with jax.enable_x64(True), jax.default_device(self.device):
            with self.lock:
                if self.executable is None:
                    lowered = jax.jit(self.function).lower(*arguments)
                    if (
                        self.signature.is_high_dimensional
                    ):  # the others would gain little, and take longer to compile
                        shield_shared_values(lowered.compiler_ir())
                    self.executable = lowered.compile(OPTIONS)
            return self.executable(*arguments)


@cache
def _device() -> Any:
    """One that computes on the calling thread. JAX's own hands each call to another, which is slower."""
    try:
        from jaxlib.xla_client import make_cpu_client
    except ImportError:  # it is no public part of JAX
        return jax.devices("cpu")[0]
    client: Any = make_cpu_client(asynchronous=False)
    return client.devices()[0]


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
    spread = _cores.map if len(chunks) > (1 if signature.is_high_dimensional else QUICK_CHUNKS) else map
    outputs = list(spread(lambda each: np.asarray(program(each, *shared)), chunks))
    return np.concatenate(outputs, axis=1)[:, :size].reshape(-1, *shape)


@cache
def _stacking(function: Callable[..., Sequence[Any]]) -> Callable[..., Any]:
    return lambda *arguments: jnp.stack(jax.lax.optimization_barrier(function(*arguments)))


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
