"""The blocks that describe posteriors, and whether the sampler can be trusted."""

from collections.abc import Iterator, Sequence

import pandas as pd

from cuefit.analyses.compare.result import Comparison, finding, people_differ
from cuefit.analyses.sample.sample_one import Sample, Sampling
from cuefit.analyses.summaries import diagnostics_blocks, estimate_blocks, shared_warnings
from cuefit.errors import quoted
from cuefit.views.blocks import Block, Conclusion, Detail, Notes, Table
from cuefit.wording import listed, plural

HIGHEST_RHAT, LEAST_ESS = 1.01, 400  # Vehtari, Gelman, Simpson, Carpenter & Bürkner (2021)
CLOSE = 4  # nats of PSIS-LOO
MEANINGS = (
    f"R-hat compares the chains. Up to {HIGHEST_RHAT}, they agree.",
    f"Neighbouring draws are alike, so they count as fewer. Intervals need {LEAST_ESS} effective draws.",
    "A divergence is a place that the sampler could not follow. Even a few can hide a tail.",
)


def warnings(record: Sample) -> list[str]:
    """Each doubt about the draws, or about LOO, as a sentence."""
    unreliable = f"LOO is unreliable for {record.high_pareto_k} trial(s), whose Pareto k is high."
    return convergence_warnings(record) + ([unreliable] if record.high_pareto_k else [])


def convergence_warnings(record: Sample) -> list[str]:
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


def conclusion(
    records: Sequence[Sample], best: Sequence[Sample], checks: pd.DataFrame, comparison: Comparison | None
) -> Conclusion:
    name, total, grounds, cautions = best[0].model, len(records), [], []
    if failed := sum(bool(record.failure) for record in records):
        cautions.append(f"{failed} of {total} posteriors could not be sampled.")
    if doubtful := sum(bool(convergence_warnings(record)) for record in records) - failed:
        cautions.append(f"The sampler did not converge for {doubtful} of {plural(total, 'posterior')}.")
    if len(outside := checks.loc[checks["model"] == name, "outside"]):
        grounds.append(
            f"In the predictive checks of {name}, {outside.sum()} of {len(outside)} statistics lie outside"
            f" their 95% intervals, where chance would put about {0.05 * len(outside):.0f}."
        )
    if not comparison:
        return Conclusion(f"{name} was sampled for {plural(len(best), 'participant')}.", grounds, cautions)
    second = comparison.table.sort_values("delta").iloc[1]
    lead = (
        f"By leave-one-out prediction (PSIS-LOO), {name} is {second['delta']:,.1f} nats ahead of"
        f" {second['model']}. A lead below {CLOSE} means little."
    )
    headline = (
        f"The data do not tell {name} from {second['model']}."
        if second["delta"] < CLOSE
        else f"Of {len(comparison.models)} models, {name} predicts best"
        + (" overall, but people differ." if people_differ(comparison) else ".")
    )
    group = [finding(comparison)] if len(comparison.scores) > 1 else []
    return Conclusion(headline, [lead, *group, *grounds], cautions)


def estimates(table: pd.DataFrame) -> list[Block]:
    title = f"Posterior medians of {table['model'].iloc[0]}"
    return estimate_blocks(title, table, "posterior.csv", ["mean", "sd", "rhat", "ess_bulk", "prior"])


def diagnostics(records: Sequence[Sample], table: pd.DataFrame) -> list[Block]:
    overall = [
        f"The highest R-hat is {table['rhat'].max():.3f}, and the lowest effective sample size is"
        f" {table['ess'].min():.0f}. Divergences: {table['divergences'].sum()}."
    ]
    if len(records) == 1:
        (only,) = records
        overall.append(
            f"PSIS-LOO: elpd {only.elpd_loo:.1f} ± {only.elpd_loo_se:.1f}, p_loo {only.p_loo:.1f}."
        )
    lines = shared_warnings((text, r.model, r.participant) for r in records for text in warnings(r))
    each = table[["participant", "model", "rhat", "ess", "divergences"]]
    each = each.rename(columns={"rhat": "highest R-hat", "ess": "effective draws"})
    return [
        *diagnostics_blocks(overall, lines, "diagnostics.csv"),
        Detail(
            lambda: [Table("", each, {"highest R-hat": ".3f", "effective draws": ".0f"}), Notes(MEANINGS)]
        ),
    ]


def procedure(sampling: Sampling, table: pd.DataFrame, models: int) -> Iterator[str]:
    """The sentences of the methods paragraph that tell how the posteriors were sampled."""
    priors = table.groupby("parameter", sort=False)["prior"].unique()
    if shared := [f"{name} ~ {texts[0]}" for name, texts in priors.items() if len(texts) == 1]:
        yield f"The priors, cut off at the parameters' bounds, were {listed(shared)}."
    if scaled := [str(name) for name, texts in priors.items() if len(texts) > 1]:
        yield f"The priors of {listed(scaled)} were scaled to each participant's data."
    yield (
        f"Each participant's posterior was sampled with the No-U-Turn sampler, in {sampling.chains} chains of"
        f" {sampling.draws:,} draws after {sampling.warmup:,} of warm-up, with a target acceptance rate of"
        f" {sampling.acceptance:g} and seed {sampling.seed}. Convergence was judged by rank-normalised R-hat"
        " and effective sample size (Vehtari et al. 2021)."
    )
    if sampling.simulations:
        yield f"Predictive checks used {sampling.simulations:,} simulated experiments."
    if models > 1:
        yield (
            "Models were compared by leave-one-trial-out prediction, with Pareto-smoothed importance sampling"
            " (PSIS-LOO)."
        )
