"""Each participant's posterior under each model."""

from functools import cached_property
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit.analyses.sample_one import Sample, Sampling
from cuefit.bayes.pointwise import Pointwise
from cuefit.bayes.predictive import Check
from cuefit.binding.binding import Binding
from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.errors import quoted
from cuefit.extras import require_extra
from cuefit.model import Model
from cuefit.optimize.objective import Objective
from cuefit.prediction.simulate import with_values
from cuefit.results.records import Records, failures_of, model_of
from cuefit.results.stored import KeptModel, KeptTrials, Stored

HIGHEST_RHAT, LEAST_ESS = 1.01, 400  # Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021)


class SamplesData(Stored):
    FILE: ClassVar = "samples.json"

    models: tuple[KeptModel, ...]
    sampling: Sampling
    records: Annotated[tuple[Sample, ...], Field(min_length=1)]
    trials: KeptTrials

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant, model and parameter. `lo` and `hi` hold the central 95%."""
        rows = []
        for record in self.records:
            for name, each in record.parameters.items():
                low, median, high = np.quantile(each.draws, [0.025, 0.5, 0.975])
                rows.append(
                    _whose(record)
                    | {"parameter": name, "mean": np.mean(each.draws), "sd": np.std(each.draws, ddof=1)}
                    | {"median": median, "lo": low, "hi": high}
                    | each.model_dump(include={"prior", "rhat", "ess_bulk", "ess_tail"})
                )
        return pd.DataFrame(rows)

    @property
    def diagnostics(self) -> pd.DataFrame:
        """A row for each participant and model: LOO, evidence, and the worst R̂ and ESS."""
        return pd.DataFrame(
            record.model_dump(exclude={"parameters", "divergences", "checks", "failure"})
            | dict(zip(["rhat", "ess"], _worst(record), strict=True))
            | {"divergences": len(record.divergences), "converged": not _doubts(record)}
            | {"warnings": " ".join(warnings(record))}
            for record in self.records
        )

    @property
    def checks(self) -> pd.DataFrame:
        """Each condition's mean and SD of answers, and those of experiments simulated from the posterior."""
        rows = [_whose(record) | dict(check) for record in self.records for check in record.checks]
        table = pd.DataFrame(rows, columns=["participant", "model", *Check.model_fields])
        table["outside"] = (table["observed"] < table["low"]) | (table["observed"] > table["high"])
        return table.rename(columns={"low": "lo", "high": "hi"})

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"posterior": self.table, "diagnostics": self.diagnostics, "checks": self.checks}

    @property
    def failures(self) -> list[str]:
        return failures_of(self.records)

    def record(self, participant: object = None, model: Model | str | None = None) -> Sample:
        """One posterior in full. By default it is of the only participant, and of their best model by LOO."""
        return self._records.find(participant, model)

    def draws(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """A column for each parameter, with the chain and the draw as the index."""
        index = pd.MultiIndex.from_product([range(self.sampling.chains), range(self.sampling.draws)])
        parameters = self.record(participant, model).parameters
        columns = {name: np.ravel(each.draws) for name, each in parameters.items()}
        return pd.DataFrame(columns, index.set_names(["chain", "draw"]))

    def at_medians(self, participant: object = None, model: Model | str | None = None) -> Model:
        """The model with every parameter fixed at its posterior median."""
        record = self.record(participant, model)
        medians = {name: float(np.median(each.draws)) for name, each in record.parameters.items()}
        return with_values(model_of(self.models, record), medians)

    def to_arviz(
        self, participant: object = None, model: Model | str | None = None, *, log_likelihood: bool = True
    ) -> Any:
        """The groups `posterior`, `sample_stats` and `log_likelihood`, which has a term for each trial."""
        require_extra("sampling", "to_arviz")
        from cuefit.bayes.chains import to_arviz

        record = self.record(participant, model)
        posterior = {name: np.array(each.draws) for name, each in record.parameters.items()}
        diverging = np.zeros((self.sampling.chains, self.sampling.draws), bool)
        for place in record.divergences:
            diverging[place] = True
        groups = {"posterior": posterior, "sample_stats": {"diverging": diverging}}
        if log_likelihood:
            own = self.trials.by_participant[record.participant]
            objective = Objective(Binding(model_of(self.models, record), own, fitting=True))
            points = objective.binding.space.to_point(np.stack(list(posterior.values()), axis=-1))
            levels = np.full(len(objective.cases.weights), USUAL_DEPTH + 1)
            groups["log_likelihood"] = {"trials": Pointwise(objective).of_each_trial(points, levels)}
        return to_arviz(groups)

    @cached_property
    def _records(self) -> Records[Sample]:
        return Records(self.records, _loss)


def warnings(record: Sample) -> list[str]:
    """Each doubt about the draws, or about LOO, as a sentence."""
    unreliable = f"LOO is unreliable for {record.high_pareto_k} trial(s), whose Pareto k is high."
    return _doubts(record) + [unreliable] * bool(record.high_pareto_k)


def _doubts(record: Sample) -> list[str]:
    if record.failure:
        return [f"Not sampled. {record.failure}"]
    said, parameters = [], record.parameters.items()
    if unmixed := [name for name, each in parameters if not each.rhat <= HIGHEST_RHAT]:
        said.append(
            f"The chains did not converge: R-hat is over {HIGHEST_RHAT} for {quoted(unmixed)}. Raise --draws."
        )
    if few := [name for name, each in parameters if not min(each.ess_bulk, each.ess_tail) >= LEAST_ESS]:
        said.append(f"The effective sample size is under {LEAST_ESS} for {quoted(few)}. Raise --draws.")
    if record.divergences:
        said.append(
            f"{len(record.divergences)} draw(s) diverged, so the tails may be missed. Raise --acceptance."
        )
    return said


def _worst(record: Sample) -> tuple[float, float]:
    each = np.array(
        [(p.rhat, p.ess_bulk, p.ess_tail) for p in record.parameters.values()] or [(np.nan, np.nan, np.nan)]
    )
    return each[:, 0].max(), each[:, 1:].min()


def _loss(record: Sample) -> float:
    return -record.elpd_loo


def _whose(record: Sample) -> dict[str, Any]:
    return {"participant": record.participant, "model": record.model}
