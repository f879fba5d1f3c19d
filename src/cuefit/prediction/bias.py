"""Cross-modal bias in the data, beside the bias that the fitted models have on the same trials."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.model import Model
from cuefit.prediction.curves import expected_answers
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.describe import across_participants
from cuefit.trials.measures import cross_modal_bias
from cuefit.trials.names import of_kind, subject_of


def has_bias(trials: Trials) -> bool:
    """Whether any cue was reported while another disagreed with it."""
    return not cross_modal_bias(trials.table.reset_index(drop=True).assign(condition="", count=1.0)).empty


def bias_table(trials: Trials, models: Mapping[str, Model], by: Sequence[str]) -> pd.DataFrame:
    """The means over participants, each under their own model, for each level of the columns `by`.

    Columns: `condition`, `cue`, `toward`, `disparity`, `bias`, `bias_se` and `predicted`.
    """
    seen, expected = [], []
    for participant, model in models.items():
        own = trials.by_participant[participant]
        binding = Binding.fixed(model.replace(reports="separate"), own, conditioned=False)
        means = dict(expected_answers(binding, of_kind(questions(own), "resp")))
        table = own.table.assign(count=own.counts, condition="")
        for name in by:
            table["condition"] += (f", {name} " + table[name].astype("str").str.removesuffix(".0")).fillna("")
        for name in means:  # a stray code would carry its whole bin away
            table[name] = table[name].mask(own.scale(subject_of(name)).outside(table[name].to_numpy()))
        seen.append(table)
        expected.append(table.assign(**{n: np.where(table[n].isna(), np.nan, m) for n, m in means.items()}))
    observed, predicted = (
        cross_modal_bias(pd.concat(each, ignore_index=True), trials.period) for each in (seen, expected)
    )
    observed["condition"] = observed["condition"].str.removeprefix(", ")
    return across_participants(observed.assign(predicted=predicted["bias"]), "bias", "predicted")
