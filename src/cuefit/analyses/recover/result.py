"""`Recovery`: what the fits made of simulated people."""

from functools import cached_property
from typing import Annotated, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit import figures
from cuefit.analyses.compare.result import CRITERIA
from cuefit.analyses.methods import methods
from cuefit.analyses.recover import blocks as parts
from cuefit.analyses.recover.study import Person, Study
from cuefit.analyses.result import KeptModel, Result
from cuefit.analyses.summaries import diagnostics_blocks
from cuefit.bayes.priors import entry_for
from cuefit.output import file_stems
from cuefit.views.blocks import Detail, Drawn, Figures, Section, Table


class Recovery(Result):
    """What the fits made of simulated people. `print` it for a summary."""

    FILE: ClassVar = "recovery.json"
    REPORT_TITLE: ClassVar = "Recovery study"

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
        rows = []
        for p in self.people:
            for name, e in p.estimates.items():
                estimate = e.value, e.low, e.high, name not in p.undetermined
                rows.append((p.trials, p.model, p.number, name, p.truth[name], *estimate))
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
        table = pd.DataFrame(chosen, columns=["trials", "true", "chosen"])
        labels = [model.label for model in self.models]
        shares = pd.crosstab([table["trials"], table["true"]], table["chosen"], normalize="index")
        rows = pd.MultiIndex.from_product([self.sizes, labels], names=["trials", "true"])
        return shares.reindex(columns=labels, fill_value=0.0).reindex(rows)

    @property
    def targets(self) -> pd.DataFrame:
        """What each model `reached` of each target, at each number of trials."""
        widths = self.parameters[["trials", "model", "parameter", "half_width"]].itertuples(index=False)
        rows = [
            (size, model, name, wanted, width, width <= wanted)
            for size, model, name, width in widths
            if (wanted := entry_for(name, self.study.precision))
        ]
        if wanted := self.study.correct:
            shares = self.confusion
            for (size, model), row in zip(shares.index, shares.to_dict("records"), strict=True):
                rows.append((size, model, parts.CORRECT_CHOICE, wanted, row[model], row[model] >= wanted))
        return pd.DataFrame(rows, columns=["trials", "model", "target", "wanted", "reached", "met"])

    @property
    def trials_needed(self) -> pd.DataFrame:
        """The trials that each model needs for each target, interpolated between the simulated sizes.

        `bound` is "about", or else "at most" or "over" where the answer lies outside the simulated sizes.
        """
        rows = []
        for (model, target, wanted), own in self.targets.groupby(["model", "target", "wanted"], sort=False):
            sizes, reached = own["trials"].to_numpy(), own["reached"].to_numpy()
            if not len(missed := np.flatnonzero(~own["met"])):
                bound, needed = "at most", sizes[0]
            elif (last := missed[-1]) == len(sizes) - 1:
                bound, needed = "over", sizes[-1]
            else:
                ends = np.array([*reached[last : last + 2], wanted])
                before, after, aim = ends if target == parts.CORRECT_CHOICE else np.log(ends)
                share = np.nan_to_num((aim - before) / (after - before), nan=1)
                bound, needed = "about", sizes[last] * (sizes[last + 1] / sizes[last]) ** share
            rows.append((model, target, wanted, bound, int(np.ceil(needed))))
        return pd.DataFrame(rows, columns=["model", "target", "wanted", "bound", "trials"])

    @property
    def meaning(self) -> str:
        """The criterion that chose the models, in words."""
        return CRITERIA[self.study.criterion].meaning

    def meets_targets(self, size: int) -> bool:
        """Say whether every model reached every target at this number of trials."""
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

    def figures(self) -> Drawn:
        """Each model's "recovery-<model>" at the most trials, and any "confusion" and "trials-needed"."""
        return {**self._parameter_figures(), **self._confusion_figures(), **self._target_figures()}

    def blocks(self) -> list[Section]:
        *smaller, size = self.sizes
        parameters, confusion, needed = self.parameters, self.confusion, self.trials_needed
        converged = sum(person.converged and not person.failure for person in self.people)
        overall = f"The searches converged for {converged:,} of {len(self.people):,} simulated people."
        cast = parts.cast(self.study, self.sizes)
        choices = list(parts.confusion_tables(confusion, self.meaning))
        return [
            Section("Conclusion", [parts.conclusion(self.people, size, parameters, confusion, needed)]),
            Section("What was simulated", [Detail(lambda: [cast, parts.true_values(self.table)])]),
            Section(
                "Model recovery",
                [Figures(self._confusion_figures, file_suffix=""), *choices] if choices else [],
            ),
            Section(
                "Parameter recovery",
                [
                    parts.parameter_table(parameters, size, self.study.people),
                    Detail(lambda: [parts.PARAMETER_KEY]),
                    Figures(self._parameter_figures, file_suffix=""),
                    Detail(lambda: parts.parameter_folds(parameters, smaller, self.study.people)),
                ],
            ),
            Section(
                "Trials needed",
                [Figures(self._target_figures, file_suffix=""), Table(parts.NEEDED, needed)]
                if len(needed)
                else [],
            ),
            Section("Diagnostics", diagnostics_blocks([overall], self.failures, ".failures")),
            Section("Methods", [Detail(lambda: methods(parts.procedure(self.models, self.study, cast)))]),
        ]

    def _parameter_figures(self) -> Drawn:
        size, table = self.sizes[-1], self.table
        by_model = {
            str(name): own for name, own in table[table["trials"] == size].groupby("model", sort=False)
        }
        return {
            f"recovery-{stem}": figures.draw_recovery(own, f"{model}, {size:,} trials")
            for (model, own), stem in zip(by_model.items(), file_stems(by_model), strict=True)
        }

    def _confusion_figures(self) -> Drawn:
        return {"confusion": figures.draw_confusion(self.confusion, self.meaning)} if self.models[1:] else {}

    def _target_figures(self) -> Drawn:
        return {"trials-needed": figures.draw_targets(targets)} if len(targets := self.targets) else {}
