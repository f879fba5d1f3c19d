"""Which model suits a group, and the population that it comes from."""

from cuefit.results.comparison import ComparisonData
from cuefit.results.hierarchy import HierarchyData
from cuefit.terminal.layout import MOST_WARNINGS, aligned, tabulated
from cuefit.wording import plural, printable, some

MOST_CONTRASTS = 30


def comparison_summary(comparison: ComparisonData) -> str:
    return "\n  ".join(filter(None, [_selection(comparison), printable(comparison.doubt)]))


def _selection(comparison: ComparisonData) -> str:
    meaning, count = comparison.meaning, len(comparison.scores)
    formats = dict.fromkeys(["score", "delta", "delta_se"], ".2f")
    formats |= dict.fromkeys(["frequency", "exceedance", "protected_exceedance"], ".3f")
    if count == 1 and not comparison.members:
        return tabulated(
            f"Models by {meaning}, best first", comparison.table[["model", "score", "delta"]], **formats
        )
    sections = [
        tabulated(
            f"Group selection (random effects) by {meaning}, over {plural(count, 'participant')}",
            comparison.table,
            **formats,
        )
        + f"\n  The probability that all the models are equally frequent is {comparison.omnibus_risk:.3f}."
        + f"\n  Left out, since a fit failed: {some(comparison.left_out)}." * bool(comparison.left_out)
    ]
    if comparison.members:
        sections.append(tabulated("Families", comparison.families.drop(columns="omnibus_risk"), **formats))
    return "\n\n".join(sections)


def hierarchy_summary(hierarchy: HierarchyData) -> str:
    title = (
        f"Population under {hierarchy.model.label}, from {len(hierarchy.people)} people, with 95% intervals"
    )
    sections = [tabulated(title, hierarchy.table.drop(columns=[] if hierarchy.groups else "group"))]
    if len(contrasts := hierarchy.contrasts):
        title = "Contrasts" + " (contrasts.csv has them all)" * (len(contrasts) > MOST_CONTRASTS)
        sections.append(tabulated(title, contrasts.head(MOST_CONTRASTS), p_positive=".3f"))
    lines = hierarchy.warnings[:MOST_WARNINGS]
    if more := len(hierarchy.warnings) - len(lines):
        lines.append(f"... and {more} more, in .warnings.")
    lines += ["The pooling converged."] * hierarchy.converged
    return "\n\n".join([*sections, aligned("Diagnostics", [[line] for line in lines])])
