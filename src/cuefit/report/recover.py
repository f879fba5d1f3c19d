"""The report on a study of recovery."""

from collections.abc import Iterator
from functools import cache

import pandas as pd

from cuefit import figures
from cuefit.report.blocks import Block, Figures, Fold, Notes, Sections, Table, Verdict, interval, signed
from cuefit.report.methods import describe_observers, methods, search_method
from cuefit.results.recovery import RecoveryData
from cuefit.wording import listed, plural

WELL, MOSTLY = 0.8, 0.8  # the correlation of estimates with the truth; the share of people


def recovery_sections(recovery: RecoveryData) -> Sections:
    parameters, confusion, needed = recovery.parameters, recovery.confusion, recovery.trials_needed
    *smaller, size = recovery.sizes
    meaning, several = recovery.meaning, len(recovery.models) > 1
    drawn = cache(lambda: figures.recovery_figures(recovery))

    def pictures(kind: str) -> Figures:
        return Figures(
            lambda: {name: x for name, x in drawn().items() if name.startswith(kind)}, file_suffix=""
        )

    return {
        "Conclusion": [_conclusion(recovery, parameters[parameters["trials"] == size], confusion.loc[size])],
        "What was simulated": _simulated(recovery),
        "Model recovery": [pictures("confusion"), _confusion(confusion, meaning)] * several,
        "Parameter recovery": [
            _parameters(parameters, size),
            "Bias is the mean error, and RMSE its root mean square. The correlation is Spearman's, of"
            " estimates with the truth. Coverage is the share of 95% intervals that hold the truth.",
            pictures("recovery-"),
            *(Fold(f"At {each:,} trials", [_parameters(parameters, each)]) for each in smaller),
        ],
        "Trials needed": [pictures("trials-needed"), Table.of("", needed)] * bool(len(needed)),
        "Diagnostics": [
            f"The searches converged for {sum(p.converged and not p.failure for p in recovery.people):,} of"
            f" {len(recovery.people):,} simulated people.",
            Notes(recovery.failures[:20]),
        ],
        "Methods": methods(_procedure(recovery)),
    }


def _conclusion(
    recovery: RecoveryData, parameters: pd.DataFrame, confusion: pd.DataFrame | pd.Series
) -> Verdict:
    size, details = recovery.sizes[-1], []
    poor = parameters[(parameters["correlation"] < WELL) | (parameters["determined"] < MOSTLY)]
    weak = list(poor["parameter"].unique())
    outcome = (
        f"{plural(len(weak), 'parameter')} came back poorly" if weak else "the parameters came back well"
    )
    headline = f"With {size:,} trials, {outcome}."
    if len(recovery.models) > 1:
        correct = pd.Series({name: confusion[name][name] for name in confusion.index})
        headline = f"With {size:,} trials, the true model was chosen for {correct.mean():.0%} of people."
        details.append(
            f"The hardest to recognise was {correct.idxmin()}, at {correct.min():.0%}."
            * bool(correct.min() < 1)
        )
    if len(parameters):
        details.append(f"The 95% intervals held the truth {parameters['coverage'].mean():.0%} of the time.")
    for row in recovery.trials_needed.to_dict("records"):
        aim = (
            f"To recognise {row['model']} in {row['wanted']:.0%} of people"
            if row["target"] == "correct choice"
            else f"To know {row['target']} of {row['model']} to ±{row['wanted']:g}"
        )
        details.append(f"{aim} takes {row['bound']} {row['trials']:,} trials.")
    cautions = [
        f"The estimates of {listed(weak, 8)} correlate with the truth below {WELL}, or are often not"
        " determined."
    ] * bool(weak)
    if failed := len(recovery.failures):
        cautions.append(f"{failed:,} of {len(recovery.people):,} simulated people could not be fitted.")
    if stuck := sum(not person.converged for person in recovery.people):
        cautions.append(
            f"A search did not converge for {stuck:,} of {len(recovery.people):,} simulated people."
        )
    return Verdict(headline, details, cautions)


def _simulated(recovery: RecoveryData) -> list[Block]:
    ends = recovery.table.groupby(["parameter", "model"], sort=False)["truth"].agg(["min", "max"])
    rows: dict[str, dict[str, str]] = {}
    for parameter, model, low, high in ends.reset_index().itertuples(index=False):
        rows.setdefault(parameter, {"parameter": parameter})[model] = (
            signed(low) if low == high else interval(low, high)
        )
    return [_cast(recovery), Table("True values", list(rows.values()))]


def _cast(recovery: RecoveryData) -> str:
    sizes = listed(f"{size:,}" for size in recovery.sizes)
    source = (
        "the estimates of fitted participants, in turn"
        if recovery.study.from_fits
        else "drawn from the range in which a search starts"
    )
    stated = [
        f"{name} {f'= {low:g}' if low == high else f'from {low:g} to {high:g}'}"
        for name, (low, high) in recovery.study.truth.items()
    ]
    return (
        f"From each model, {recovery.study.people:,} people were simulated on {sizes} trials. Their true"
        f" values were {f'{listed(stated)}, and otherwise ' * bool(stated)}{source}."
    )


def _confusion(confusion: pd.DataFrame, meaning: str) -> Table:
    shares = confusion.map("{:.0%}".format, na_action="ignore").rename_axis(["trials", "true model"])
    return Table.of(f"The share of people for whom {meaning} chose each model", shares.reset_index())


def _parameters(parameters: pd.DataFrame, size: int) -> Table:
    rows = [
        {"model": row["model"], "parameter": row["parameter"], "bias": row["bias"], "RMSE": row["rmse"]}
        | {"correlation": signed(row["correlation"], 2), "coverage": f"{row['coverage']:.0%}"}
        | {"half-width": row["half_width"], "determined": f"{row['determined']:.0%}"}
        for row in parameters[parameters["trials"] == size].to_dict("records")
    ]
    return Table(f"Estimates against the truth, at {size:,} trials", rows)


def _procedure(recovery: RecoveryData) -> Iterator[str]:
    study = recovery.study
    yield describe_observers(recovery.models)
    yield _cast(recovery)
    yield f"The tasks were {listed(study.tasks)}." * bool(study.tasks)
    yield f"Answers on one trial were simulated as {study.true_reports} reports." * bool(study.true_reports)
    yield f"The seed was {study.seed}."
    yield from search_method(study.effort, [])
    if len(recovery.models) > 1:
        yield f"All were fitted to everyone, and a model was chosen by {recovery.meaning}."
