"""What a model with fixed parameters computed on each trial, as regressors."""

from collections.abc import Iterator, Mapping
from math import tau

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.engines.cases import Group, arrange
from cuefit.engines.engine import Engine
from cuefit.engines.latents import Latent, latents_of
from cuefit.engines.select import engine_for
from cuefit.engines.signature import answers_in
from cuefit.model import Model, as_model
from cuefit.parameters import suffixed
from cuefit.prediction.evaluate import as_met, prepared
from cuefit.prediction.predict import MEAN_ERROR
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.angles import in_usual_turn
from cuefit.trials.beside import beside
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.read import Source, read_angles

GIVEN_ANSWERS = "_given_answers"

Means = dict[str, np.ndarray]  # on each trial. They are complex, so that angles average as vectors.


def latents(model: Model, trials: Source) -> pd.DataFrame:
    """Give each trial's posterior, estimates and percepts, from its stimuli and given its answers.

    Parameters
    ----------
    model : Model
        A model whose parameters are all fixed.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.

    Returns
    -------
    DataFrame
        The rows and columns that were given, with the means over the sensory noise of `posterior_common`,
        `fused`, `segregated_<cue>` and `percept_<cue>`. Each has a twin ending in `_given_answers`, which is
        its mean given that trial's answers too. A quantity that the observer does not have is empty, and so
        is a row that reading set aside.

    Examples
    --------
    >>> cf.latents(fits.fitted_model("p1"), "p1.csv")
    """
    model = as_model(model)
    given = as_met(read_angles(trials, model.period), [model])
    table = beside(given, by_trial(dict.fromkeys(given.by_participant, model), given))
    is_frame = isinstance(trials, pd.DataFrame) and len(trials) == len(table)
    return table.set_axis(trials.index) if isinstance(trials, pd.DataFrame) and is_frame else table


def by_trial(models: Mapping[str, Model], trials: Trials) -> pd.DataFrame:
    """Give a row for each row of `trials.table`, from the model of each participant who has one."""
    people, parts = trials.table.groupby("participant", sort=False).indices, []
    for model in dict.fromkeys(models.values()):
        for name, own in prepared(model, trials).by_participant.items():
            if models.get(name) == model:
                parts.append(pd.DataFrame(_columns(model, own, trials.signals), people[name]))
    return pd.concat(parts).reindex(range(len(trials.table)))


def _columns(model: Model, trials: Trials, signals: tuple[str, ...]) -> dict[str, np.ndarray]:
    binding = Binding.fixed(model, trials, conditioned=False)
    setup, engine, count = binding.setup, engine_for(binding), len(trials.table)
    posteriors = [f"posterior_{question}" for question in ["common", *setup.observer.questions[1:]]]
    estimates = [suffixed("fused", dimension) for dimension in setup.dimensions]
    estimates += [f"{kind}_{signal}" for kind in ("segregated", "percept") for signal in signals]
    plain: Means = {name: np.full(count, np.nan, complex) for name in [*posteriors, *estimates]}
    for rows, shown in engine.by_signature():
        distinct, which = distinct_columns(np.concatenate([shown.contexts, shown.data]))
        for latent, _, means in _means(
            engine, Group(shown.signature, distinct[1:], distinct[:1].astype(int))
        ):
            if latent.name in estimates or setup.observer.judges_sameness:
                plain[latent.name][rows] = means[which]

    def final(name: str, means: np.ndarray) -> np.ndarray:
        if name in posteriors:
            return means.real.clip(0, 1)
        values = np.angle(means) * (setup.period / tau) if setup.period else means.real
        return in_usual_turn(values, trials, MEAN_ERROR)

    twins = _given_answers(engine, plain) if questions(trials) else plain
    return {
        name + suffix: final(name, means)
        for suffix, each in (("", plain), (GIVEN_ANSWERS, twins))
        for name, means in each.items()
    }


def _given_answers(engine: Engine, plain: Means) -> Means:
    """Average over a trial's measurements: one with joint reports, and otherwise one for each answer.

    Where some answers are about the very cue, or about the causes, only their measurements count.
    """
    trials = engine.binding.trials
    cases, origins = arrange(engine.setup, trials, engine.contexts, engine.signature)
    shape = 2, len(trials.table)  # of all the measurements, and of those that bear most directly
    sums, counts = ({name: np.zeros(shape, kind) for name in plain} for kind in (complex, float))
    for group, numbers in zip(cases.groups, cases.split(np.arange(len(cases.weights))), strict=True):
        mine = np.isin(origins.cases, numbers)
        rows, case = origins.trials[mine], origins.cases[mine] - numbers[0]
        for latent, lapsed, means in _means(engine, group):
            direct = _is_about(latent, group)[case]
            given = means[case] + lapsed[case] * plain[latent.name][rows]
            for kind, chosen in enumerate((np.ones_like(direct), direct)):
                np.add.at(sums[latent.name][kind], rows[chosen], given[chosen])
                np.add.at(counts[latent.name][kind], rows[chosen], 1)
    return {
        name: np.select(counts[name][::-1] > 0, (sums[name] / counts[name].clip(1))[::-1], means)
        for name, means in plain.items()
    }


def _means(engine: Engine, group: Group) -> Iterator[tuple[Latent, np.ndarray, np.ndarray]]:
    """Give each latent, the chance that the answers were all lapses, and the rest of its mean."""
    lapsed, *rows = engine.latents(group)
    for latent, real, imaginary in zip(latents_of(group.signature), rows[::2], rows[1::2], strict=True):
        yield latent, lapsed, real + 1j * imaginary


def _is_about(latent: Latent, group: Group) -> np.ndarray:
    """Say of each case whether one of its answers is about this cue or, for a probability, the causes."""
    signature, about = group.signature, np.zeros(group.data.shape[1], bool)
    for task, answer in zip(signature.tasks, answers_in(signature, list(group.data))[0], strict=True):
        if task.judges:
            about |= latent.dimension is None
        elif latent.signal in signature.setup.signals:
            about |= np.asarray(answer.target) == signature.setup.signals.index(latent.signal)
    return about
