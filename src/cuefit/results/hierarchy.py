"""`hierarchical` and its result: the population's mean and spread, and each person in the light of them."""

from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.inference.binding import Binding
from cuefit.inference.conditions import spelled, subject
from cuefit.inference.effort import Effort
from cuefit.inference.objective import Objective
from cuefit.inference.pooling import Member, Scale, pool
from cuefit.inference.record import Estimate
from cuefit.inference.resample import with_values
from cuefit.model import Model, Plain, as_model
from cuefit.results.result import KeptModel, KeptTrials, Result
from cuefit.results.run import fit
from cuefit.results.text import aligned, tabulated
from cuefit.results.workers import Folder, Runner
from cuefit.trials.names import tidy
from cuefit.trials.read import Source, read_trials
from cuefit.trials.table import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

EVERYONE = "all"
MOST_GROUPS, MOST_PARAMETERS = 20, 60
FEWEST_EFFECTIVE = 100
MOST_PRINTED = 30  # contrasts


def hierarchical(
    model: Model | str,
    trials: Source,
    *,
    groups: str | None = None,
    starts: int | None = None,
    tolerance: float = Effort().tolerance,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: Folder | None = None,
) -> "Hierarchy":
    """Fit one model to all the participants together, as members of a normal population.

    groups: a column that puts each participant in a group, with means of its own.

    The other options are for `fit`, from whose estimates this one starts.
    """
    model, trials = as_model(model), read_trials(trials)
    group_of = _groups(trials, groups)
    scale = Scale(Binding(model, trials, fitting=True).space)
    if not 0 < len(scale.names) <= MOST_PARAMETERS:
        raise InputError(
            f'A hierarchical fit takes 1 to {MOST_PARAMETERS} free parameters, and "{model.label}" has'
            f" {len(scale.names)}."
        )
    fits = fit(
        model,
        trials,
        starts=starts,
        tolerance=tolerance,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        checkpoint=checkpoint,
    )
    alone = [record for record in fits.records if not record.failure and record.k]
    if len(alone) < 2:
        raise InputError("A hierarchical fit needs two participants or more who can each be fitted alone.")
    objectives = (
        Objective(Binding(model, fits.trials.by_participant[r.participant], fitting=True)) for r in alone
    )
    members = [Member(objective, record, scale) for objective, record in zip(objectives, alone, strict=True)]
    names, numbers = np.unique([group_of[record.participant] for record in alone], return_inverse=True)
    with Runner(progress=progress).bar("Pooling", None) as advance:
        found = pool(members, numbers, scale, advance)

    people, met = [], np.zeros((len(names), len(scale.names)), bool)
    for record, member, number, draws in zip(
        alone, members, numbers, found.people.swapaxes(0, 1), strict=True
    ):
        met[number, member.own] = True
        pooled = {
            scale.names[i]: Estimate(**_summary(draws[:, i], "value", "low", "high")) for i in member.own
        }
        own = {name: record.estimates[name] for name in pooled}
        people.append(
            Individual(participant=record.participant, group=names[number], pooled=pooled, alone=own)
        )
    return Hierarchy(
        model=model,
        groups=groups,
        parameters={
            name: Distribution(
                scale=scale.axes[i],
                means={str(names[g]): found.means[:, g, i].tolist() for g in np.flatnonzero(met[:, i])},
                spread=found.spreads[:, i].tolist(),
            )
            for i, name in enumerate(scale.names)
            if met[:, i].any()
        },
        people=tuple(people),
        left_out={record.participant: record.failure for record in fits.records if record.failure},
        converged=found.converged,
        effective_draws=found.effective,
        trials=fits.trials,
    )


def _groups(trials: Trials, column: str | None) -> dict[str, str]:
    if column is None:
        return dict.fromkeys(trials.by_participant, EVERYONE)
    if tidy(column) not in trials.table:
        raise unknown("column", column, trials.table.columns)
    found = {}
    for name, own in trials.by_participant.items():
        if len(values := own.table[tidy(column)].dropna().unique()) != 1:
            raise InputError(
                f'Participant "{name}" has {len(values)} values of "{column}", and must have one to be in a'
                f" group. For a condition within participants, use --by PARAMETER={column}."
            )
        found[name] = spelled(values[0])
    if len(set(found.values())) > MOST_GROUPS:
        raise InputError(f'"{column}" makes over {MOST_GROUPS} groups, which is the limit. Merge some.')
    return found


def _summary(draws: Any, *names: str) -> dict[str, Any]:
    """The median and the central 95%."""
    return dict(zip(names, np.quantile(draws, [0.5, 0.025, 0.975]).tolist(), strict=True))


class Distribution(Plain):
    """Posterior draws of how one parameter is distributed over people."""

    scale: str  # on which it is normal: "log", "logit" or "linear"
    means: dict[str, list[float]]  # of each group, taken on that scale and turned back into values
    spread: list[float]  # the SD on that scale


class Individual(Plain):
    participant: str
    group: str
    pooled: dict[str, Estimate]
    alone: dict[str, Estimate]


class Hierarchy(Result):
    """Estimates are posterior medians, and `lo` and `hi` hold the central 95%. `print` it for a summary."""

    FILE: ClassVar = "hierarchy.json"
    FIGURES: ClassVar = ("shrinkage",)

    model: KeptModel
    groups: str | None  # the column
    parameters: dict[str, Distribution]
    people: tuple[Individual, ...]
    left_out: dict[str, str]  # participants who could not be fitted, and why
    converged: bool
    effective_draws: float
    trials: KeptTrials

    @property
    def table(self) -> pd.DataFrame:
        """A row for each parameter and group: its `mean`, and its SD between people on its `scale`."""
        return pd.DataFrame(
            {"parameter": name, "group": group}
            | _summary(draws, "mean", "mean_lo", "mean_hi")
            | _summary(each.spread, "spread", "spread_lo", "spread_hi")
            | {"scale": each.scale}
            for name, each in self.parameters.items()
            for group, draws in each.means.items()
        )

    @property
    def individuals(self) -> pd.DataFrame:
        """Each participant's shrunken `estimate`, beside that of their fit `alone`."""
        rows = [
            (p.participant, p.group, name, e.value, e.low, e.high, own.value, own.low, own.high)
            for p in self.people
            for (name, e), own in zip(p.pooled.items(), p.alone.values(), strict=True)
        ]
        columns = [
            "participant",
            "group",
            "parameter",
            "estimate",
            "lo",
            "hi",
            "alone",
            "alone_lo",
            "alone_hi",
        ]
        return pd.DataFrame(rows, columns=columns)

    @property
    def draws(self) -> pd.DataFrame:
        """Posterior draws of the means, for contrasts of your own. With groups, a column is "group: name"."""
        return pd.DataFrame({self._label(*key): draws for key, draws in self._means.items()})

    @property
    def contrasts(self) -> pd.DataFrame:
        """Differences of means, between two levels of a parameter and between two groups."""
        rows, means = [], self._means
        for first, second in combinations(means, 2):
            if first[0] == second[0] or (subject(first[0]) == subject(second[0]) and first[1] == second[1]):
                gaps = np.subtract(means[second], means[first])
                rows.append(
                    {"contrast": f"{self._label(*second)} − {self._label(*first)}"}
                    | _summary(gaps, "difference", "lo", "hi")
                    | {"p_positive": (np.sign(gaps).mean() + 1) / 2}
                )
        return pd.DataFrame(rows, columns=["contrast", "difference", "lo", "hi", "p_positive"])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"population": self.table, "individuals": self.individuals, "contrasts": self.contrasts}

    @property
    def failures(self) -> list[str]:
        return [f'Participant "{name}" is left out. {why}' for name, why in self.left_out.items()]

    @property
    def warnings(self) -> list[str]:
        said = self.failures
        if not self.converged:
            said.append("The pooling did not converge. Fix the parameters that the data hardly determine.")
        if self.effective_draws < FEWEST_EFFECTIVE:
            said.append(f"The intervals rest on {self.effective_draws:.0f} draws. Free fewer parameters.")
        return said

    def fitted_model(self, participant: object) -> Model:
        """The model with a participant's shrunken estimates, for `loglik`, `predict` and `simulate`."""
        people = {person.participant: person for person in self.people}
        if str(participant) not in people:
            raise unknown("participant", str(participant), people)
        return with_values(self.model, {name: e.value for name, e in people[str(participant)].pooled.items()})

    def figures(self) -> dict[str, "Figure"]:
        from cuefit.figures.hierarchy import draw_shrinkage

        return {"shrinkage": draw_shrinkage(self.table, self.individuals, self.model.label)}

    def summary(self) -> str:
        return "\n\n".join(self._sections())

    def _sections(self) -> Iterator[str]:
        title = f"Population under {self.model.label}, from {len(self.people)} people, with 95% intervals"
        yield tabulated(title, self.table.drop(columns=[] if self.groups else "group"))
        if len(contrasts := self.contrasts):
            title = "Contrasts" + " (contrasts.csv has them all)" * (len(contrasts) > MOST_PRINTED)
            yield tabulated(title, contrasts.head(MOST_PRINTED), p_positive=".3f")
        yield aligned("Diagnostics", [[line] for line in self.warnings or ["The pooling converged."]])

    @property
    def _means(self) -> dict[tuple[str, str], list[float]]:
        return {(name, group): x for name, each in self.parameters.items() for group, x in each.means.items()}

    def _label(self, name: str, group: str) -> str:
        return f"{group}: {name}" if self.groups else name
