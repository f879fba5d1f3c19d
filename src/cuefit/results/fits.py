"""The result of `fit`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from cuefit.inference.binding import Binding
from cuefit.inference.diagnostics import warnings
from cuefit.inference.effort import Effort
from cuefit.inference.record import Fit
from cuefit.inference.resample import with_values
from cuefit.inference.shapes import shapes
from cuefit.inference.states import states
from cuefit.model import Model
from cuefit.results.records import Records
from cuefit.trials.table import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cuefit.results.comparison import Comparison

LEADING = ["participant", "model", "n", "k", "loglik", "aic", "bic"]
TRAILING = ["r2", "r2_nagelkerke", "converged", "quadrature_error", "warnings"]
IF_ASKED = ["cv_loglik", "log_evidence", "log_evidence_error"]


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
        trailing = [name for name in IF_ASKED if name in table] + TRAILING
        return table[[*LEADING, *table.columns.drop(LEADING + trailing), *trailing]]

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

    def compare(
        self, criterion: str | None = None, families: Mapping[str, Sequence[str]] = {}
    ) -> "Comparison":
        """The models' scores for each participant, and the selection among them for the group."""
        from cuefit.results.comparison import compare

        return compare(self, criterion=criterion, families=families)

    def record(self, participant: object = None, model: Model | str | None = None) -> Fit:
        """One fit in full. By default it is of the only participant, and of their best model by BIC."""
        return self._records.find(participant, model)

    def fitted_model(self, participant: object = None, model: Model | str | None = None) -> Model:
        """A fit as a model with every parameter fixed, for `loglik`, `predict` and `simulate`."""
        found = self.record(participant, model)
        original = next(each for each in self.models if each.label == found.model)
        fitted = {name: estimate.value for name, estimate in found.estimates.items() if estimate.bounds}
        return with_values(original, fitted)

    def states(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """The participant's trials, with the hidden states of a model that learns."""
        found = self.record(participant, model)
        trials = self.trials.by_participant[found.participant]
        return states(self.fitted_model(found.participant, found.model), trials)

    def shapes(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """The prior, the noise and any coupling prior of an observer on a grid, with 95% bands."""
        found = self.record(participant, model)
        original = next(each for each in self.models if each.label == found.model)
        binding = Binding(original, self.trials.by_participant[found.participant], fitting=True)
        return shapes(binding, {name: estimate.value for name, estimate in found.estimates.items()})

    def figures(self, participant: object = None, model: Model | str | None = None) -> dict[str, "Figure"]:
        """Data against prediction: "distributions" of reports, "curves" of means, a learner's "course".

        An observer on a grid has its "shapes" too.
        """
        from cuefit.figures.fit import fit_figures
        from cuefit.figures.shapes import draw_shapes

        found = self.record(participant, model)
        trials = self.trials.by_participant[found.participant]
        title = f"{found.model}, participant {found.participant}"
        fitted = self.fitted_model(found.participant, found.model)
        figures = fit_figures(fitted, trials, title)
        if Binding.fixed(fitted, trials).on_grid:
            figures["shapes"] = draw_shapes(self.shapes(found.participant, found.model), title)
        return figures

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
        from cuefit.report.notebook import fits_html

        return fits_html(self)

    @cached_property
    def _records(self) -> Records[Fit]:
        return Records(self.records, lambda fit: fit.bic)


def _row(fit: Fit) -> dict[str, Any]:
    row = {name: getattr(fit, name) for name in [*LEADING, "r2", "r2_nagelkerke"]}
    row |= fit.model_dump(include=set(IF_ASKED), exclude_none=True)
    for name, estimate in fit.estimates.items():
        column = f"param_{name}" if name in LEADING + IF_ASKED + TRAILING else name  # such as a user's `k`
        row |= {column: estimate.value, f"{column}_lo": estimate.low, f"{column}_hi": estimate.high}
    return row | {
        "converged": fit.diagnostics.converged and not fit.failure,
        "quadrature_error": fit.diagnostics.quadrature_error,
        "warnings": " ".join(warnings(fit)),
    }
