"""Holding an observer's likelihood against its own simulation, which is computed in another way."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.errors import InputError
from cuefit.model import Model
from cuefit.observers import OBSERVERS, look_up
from cuefit.optimize.objective import Objective
from cuefit.prediction.evaluate import chances
from cuefit.prediction.simulate import simulate, with_values
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.read import read_trials

RUNS, DEPTH = 10_000, 5
BINS, POINTS_A_BIN = 8, 25
MOST_SDS = 4.5  # by which a share of the simulated answers may miss, and besides that:
SLACK, SLACK_OF_A_FILTER = 0.004, 0.03


def check_observer(
    name: str, params: Mapping[str, float] | None = None, design: pd.DataFrame | None = None
) -> None:
    """Check that an observer's likelihood agrees with its simulation, and that its gradient is right.

    Each decision rule gives reports, and judgements if it can, on a few trials that are run many times.

    Parameters
    ----------
    name : str
        A registered observer or learner, or one of its models, such as "leaky-matching".
    params : mapping, optional
        Values to check at. The other parameters take the values at which a fit would begin.
    design : DataFrame, optional
        A few trials, with a `stim_<cue>` column for each cue. The default is the observer's `example`.

    Raises
    ------
    InputError
        If they disagree. The message names the model, the trial and the answers.

    Examples
    --------
    >>> cf.check_observer("causal-matching", {"p_common": 0.3})
    """
    observer = look_up(name)[0]
    design = pd.DataFrame(observer.example) if design is None else design
    for label in [f"{name}-{rule}" for rule in observer.rules] if name in OBSERVERS else [name]:
        free = Model(label if len(observer.rules) > 1 else name, params, reset="run")
        binding = Binding(free, read_trials(design.assign(run=0)))
        start = binding.space.to_values(binding.space.starts(1)[0])
        model = with_values(free, dict(zip(binding.space.names, start, strict=True)))
        asked = [f"resp_{signal.name}" for signal in binding.setup.signals if observer.perceives(signal)]
        runs = _repeated(design, RUNS)
        trials = read_trials(
            simulate(model, runs, 0, tasks=asked + ["same"] * observer.judges_sameness), levels=()
        )
        slack = SLACK_OF_A_FILTER if observer.learns and not observer.gaussian else SLACK
        for fault in [*_miscounts(model, trials, len(design), slack), *_wrong_gradients(free, trials)]:
            raise InputError(f'"{free.name}" fails its check. {fault}')


def _repeated(table: pd.DataFrame, times: int) -> pd.DataFrame:
    return pd.concat([table] * times, ignore_index=True).assign(run=np.arange(times).repeat(len(table)))


def _miscounts(model: Model, trials: Trials, size: int, slack: float) -> Iterator[str]:
    """Continuous reports are counted between their own quantiles, which crowd wherever the density peaks."""
    for column, task in questions(trials).items():
        answers = trials.table[column].to_numpy().reshape(RUNS, size)
        if task.continuous:
            edges = np.quantile(answers, np.linspace(0.05, 0.95, BINS * POINTS_A_BIN + 1), axis=0)
            values, widths, ends = (edges[1:] + edges[:-1]) / 2, np.diff(edges, axis=0), edges[::POINTS_A_BIN]
        else:
            values, widths, ends = np.ones((1, size)) + 0 * answers[0], np.ones(1), np.array([[0.5], [1.5]])
        table = trials.table.iloc[: values.size]
        densities = chances(model, trials, table, column, values.ravel(), DEPTH).reshape(values.shape)
        expected = (densities * widths).reshape(len(ends) - 1, -1, size).sum(axis=1)
        ends = np.broadcast_to(ends, (len(ends), size))
        seen = ((answers >= ends[:-1, None]) & (answers <= ends[1:, None])).mean(axis=1)
        allowed = MOST_SDS * np.sqrt(seen * (1 - seen) / RUNS) + slack
        for at, row in np.argwhere(~(abs(seen - expected) <= allowed) & ~np.isnan(answers[0])):
            which = f"between {ends[at, row]:.4g} and {ends[at + 1, row]:.4g}" if task.continuous else "yes"
            yield (
                f'On trial {row + 1}, "{column}" is {which} in {seen[at, row]:.1%} of the simulations,'
                f" and the likelihood gives {expected[at, row]:.1%}."
            )


def _wrong_gradients(model: Model, trials: Trials) -> Iterator[str]:
    objective = Objective(Binding(model, trials.imagined(trials.table.iloc[:200])))
    space = objective.binding.space
    start, steps = space.starts(1), 1e-4 * np.eye(len(space.names))
    seen = objective.value_and_gradient(np.concatenate([start, start + steps, start - steps]), DEPTH)
    differences = np.subtract(*np.split(seen.values[1:], 2)) / 2e-4
    for name, own, measured in zip(space.names, seen.gradients[0], differences, strict=True):
        if not abs(own - measured) <= 0.1 + 0.02 * abs(measured):
            yield f'The gradient by "{name}" is {own:.3g}, and finite differences give {measured:.3g}.'
