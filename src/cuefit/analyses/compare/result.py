"""`Comparison`: which model suits each person, and which suits the group."""

from functools import cached_property
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit import figures
from cuefit.analyses.result import Result
from cuefit.bayes.selection import Selection, select
from cuefit.errors import InputError
from cuefit.views.blocks import Block, Detail, Drawn, Figures, Table
from cuefit.wording import called, plural, some

SETTLED = 0.95  # protected exceedance probability
SCORES = {"model": "model", "score": "score", "delta": "behind"}
FREQUENCIES = {
    "frequency": "frequency",
    "exceedance": "exceedance",
    "protected_exceedance": "protected exceedance",
}
FORMATS = dict.fromkeys(["score", "behind", "SE"], ".2f") | dict.fromkeys(FREQUENCIES.values(), ".3f")


class Criterion(NamedTuple):
    field: str  # of a record
    factor: float  # turns it into nats, of which more is better
    meaning: str
    source: str


# In order of preference.
CRITERIA = {
    "loo": Criterion("elpd_loo", 1, "PSIS-LOO", "`sample`"),
    "evidence": Criterion(
        "log_evidence", 1, "log evidence", "`sample`, or a fit with --evidence (evidence=True)"
    ),
    "cv": Criterion("cv_loglik", 1, "cross-validated log likelihood", "a fit with --folds 5 (folds=5)"),
    "bic": Criterion("bic", -0.5, "−BIC/2", "`fit`"),
    "aic": Criterion("aic", -0.5, "−AIC/2", "`fit`"),
}


class Comparison(Result):
    """Each participant's score for each model, in nats (higher is better), and the group's selection."""

    FILE: ClassVar = "comparison.json"
    criterion: str
    models: tuple[str, ...]
    scores: Annotated[dict[str, list[float]], Field(min_length=1)]  # of each participant, for each model
    members: dict[str, tuple[str, ...]]  # of each family
    left_out: tuple[str, ...]  # participants to whom some model could not be fitted
    doubt: str = ""  # why no conclusion can be drawn from these scores

    @property
    def table(self) -> pd.DataFrame:
        """A row for each model, the most frequent first.

        `delta` is how far its summed `score` is below the best, and `delta_se` is the standard error of that
        over participants. The rest is the random-effects selection.
        """
        scores = self._scores
        gaps = scores.rsub(scores[scores.sum().idxmax()], axis="index")
        table = pd.DataFrame(
            {
                "score": scores.sum(),
                "delta": gaps.sum(),
                "delta_se": gaps.std() * len(gaps) ** 0.5,
                "wins": scores.eq(scores.max(axis="columns"), axis="index").sum(),
            }
        )
        table = table.assign(**_columns(self._selection)).rename_axis("model").reset_index()
        return table.sort_values(["frequency", "score"], ascending=False, ignore_index=True)

    @property
    def families(self) -> pd.DataFrame:
        """The random-effects selection among families, each with an equal prior whatever its size."""
        if not self.members:
            raise InputError('No families were named. Pass them, as in families={"causal": [...]}.')
        membership = np.array([[label in own for own in self.members.values()] for label in self.models])
        selection = select(self._scores.to_numpy(), membership.astype(float))
        table = pd.DataFrame(
            {"family": list(self.members), **_columns(selection), "omnibus_risk": selection.omnibus_risk}
        )
        return table.sort_values("frequency", ascending=False, ignore_index=True)

    @property
    def participants(self) -> pd.DataFrame:
        """Each participant's score for each model, and the probability that it is theirs, given the group."""
        names = pd.MultiIndex.from_product([list(self.scores), self.models], names=["participant", "model"])
        return names.to_frame(index=False).assign(
            score=self._scores.to_numpy().ravel(), probability=self._selection.attribution.ravel()
        )

    @property
    def meaning(self) -> str:
        """The criterion, in words."""
        return CRITERIA[self.criterion].meaning

    @property
    def omnibus_risk(self) -> float:
        """The probability that all the models are equally frequent."""
        return float(self._selection.omnibus_risk)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        tables = {"comparison": self.table, "attribution": self.participants}
        return tables | ({"families": self.families} if self.members else {})

    def figures(self) -> Drawn:
        """The figure "comparison": each person's scores, and each model's frequency and exceedance."""
        return {"comparison": figures.draw_comparison(self.table, self._scores, self.meaning)}

    def blocks(self) -> list[Block]:
        table, count = self.table, len(self.scores)
        if count == 1 and not self.members:
            scores = table[list(SCORES)].rename(columns=SCORES)
            return [Table(f"Models by {self.meaning}, best first", scores, FORMATS), self.doubt]
        table = table.rename(columns=SCORES | FREQUENCIES | {"delta_se": "SE", "wins": "best for"})
        title = f"Group selection (random effects) by {self.meaning}, over {plural(count, 'participant')}"
        key = (
            "Frequency is the estimated share of the population that follows a model. Protected exceedance is"
            " the probability that it is the commonest, allowing that all may be equally frequent."
        )
        blocks: list[Block] = [
            Table(title, table, FORMATS),
            Detail(lambda: [key]),
            f"The probability that all the models are equally frequent is {self.omnibus_risk:.3f}.",
            f"Left out, since a fit failed: {some(self.left_out, 8)}." if self.left_out else "",
        ]
        if self.members:
            families = self.families.drop(columns="omnibus_risk").rename(columns=FREQUENCIES)
            blocks.append(Table("Families", families, FORMATS))
        return [*blocks, self.doubt, Figures(self.figures)]

    @property
    def _scores(self) -> pd.DataFrame:
        return pd.DataFrame(list(self.scores.values()), list(self.scores), list(self.models))

    @cached_property
    def _selection(self) -> Selection:
        return select(self._scores.to_numpy(), np.eye(len(self.models)))


def finding(comparison: Comparison) -> str:
    """The outcome of a comparison in one sentence."""
    table, meaning = comparison.table, comparison.meaning
    name, exceedance = called(table["model"][0]), table["protected_exceedance"][0]
    if len(comparison.scores) == 1:
        return f"By {meaning}, {name} leads by {table['delta'][1]:,.1f} nats."
    by = "" if comparison.criterion == "bic" else f" by {meaning}"
    settled = "" if exceedance >= SETTLED else f", short of the {SETTLED} that would settle it"
    return (
        f"If people may differ in their model, {name} is the commonest{by}, with a protected exceedance"
        f" probability of {exceedance:.2f}{settled}."
    )


def people_differ(comparison: Comparison) -> bool:
    table = comparison.table
    return bool((table["wins"] > 0).sum() > 1 and table["protected_exceedance"].max() < SETTLED)


def group_method(comparison: Comparison | None) -> str:
    if not comparison or len(comparison.scores) == 1:
        return ""
    return (
        f"Across participants, models were compared by random-effects selection on"
        f" {comparison.meaning}, from the exact posterior under a uniform Dirichlet prior (Stephan et al."
        " 2009), with protected exceedance probabilities (Rigoux et al. 2014)."
    )


def _columns(selection: Selection) -> dict[str, np.ndarray]:
    return {
        "frequency": selection.frequency,
        "exceedance": selection.exceedance,
        "protected_exceedance": selection.protected,
    }
