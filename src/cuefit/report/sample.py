"""The report on posterior samples."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from cuefit import figures
from cuefit.analyses.sample_one import Sample
from cuefit.report import group
from cuefit.report.blocks import (
    Block,
    Drawn,
    Figures,
    Fold,
    Notes,
    Sections,
    Table,
    Verdict,
    by_person,
    interval,
    signed,
)
from cuefit.report.methods import describe_models, methods
from cuefit.report.reading import bias_blocks, what_was_read
from cuefit.results.compare import ranked
from cuefit.results.comparison import ComparisonData
from cuefit.results.samples import HIGHEST_RHAT, LEAST_ESS, SamplesData, warnings
from cuefit.wording import listed, plural

CLOSE = 4  # nats of PSIS-LOO


def sample_sections(samples: SamplesData) -> Sections:
    comparison, table = ranked(samples), samples.table
    order = list(comparison.table.sort_values("delta")["model"]) if comparison else []
    best, *others = group.by_model(samples.records, order)
    people = group.fitted_people(samples.records)

    def against_data(name: str) -> Drawn:
        model = samples.at_medians(name)
        title = f"{model.label} at the posterior medians, participant {name}"
        return figures.fit_figures(model, samples.trials.by_participant[name], title)

    return {
        "Conclusion": [_conclusion(samples, comparison, best)],
        "What was read": what_was_read(samples.trials),
        "Model comparison": group.comparison_blocks(comparison) if comparison else [],
        "Estimates": [
            *[Figures(partial(_estimate_figures, table, best[0].model))] * (len(best) > 1),
            *_estimates(table, best[0].model),
            *(Fold(records[0].model, _estimates(table, records[0].model)) for records in others),
        ],
        "Bias against disparity": bias_blocks(samples.trials, people, samples.at_medians),
        "Data against prediction": [
            "Each participant is shown with the model that predicts them best by PSIS-LOO.",
            *group.personal_folds(
                list(map(samples.record, people)),
                lambda name: figures.posterior_figures(samples, name),
                warnings,
                against_data,
            ),
        ],
        "Diagnostics": _diagnostics(samples),
        "Methods": methods(
            [
                describe_models(samples.models, samples.trials),
                *_procedure(samples),
                group.group_method(comparison),
            ],
            "NumPyro",
            "ArviZ",
        ),
    }


def _conclusion(samples: SamplesData, comparison: ComparisonData | None, best: Sequence[Sample]) -> Verdict:
    name, total, checks = best[0].model, len(samples.records), samples.checks
    checks, failed = checks[checks["model"] == name], len(samples.failures)
    doubtful = int((~samples.diagnostics["converged"]).sum()) - failed
    cautions = [f"{failed} of {total} posteriors could not be sampled."] * bool(failed)
    if doubtful:
        cautions.append(f"The sampler did not converge for {doubtful} of {plural(total, 'posterior')}.")
    details = [
        f"In the predictive checks of {name}, {checks['outside'].sum()} of {len(checks)} statistics lie"
        f" outside their 95% intervals, where chance would put about {0.05 * len(checks):.0f}."
    ] * bool(len(checks))
    if not comparison:
        return Verdict(f"{name} was sampled for {plural(len(best), 'participant')}.", details, cautions)
    second = comparison.table.sort_values("delta").iloc[1]
    lead = (
        f"By leave-one-out prediction (PSIS-LOO), {name} is {signed(second['delta'], 1)} nats ahead of"
        f" {second['model']}. A lead below {CLOSE} means little."
    )
    headline = (
        f"The data do not tell {name} from {second['model']}."
        if second["delta"] < CLOSE
        else f"Of {len(comparison.models)} models, {name} predicts best"
        + (" overall, but people differ." if group.people_differ(comparison) else ".")
    )
    finding = [group.group_finding(comparison)] * (len(comparison.scores) > 1)
    return Verdict(headline, [lead, *finding, *details], cautions)


def _estimates(table: pd.DataFrame, model: str) -> list[Table]:
    cells: dict[str, dict[str, tuple[str, str]]] = {}
    for row in table[table["model"] == model].to_dict("records"):
        own = cells.setdefault(row["participant"], {})
        own[row["parameter"]] = signed(row["median"]), interval(row["lo"], row["hi"])
    return by_person(f"Posterior medians of {model}, with central 95% intervals", cells)


def _estimate_figures(table: pd.DataFrame, model: str) -> Drawn:
    own = table[table["model"] == model].rename(columns={"median": "value"}).assign(determined=True)
    return {"estimates": figures.draw_estimates(own, f"Posterior medians of {model}")}


def _diagnostics(samples: SamplesData) -> list[Block]:
    rows = [
        {"participant": row["participant"], "model": row["model"], "highest R-hat": signed(row["rhat"], 3)}
        | {"effective draws": signed(row["ess"], 0), "divergences": row["divergences"]}
        | {"warnings": row["warnings"] or "none"}
        for row in samples.diagnostics.to_dict("records")
    ]
    meanings = [
        f"R-hat compares the chains. Up to {HIGHEST_RHAT}, they agree.",
        f"Neighbouring draws are alike, so they count as fewer. Intervals need {LEAST_ESS} effective draws.",
        "A divergence is a place that the sampler could not follow. Even a few can hide a tail.",
    ]
    return [Table("", rows), Notes(meanings)]


def _procedure(samples: SamplesData) -> list[str]:
    sampling, priors = samples.sampling, samples.table.groupby("parameter", sort=False)["prior"].unique()
    shared = [f"{name} ~ {texts[0]}" for name, texts in priors.items() if len(texts) == 1]
    scaled = [str(name) for name, texts in priors.items() if len(texts) > 1]
    return [
        f"The priors, cut off at the parameters' bounds, were {listed(shared)}." * bool(shared),
        f"The priors of {listed(scaled)} were scaled to each participant's data." * bool(scaled),
        f"Each participant's posterior was sampled with the No-U-Turn sampler, in {sampling.chains} chains of"
        f" {sampling.draws:,} draws after {sampling.warmup:,} of warm-up, with a target acceptance rate of"
        f" {sampling.acceptance:g} and seed {sampling.seed}.",
        "Convergence was judged by rank-normalised R-hat and effective sample size (Vehtari et al. 2021).",
        f"Predictive checks used {sampling.simulations:,} simulated experiments."
        * bool(sampling.simulations),
        "Models were compared by leave-one-trial-out prediction, with Pareto-smoothed importance sampling"
        " (PSIS-LOO)." * (len(samples.models) > 1),
    ]
