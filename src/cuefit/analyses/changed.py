"""`what_changed`: which parameter differs between two phases, such as before and after an exposure."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from cuefit.analyses.fit.result import Fits
from cuefit.analyses.fit.run import fit
from cuefit.binding.binding import Binding
from cuefit.binding.conditions import split_name
from cuefit.errors import InputError
from cuefit.model import Free, Model, as_model
from cuefit.table.trials import Trials
from cuefit.trials.describe import phases
from cuefit.trials.read import Source, read_trials
from cuefit.views.blocks import Block, Conclusion, Table
from cuefit.views.described import Described

NOTHING = "nothing"
PHASE, TIMES = "phase_of_test", ("before", "after")
SCORES = ("gain", "extra_k", "delta_bic")


@dataclass(frozen=True, eq=False, repr=False)
class Changes(Described):
    """The evidence for each change. `fits` has a model for each parameter, in which only that one differs."""

    fits: Fits

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant and parameter. `gain` is in nats, over the model with no change."""
        fitted = [record for record in self.fits.records if not record.failure]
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

    @property
    def ranking(self) -> pd.DataFrame:
        """The evidence over all participants, from the likeliest change to the least likely."""
        totals = self.table.groupby("changed").agg(
            dict.fromkeys(TIMES, "median") | dict.fromkeys(SCORES, "sum")
        )
        return _tested(totals).sort_values("delta_bic").reset_index()

    def blocks(self) -> list[Block]:
        table = self.ranking.drop(columns="extra_k").rename(columns={"delta_bic": "ΔBIC"})
        if table.empty:
            return [Conclusion("By BIC, no parameter changed")]
        outcome = (
            f"the change is in {table['changed'][0]}" if table["ΔBIC"][0] < 0 else "no parameter changed"
        )
        return [Table(f"By BIC, {outcome}", table, {"gain": ".2f", "ΔBIC": ".2f", "p": ".2g"})]


def what_changed(
    model: Model | str, trials: Source, column: str, before: object, after: object, **options: Any
) -> Changes:
    """Fit two phases together, letting one parameter at a time differ between them.

    Each cue's `shift` is free unless the model sets it, so that a lasting bias does not pass for a change.

    Parameters
    ----------
    model : Model or str
        A model that does not learn.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    column : str
        The column that names the phase.
    before, after
        Its values in the two phases. Other rows are left out.
    **options
        The options of `fit`.

    Returns
    -------
    Changes
        The evidence for a change in each parameter.

    Examples
    --------
    >>> cf.what_changed("causal-averaging", "trials.csv", "phase", "pre", "post").ranking
    """
    models, both = candidates(as_model(model), read_trials(trials), column, before, after)
    return Changes(fit(models, both, **options))


def _tested(table: pd.DataFrame) -> pd.DataFrame:
    """The table with the p of each likelihood ratio, from the tail of χ²."""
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
    defined = Binding(model, both).definitions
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
        changing = setting.updated(by=(*setting.by, PHASE))
        return null.replace(params={**null.params, name: changing}, label=name)

    return [null, *map(with_change, free)], both
