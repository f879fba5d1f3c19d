"""The slopes of the ventriloquism effect and its aftereffect: in the data, and under the fitted models.

cuefit fit trials.csv --config examples/aftereffect.toml --out results
python benchmarks/aftereffect.py results
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import sem, t

import cuefit as cf


def slopes(table, reports):
    """Of auditory reports on the disparity of the same trial, and of the one before, given the position."""
    disparity = table["stim_visual"] - table["stim_auditory"]
    follows = (table["trial"].diff() == 1) & table["stim_visual"].isna()
    found = []
    for x in (disparity, disparity.shift().where(follows)):
        both = x.notna() & reports.notna()
        found.append(
            np.linalg.lstsq(
                np.column_stack([x, table["stim_auditory"], np.ones(len(x))])[both], reports[both]
            )[0][0]
        )
    return found


def main():
    fits, rows = cf.load(sys.argv[1]), []
    for person, own in fits.trials.by_participant.items():
        table = own.table.reset_index(drop=True)
        rows.append(["data", *slopes(table, table["resp_auditory"])])
        for model in fits.models:
            fitted = fits.fitted_model(person, model)
            meant = cf.predict(fitted, own)["mean_auditory"] * (1 - fitted.params["lapse"])
            rows.append([model.label, *slopes(table, meant.where(table["resp_auditory"].notna()))])
    groups = pd.DataFrame(rows, columns=["of", "at once", "next trial"]).groupby("of", sort=False)
    print(
        groups.agg(["mean", lambda x: sem(x) * t.ppf(0.975, len(x) - 1)])
        .set_axis(["at once", "± (95%)", "next trial", "± (95%)"], axis="columns")
        .round(4)
    )
    print(fits.ranking.to_string())


if __name__ == "__main__":
    main()
