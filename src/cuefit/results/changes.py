"""Before and after an exposure: which parameter changed?"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import chi2

from cuefit.errors import InputError
from cuefit.inference.binding import Binding
from cuefit.inference.conditions import split_name
from cuefit.inference.diagnostics import shown
from cuefit.model import Free, Model, as_model
from cuefit.results.fits import Fits
from cuefit.results.run import fit
from cuefit.results.text import aligned
from cuefit.trials.describe import phases
from cuefit.trials.read import Source, read_trials
from cuefit.trials.table import Trials

NOTHING = "nothing"
PHASE, TIMES = "phase_of_test", ("before", "after")


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    """`fits` has a model for each parameter, in which that one alone differs between the phases."""

    fits: Fits

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant and parameter. `gain` is in nats, over the model with no change."""
        fitted = [record for record in self.fits.records if not record.failure]
        null, rows = {each.participant: each for each in fitted if each.model == NOTHING}, []
        for record in (each for each in fitted if each.model != NOTHING and each.participant in null):
            base, row = (
                null[record.participant],
                dict[str, Any](participant=record.participant, changed=record.model),
            )
            for time in TIMES:
                levels = [x for name, x in record.estimates.items() if _is_level(name, record.model, time)]
                if len(levels) == 1:
                    row |= {f"{time}_lo": levels[0].low, f"{time}_hi": levels[0].high}
                row[time] = np.mean([level.value for level in levels]) if levels else np.nan
            gain, extra = max(record.loglik - base.loglik, 0), record.k - base.k
            if extra:  # none for someone who did only one phase
                rows.append(row | {"gain": gain, "extra_k": extra, "delta_bic": record.bic - base.bic})
        table = pd.DataFrame(rows).reindex(columns=_COLUMNS)
        return table.assign(p=chi2.sf(2 * table["gain"].astype(float), table["extra_k"].astype(float)))

    @property
    def ranking(self) -> pd.DataFrame:
        """The same over all participants, from the likeliest change to the least likely."""
        totals = {name: (name, "sum") for name in ("gain", "extra_k", "delta_bic")}
        ranking = self.table.groupby("changed").agg(
            before=("before", "median"), after=("after", "median"), **totals
        )
        ranking["p"] = chi2.sf(2 * ranking["gain"], ranking["extra_k"])
        return ranking.sort_values("delta_bic").reset_index()

    def __repr__(self) -> str:
        ranking = self.ranking
        rows = [["changed", *TIMES, "gain", "ΔBIC", "p"]]
        for row in ranking.to_dict("records"):
            scores = [f"{row['gain']:.2f}", f"{row['delta_bic']:.2f}", f"{row['p']:.2g}"]
            rows.append([row["changed"], *(shown(row[time]) for time in TIMES), *scores])
        if ranking.empty or ranking["delta_bic"][0] >= 0:
            return aligned("By BIC, no parameter changed", rows)
        return aligned(f"By BIC, the change is in {ranking['changed'][0]}", rows)


def _is_level(name: str, parameter: str, time: str) -> bool:
    base, level = split_name(name)
    return base == parameter and (PHASE, time) in level


_COLUMNS = [
    "participant",
    "changed",
    *(time + end for time in TIMES for end in ("", "_lo", "_hi")),
    "gain",
    "extra_k",
    "delta_bic",
]


def what_changed(
    model: Model | str, trials: Source, column: str, before: object, after: object, **options: Any
) -> Changes:
    """Fit both phases together, letting one parameter at a time differ. Other rows are left out.

    Each cue's `shift` is free unless the model sets it, so that a lasting bias does not pass for a change.
    `options` are those of `fit`.
    """
    models, both = candidates(as_model(model), read_trials(trials), column, before, after)
    return Changes(fit(models, both, **options))


def candidates(
    model: Model, trials: Trials, column: str, before: object, after: object
) -> tuple[list[Model], Trials]:
    early, late = phases(trials, column, before, after)
    times = pd.array(np.where(early, *TIMES), dtype="str")
    both = replace(trials, table=trials.table.assign(**{PHASE: times})[early | late])
    defined = Binding(model, both, fitting=True).definitions
    if defined.setup.observer.learns:
        raise InputError(
            f'"{model.name}" learns by itself. To compare two phases, use a model that does not.'
        )
    shifts = {
        name: Free() for name in defined.neutral if name.startswith("shift_") and name not in model.params
    }
    null = model.replace(params={**shifts, **model.params}, label=NOTHING)
    free = [
        name
        for name in dict.fromkeys([*(defined.owners[x] for x in defined.free), *shifts])
        if name != "lapse"
    ]
    for name in (name for name in model.params if "[" in name and split_name(name)[0] in free):
        raise InputError(
            f'"{name}" cannot be split between the phases. Use by= for its parameter, or a formula.'
        )

    def with_change(name: str) -> Model:
        setting = null.params.get(name, Free())
        assert isinstance(setting, Free)
        changing = setting.model_copy(update={"by": (*setting.by, PHASE)})
        return null.replace(params={**null.params, name: changing}, label=name)

    return [null, *map(with_change, free)], both
