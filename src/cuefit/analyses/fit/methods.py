"""The sentences of the methods paragraph that tell how fits were made, extended and checked."""

from collections import Counter
from collections.abc import Iterator, Sequence

from cuefit.analyses.fit.choose import LEAST_FALL, WORTH_FITTING, Choice
from cuefit.checks.additions import meaning
from cuefit.checks.fit_check import OF_A_COURSE, OF_AN_ADDITION, SIGNIFICANT, TOLERANCE
from cuefit.optimize.options import FitOptions
from cuefit.optimize.search import FIRST_STARTS, MOST_STARTS
from cuefit.record import Addition, Fit
from cuefit.wording import listed, plural

INTERVALS = {
    "auto": "come from the curvature of the log likelihood, or from its profile where that was not"
    " bell-shaped, and allow for the dependence between answers on one trial",
    "profile": "come from the profile likelihood, and allow for the dependence between answers on one trial",
    "bootstrap": "are bias-corrected percentiles of {resamples:,} bootstrap resamples, with seed {seed}",
}

LATENTS_METHOD = (
    "Trial-by-trial estimates, percepts and posteriors were means over the sensory noise under each"
    " participant's best model, given the stimuli and given that trial's answers too."
)


def search_method(effort: FitOptions, starts: Sequence[int]) -> Iterator[str]:
    """`starts` are the numbers that the searches used, if those were kept."""
    starts = starts or ([effort.starts] if effort.starts else [FIRST_STARTS, MOST_STARTS])
    count = plural(max(starts), "starting point")
    if min(starts) < max(starts):
        count = f"{min(starts)} to {count}"
    yield (
        "Each participant was fitted alone by maximum likelihood, with the probability of each answer found"
        f" by numerical integration. Each search had {count}, and stopped when less than"
        f" {effort.tolerance:g} nats was left to gain."
    )
    yield f"The 95% intervals {INTERVALS[effort.intervals].format(**dict(effort))}."
    if effort.folds:
        kind = (
            "runs of consecutive trials"
            if effort.blocks
            else f"folds of trials, drawn with seed {effort.seed}"
        )
        yield f"The log likelihood was cross-validated over {effort.folds} {kind}."
    if effort.evidence:
        given = [f"{name} ~ {prior}" for name, prior in effort.priors.items()]
        priors = listed([*given, f"cuefit's default priors{' on the rest' if given else ''}"])
        yield f"Each model's evidence was found by importance sampling, under {priors}."


def additions_method(choices: Sequence[Choice]) -> Iterator[str]:
    if not choices:
        return
    yield "For each participant, all the models were given the same additions."
    tried = (each for choice in choices for each in choice.tried)
    if designed := dict.fromkeys(meaning(each.addition) for each in tried if each.by == "design"):
        yield f"These were made wherever the design could determine them: {listed(designed)}."
    yield (
        f"Any other was fitted if a score test at the best model gave p < {WORTH_FITTING:g}, and kept if it"
        f" lowered the best BIC by {LEAST_FALL} or more."
    )
    yield from additions_in_words(choices)


def additions_in_words(choices: Sequence[Choice]) -> Iterator[str]:
    """Which additions were kept, the commonest first, and which were not."""
    times: Counter[Addition] = Counter()
    for choice in choices:
        times.update({each.addition: int(each.kept) for each in choice.tried})
    kept = [
        meaning(addition) + (f" (for {count} of {len(choices)})" if count < len(choices) else "")
        for addition, count in times.most_common()
        if count
    ]
    if kept:
        yield f"Kept, in every model that can have them: {listed(kept)}."
    if dropped := [meaning(addition) for addition, count in times.items() if not count]:
        yield f"Tried and not kept: {listed(dropped)}."
    if choices and not times:
        yield "These trials could show none of the usual additions, so none was tried."


def check_method(records: Sequence[Fit]) -> str:
    if not any(fit.check for fit in records):
        return ""
    return (
        "Absolute fit was measured as the share of the explainable log likelihood (Shen & Ma 2016), from the"
        " deviance of the answers, or of their quantile residuals (Dunn & Smyth 1996), by condition. A fit"
        f" was said to miss if p < {SIGNIFICANT:g} and over {TOLERANCE:.0%} was unexplained, or over"
        f" {OF_AN_ADDITION:.1%} for want of one addition, or over {OF_A_COURSE:.0%} in a learning curve."
    )
