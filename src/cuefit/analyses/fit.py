"""`fit`, and its result."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from cuefit import figures
from cuefit.analyses.compare import Comparison, compare
from cuefit.analyses.result import Result
from cuefit.errors import plain_validation
from cuefit.model import Model, as_models
from cuefit.observers import learns
from cuefit.optimize.options import FitOptions, IntervalMethod
from cuefit.output import PathName, write_csv
from cuefit.results.fits import FitsData
from cuefit.results.repeat import REPEAT
from cuefit.results.run import fit_each
from cuefit.results.workers import Runner
from cuefit.terminal.fits import fits_summary
from cuefit.trials.read import Source, read_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATES = "states.csv"
USUAL = FitOptions()


def fit(
    models: Model | str | Sequence[Model | str],
    trials: Source,
    *,
    starts: int | None = None,
    tolerance: float = USUAL.tolerance,
    intervals: IntervalMethod = USUAL.intervals,
    resamples: int = USUAL.resamples,
    folds: int | None = None,
    blocks: bool = False,
    evidence: bool = False,
    priors: Mapping[str, str] = {},
    seed: int = USUAL.seed,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: PathName | None = None,
) -> "Fits":
    """Fit each model to each participant by maximum likelihood, as it is named, and check each fit.

    starts: how many starting points. By default 8, and more for as long as they disagree.
    tolerance: the gain, in nats, below which the search stops.
    intervals: "auto", "profile", or "bootstrap" with this many `resamples`.
    folds: also cross-validate. With `blocks`, or if any model learns, each fold is a run of trials.
    evidence: also integrate the likelihood over the `priors`, which are as for `sample`.
    seed: of the resamples and the folds.
    workers: how many fits run at once; by default, one on each core. It does not change the results.
    scheduler: the address of a Dask scheduler, whose workers then make the fits.
    progress: show a bar, if there is a terminal or a notebook to show it in.
    checkpoint: a folder that keeps each fit as it ends, so that the same call can go on after a break.

    A participant who cannot be fitted gets a row that says why. If nobody can, that is an `InputError`.
    """
    models = as_models(models)
    effort, runner = planned(
        models,
        starts=starts,
        tolerance=tolerance,
        intervals=intervals,
        resamples=resamples,
        folds=folds,
        blocks=blocks,
        evidence=evidence,
        priors=dict(priors),
        seed=seed,
        workers=workers,
        scheduler=scheduler,
        progress=progress,
        checkpoint=checkpoint,
    )
    return Fits.of(fit_each(models, read_trials(trials), effort, runner))


def planned(models: Sequence[Model], **options: Any) -> tuple[FitOptions, Runner]:
    """The options of `fit`, checked."""
    runner = Runner(
        **{field.name: options.pop(field.name) for field in fields(Runner) if field.name in options}
    )
    if options.get("folds") and any(learns(model.name) for model in models):
        options["blocks"] = True
    with plain_validation("Fitting options"):
        return FitOptions(**options), runner


class Fits(FitsData, Result):
    """Each model's fit to each participant, with the trials. `print` it for a summary."""

    REPORTED: ClassVar = True

    def compare(self, criterion: str | None = None, families: Mapping[str, Sequence[str]] = {}) -> Comparison:
        """The models' scores for each participant, and the selection among them for the group."""
        return compare(self, criterion=criterion, families=families)

    def figures(self, participant: object = None, model: Model | str | None = None) -> dict[str, "Figure"]:
        """Data against prediction: "distributions" of reports, "curves" of means, a learner's "course".

        An observer on a grid has its "shapes" too.
        """
        return figures.person_figures(self, participant, model)

    def figure(self, participant: object = None, model: Model | str | None = None) -> "Figure":
        """The first of `figures`."""
        return next(iter(self.figures(participant, model).values()))

    def summary(self) -> str:
        return fits_summary(self)

    def _write_tables(self, folder: Path) -> None:
        super()._write_tables(folder)
        if self.choices:
            (folder / REPEAT).write_text(self.config, encoding="utf-8")
        learners = {model.label for model in self.models if learns(model.name)}
        if learned := [fit for fit in self.records if fit.model in learners and not fit.failure]:
            tables = [self.states(fit.participant, fit.model).assign(model=fit.model) for fit in learned]
            write_csv(pd.concat(tables), folder / STATES)
