"""Saving and loading, and output folders that lose nothing."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from common import person
from matplotlib.backends.backend_agg import FigureCanvasAgg

import cuefit as cf

NAMES = ["=1+1", "../A$\\frac$", "../a$\\frac$"]


@pytest.fixture(scope="module")
def fits():
    people = [
        person(seed, 4).assign(participant=name, hand="left", email="private")
        for seed, name in enumerate(NAMES)
    ]
    models = [
        cf.Model("fusion", {"prior_sd": np.inf}),
        cf.Model("causal-matching", {"lapse": cf.Free(by="hand")}, label="@mine"),
    ]
    return cf.fit(models, pd.concat(people))


def pixels(figure):
    return FigureCanvasAgg(figure).print_to_buffer()[0]


def test_loading_gives_back_everything(fits, tmp_path):
    fits.save(tmp_path / "out")
    loaded = cf.load(tmp_path / "out")
    pd.testing.assert_frame_equal(loaded.table, fits.table, check_exact=True)
    assert (loaded.models, str(loaded)) == (fits.models, str(fits))
    assert pixels(loaded.figure(NAMES[1])) == pixels(fits.figure(NAMES[1]))
    own = loaded.trials.by_participant[NAMES[0]]
    assert cf.loglik(loaded.fitted_model(NAMES[0]), own) == pytest.approx(
        fits.record(NAMES[0]).loglik, abs=0.03
    )


def test_users_text_stays_text_and_unused_columns_stay_out(fits, tmp_path):
    fits.save(tmp_path / "out")
    saved = pd.read_csv(tmp_path / "out/fits.csv")
    assert list(saved.columns[:7]) == ["participant", "model", "n", "k", "loglik", "aic", "bic"]
    assert list(saved.loc[1, ["participant", "model"]]) == ["'=1+1", "'@mine"]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert len({path.name.lower() for path in (tmp_path / "out/figures").iterdir()}) == 3
    assert "private" not in (tmp_path / "out/results.json").read_text()


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_earlier_results_and_other_files_are_safe(fits, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    fits.save(tmp_path)
    with pytest.raises(cf.InputError, match="--overwrite"):
        fits.save(tmp_path)
    fits.save(tmp_path, overwrite=True, figures=False)
    assert {name for name, data in contents(tmp_path).items() if data} == {
        "notes.txt",
        "fits.csv",
        "results.json",
        "report.html",
    }


def test_a_failed_write_leaves_things_as_they_were(fits, tmp_path, monkeypatch):
    cf.fit("fusion", person()).save(tmp_path / "old")
    before, rename = contents(tmp_path), Path.rename

    def full_disk(source, target):
        if source.name == "results.json" and source.parent.name.startswith(".writing"):
            raise OSError(28, "No space left on device")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", full_disk)
    with pytest.raises(cf.InputError, match="No space"):
        fits.save(tmp_path / "old", overwrite=True, figures=False)
    monkeypatch.setattr(cf.Report, "write", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        fits.save(tmp_path / "new")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "damaged"), ("[]", "results.json"), (json.dumps({"format_version": 99}), "later cuefit")],
)
def test_other_files_are_refused(tmp_path, text, message):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(cf.InputError, match=message):
        cf.load(tmp_path)


def test_format_1_still_opens():
    """The file is what the first release wrote. It is never rewritten."""
    fits = cf.load(Path(__file__).parent / "stored/format-1")
    assert list(fits.table["model"]) == ["fusion", "by noise"]
    assert cf.loglik(fits.fitted_model(), fits.trials) == pytest.approx(fits.record().loglik, abs=0.05)
    assert fits.figure().axes


def test_format_2_still_opens():
    """The file is what the second release wrote. It is never rewritten."""
    fits = cf.load(Path(__file__).parent / "stored/format-2")
    assert (fits.models[0].reset, fits.trials.ratings, fits.effort.folds) == ("session", (1, 7), 2)
    assert cf.loglik(fits.fitted_model(), fits.trials) == pytest.approx(fits.record().loglik, abs=0.05)
    assert fits.states()["state_discrepancy"][20] == 0
    assert fits.figure().axes


def test_format_3_still_opens():
    """The file is what the release with the checked analysis wrote. It is never rewritten."""
    fits = cf.load(Path(__file__).parent / "stored/format-3")
    assert list(fits.models[0].participants) == ["a"]
    assert "x noise that differs by blur (for 1 of 2)" in " ".join(str(fits).split())
    own = fits.trials.by_participant["a"]
    assert cf.loglik(fits.fitted_model("a"), own) == pytest.approx(fits.record("a").loglik, abs=0.05)
    assert fits.table["explained"].between(0.8, 1).all()
    assert "absent = 999" in fits.config


def test_a_stored_condition_called_order_stays_a_condition():
    """The file is from before `order` was an answer. It is never rewritten."""
    fits = cf.load(Path(__file__).parent / "stored/format-3-order")
    assert fits.record().estimates["sigma_visual[condition_order=2]"].value == pytest.approx(2.1946, abs=1e-4)
    assert cf.loglik(fits.fitted_model(), fits.trials) == pytest.approx(fits.record().loglik, abs=0.05)
    assert fits.figure().axes


def test_format_4_still_opens():
    """The file is what the release with angles and read-outs wrote. It is never rewritten."""
    fits = cf.load(Path(__file__).parent / "stored/format-4")
    assert (fits.trials.period, fits.models[0].readouts) == (360, {"twice": "2 * sigma_x"})
    assert list(fits.differences["readout"]) == ["twice"]
    assert fits.table["twice[blur=1]"].item() == pytest.approx(2 * fits.table["sigma_x[blur=1]"].item())
    assert str(fits)
