"""Posteriors, and whether the sampler can be trusted."""

from cuefit.results.compare import ranked
from cuefit.results.samples import SamplesData, warnings
from cuefit.terminal.group import comparison_summary
from cuefit.terminal.layout import MOST_WARNINGS, aligned, tabulated


def samples_summary(samples: SamplesData) -> str:
    comparison = ranked(samples)
    best = (
        comparison.table["model"][0]
        if comparison
        else next(r.model for r in samples.records if not r.failure)
    )
    table, checks = (each[each["model"] == best] for each in (samples.table, samples.checks))
    sections = [comparison_summary(comparison)] if comparison else []
    if len(samples.trials.by_participant) == 1:
        columns = ["parameter", "mean", "sd", "lo", "hi", "rhat", "ess_bulk", "prior"]
        sections.append(tabulated(f"Posterior of {best}, with 95% intervals", table[columns], rhat=".3f"))
    else:
        means = table.groupby("parameter", sort=False)["mean"].agg(
            median="median", lowest="min", highest="max"
        )
        title = f"Posterior means of {best} across participants (posterior.csv has each, with intervals)"
        sections.append(tabulated(title, means.reset_index()))
    lines = [f"{said} [{r.model}: {r.participant}]" for r in samples.records for said in warnings(r)]
    if len(lines) > MOST_WARNINGS:
        lines[MOST_WARNINGS:] = [f"... and {len(lines) - MOST_WARNINGS} more, in diagnostics.csv."]
    found = samples.diagnostics
    lines.append(
        f"The highest R-hat is {found['rhat'].max():.3f}, and the lowest effective sample size is"
        f" {found['ess'].min():.0f}. Divergences: {found['divergences'].sum()}."
    )
    if len(found) == 1:
        lines.append(
            "PSIS-LOO: elpd {elpd_loo:.1f} ± {elpd_loo_se:.1f}, p_loo {p_loo:.1f}.".format(**found.iloc[0])
        )
    if len(checks):
        lines.append(
            f"Predictive checks of {best}: {checks['outside'].sum()} of {len(checks)} statistics lie"
            f" outside their 95% intervals. Chance would put about {0.05 * len(checks):.0f} there."
        )
    return "\n\n".join([*sections, aligned("Diagnostics", [[line] for line in lines])])
