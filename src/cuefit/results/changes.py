"""Before and after an exposure: which parameter changed?"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import split_name
from cuefit.errors import InputError
from cuefit.model import Free, Model
from cuefit.results.fits import FitsData
from cuefit.trials.describe import phases
from cuefit.trials.table import Trials

NOTHING = "nothing"
PHASE, TIMES = "phase_of_test", ("before", "after")
SCORES = ("gain", "extra_k", "delta_bic")


def change_table(fits: FitsData) -> pd.DataFrame:
    fitted = [record for record in fits.records if not record.failure]
    null, rows = {each.participant: each for each in fitted if each.model == NOTHING}, []
    for record in (each for each in fitted if each.model != NOTHING and each.participant in null):
        base = null[record.participant]
        row: dict[str, Any] = {"participant": record.participant, "changed": record.model}
        for time in TIMES:
            levels = [x for name, x in record.estimates.items() if _is_level(name, record.model, time)]
            if len(levels) == 1:
                row |= {f"{time}_lo": levels[0].low, f"{time}_hi": levels[0].high}
            row[time] = np.mean([level.value for level in levels]) if levels else np.nan
        gain, extra = max(record.loglik - base.loglik, 0), record.k - base.k
        if extra:  # none for someone who did only one phase
            rows.append(row | {"gain": gain, "extra_k": extra, "delta_bic": record.bic - base.bic})
    values = [time + end for time in TIMES for end in ("", "_lo", "_hi")]
    return _tested(pd.DataFrame(rows).reindex(columns=["participant", "changed", *values, *SCORES]))


def rank_changes(table: pd.DataFrame) -> pd.DataFrame:
    totals = table.groupby("changed").agg(dict.fromkeys(TIMES, "median") | dict.fromkeys(SCORES, "sum"))
    return _tested(totals).sort_values("delta_bic").reset_index()


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    """With the p of the likelihood ratio, from the tail of χ²."""
    return table.assign(p=chdtrc(table["extra_k"].astype(float), 2 * table["gain"].astype(float)))


def _is_level(name: str, parameter: str, time: str) -> bool:
    base, level = split_name(name)
    return base == parameter and (PHASE, time) in level


def candidates(
    model: Model, trials: Trials, column: str, before: object, after: object
) -> tuple[list[Model], Trials]:
    """A model with no change and one for each parameter, and the trials of the two phases."""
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
