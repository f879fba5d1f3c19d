"""NumPyro's No-U-Turn sampler (Hoffman & Gelman 2014), on a density that is worked out in NumPy."""

from functools import lru_cache, partial
from threading import Lock
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from numpyro.infer.hmc import hmc

from cuefit.bayes.approximate import Density, MultivariateNormal
from cuefit.progress import advance

DEEPEST_TREE = 8
BETWEEN_REPORTS = 25  # draws


class Chains(NamedTuple):
    positions: np.ndarray  # (chains, draws, size)
    diverging: np.ndarray  # (chains, draws)


def nuts(
    density: Density,
    normal: MultivariateNormal,
    starts: np.ndarray,
    warmup: int,
    draws: int,
    acceptance: float,
    seed: int,
) -> Chains:
    """Run a chain from each of `starts`. `normal` whitens the density, so trajectories need few steps."""
    root, total = normal.root, warmup + draws

    def whitened(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logs, gradients = density(normal.mean + standard @ root)
        return logs, gradients @ root

    kept = []
    with _lock, jax.enable_x64(True), jax.default_device(jax.devices("cpu")[0]):
        sampler = _sampler(starts.shape, warmup, acceptance)
        sampler.density = whitened
        state = sampler.begin(np.linalg.solve(root, (starts - normal.mean).T).T, seed)
        for done in range(0, total, BETWEEN_REPORTS):
            state, batch = sampler.run_batch(state)
            kept.append(jax.device_get(batch))
            advance(min(BETWEEN_REPORTS, total - done) / total)
    parts = map(np.concatenate, zip(*kept, strict=True))
    standard, diverging = (part[warmup:total].swapaxes(0, 1) for part in parts)
    return Chains(normal.mean + standard @ root, diverging)


_lock = Lock()  # a sampler has one density at a time


class _Sampler:
    """A sampler that is compiled once for each size, and calls back for all the chains' gradients."""

    density: Density

    def __init__(self, shape: tuple[int, ...], warmup: int, acceptance: float) -> None:
        potential = jax.custom_vjp(lambda position: self._call(position)[0])
        potential.defvjp(self._call, lambda gradient, weight: (weight * gradient,))
        initial, step = hmc(potential, algo="NUTS")
        initial = partial(
            initial,
            num_warmup=warmup,
            step_size=0.5,
            adapt_mass_matrix=False,
            target_accept_prob=acceptance,
            max_tree_depth=DEEPEST_TREE,
        )

        def begin(starts: jax.Array, seed: jax.Array) -> Any:
            keys = jax.random.split(jax.random.key(seed), shape[0])
            return jax.vmap(lambda start, key: initial(start, rng_key=key))(starts, keys)

        def draw(state: Any, _: None) -> tuple[Any, Any]:
            state = jax.vmap(step)(state)
            return state, (state.z, state.diverging)

        self.begin = jax.jit(begin)
        self.run_batch = jax.jit(lambda state: jax.lax.scan(draw, state, length=BETWEEN_REPORTS))

    def _call(self, position: jax.Array) -> tuple[jax.Array, jax.Array]:
        # The callback may run on a thread where float64 is off, so the numbers travel as pairs of words.
        shape = jax.ShapeDtypeStruct((1 + len(position), 2), jnp.uint32)
        words = jax.lax.bitcast_convert_type(position, jnp.uint32)
        answer = jax.pure_callback(self._potential, shape, words, vmap_method="broadcast_all")
        numbers = jax.lax.bitcast_convert_type(answer, jnp.float64)
        return numbers[0], numbers[1:]

    def _potential(self, words: jax.Array) -> np.ndarray:
        with np.errstate(all="ignore"):
            logs, gradients = self.density(np.array(words).view(np.float64)[..., 0])
        return np.ascontiguousarray(-np.column_stack([logs, gradients]))[..., None].view(np.uint32)


_sampler = lru_cache(maxsize=8)(_Sampler)
