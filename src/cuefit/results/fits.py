"""The fits of some models to some participants."""

from functools import cached_property
from math import nan
from operator import attrgetter
from typing import Any, ClassVar

import pandas as pd
from pydantic import AliasChoices, Field

from cuefit.analyses.choose import Choice
from cuefit.analyses.diagnostics import warnings
from cuefit.binding.binding import Binding
from cuefit.checks.fit_check import misfit
from cuefit.model import Model
from cuefit.optimize.options import FitOptions
from cuefit.prediction.shapes import shapes
from cuefit.prediction.simulate import with_values
from cuefit.prediction.states import states
from cuefit.record import Fit
from cuefit.results.records import Records, failures_of, model_of
from cuefit.results.repeat import config_text
from cuefit.results.stored import KeptModel, KeptTrials, Stored
from cuefit.results.verdict import Verdict, judge

LEADING = ["participant", "model", "n", "k", "loglik", "aic", "bic"]
CHECKED = ["explained", "misfit_p", "misfit"]
TRAILING = [*CHECKED, "r2", "r2_nagelkerke", "converged", "quadrature_error", "warnings"]
IF_ASKED = ["cv_loglik", "log_evidence", "log_evidence_error"]


class FitsData(Stored):
    FILE: ClassVar = "results.json"

    format_version: int = 3
    models: tuple[KeptModel, ...]
    effort: FitOptions
    records: tuple[Fit, ...] = Field(
        min_length=1, validation_alias=AliasChoices("fits", "records"), serialization_alias="fits"
    )
    trials: KeptTrials
    choices: tuple[Choice, ...] = ()  # of additions, if these are the fits of `analyse`

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant and model, as in fits.csv."""
        table = pd.DataFrame(map(_row, self.records))
        trailing = [name for name in IF_ASKED if name in table] + TRAILING
        return table[[*LEADING, *table.columns.drop(LEADING + trailing), *trailing]]

    @property
    def ranking(self) -> pd.DataFrame:
        """The models from best to worst by BIC, summed over the participants whom all of them fitted."""
        table = self.table
        fitted = table[table.groupby("model")["loglik"].transform("count") > 0]
        common = fitted[~fitted["participant"].isin(fitted.loc[fitted["loglik"].isna(), "participant"])]
        least = common.groupby("participant")["bic"].transform("min")
        common = common.assign(wins=common["bic"] == least, misfits=common["misfit"] != "")
        ranking = common.groupby("model").agg(
            **{name: (name, "sum") for name in ["k", "loglik", "aic", "bic"]},
            r2=("r2", "mean"),
            wins=("wins", "sum"),
            participants=("participant", "size"),
            explained=("explained", "mean"),
            misfits=("misfits", "sum"),
        )
        ranking.insert(4, "delta_bic", ranking["bic"] - ranking["bic"].min())
        return ranking.sort_values("bic").reset_index()

    @property
    def verdict(self) -> Verdict:
        """What the fits support, and why."""
        return judge(self.records)

    @property
    def winner(self) -> str | None:
        """The best model's label, or None where the data or the design support no verdict."""
        return self.verdict.winner

    @property
    def config(self) -> str:
        """The text of a config file that makes these fits again."""
        return config_text(self.models, self.effort, self.trials)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"fits": self.table}

    @property
    def failures(self) -> list[str]:
        return failures_of(self.records)

    def record(self, participant: object = None, model: Model | str | None = None) -> Fit:
        """One fit in full. By default it is of the only participant, and of their best model by BIC."""
        return self._records.find(participant, model)

    def fitted_model(self, participant: object = None, model: Model | str | None = None) -> Model:
        """A fit as a model with every parameter fixed, for `loglik`, `predict` and `simulate`."""
        found = self.record(participant, model)
        fitted = {name: estimate.value for name, estimate in found.estimates.items() if estimate.bounds}
        return with_values(model_of(self.models, found), fitted)

    def states(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """The participant's trials, with the hidden states of a model that learns."""
        found = self.record(participant, model)
        trials = self.trials.by_participant[found.participant]
        return states(self.fitted_model(found.participant, found.model), trials)

    def shapes(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """The prior, the noise and any coupling prior of an observer on a grid, with 95% bands."""
        found = self.record(participant, model)
        own = self.trials.by_participant[found.participant]
        binding = Binding(model_of(self.models, found), own, fitting=True)
        return shapes(binding, {name: estimate.value for name, estimate in found.estimates.items()})

    @cached_property
    def _records(self) -> Records[Fit]:
        return Records(self.records, attrgetter("bic"))


def _row(fit: Fit) -> dict[str, Any]:
    row = {name: getattr(fit, name) for name in [*LEADING, "r2", "r2_nagelkerke"]}
    row |= fit.model_dump(include=set(IF_ASKED), exclude_none=True)
    for name, estimate in fit.estimates.items():
        column = f"param_{name}" if name in LEADING + IF_ASKED + TRAILING else name  # such as a user's `k`
        row |= {column: estimate.value, f"{column}_lo": estimate.low, f"{column}_hi": estimate.high}
    return row | {
        "explained": fit.explained,
        "misfit_p": fit.check.p if fit.check else nan,
        "misfit": misfit(fit),
        "converged": fit.diagnostics.converged and not fit.failure,
        "quadrature_error": fit.diagnostics.quadrature_error,
        "warnings": " ".join(warnings(fit)),
    }
