"""Other people's files, read through options alone."""

import numpy as np
import pandas as pd
import pytest

from cuefit import read_trials
from cuefit.analyses.describe import describe

NAMES = ["stim_visual", "stim_auditory", "resp_visual", "resp_auditory"]


@pytest.mark.parametrize(
    ("original", "absent"),
    [("av-localisation/Continuous_SL_1.csv", None), ("flash-beep/Discrete_sifi_1.csv", 0)],
)
def test_bcitoolbox_files_equal_their_tidy_copies(shared, original, absent):
    path = shared / "data" / original
    table, tidy = (
        read_trials(path, header=NAMES, absent=absent).table,
        pd.read_csv(path.with_name("trials.csv")),
    )
    np.testing.assert_array_equal(table[NAMES], tidy)


@pytest.mark.parametrize("name", ["heading", "av-unity", "heading-fusion", "duration-2ifc", "aftereffect"])
def test_tidy_files_are_read_unchanged_and_described(shared, name):
    path = shared / "data" / name / "trials.csv"
    trials = read_trials(path)
    np.testing.assert_array_equal(trials.table.astype(float), pd.read_csv(path))
    assert not trials.set_aside
    description = describe(trials)
    assert len(description.suspects) < len(trials.table) / 1000
    assert description.answers["mean"].between(0, 1).all()


def test_bcit_sample(shared):
    trials = read_trials(shared / "data/bcit-sample/2.mat")
    assert list(trials.by_participant) == ["2"]
    assert len(trials.table) == 2030
    assert trials.table[NAMES].iloc[0].tolist() == pytest.approx([-12, 0, -12.244898, -13.877551])
    assert trials.levels == pytest.approx(np.linspace(-40, 40, 50))


def test_ownership_counts(shared):
    path = shared / "data/ownership/counts.csv"
    options = {
        "columns": {"stim_asynchrony": "asynchrony_ms"},
        "yes_column": "yes",
        "total_column": "n_trials",
    }
    table, counts = read_trials(path, **options).table, pd.read_csv(path)
    assert list(table) == ["participant", "task", "stimulation", "stim_asynchrony", "same", "count"]
    assert table["count"].sum() == counts["n_trials"].sum()
    assert (table["same"] * table["count"]).groupby(level=1).sum().tolist() == counts["yes"].tolist()
