"""`Samples`: each participant's posterior under each model."""

from functools import partial
from math import nan
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cuefit import figures
from cuefit.analyses.compare.result import Comparison, group_method
from cuefit.analyses.compare.run import usual_comparison
from cuefit.analyses.methods import describe_models, methods
from cuefit.analyses.records import Records
from cuefit.analyses.sample import blocks as parts
from cuefit.analyses.sample.sample_one import Sample, Sampling
from cuefit.analyses.summaries import estimates_section
from cuefit.bayes.pointwise import Pointwise
from cuefit.bayes.predictive import Check
from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.extras import require_extra
from cuefit.model import Model
from cuefit.optimize.objective import Objective
from cuefit.prediction.simulate import with_values
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.views.blocks import Block, Detail, Drawn, Figures, Notes, Section


class Samples(Records[Sample]):
    """Each model's posterior for each participant, with the trials. `print` it for a summary."""

    FILE: ClassVar = "samples.json"
    REPORT_TITLE: ClassVar = "Posteriors"

    sampling: Sampling

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant, model and parameter. `lo` and `hi` hold the central 95%."""
        rows = []
        for record in self.records:
            for name, each in record.parameters.items():
                low, median, high = np.quantile(each.draws, [0.025, 0.5, 0.975])
                rows.append(
                    {"participant": record.participant, "model": record.model, "parameter": name}
                    | {"mean": np.mean(each.draws), "sd": np.std(each.draws, ddof=1)}
                    | {"median": median, "lo": low, "hi": high}
                    | each.model_dump(include={"prior", "rhat", "ess_bulk", "ess_tail"})
                )
        return pd.DataFrame(rows)

    @property
    def diagnostics(self) -> pd.DataFrame:
        """A row for each participant and model: LOO, evidence, and the worst R̂ and ESS."""
        return pd.DataFrame(
            record.model_dump(exclude={"parameters", "divergences", "checks", "failure"})
            | _worst(record)
            | {"divergences": len(record.divergences), "converged": not parts.convergence_warnings(record)}
            | {"warnings": " ".join(parts.warnings(record))}
            for record in self.records
        )

    @property
    def checks(self) -> pd.DataFrame:
        """Each condition's mean and SD of answers, and those of experiments simulated from the posterior."""
        rows = [
            {"participant": r.participant, "model": r.model, **dict(x)}
            for r in self.records
            for x in r.checks
        ]
        table = pd.DataFrame(rows, columns=["participant", "model", *Check.model_fields])
        table["outside"] = (table["observed"] < table["low"]) | (table["observed"] > table["high"])
        return table.rename(columns={"low": "lo", "high": "hi"})

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"posterior": self.table, "diagnostics": self.diagnostics, "checks": self.checks}

    def draws(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """Give the draws from one posterior.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        DataFrame
            A column for each parameter, with the chain and the draw as the index.

        Examples
        --------
        >>> samples.draws("p1")["p_common"].mean()
        """
        index = pd.MultiIndex.from_product([range(self.sampling.chains), range(self.sampling.draws)])
        parameters = self.record(participant, model).parameters
        columns = {name: np.ravel(each.draws) for name, each in parameters.items()}
        return pd.DataFrame(columns, index.set_names(["chain", "draw"]))

    def at_medians(self, participant: object = None, model: Model | str | None = None) -> Model:
        """Give a posterior as a model, for `loglik`, `predict` and `simulate`.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        Model
            Every parameter is fixed at its posterior median.

        Examples
        --------
        >>> cf.predict(samples.at_medians("p1"), "design.csv")
        """
        record = self.record(participant, model)
        medians = {name: float(np.median(each.draws)) for name, each in record.parameters.items()}
        return with_values(self._model(record), medians)

    def to_arviz(
        self, participant: object = None, model: Model | str | None = None, *, log_likelihood: bool = True
    ) -> Any:
        """Give one posterior in the form that ArviZ takes.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.
        log_likelihood : bool
            Include the log likelihood of each trial at each draw.

        Returns
        -------
        object
            The groups `posterior`, `sample_stats` and `log_likelihood`.

        Examples
        --------
        >>> arviz.summary(samples.to_arviz("p1"))
        """
        require_extra("sampling", "to_arviz")
        from cuefit.bayes.chains import to_arviz

        record = self.record(participant, model)
        posterior = {name: np.array(each.draws) for name, each in record.parameters.items()}
        diverging = np.zeros((self.sampling.chains, self.sampling.draws), bool)
        for place in record.divergences:
            diverging[place] = True
        groups = {"posterior": posterior, "sample_stats": {"diverging": diverging}}
        if log_likelihood:
            objective = Objective(self._binding(record))
            points = objective.binding.space.to_point(np.stack(list(posterior.values()), axis=-1))
            depths = np.full(len(objective.cases.weights), USUAL_DEPTH + 1)
            groups["log_likelihood"] = {"trials": Pointwise(objective).of_each_trial(points, depths)}
        return to_arviz(groups)

    def figures(self, participant: object = None, model: Model | str | None = None) -> Drawn:
        """Draw one posterior.

        Parameters
        ----------
        participant : str or int, optional
            By default, the only participant.
        model : Model or str, optional
            The model or its label. By default, the participant's best.

        Returns
        -------
        dict of str to Figure
            The "posterior" of each parameter and of each pair, and any predictive "checks".

        Examples
        --------
        >>> samples.figures("p1")["posterior"].savefig("posterior.pdf")
        """
        record = self.record(participant, model)
        title = f"{record.model}, participant {record.participant}"
        drawn = {"posterior": figures.draw_posterior(self.draws(participant, model), title)}
        if record.checks:
            drawn["checks"] = figures.draw_checks(pd.DataFrame(map(dict, record.checks)), title)
        return drawn

    def blocks(self) -> list[Section]:
        comparison, table, diagnostics = usual_comparison(self), self.table, self.diagnostics
        by_model = self._by_model(comparison.table.sort_values("delta")["model"] if comparison else [])
        medians = table.rename(columns={"median": "value"}).assign(determined=True, free=True)
        tables = (medians[medians["model"] == records[0].model] for records in by_model)
        return [
            Section("Conclusion", [parts.conclusion(self.records, by_model[0], self.checks, comparison)]),
            Section("What was read", [Detail(self._what_was_read)]),
            Section("Model comparison", comparison.blocks() if comparison else []),
            estimates_section(parts.estimates, *tables),
            *self._against_data("PSIS-LOO", self.at_medians, self._person),
            Section("Diagnostics", parts.diagnostics(self.records, diagnostics)),
            Section("Methods", [Detail(lambda: self._methods(comparison))]),
        ]

    def _lacks_a_task(self, record: Sample, own: Trials) -> bool:
        asked = list(questions(own))
        answered = own.counts @ own.table[asked].notna().any(axis="columns")
        return record.trials > answered or any(check.column not in asked for check in record.checks)

    def _loss(self, record: Sample) -> float:
        return -record.elpd_loo

    def _person(self, record: Sample, suffix: str) -> list[Block]:
        name = record.participant
        title = f"{record.model} at the posterior medians, participant {name}"
        own = self.trials.by_participant[name]
        return [
            Figures(lambda: figures.fit_figures(self.at_medians(name), own, title), name),
            Figures(partial(self.figures, name), name, suffix),
            Notes(parts.warnings(record)),
        ]

    def _methods(self, comparison: Comparison | None) -> list[Block]:
        procedure = parts.procedure(self.sampling, self.table, len(self.models))
        sentences = [describe_models(self.models, self.trials), *procedure, group_method(comparison)]
        return methods(sentences, "NumPyro", "ArviZ")


def _worst(record: Sample) -> dict[str, float]:
    each = np.array(
        [(p.rhat, p.ess_bulk, p.ess_tail) for p in record.parameters.values()] or [(nan, nan, nan)]
    )
    return {"rhat": each[:, 0].max(), "ess": each[:, 1:].min()}
