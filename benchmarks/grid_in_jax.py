"""One evaluation of the grid engine, in NumPy with dual numbers, beside the same sums in JAX.

./dev python benchmarks/grid_in_jax.py

Both give each answer's log probability and its gradient for the `growing-noise` experiment, on one lattice.
The JAX version is written for that one observer, and pads each array so that nearby sizes share a program.
"""

from functools import partial
from time import perf_counter, process_time
from typing import NamedTuple
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
from experiments import EXPERIMENTS
from threadpoolctl import threadpool_limits
from timing import table

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.engines import xla
from cuefit.engines.grid import sums as grid_sums
from cuefit.engines.grid.engine import _reach
from cuefit.engines.grid.lattice import CELL, lattice
from cuefit.engines.grid.sources import source_nodes
from cuefit.engines.signature import answers_in
from cuefit.optimize.objective import Objective

NODES, SOURCES, WINDOW = 8, 16, 4  # sizes are padded to multiples of these
BLOCK = 30  # answers that share a window of the rows
DEPTHS, REPEATS = (1, 2, 4), 15


class Axis(NamedTuple):
    """One cue's padded lattice, and that cue's stimulus for each answer, by block."""

    nodes: np.ndarray
    balanced: np.ndarray
    steps: np.ndarray
    blur: np.ndarray
    stimuli: np.ndarray


def noise(p, cue, source):
    return p[f"sigma_{cue}"] * (1 + p[f"weber_{cue}"] * abs(source))


def exponents(p, cues, axes, sources, widths):
    """The log density of a report in each cell, as the factors of its powers: (cues, 3, rows, columns)."""
    masses = jax.scipy.stats.norm.pdf(sources, 0, p["prior_sd"]) * widths
    likelihoods = []
    for cue, axis in zip(cues, axes, strict=True):
        sd = noise(p, cue, sources)
        logs = -0.5 * ((axis.nodes[:, None] - sources) / sd) ** 2 - jnp.log(sd)
        likelihoods.append(
            jnp.exp(jnp.maximum(logs - jax.lax.stop_gradient(logs.max(1, keepdims=True)), -300))
        )
    evidences = [each @ masses for each in likelihoods]
    alone = [each @ (masses * sources) / total for each, total in zip(likelihoods, evidences, strict=True)]
    percepts = alone[0][None, :, None]
    if len(cues) == 2:
        one, moved = (likelihoods[0] @ (likelihoods[1] * x).T for x in (masses, masses * sources))
        common = p["p_common"] * one / (p["p_common"] * one + (1 - p["p_common"]) * jnp.outer(*evidences))
        percepts = jnp.stack([common * moved / one + (1 - common) * x for x in (alone[0][:, None], alone[1])])
    moments = axes[0].blur @ jnp.stack([percepts, percepts**2])
    mean, square = moments @ axes[1].blur.T if len(cues) == 2 else moments
    precision = 1 / jnp.maximum(square - mean**2, 1e-10)
    constant = 0.5 * (jnp.log(precision / (2 * np.pi)) - precision * mean**2)
    return jnp.stack([constant, precision * mean, -0.5 * precision], axis=1)


def weights(axis, reach, sd):
    """Each answer's weights on one cue's nodes: (blocks, answers, nodes)."""
    own, gaps, sd = CELL * axis.steps**2, axis.balanced - axis.stimuli[..., None], sd[..., None]
    precision = 1 / jnp.maximum(sd**2 - own, own / 2)
    values = jnp.exp(jnp.maximum(-0.5 * gaps**2 * precision, -340)) * jnp.sqrt(precision) * axis.steps
    values *= abs(gaps) < reach * sd + axis.steps
    return values / values.sum(axis=-1, keepdims=True)


def scores(cues, names, height, values, axes, sources, widths, reach, targets, firsts, reports, guesses):
    """Each answer's log probability, and then its gradient: (blocks, answers, 1 + parameters)."""

    def with_jacobian(function):
        """By forward mode, for all but the lapse rate, which is last."""
        push = partial(jax.jvp, lambda x: function(dict(zip(names, x, strict=False))), (values[:-1],))
        return jax.vmap(lambda tangent: push((tangent,)), out_axes=(None, 0))(jnp.eye(len(values) - 1))

    tables, tangents = with_jacobian(lambda p: exponents(p, cues, axes, sources, widths))
    sds, sd_tangents = with_jacobian(
        lambda p: jnp.stack([noise(p, cue, axis.stimuli) for cue, axis in zip(cues, axes, strict=True)])
    )
    each = [
        jax.jvp(partial(weights, axis, reach), (sd,), (jnp.ones_like(sd),))
        for axis, sd in zip(axes, sds, strict=True)
    ]
    ones = jnp.ones((*reports.shape, 1))

    def block(arguments):
        """As in the engine, the tangents meet the cells in one matrix product."""
        target, first, report, rows, (along, along_by_sd) = arguments
        window = partial(jax.lax.dynamic_slice_in_dim, start_index=first, slice_size=height)
        (down, down_by_sd), powers = (window(x, axis=1) for x in rows), report[:, None] ** np.arange(3)
        constant, linear, square = window(tables[target], axis=1)
        at = report[:, None, None]
        densities = jnp.exp(jnp.maximum(constant + at * (linear + at * square), -400))
        by_row, by_column = jnp.matvec(densities, along), jnp.vecmat(down, densities)
        weighted = (densities * down[:, :, None] * along[:, None]).reshape(BLOCK, -1)
        rates = weighted @ window(tangents[:, target], axis=2).reshape(-1, weighted.shape[1]).T
        by_sd = jnp.stack([jnp.vecdot(by_row, down_by_sd), jnp.vecdot(by_column, along_by_sd)])
        return jnp.vecdot(by_row, down), jnp.matvec(rates.reshape(BLOCK, -1, 3), powers), by_sd[: len(cues)]

    density, by_tables, by_sd = jax.lax.map(block, (targets, firsts, reports, *[*each, (ones, ones)][:2]))
    gradient, lapse = by_tables + jnp.einsum("bca,pcba->bap", by_sd, sd_tangents), values[-1]
    total = ((1 - lapse) * density + lapse * guesses)[..., None]
    return jnp.dstack(
        [jnp.log(total), (1 - lapse) * gradient / total, (guesses - density)[..., None] / total]
    )


def padded(array, multiple, **options):
    return np.pad(array, [(0, -size % multiple) for size in array.shape], **options)


def in_jax(objective, position, depth, programs):
    """The engine places the nodes. `programs` gains the code for each new size, and its time to compile."""
    engine, space, outputs = objective.engine, objective.binding.space, []
    point, values = engine.point(position), space.to_values(position)
    reach, names = _reach(point, depth), [free.name for free in space.parameters]
    for group in objective.cases.groups:
        present, measured = group.signature.present, engine.measured(point, group)
        found = lattice([measured], engine.unit, depth, reach, differentiate=True)
        order = sorted(range(len(present)), key=lambda number: -len(found[number].nodes))
        sums = engine.sums(point, group.signature, group.contexts[0, 0], merge=True)
        curves = [(found[i].nodes, partial(sums.noise[present[i]], differentiate=False)) for i in order]
        sources, widths = source_nodes(curves, sums.priors, [], depth)

        (answer,), (log_guess,) = answers_in(group.signature, list(group.data))
        rows, (mean, sd, _) = found[order[0]], measured[order[0]]
        blocks = np.lexsort([mean, answer.target]).reshape(-1, BLOCK)
        within = (abs(rows._balanced - mean[:, None]) < reach * sd[:, None] + rows.steps)[blocks].any(axis=1)
        height = -(-within.sum(axis=1).max() // WINDOW) * WINDOW
        axes = [
            Axis(
                padded(found[i].nodes, NODES, mode="edge"),
                padded(found[i]._balanced, NODES, constant_values=1e6),  # out of every trial's reach
                padded(found[i].steps, NODES, mode="edge"),
                padded(found[i].blur, NODES),
                group.data[i][blocks],
            )
            for i in order
        ]
        numbers = np.array([engine.setup.signals.index(present[i]) for i in order])
        targets = (answer.target[blocks[:, :1]] == numbers).argmax(axis=1)
        arguments = values, axes, padded(sources, SOURCES, mode="edge"), padded(widths, SOURCES), reach
        arguments += targets, within.argmax(axis=1), answer.low[blocks], np.exp(log_guess[blocks])
        cues = tuple(present[i].cue for i in order)
        size = cues, *(len(axis.nodes) for axis in axes), len(arguments[2]), int(height)
        if size not in programs:
            start, lowered = process_time(), jax.jit(partial(scores, cues, names, height))
            programs[size] = xla.compile_program(lowered.lower(*arguments), False), process_time() - start
        outputs.append(np.asarray(programs[size][0](*arguments))[*np.divmod(np.argsort(blocks, None), BLOCK)])
    logs, *gradient = np.concatenate(outputs).T
    return logs, space.jacobian(values)[:, None] * gradient


def best_of(*functions):
    """The least CPU time and wall time of each, in ms. They take turns, so that any load falls on both."""
    times = np.zeros((REPEATS, len(functions), 2))
    for repeat, number in np.ndindex(times.shape[:2]):
        start = np.array([process_time(), perf_counter()])
        functions[number]()
        times[repeat, number] = np.array([process_time(), perf_counter()]) - start
    return 1000 * times.min(axis=0)


def sizes_in_a_fit(model, trials):
    """How many programs a fit would need for its tables, were lattices and sources padded in three ways."""
    with patch.object(grid_sums, "source_nodes", wraps=source_nodes) as placing:
        start = process_time()
        cf.fit(model, trials, workers=1, progress=False)
        took = process_time() - start
    calls = [call.args for call in placing.call_args_list]
    sizes = [np.array([*(len(x) for x, _ in each[0]), len(source_nodes(*each)[0])]) for each in calls]
    sizes = [size for size in sizes if size[0] < 1000]  # the rest are simulated trials
    paddings = {
        "not at all": lambda size: size,
        "as above": lambda size: -(-size // [*[NODES] * (len(size) - 1), SOURCES]),
        "to powers of two": lambda size: np.ceil(np.log2(size)),
    }
    print(f"A whole fit in NumPy took {took:.1f} s of CPU time, and made {len(sizes)} tables.\n")
    counts = [[name, str(len({tuple(pad(size)) for size in sizes}))] for name, pad in paddings.items()]
    table(["padded", "distinct sizes"], counts)


def main():
    experiment, programs, rows = EXPERIMENTS["growing-noise"], {}, []
    trials = cf.read_trials(experiment.simulate(experiment.rows(0, 1), 0))
    objective = Objective(Binding(*experiment.to_fit(), trials, fitting=True))
    space = objective.binding.space
    position = space.to_point(np.array([experiment.truth[free.name] for free in space.parameters]))
    for depth in DEPTHS:
        ours = partial(objective.engine.scores, position[None], objective.cases, depth)
        theirs = partial(in_jax, objective, position, depth, programs)
        gaps = [abs(first[0] - second).max() for first, second in zip(ours(), theirs(), strict=True)]
        assert max(gaps) < 1e-6, gaps
        dual, compiled = best_of(ours, theirs)
        cells = [f"{cpu:.1f}, {wall:.1f}" for cpu, wall in (dual, compiled)]
        rows.append([str(depth), *cells, "{:.2f}×, {:.2f}×".format(*compiled / dual), f"{max(gaps):.0e}"])
    table(
        ["depth", "NumPy: CPU, wall (ms)", "JAX: CPU, wall (ms)", "JAX / NumPy", "largest difference"], rows
    )
    table(
        ["cues", "nodes, sources and window", "CPU time to compile"],
        [[", ".join(cues), str(size), f"{took:.2f} s"] for (cues, *size), (_, took) in programs.items()],
    )
    sizes_in_a_fit(*experiment.to_fit(), trials)


if __name__ == "__main__":
    jax.config.update("jax_enable_compilation_cache", False)
    with jax.enable_x64(True), jax.default_device(xla.device()), threadpool_limits(1):
        main()
