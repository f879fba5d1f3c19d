"""`Fits`: the fits of some models to some participants."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from math import nan
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pandas as pd
from pydantic import AliasChoices, Field, PrivateAttr

from cuefit import figures
from cuefit.analyses.compare.result import Comparison, group_method
from cuefit.analyses.compare.run import compare, usual_comparison
from cuefit.analyses.fit import blocks as parts
from cuefit.analyses.fit.choose import Choice
from cuefit.analyses.fit.diagnostics import warnings
from cuefit.analyses.fit.fit_one import answer_counts
from cuefit.analyses.fit.methods import LATENTS_METHOD, additions_method, check_method, search_method
from cuefit.analyses.fit.readouts import DIFFERENCES, difference_table, readout_method
from cuefit.analyses.fit.verdict import Verdict, judge
from cuefit.analyses.methods import describe_models, methods
from cuefit.analyses.records import Records
from cuefit.analyses.summaries import estimates_section
from cuefit.binding.binding import Binding
from cuefit.checks.fit_check import misfit
from cuefit.config import REPEAT, config_text
from cuefit.engines.select import engine_for
from cuefit.errors import InputError, quoted
from cuefit.model import Model
from cuefit.observers import learns
from cuefit.optimize.options import FitOptions
from cuefit.output import write_csv
from cuefit.prediction.evaluate import as_met
from cuefit.prediction.latents import by_trial
from cuefit.prediction.shapes import shapes
from cuefit.prediction.simulate import with_values
from cuefit.prediction.states import states
from cuefit.record import Fit
from cuefit.table.trials import Trials
from cuefit.trials.beside import beside
from cuefit.trials.read import Source, read_trials
from cuefit.views.blocks import Block, Detail, Drawn, Figures, Fold, Section, Verbatim

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STATES = "states.csv"
LEADING = ["participant", "model", "n", "k", "loglik", "aic", "bic"]
CHECKED = ["explained", "misfit_p", "misfit"]
TRAILING = [*CHECKED, "r2", "r2_nagelkerke", "converged", "quadrature_error", "warnings"]
IF_ASKED = ["cv_loglik", "log_evidence", "log_evidence_error"]


class Fits(Records[Fit]):
    """Each model's fit to each participant, with the trials. `print` it for a summary.

    Attributes
    ----------
    models : tuple of Model
        The models, as they were fitted.
    records : tuple of Fit
        The fit of each model to each participant.
    trials : Trials
        The trials, with the columns that the models read.

    Examples
    --------
    >>> fits = cf.fit(["fusion", "causal-matching"], "trials.csv")
    >>> fits.winner, fits.table
    """

    FILE: ClassVar = "results.json"
    REPORT_TITLE: ClassVar = "Model fits"

    FIRST_WITH_ORDER: ClassVar[int] = 4
    format_version: int = 4
    effort: FitOptions
    records: tuple[Fit, ...] = Field(
        min_length=1, validation_alias=AliasChoices("fits", "records"), serialization_alias="fits"
    )
    choices: tuple[Choice, ...] = ()  # of additions, if these are the fits of `analyse`
    _latents: pd.DataFrame | None = PrivateAttr(None)  # it has the user's own columns, so it is never stored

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
    def differences(self) -> pd.DataFrame:
        """Each read-out at one level less the same at another, with its interval, as in differences.csv."""
        return difference_table(self.records)

    @cached_property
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
        return (
            {"fits": self.table}
            | ({DIFFERENCES: differences} if len(differences := self.differences) else {})
            | ({} if self._latents is None else {"latents": self._latents})
        )

    def fitted_model(self, participant: object = None, model: Model | str | None = None) -> Model:
        """Give a fit as a model, for `loglik`, `predict` and `simulate`.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        Model
            Every parameter is fixed at its estimate.

        Examples
        --------
        >>> cf.predict(fits.fitted_model("p1"), "design.csv")
        """
        fit = self.record(participant, model)
        return with_values(self._model(fit), fit.free_values)

    def states(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """Give the hidden states of a model that learns.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        DataFrame
            The participant's trials, with the states on each.

        Examples
        --------
        >>> fits.states("p1", "kalman")
        """
        own = self.trials.by_participant[self.record(participant, model).participant]
        return states(self.fitted_model(participant, model), own)

    def latents(
        self, participant: object = None, model: Model | str | None = None, trials: Source | None = None
    ) -> pd.DataFrame:
        """Give each trial's posterior, estimates and percepts under a fit, as `cuefit.latents` does.

        Parameters
        ----------
        participant : str or int, optional
            By default, everyone who was fitted.
        model : Model or str, optional
            The model or its label. By default, each participant's best.
        trials : path, DataFrame or Trials, optional
            By default, those that were fitted. Saved results keep only the rows and columns that the models
            read, so after `load` give the files again to have their own. They are read as they were before.

        Returns
        -------
        DataFrame
            A row for each row of the files, with the label of its `model` and the latent variables.

        Examples
        --------
        >>> fits.latents("p1", "causal-matching")
        """
        self.require_tasks()
        label = model.label if isinstance(model, Model) else model
        fitted = {x.participant: None for x in self.records if not x.failure and label in (None, x.model)}
        people = list(fitted) if participant is None and fitted else [participant]
        models = {self.record(who, model).participant: self.fitted_model(who, model) for who in people}
        given = self.trials
        if trials is not None:
            options = {} if isinstance(trials, Trials) else self.trials.read_with
            given = as_met(read_trials(trials, **options), self.models)
            if len(self.trials.by_participant) == 1 == len(given.by_participant):
                models = dict(zip(given.by_participant, models.values(), strict=True))
        if not models.keys() & given.by_participant.keys():
            raise InputError(f"These trials have none of the participants {quoted(list(models)[:20])}.")
        if participant is not None:
            given = given.by_participant[next(iter(models))]
        table = by_trial(models, given)
        labels = given.table["participant"].map({name: each.label for name, each in models.items()})
        table.insert(0, "model", labels.to_numpy())
        return beside(given, table)

    def with_latents(self) -> Self:
        """Give the same fits, whose `save` also writes `latents` to latents.csv.

        Returns
        -------
        Fits

        Examples
        --------
        >>> fits.with_latents().save("results")
        """
        copy = self.updated()
        copy._latents = self.latents()
        return copy

    def shapes(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """Give the fitted prior, noise and any coupling prior of an observer with shaped priors.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        DataFrame
            A row for each point of each curve, with its 95% band.

        Examples
        --------
        >>> fits.shapes("p1")
        """
        fit = self.record(participant, model)
        return shapes(self._binding(fit), {name: estimate.value for name, estimate in fit.estimates.items()})

    def compare(self, criterion: str | None = None, families: Mapping[str, Sequence[str]] = {}) -> Comparison:
        """Select among the models for the group.

        Parameters
        ----------
        criterion, families
            As for `cuefit.compare`.

        Returns
        -------
        Comparison
            Each participant's scores, and the random-effects selection.

        Examples
        --------
        >>> fits.compare("aic").table
        """
        return compare(self, criterion=criterion, families=families)

    def figures(self, participant: object = None, model: Model | str | None = None) -> Drawn:
        """Draw one participant's data against a model's prediction.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        dict of str to Figure
            Those that apply of "distributions" of reports, "curves" of means, a learner's "course" and the
            "shapes" of a prior.

        Examples
        --------
        >>> fits.figures("p1")["curves"].savefig("curves.pdf")
        """
        self.require_tasks()
        fit, fitted = self.record(participant, model), self.fitted_model(participant, model)
        own = self.trials.by_participant[fit.participant]
        title = f"{fit.model}, participant {fit.participant}"
        drawn = figures.fit_figures(fitted, own, title, fit.check.place if fit.check and fit.misses else None)
        if engine_for(Binding.fixed(fitted, own)).is_shaped:
            drawn["shapes"] = figures.draw_shapes(self.shapes(participant, model), title)
        return drawn

    def figure(self, participant: object = None, model: Model | str | None = None) -> "Figure":
        """Draw the first of `figures`.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        Figure
            The data against the prediction.

        Examples
        --------
        >>> fits.figure("p1").savefig("p1.png")
        """
        return next(iter(self.figures(participant, model).values()))

    def blocks(self) -> list[Section]:
        several, ranking = len(self.trials.by_participant) > 1, self.ranking
        by_model = self._by_model(ranking["model"])
        # For one person, a comparison by BIC would only repeat the ranking.
        comparison = usual_comparison(self) if several or self.effort.folds or self.effort.evidence else None
        return [
            Section("Conclusion", [parts.conclusion(self.verdict, self.records, comparison)]),
            Section("What was read", [Detail(self._what_was_read)]),
            Section(
                "Model comparison",
                [
                    *parts.ranking_blocks(ranking, len(self.trials.by_participant)),
                    *(comparison.blocks() if comparison else ()),
                    parts.additions_block(self.choices),
                ],
            ),
            estimates_section(partial(parts.estimates, self.records), *map(parts.estimate_table, by_model)),
            *self._against_data("BIC", self.fitted_model, self._person),
            Section("Diagnostics", parts.diagnostics(self.records, by_model[0], several)),
            Section("Methods", [Detail(lambda: self._methods(comparison))]),
        ]

    @classmethod
    def check_comparable(cls, results: Sequence[Self], criterion: str) -> str:
        splits = {(each.effort.folds, each.effort.blocks, each.effort.seed) for each in results}
        if criterion == "cv" and len(splits) > 1:
            raise InputError(
                "These fits were cross-validated on different folds. Fit the models in one call."
            )
        verdict = judge([fit for each in results for fit in each.records])
        # Only BIC and AIC penalise a parameter that the design does not determine.
        unsound = verdict.doubt == "misses" or (verdict.doubt == "design" and criterion in ("bic", "aic"))
        return f"{parts.headline(verdict)} These figures do not change that." if unsound else ""

    def _lacks_a_task(self, record: Fit, own: Trials) -> bool:
        return record.n > round(sum(answer_counts(own).values()))

    def _loss(self, record: Fit) -> float:
        return record.bic

    def _person(self, fit: Fit, suffix: str) -> list[Block]:
        return [Figures(partial(self.figures, fit.participant), fit.participant, suffix), parts.doubts(fit)]

    def _methods(self, comparison: Comparison | None) -> list[Block]:
        starts = [len(fit.diagnostics.shortfalls) for fit in self.records if not fit.failure]
        sentences = [
            describe_models(self.models, self.trials),
            *additions_method(self.choices),
            *search_method(self.effort, starts),
            *readout_method(self.records, self.effort),
            check_method(self.records),
            "Models were ranked by the Bayesian information criterion (BIC)." if len(self.models) > 1 else "",
            group_method(comparison),
            "" if self._latents is None else LATENTS_METHOD,
        ]
        return [*methods(sentences), Fold("The config that repeats these fits", [Verbatim(self.config)])]

    def _write_tables(self, folder: Path) -> None:
        super()._write_tables(folder)
        if self.choices:
            (folder / REPEAT).write_text(self.config, encoding="utf-8")
        learners = {model.label for model in self.models if learns(model.name)}
        if learned := [fit for fit in self.records if fit.model in learners and not fit.failure]:
            tables = [self.states(fit.participant, fit.model).assign(model=fit.model) for fit in learned]
            write_csv(pd.concat(tables), folder / STATES)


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
        "warnings": " ".join(warnings(fit).values()),
    }
