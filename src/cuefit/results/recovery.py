"""What the fits made of simulated people."""

from functools import cached_property
from typing import Annotated, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import AfterValidator, Field, FiniteFloat

from cuefit.bayes.priors import entry_for
from cuefit.model import Names, Plain
from cuefit.optimize.options import FitOptions, Seed
from cuefit.record import Estimate
from cuefit.results.comparison import CRITERIA
from cuefit.results.stored import KeptModel, Stored


class Study(Plain):
    """What was asked of `recover`, which describes the fields."""

    people: Annotated[int, Field(ge=2, le=100_000)]
    truth: dict[
        str, Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(lambda ends: tuple(sorted(ends)))]
    ]
    repeats: Annotated[int, Field(ge=1)]
    sizes: Annotated[
        tuple[Annotated[int, Field(ge=2, le=1_000_000)], ...],
        AfterValidator(lambda sizes: tuple(sorted({*sizes}))),
    ]
    precision: dict[str, Annotated[float, Field(gt=0)]]
    correct: Annotated[float, Field(gt=0, lt=1)] | None
    tasks: Names
    true_reports: Literal["separate", "joint"] | None
    criterion: str
    effort: FitOptions
    seed: Seed
    from_fits: bool


class Person(Plain):
    model: str  # that is true
    number: int
    trials: int  # the median, where people ran their own trials
    truth: dict[str, float]
    estimates: dict[str, Estimate] = Field(default_factory=dict)  # under the true model
    undetermined: tuple[str, ...] = ()
    converged: bool = True
    scores: dict[str, float] = Field(default_factory=dict)  # of each model, in nats
    failure: str | None = None


class RecoveryData(Stored):
    FILE: ClassVar = "recovery.json"

    models: tuple[KeptModel, ...]
    study: Study
    people: Annotated[tuple[Person, ...], Field(min_length=1)]

    @cached_property
    def sizes(self) -> list[int]:
        """The numbers of trials that were simulated."""
        return sorted({person.trials for person in self.people if not person.failure})

    @property
    def table(self) -> pd.DataFrame:
        """A row for each person and each parameter of their true model."""
        rows = [
            (
                p.trials,
                p.model,
                p.number,
                name,
                p.truth[name],
                e.value,
                e.low,
                e.high,
                name not in p.undetermined,
            )
            for p in self.people
            for name, e in p.estimates.items()
        ]
        columns = ["trials", "model", "person", "parameter", "truth", "estimate", "lo", "hi", "determined"]
        return pd.DataFrame(rows, columns=columns).sort_values("trials", kind="stable", ignore_index=True)

    @property
    def parameters(self) -> pd.DataFrame:
        """How well each parameter came back. `correlation` is Spearman's, and `half_width` is the median."""
        rows = []
        for key, own in self.table.groupby(["trials", "model", "parameter"], sort=False):
            truth, errors = own["truth"], own["estimate"] - own["truth"]
            varies = min(truth.nunique(), own["estimate"].nunique()) > 1
            rows.append(
                (
                    *key,
                    errors.mean(),
                    (errors**2).mean() ** 0.5,
                    truth.rank().corr(own["estimate"].rank()) if varies else np.nan,
                    truth.between(own["lo"], own["hi"]).mean(),
                    (own["hi"] - own["lo"]).median() / 2,
                    own["determined"].mean(),
                )
            )
        measures = ["bias", "rmse", "correlation", "coverage", "half_width", "determined"]
        return pd.DataFrame(rows, columns=["trials", "model", "parameter", *measures])

    @property
    def confusion(self) -> pd.DataFrame:
        """For each number of trials and true model, the share of people for whom each model was chosen."""
        chosen = [
            (p.trials, p.model, max(p.scores, key=p.scores.__getitem__)) for p in self.people if p.scores
        ]
        table, labels = (
            pd.DataFrame(chosen, columns=["trials", "true", "chosen"]),
            [m.label for m in self.models],
        )
        shares = pd.crosstab([table["trials"], table["true"]], table["chosen"], normalize="index")
        rows = pd.MultiIndex.from_product([self.sizes, labels], names=["trials", "true"])
        return shares.reindex(columns=labels, fill_value=0.0).reindex(rows)

    @property
    def targets(self) -> pd.DataFrame:
        """What each model `reached` of each target, at each number of trials."""
        rows = [
            (
                row["trials"],
                row["model"],
                row["parameter"],
                wanted,
                row["half_width"],
                row["half_width"] <= wanted,
            )
            for row in self.parameters.to_dict("records")
            if (wanted := entry_for(row["parameter"], self.study.precision))
        ]
        if wanted := self.study.correct:
            shares = self.confusion
            rates = [
                (*key, row[key[1]]) for key, row in zip(shares.index, shares.to_dict("records"), strict=True)
            ]
            rows += [
                (size, model, "correct choice", wanted, rate, rate >= wanted) for size, model, rate in rates
            ]
        return pd.DataFrame(rows, columns=["trials", "model", "target", "wanted", "reached", "met"])

    @property
    def trials_needed(self) -> pd.DataFrame:
        """For each model and target, interpolated between the last size that missed it and the next.

        `bound` is "about", or else "at most" or "over" where the answer lies outside the simulated sizes.
        """
        rows = []
        for (model, target, wanted), own in self.targets.groupby(["model", "target", "wanted"], sort=False):
            sizes, reached, missed = (
                own["trials"].to_numpy(),
                own["reached"].to_numpy(),
                np.flatnonzero(~own["met"]),
            )
            if not len(missed):
                bound, needed = "at most", sizes[0]
            elif (last := missed[-1]) == len(sizes) - 1:
                bound, needed = "over", sizes[-1]
            else:
                ends = np.array([*reached[last : last + 2], wanted])
                before, after, aim = ends if target == "correct choice" else np.log(ends)
                share = np.nan_to_num((aim - before) / (after - before), nan=1)
                bound, needed = "about", sizes[last] * (sizes[last + 1] / sizes[last]) ** share
            rows.append((model, target, wanted, bound, int(np.ceil(needed))))
        return pd.DataFrame(rows, columns=["model", "target", "wanted", "bound", "trials"])

    @property
    def meaning(self) -> str:
        """The criterion that chose the models, in words."""
        return CRITERIA[self.study.criterion].meaning

    def meets_targets(self, size: int) -> bool:
        targets = self.targets
        return bool(targets.loc[targets["trials"] == size, "met"].all())

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        confusion = self.confusion.stack().reset_index(name="share")  # type: ignore[call-overload]
        tables = {"estimates": self.table, "parameters": self.parameters, "confusion": confusion}
        return tables | ({"trials-needed": needed} if len(needed := self.trials_needed) else {})

    @property
    def failures(self) -> list[str]:
        return [
            f"{p.model}, person {p.number}, {p.trials} trials: {p.failure}" for p in self.people if p.failure
        ]
