"""`hierarchical`: from each participant's own fit to the population that they come from."""

import numpy as np

from cuefit.analyses.fit.diagnostics import warnings
from cuefit.analyses.fit.run import fit_each, fit_options
from cuefit.analyses.hierarchical.result import Distribution, Hierarchy, Individual, central
from cuefit.bayes.pooling import Member, PopulationScale, pool
from cuefit.binding.binding import Binding
from cuefit.binding.conditions import spelled
from cuefit.checks.fit_check import misfit
from cuefit.errors import InputError, unknown
from cuefit.model import Model, as_model
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions
from cuefit.output import PathName
from cuefit.parallel.workers import Runner
from cuefit.prediction.evaluate import as_met
from cuefit.record import Estimate
from cuefit.table.trials import Trials
from cuefit.trials.names import tidy
from cuefit.trials.read import Source, read_trials

EVERYONE = "all"
MOST_GROUPS, MOST_PARAMETERS = 20, 60


def hierarchical(
    model: Model | str,
    trials: Source,
    *,
    groups: str | None = None,
    starts: int | None = None,
    tolerance: float = FitOptions().tolerance,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: PathName | None = None,
) -> Hierarchy:
    """Fit one model to all the participants together, as members of a normal population.

    Parameters
    ----------
    model : Model or str
        The model, or its name.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    groups : str, optional
        A column that puts each participant in a group, with means of its own.
    starts, tolerance, workers, scheduler, progress, checkpoint
        As for `fit`, from whose estimates the pooling starts.

    Returns
    -------
    Hierarchy
        The population's means and spreads, and each person's shrunken estimates.

    Examples
    --------
    >>> cf.hierarchical("causal-matching", "trials.csv", groups="age").contrasts
    """
    model, runner = as_model(model), Runner(workers, scheduler, progress, checkpoint)
    effort, trials = fit_options([model], {"starts": starts, "tolerance": tolerance}), read_trials(trials)
    group_of, trials = _groups(trials, groups), as_met(trials, [model])
    scale = PopulationScale(Binding(model, trials).space)
    if not 0 < len(scale.names) <= MOST_PARAMETERS:
        raise InputError(
            f'A hierarchical fit takes 1 to {MOST_PARAMETERS} free parameters, and "{model.label}" has'
            f" {len(scale.names)}."
        )
    fits = fit_each([model], trials, effort, runner)
    alone = [record for record in fits.records if not record.failure and record.k]
    if len(alone) < 2:
        raise InputError("A hierarchical fit needs two participants or more who can each be fitted alone.")
    objectives = (Objective(Binding(model, fits.trials.by_participant[r.participant])) for r in alone)
    members = [Member(objective, record, scale) for objective, record in zip(objectives, alone, strict=True)]
    names, numbers = np.unique([group_of[record.participant] for record in alone], return_inverse=True)
    with runner.bar("Pooling", None) as advance:
        draws = pool(members, numbers, scale, advance)

    people, met = [], np.zeros((len(names), len(scale.names)), bool)
    for record, member, number, own_draws in zip(
        alone, members, numbers, draws.people.swapaxes(0, 1), strict=True
    ):
        met[number, member.own] = True
        pooled = {
            scale.names[i]: Estimate(**central(own_draws[:, i], "value", "low", "high")) for i in member.own
        }
        own = {name: record.estimates[name] for name in pooled}
        people.append(
            Individual(
                participant=record.participant,
                group=names[number],
                pooled=pooled,
                alone=own,
                warnings=tuple(text for fault, text in warnings(record).items() if fault != "bound"),
                misfit=misfit(record),
            )
        )
    return Hierarchy(
        model=model,
        groups=groups,
        parameters={
            name: Distribution(
                scale=scale.links[i],
                means={str(names[g]): draws.means[:, g, i].tolist() for g in np.flatnonzero(met[:, i])},
                spread=draws.spreads[:, i].tolist(),
            )
            for i, name in enumerate(scale.names)
            if met[:, i].any()
        },
        people=tuple(people),
        left_out={record.participant: record.failure for record in fits.records if record.failure},
        converged=draws.converged,
        effective_draws=draws.effective,
        trials=fits.trials,
    )


def _groups(trials: Trials, column: str | None) -> dict[str, str]:
    if column is None:
        return dict.fromkeys(trials.by_participant, EVERYONE)
    if tidy(column) not in trials.table:
        raise unknown("column", column, trials.table.columns)
    group_of = {}
    for name, own in trials.by_participant.items():
        if len(values := own.table[tidy(column)].dropna().unique()) != 1:
            raise InputError(
                f'Participant "{name}" has {len(values)} values of "{column}", and must have one to be in a'
                f" group. For a condition within participants, use --by PARAMETER={column}."
            )
        group_of[name] = spelled(values[0])
    if len(set(group_of.values())) > MOST_GROUPS:
        raise InputError(f'"{column}" makes over {MOST_GROUPS} groups, which is the limit. Merge some.')
    return group_of
