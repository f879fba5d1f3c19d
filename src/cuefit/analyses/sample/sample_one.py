"""One model, one participant: draws from the posterior, and what they say of the sampler and the model."""

from collections.abc import Mapping
from math import nan
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy.special import logsumexp

from cuefit.analyses.fit.fit_one import best_fit
from cuefit.bayes.approximate import MultivariateNormal
from cuefit.bayes.pointwise import Pointwise
from cuefit.bayes.posterior import Posterior
from cuefit.bayes.predictive import Check, predictive_checks
from cuefit.errors import InputError
from cuefit.model import Model, Plain
from cuefit.optimize.basin_hopping import highest_distinct
from cuefit.optimize.options import FitOptions, Seed
from cuefit.record import Record
from cuefit.table.trials import Trials

RIVAL_MODE = 4  # nats below the best, within which another mode gets a chain of its own


class Sampling(Plain):
    """What the sampler is asked to do. `sample` describes the fields."""

    chains: Annotated[int, Field(ge=2, le=64)] = 4
    draws: Annotated[int, Field(ge=50, le=100_000)] = 500
    warmup: Annotated[int, Field(ge=20, le=100_000)] = 150
    acceptance: Annotated[float, Field(gt=0, lt=1)] = 0.85
    simulations: Annotated[int, Field(ge=0, le=10_000)] = 200
    priors: Mapping[str, str] = Field(default_factory=dict)
    seed: Seed = 0


class Marginal(Plain):
    prior: str
    bounds: tuple[float, float]  # at which the prior is cut off
    draws: list[list[float]]  # (chains, draws)
    rhat: float
    ess_bulk: float
    ess_tail: float


class Sample(Record):
    """What is kept of one model's posterior for one participant. These fields are the stored format."""

    parameters: dict[str, Marginal] = Field(default_factory=dict)
    divergences: tuple[tuple[int, int], ...] = ()  # the chain and the draw of each
    trials: int = 0
    elpd_loo: float = nan
    elpd_loo_se: float = nan
    p_loo: float = nan
    high_pareto_k: int = 0  # trials whose term of elpd_loo is unreliable
    log_evidence: float = nan
    log_evidence_error: float = nan
    checks: tuple[Check, ...] = ()


def sample_one(model: Model, participant: str, trials: Trials, sampling: Sampling) -> Sample:
    from cuefit.bayes.chains import convergence, leave_one_out

    rng = np.random.default_rng([sampling.seed, *participant.encode()])
    posterior = Posterior(*best_fit(model, trials, FitOptions()), sampling.priors)
    positions, diverging = _draw(posterior, sampling, rng)
    points, cloud = posterior.points(positions), np.concatenate(positions)
    evidence = posterior.evidence(MultivariateNormal(cloud.mean(axis=0), np.atleast_2d(np.cov(cloud.T))))
    values = np.clip(posterior.space.to_values(points), *posterior.space.bounds)
    parameters = {}
    for free, prior, draws in zip(
        posterior.space.parameters, posterior.priors, values.transpose(2, 0, 1), strict=True
    ):
        rhat, bulk, tail = convergence(draws)
        parameters[free.name] = Marginal(
            prior=str(prior),
            bounds=prior.bounds,
            draws=draws.tolist(),
            rhat=rhat,
            ess_bulk=bulk,
            ess_tail=tail,
        )
    efficiency = np.nan_to_num(
        np.mean([each.ess_bulk for each in parameters.values()]) / diverging.size, nan=1
    )
    pointwise = Pointwise(posterior.objective)
    parts = [
        (*leave_one_out(logs, min(efficiency, 1)), logsumexp(logs, axis=(0, 1), b=1 / diverging.size))
        for logs in pointwise.in_parts(points, posterior.optimum.rough_depths)
    ]
    (terms, doubtful, within), counts = map(np.concatenate, zip(*parts, strict=True)), pointwise.counts
    flat = values.reshape(diverging.size, -1)
    chosen = flat[np.linspace(0, len(flat) - 1, sampling.simulations).astype(int)]
    return Sample(
        participant=participant,
        model=model.label,
        parameters=parameters,
        divergences=tuple(map(tuple, np.argwhere(diverging))),
        trials=round(counts.sum()),
        elpd_loo=terms @ counts,
        elpd_loo_se=np.sqrt((terms - np.average(terms, weights=counts)) ** 2 @ counts),
        p_loo=(within - terms) @ counts,
        high_pareto_k=round(doubtful @ counts),
        log_evidence=evidence[0],
        log_evidence_error=evidence[1],
        checks=tuple(predictive_checks(posterior.objective.binding, chosen, rng) if len(chosen) else ()),
    )


def _draw(
    posterior: Posterior, sampling: Sampling, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Positions (chains, draws, slots), and whether the way to each diverged.

    Chains start wide apart, and on any mode that rivals the best, so that R̂ can tell if they fail to mix.
    """
    from cuefit.bayes.nuts import nuts

    optimum = posterior.optimum
    if not posterior.priors:
        raise InputError(f'"{posterior.objective.binding.model.label}" has no free parameter to sample.')
    normal = posterior.normal(optimum.point)
    starts = normal.mean + 1.5 * rng.standard_normal((sampling.chains, len(normal.mean))) @ normal.root
    modes = highest_distinct(-optimum.shortfalls, sampling.chains // 2 + 1)[1:]
    rivals = posterior.positions(optimum.others[modes[optimum.shortfalls[modes] < RIVAL_MODE]])
    starts[: len(rivals)] = rivals
    starts[np.isinf(posterior.density(starts)[0])] = posterior.positions(optimum.point)
    seed = int(rng.integers(2**31))
    return nuts(posterior.density, normal, starts, sampling.warmup, sampling.draws, sampling.acceptance, seed)
