"""The result of `fit`."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.inference.diagnostics import warnings
from cuefit.inference.record import Fit
from cuefit.inference.search import Effort
from cuefit.model import Free, Model
from cuefit.trials.table import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

LEADING = ["participant", "model", "n", "k", "loglik", "aic", "bic"]
TRAILING = ["r2", "r2_nagelkerke", "converged", "quadrature_error", "warnings"]


@dataclass(frozen=True, eq=False, repr=False)
class Fits:
    """Each model's fit to each participant, with the trials. `print` it for a summary."""

    models: tuple[Model, ...]
    trials: Trials
    records: tuple[Fit, ...]
    effort: Effort

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant and model, as in fits.csv."""
        table = pd.DataFrame(map(_row, self.records))
        return table[[*LEADING, *table.columns.drop(LEADING + TRAILING), *TRAILING]]

    @property
    def ranking(self) -> pd.DataFrame:
        """The models from best to worst by BIC, summed over the participants whom all of them fitted."""
        table = self.table
        fitted = table[table.groupby("model")["loglik"].transform("count") > 0]
        common = fitted[~fitted["participant"].isin(fitted.loc[fitted["loglik"].isna(), "participant"])]
        common = common.assign(wins=common["bic"] == common.groupby("participant")["bic"].transform("min"))
        ranking = common.groupby("model").agg(
            **{name: (name, "sum") for name in ["k", "loglik", "aic", "bic"]},
            r2=("r2", "mean"),
            wins=("wins", "sum"),
            participants=("participant", "size"),
        )
        ranking.insert(4, "delta_bic", ranking["bic"] - ranking["bic"].min())
        return ranking.sort_values("bic").reset_index()

    def record(self, participant: object = None, model: Model | str | None = None) -> Fit:
        """One fit in full. By default it is of the only participant, and of their best model by BIC."""
        people, model = self._by_participant, model.label if isinstance(model, Model) else model
        if participant is None and len(people) > 1:
            raise InputError(f"Name one of the participants: {quoted(list(people)[:20])}.")
        name = next(iter(people)) if participant is None else str(participant)
        if name not in people:
            raise unknown("participant", name, people)
        if model is not None and model not in people[name]:
            raise unknown("model", model, people[name])
        found = (
            people[name][model]
            if model
            else min(people[name].values(), key=lambda f: (bool(f.failure), f.bic))
        )
        if found.failure:
            raise InputError(f'"{found.model}" was not fitted to participant "{name}". {found.failure}')
        return found

    def fitted_model(self, participant: object = None, model: Model | str | None = None) -> Model:
        """A fit as a model with every parameter fixed, for `loglik`, `predict` and `simulate`."""
        found = self.record(participant, model)
        original = next(each for each in self.models if each.label == found.model)
        stated = {name: setting for name, setting in original.params.items() if not isinstance(setting, Free)}
        fitted = {name: estimate.value for name, estimate in found.estimates.items() if estimate.bounds}
        return original.replace(params=stated | fitted)

    def figures(self, participant: object = None, model: Model | str | None = None) -> dict[str, "Figure"]:
        """Data against prediction: "distributions" of reports, "curves" of mean answers, or both."""
        from cuefit.figures.fit import fit_figures

        found = self.record(participant, model)
        trials = self.trials.by_participant[found.participant]
        title = f"{found.model}, participant {found.participant}"
        return fit_figures(self.fitted_model(found.participant, found.model), trials, title)

    def figure(self, participant: object = None, model: Model | str | None = None) -> "Figure":
        """The first of `figures`."""
        return next(iter(self.figures(participant, model).values()))

    def save(self, folder: str | os.PathLike[str], *, overwrite: bool = False, figures: bool = True) -> None:
        """Write fits.csv, results.json, report.html and each participant's figures: all, or none."""
        from cuefit.results.store import save

        save(self, Path(folder), overwrite, figures)

    def __repr__(self) -> str:
        from cuefit.results.text import summary

        return summary(self)

    def _repr_html_(self) -> str:
        from cuefit.report.blocks import fragment
        from cuefit.report.fit import digest

        return fragment(digest(self))

    @cached_property
    def _by_participant(self) -> dict[str, dict[str, Fit]]:
        people: dict[str, dict[str, Fit]] = {}
        for record in self.records:
            people.setdefault(record.participant, {})[record.model] = record
        return people


def _row(fit: Fit) -> dict[str, Any]:
    row = {name: getattr(fit, name) for name in [*LEADING, "r2", "r2_nagelkerke"]}
    for name, estimate in fit.estimates.items():
        column = f"param_{name}" if name in LEADING + TRAILING else name  # a user's own `k`, for one
        row |= {column: estimate.value, f"{column}_lo": estimate.low, f"{column}_hi": estimate.high}
    return row | {
        "converged": fit.diagnostics.converged and not fit.failure,
        "quadrature_error": fit.diagnostics.quadrature_error,
        "warnings": " ".join(warnings(fit)),
    }
