"""One model, one participant: search, intervals and diagnostics."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from cuefit.analyses.fit.diagnostics import diagnose
from cuefit.analyses.fit.measure import Measured, measure_readouts
from cuefit.analyses.fit.nesting import at_its_limit, certainties, nearest_point
from cuefit.analyses.fit.resample import bootstrap, cross_validate
from cuefit.bayes.posterior import Posterior
from cuefit.binding.binding import Binding
from cuefit.checks.fit_check import check_fit
from cuefit.errors import InputError
from cuefit.model import Free, Model
from cuefit.optimize.intervals import Intervals, intervals
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions
from cuefit.optimize.search import Optimum, improve, search
from cuefit.prediction.simulate import with_values
from cuefit.record import Estimate, Fit
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.names import of_kind, subject_of


def fit_one(
    model: Model,
    participant: str,
    trials: Trials,
    effort: FitOptions,
    simpler: Sequence[Fit] = (),
    *,
    checked: bool = True,
) -> Fit:
    """The search also goes on from the `simpler` fits, whose models this one may contain."""
    objective, optimum = best_fit(model, trials, effort)
    for other in simpler:
        optimum = improve(objective, optimum, nearest_point(objective, other), effort) or optimum
    asked, counts, k = questions(trials), answer_counts(trials), len(optimum.point)
    measure = partial(intervals, objective, all_profiles=effort.intervals == "profile")
    spread = measure(optimum) if k else Intervals(np.zeros((2, 0)), np.zeros((0, 0)))
    for _ in range(3):
        if spread.higher is None or not (better := improve(objective, optimum, spread.higher, effort)):
            break
        optimum, spread = better, measure(better)
    refits = None
    if k and effort.intervals == "bootstrap":
        ends, refits = bootstrap(objective, optimum, spread.ends, effort)
        spread = spread._replace(ends=ends)
    read = (
        measure_readouts(objective, optimum.point, spread.region, refits) if checked else Measured({}, {}, ())
    )
    loglik = optimum.refined.loglik
    evidence: Sequence[float | None] = None, None
    if effort.evidence:
        evidence = Posterior(objective, optimum, effort.priors).evidence() if k else (loglik, 0)
    guess_loglik = sum(counts[column] * task.log_guess(trials, column) for column, task in asked.items())
    estimates = _estimates(objective.binding, optimum.point, spread.ends)
    fitted = with_values(model, {name: each.value for name, each in estimates.items() if each.bounds})
    fit = Fit(
        participant=participant,
        model=model.label,
        n=round(sum(counts.values())),
        k=k,
        loglik=loglik,
        guess_loglik=guess_loglik,
        discrete=not any(task.continuous for task in asked.values()),
        estimates=estimates | read.estimates,
        readouts=read.meanings,
        differences=read.differences,
        diagnostics=diagnose(objective, optimum, spread),
        cv_loglik=cross_validate(objective, effort) if effort.folds else None,
        log_evidence=evidence[0],
        log_evidence_error=evidence[1],
        check=check_fit(objective, optimum, fitted, loglik, guess_loglik) if checked else None,
    )
    if sure := certainties(fit, model, trials):
        return at_its_limit(
            fit, fit_one(with_values(model, sure), participant, trials, effort, checked=checked), sure
        )
    return fit


def best_fit(model: Model, trials: Trials, effort: FitOptions) -> tuple[Objective, Optimum]:
    """Search for the best fit, or raise an `InputError` that says why these trials have none."""
    objective, counts = Objective(Binding(model, trials)), answer_counts(trials)
    n, k = round(sum(counts.values())), len(objective.binding.definitions.free)
    if n <= k:
        raise InputError(f'"{model.label}" has {k} free parameters, which {n} answer(s) cannot determine.')
    for column in of_kind(counts, "resp"):
        scale = trials.scale(subject_of(column))
        if trials.counts @ scale.outside(trials.table[column].to_numpy()) > max(3, 0.2 * counts[column]):
            raise InputError(
                f'Over a fifth of "{column}" lies outside the range {scale.low:g} to {scale.high:g}.'
                " Correct the range, leave it out, or in a config give one for each dimension."
            )
    optimum = search(objective, effort)
    if place := objective.first_impossible(optimum.refined.log_probabilities):
        raise InputError(
            f'{place}: "{model.label}" can give this answer only as a lapse. Leave "lapse" free.'
        )
    if not np.isfinite(optimum.refined.log_probabilities).all():
        raise InputError(
            f'"{model.label}" has no finite likelihood at any start. Check its values and bounds.'
        )
    return objective, optimum


def answer_counts(trials: Trials) -> dict[str, float]:
    return {column: trials.counts @ trials.table[column].notna() for column in questions(trials)}


def _estimates(binding: Binding, point: np.ndarray, ends: np.ndarray) -> dict[str, Estimate]:
    space = binding.space
    values = np.clip(space.to_values(point), *space.bounds)
    lows, highs = np.where(ends == space.box, space.bounds, space.to_values(ends))
    free = {
        free.name: Estimate(value=value, low=min(low, value), high=max(high, value), bounds=free.bounds)
        for free, value, low, high in zip(space.parameters, values, lows, highs, strict=True)
    }
    known, estimates = binding.all_values(values), {}
    for name, setting in binding.definitions.settings.items():
        if isinstance(setting, Free):
            estimates[name] = free[name]
        elif not isinstance(setting, str):
            estimates[name] = Estimate(value=setting, low=setting, high=setting)
        elif len(distinct := np.unique(known[name])) == 1:  # a formula that is the same on every trial
            estimates[name] = Estimate(value=distinct[0], low=np.nan, high=np.nan)
    return estimates
