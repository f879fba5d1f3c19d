"""The blocks that describe a recovery study: how well parameters and models came back."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from cuefit.analyses.compare.result import CRITERIA
from cuefit.analyses.fit.methods import search_method
from cuefit.analyses.methods import describe_observers
from cuefit.analyses.recover.study import Person, Study
from cuefit.model import Model
from cuefit.views.blocks import Conclusion, Fold, Table
from cuefit.wording import listed, plural, shown

WELL, MOSTLY = 0.8, 0.8  # the correlation of estimates with the truth; the share of people
CORRECT_CHOICE = "correct choice"  # the target that is not a parameter
NEEDED = "Trials needed (for a parameter, the half-width of its 95% interval)"
PARAMETER_KEY = (
    "Bias is the mean error, and RMSE its root mean square. The correlation is Spearman's, of estimates with"
    " the truth. Coverage is the share of 95% intervals that hold the truth."
)


def conclusion(
    people: Sequence[Person],
    size: int,
    parameters: pd.DataFrame,
    confusion: pd.DataFrame,
    needed: pd.DataFrame,
) -> Conclusion:
    parameters, grounds, cautions = parameters[parameters["trials"] == size], [], []
    poor = parameters[(parameters["correlation"] < WELL) | (parameters["determined"] < MOSTLY)]
    outcome = "the parameters came back well"
    if weak := list(poor["parameter"].unique()):
        outcome = f"{plural(len(weak), 'parameter')} came back poorly"
        cautions.append(
            f"The estimates of {listed(weak, 8)} correlate with the truth below {WELL}, or are often not"
            " determined."
        )
    if len(confusion.columns) > 1:
        correct = pd.Series(np.diag(confusion.loc[size]), confusion.columns)
        outcome = f"the true model was chosen for {correct.mean():.0%} of people"
        if correct.min() < 1:
            grounds.append(f"The hardest to recognise was {correct.idxmin()}, at {correct.min():.0%}.")
    if len(parameters):
        grounds.append(f"The 95% intervals held the truth {parameters['coverage'].mean():.0%} of the time.")
    for row in needed.to_dict("records"):
        aim = (
            f"To recognise {row['model']} in {row['wanted']:.0%} of people"
            if row["target"] == CORRECT_CHOICE
            else f"To know {row['target']} of {row['model']} to ±{row['wanted']:g}"
        )
        grounds.append(f"{aim} takes {row['bound']} {row['trials']:,} trials.")
    if failed := sum(bool(person.failure) for person in people):
        cautions.append(
            f"{failed:,} of {len(people):,} simulated people could not be fitted, and are left out."
        )
    if stuck := sum(not person.converged for person in people):
        cautions.append(f"A search did not converge for {stuck:,} of {len(people):,} simulated people.")
    return Conclusion(f"With {size:,} trials, {outcome}.", grounds, cautions)


def cast(study: Study, sizes: Sequence[int]) -> str:
    """Who was simulated, in two sentences."""
    source = "drawn from the range in which a search starts"
    if study.from_fits:
        source = "the estimates of fitted participants, in turn"
    if stated := [
        f"{name} = {low:g}" if low == high else f"{name} from {low:g} to {high:g}"
        for name, (low, high) in study.truth.items()
    ]:
        source = f"{listed(stated)}, and otherwise {source}"
    trials = listed(f"{size:,}" for size in sizes)
    return (
        f"From each model, {study.people:,} people were simulated on {trials} trials."
        f" Their true values were {source}."
    )


def true_values(table: pd.DataFrame) -> Table:
    ends = table.groupby(["parameter", "model"], sort=False)["truth"].agg(["min", "max"])
    rows: dict[str, dict[str, str]] = {}
    for parameter, model, low, high in ends.reset_index().itertuples(index=False):
        span = shown(low) if low == high else f"{shown(low)} to {shown(high)}"
        rows.setdefault(parameter, {"parameter": parameter})[model] = span
    return Table("True values", pd.DataFrame(rows.values()))


def confusion_tables(confusion: pd.DataFrame, criterion: str) -> Iterator[Table]:
    for size, shares in confusion.groupby("trials") if len(confusion.columns) > 1 else ():
        table = shares.droplevel("trials").rename_axis("true model").reset_index()
        yield Table(
            f"The model chosen by {criterion}, at {size:,} trials",
            table,
            dict.fromkeys(confusion.columns, ".0%"),
        )


def parameter_table(parameters: pd.DataFrame, size: int, people: int) -> Table:
    table = parameters[parameters["trials"] == size].drop(columns="trials")
    title = f"Parameter recovery at {size:,} trials, over {people} people from each model"
    return Table(title, table, {"correlation": ".2f", "coverage": ".0%", "determined": ".0%"})


def parameter_folds(parameters: pd.DataFrame, sizes: Sequence[int], people: int) -> list[Fold]:
    return [Fold(f"At {size:,} trials", [parameter_table(parameters, size, people)]) for size in sizes]


def procedure(models: Sequence[Model], study: Study, simulated: str) -> Iterator[str]:
    """The sentences of the methods paragraph."""
    yield describe_observers(models)
    yield simulated
    if study.tasks:
        yield f"The tasks were {listed(study.tasks)}."
    if study.true_reports:
        yield f"Answers on one trial were simulated as {study.true_reports} reports."
    yield f"The seed was {study.seed}."
    yield from search_method(study.effort, [])
    if len(models) > 1:
        yield f"All were fitted to everyone, and a model was chosen by {CRITERIA[study.criterion].meaning}."
