"""`sample` and its result: each participant's posterior under each model."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from importlib import import_module
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit.errors import needs_extra, plain_validation, quoted
from cuefit.inference.binding import Binding
from cuefit.inference.checks import Check
from cuefit.inference.objective import Objective
from cuefit.inference.pointwise import Pointwise
from cuefit.inference.sample_one import Sample, Sampling, sample_one
from cuefit.likelihood.accuracy import USUAL_LEVEL
from cuefit.model import Model, as_models
from cuefit.results.records import Records
from cuefit.results.result import KeptModel, KeptTrials, Result
from cuefit.results.run import checked
from cuefit.results.text import MOST_WARNINGS, aligned, tabulated
from cuefit.results.workers import Folder, Runner, reason
from cuefit.trials.read import Source, read_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL = Sampling()
FITS_A_SAMPLE = 100
HIGHEST_RHAT, LEAST_ESS = 1.01, 400  # Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021)


def sample(
    models: Model | str | Sequence[Model | str],
    trials: Source,
    *,
    priors: Mapping[str, str] = {},
    chains: int = USUAL.chains,
    draws: int = USUAL.draws,
    warmup: int = USUAL.warmup,
    acceptance: float = USUAL.acceptance,
    simulations: int = USUAL.simulations,
    seed: int = USUAL.seed,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: Folder | None = None,
) -> "Samples":
    """Draw from each participant's posterior under each model, with NUTS.

    priors: in place of the defaults, as in {"sigma_visual": "lognormal(2, 0.5)", "lapse": "beta(1, 30)"}.
    chains, draws, warmup: each chain gives `draws`, after `warmup` more that tune its step.
    acceptance: the rate that the step is tuned for. Raise it if there are divergences.
    simulations: how many experiments the predictive checks simulate.

    The other options are those of `fit`.
    """
    models, runner = as_models(models), Runner(workers, scheduler, progress, checkpoint)
    with plain_validation("Sampling options"):
        sampling = Sampling(
            chains=chains,
            draws=draws,
            warmup=warmup,
            acceptance=acceptance,
            simulations=simulations,
            priors=priors,
            seed=seed,
        )
    trials = checked(read_trials(trials), models, sampling.priors)
    with needs_extra("sampling", "Sampling"):
        import_module("cuefit.inference.nuts")
        import_module("cuefit.inference.chains")
    jobs = [(model, name, own, sampling) for name, own in trials.by_participant.items() for model in models]
    outcomes = runner.run("Sampling", sample_one, jobs, Sample, models, FITS_A_SAMPLE)
    records = [
        Sample(participant=name, model=model.label, failure=reason(found))
        if isinstance(found, Exception)
        else found
        for (model, name, *_), found in zip(jobs, outcomes, strict=True)
    ]
    return Samples(models=tuple(models), sampling=sampling, records=tuple(records), trials=trials)


class Samples(Result):
    """Each model's posterior for each participant, with the trials. `print` it for a summary."""

    FILE: ClassVar = "samples.json"
    FIGURES: ClassVar = ("posterior-", "checks-")
    REPORTED: ClassVar = True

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
        return [f"{r.model}, participant {r.participant}: {r.failure}" for r in self.records if r.failure]

    def record(self, participant: object = None, model: Model | str | None = None) -> Sample:
        """One posterior in full. By default it is of the only participant, and of their best model by LOO."""
        return self._records.find(participant, model)

    def draws(self, participant: object = None, model: Model | str | None = None) -> pd.DataFrame:
        """A column for each parameter, with the chain and the draw as the index."""
        index = pd.MultiIndex.from_product([range(self.sampling.chains), range(self.sampling.draws)])
        parameters = self.record(participant, model).parameters
        columns = {name: np.ravel(each.draws) for name, each in parameters.items()}
        return pd.DataFrame(columns, index.set_names(["chain", "draw"]))

    def to_arviz(
        self, participant: object = None, model: Model | str | None = None, *, log_likelihood: bool = True
    ) -> Any:
        """The groups `posterior`, `sample_stats` and `log_likelihood`, which has a term for each trial."""
        with needs_extra("sampling", "to_arviz"):
            from cuefit.inference.chains import to_arviz

        record = self.record(participant, model)
        posterior = {name: np.array(each.draws) for name, each in record.parameters.items()}
        diverging = np.zeros((self.sampling.chains, self.sampling.draws), bool)
        for place in record.divergences:
            diverging[place] = True
        groups = {"posterior": posterior, "sample_stats": {"diverging": diverging}}
        if log_likelihood:
            original = next(each for each in self.models if each.label == record.model)
            objective = Objective(
                Binding(original, self.trials.by_participant[record.participant], fitting=True)
            )
            points = objective.binding.space.to_point(np.stack(list(posterior.values()), axis=-1))
            levels = np.full(len(objective.cases.weights), USUAL_LEVEL + 1)
            groups["log_likelihood"] = {"trials": Pointwise(objective).of_each_trial(points, levels)}
        return to_arviz(groups)

    def figures(self, participant: object = None, model: Model | str | None = None) -> dict[str, "Figure"]:
        """The "posterior" of each parameter and of each pair, and the predictive "checks"."""
        from cuefit.figures.posterior import draw_checks, draw_posterior

        record = self.record(participant, model)
        title = f"{record.model}, participant {record.participant}"
        figures = {"posterior": draw_posterior(self.draws(record.participant, record.model), title)}
        if record.checks:
            figures["checks"] = draw_checks(pd.DataFrame(map(dict, record.checks)), title)
        return figures

    def summary(self) -> str:
        from cuefit.results.comparison import ranked

        comparison = ranked(self)
        best = (
            comparison.table["model"][0]
            if comparison
            else next(r.model for r in self.records if not r.failure)
        )
        table, checks = (each[each["model"] == best] for each in (self.table, self.checks))
        sections = [comparison.summary()] if comparison else []
        if len(self.trials.by_participant) == 1:
            columns = ["parameter", "mean", "sd", "lo", "hi", "rhat", "ess_bulk", "prior"]
            sections.append(tabulated(f"Posterior of {best}, with 95% intervals", table[columns], rhat=".3f"))
        else:
            means = table.groupby("parameter", sort=False)["mean"].agg(
                median="median", lowest="min", highest="max"
            )
            title = f"Posterior means of {best} across participants (posterior.csv has each, with intervals)"
            sections.append(tabulated(title, means.reset_index()))
        lines = [f"{said} [{r.model}: {r.participant}]" for r in self.records for said in warnings(r)]
        if len(lines) > MOST_WARNINGS:
            lines[MOST_WARNINGS:] = [f"... and {len(lines) - MOST_WARNINGS} more, in diagnostics.csv."]
        found = self.diagnostics
        lines.append(
            f"The highest R-hat is {found['rhat'].max():.3f}, and the lowest effective sample size is"
            f" {found['ess'].min():.0f}. Divergences: {found['divergences'].sum()}."
        )
        if len(found) == 1:
            lines.append(
                "PSIS-LOO: elpd {elpd_loo:.1f} ± {elpd_loo_se:.1f}, p_loo {p_loo:.1f}.".format(
                    **found.iloc[0]
                )
            )
        if len(checks):
            lines.append(
                f"Predictive checks of {best}: {checks['outside'].sum()} of {len(checks)} statistics lie"
                f" outside their 95% intervals. Chance would put about {0.05 * len(checks):.0f} there."
            )
        return "\n\n".join([*sections, aligned("Diagnostics", [[line] for line in lines])])

    @cached_property
    def _records(self) -> Records[Sample]:
        return Records(self.records, lambda record: -record.elpd_loo)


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


def _whose(record: Sample) -> dict[str, Any]:
    return {"participant": record.participant, "model": record.model}
