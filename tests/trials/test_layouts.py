"""Columns that options make, and the config that is proposed for an unknown file."""

import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cuefit as cf

NAMES = {"stim_visual": "vis", "stim_auditory": "aud", "resp_auditory": "answer"}


def cells(trials, *names):
    return trials.table[list(names)].astype(object).fillna("").to_numpy().tolist()


def test_a_formula_empties_a_cue_by_modality():
    table = pd.DataFrame(
        {"Heading": [-4, 2, 8], "Modality": ["visual", "Vestibular", "both"], "code": [1, 2, 3]}
    )
    compute = {
        "stim_visual": "where(code == 2, NA, heading)",
        "stim_vestibular": "where(modality != 'visual', heading, NA)",
        "gap": "fill(stim_visual - stim_vestibular, -1) + present(visual)",
    }
    trials = cf.read_trials(table, compute=compute, where="gap<5")
    assert cells(trials, "stim_visual", "stim_vestibular", "gap") == [[-4, "", 0], ["", 2, -1], [8, 8, 1]]
    with pytest.raises(cf.InputError, match='Did you mean "visual"'):
        cf.read_trials(table, compute={"stim_visual": "where(modality == 'visaul', heading, NA)"})


def test_a_word_in_a_formulas_column_is_refused_only_in_a_trial(write):
    file = write("stim_x,pixels\n,space\n1,510\n2,timeout\n")
    with pytest.raises(cf.InputError, match=r'row 4, column "resp_x": "timeout" is not a number'):
        cf.read_trials(file, compute={"resp_x": "(pixels - 500) / 10"})
    trials = cf.read_trials(file, compute={"resp_x": "(pixels - 500) / 10"}, missing="timeout")
    assert cells(trials, "resp_x") == [[1], [""]]


def test_a_formula_is_never_run_as_python(study):
    with pytest.raises(cf.InputError, match="Unknown function"):
        cf.read_trials(study, compute={"stim_x": "vis.max()"})


def test_the_path_names_the_participant_and_the_session(study, write):
    for (person, late), part in study.groupby([study["subject"], study["trial"] > 12]):
        file = write(part.drop(columns="subject").to_csv(index=False), f"study/P0{person}/day {late + 1}.csv")
    write("notes", "study/P01/readme.txt")
    trials = cf.read_trials(file.parents[1], columns=NAMES, from_path="p{participant}/day {session}")
    assert cells(trials, "participant", "session")[::12] == [["01", 1], ["01", 2], ["02", 1], ["02", 2]]
    with pytest.raises(cf.InputError, match="does not match"):
        cf.read_trials(file, columns=NAMES, from_path="s{participant}")


def test_several_columns_name_the_participant(write):
    file = write("site,no,stim_x\nA,01,1\nA,1,1\nB,01,1\n")
    assert list(cf.read_trials(file, participant_from=["site", "no"]).by_participant) == [
        "A/01",
        "A/1",
        "B/01",
    ]


@settings(max_examples=20)
@given(
    st.integers(0, 1000),
    st.integers(1, 6),
    st.lists(st.integers(-500, 500), min_size=1, max_size=5, unique=True),
)
def test_a_wide_table_is_its_long_one(seed, people, delays):
    rng, rows = np.random.default_rng(seed), pd.MultiIndex.from_product([map(str, range(people)), delays])
    long = pd.DataFrame(rng.integers(-3, 4, (len(rows), 2)), rows, ["own", "ctl"])
    wide = pd.DataFrame({f"{name}_{x}ms": long[name].xs(x, level=1) for name in long for x in delays})
    patterns = {"rating_own": "own_{stim_delay}ms", "rating_control": "CTL_{stim_delay}ms"}
    trials = cf.read_trials(wide.rename_axis("ID"), columns={"participant": "ID"}, wide=patterns)
    assert cells(trials, "participant", "stim_delay", *patterns) == long.reset_index().to_numpy().tolist()


def test_the_previous_trial_is_the_one_that_was_run():
    table = pd.DataFrame(
        {
            "participant": [*"aaaabb"],
            "trial": [1, 2, 3, 5, 1, 2],
            "stim_x": [10, 20, 30, 50, 60, 70],
            "resp_x": 1,
        }
    )
    trials = cf.read_trials(table, previous=["stim_x", "resp_x"], where="trial!=2")
    assert (trials.table["previous_resp_x"].iloc[1], trials.as_run.table["resp_x"].count()) == (1, 4)
    assert cells(trials, "stim_x", "previous_stim_x") == [[10, ""], [30, 20], [50, ""], [60, ""]]


def test_a_serial_effect_is_fitted_from_the_previous_stimulus():
    rng = np.random.default_rng(0)
    shown = rng.uniform(-20, 20, 400)
    table = pd.DataFrame({"stim_x": shown, "resp_x": rng.normal(shown + 0.1 * np.append(0, shown[:-1]), 2)})
    params = {"prior_sd": np.inf, "shift_x": "pull * fill(previous_stim_x, 0)", "pull": cf.Free(-1, 1)}
    fits = cf.fit(cf.Model("fusion", params), cf.read_trials(table, previous="stim_x"))
    assert fits.table["pull"][0] == pytest.approx(0.1, abs=0.02)


def proposed(source):
    with pytest.raises(cf.InputError, match="is a guess") as refusal:
        cf.describe(source)
    return tomllib.loads(str(refusal.value).partition("analysis.toml.\n")[2])["read"]


def test_the_proposal_for_an_untidy_file_reads_it(study):
    raw = study.set_axis(["Subject", "TrialNo", "LightPos", "SoundPos", "HeardAt"], axis="columns")
    raw = raw.assign(Phase=np.where(raw["TrialNo"] < 3, "practice", "main"), RespTime=np.arange(48.0))
    raw = raw.assign(LightPos=raw["LightPos"].mask(raw.index % 6 == 0, 999))
    raw = raw.assign(HeardAt=raw["HeardAt"].astype(object).mask(raw.index == 7, "timeout"))
    names = ["participant", "trial", "stim_visual", "stim_auditory", "resp_auditory"]
    options = proposed(raw)
    assert options == {
        "columns": dict(zip(names, raw, strict=False)),
        "absent": 999,
        "missing": ["timeout"],
        "where": ["Phase!=practice"],
    }
    assert len(cf.read_trials(raw, **options).table) == 44


def test_the_proposal_finds_the_task_from_the_answers(study):
    delays = np.tile([-300, -100, 0, 100, 300], 8)
    simultaneity = proposed(pd.DataFrame({"SOA": delays, "key": np.where(abs(delays) < 200, "f", "j")}))
    assert simultaneity["values"] == {"same": {"f": "yes", "j": "no"}}
    order = proposed(pd.DataFrame({"SOA": delays, "key": np.where(delays > 0, 1, 2)}))
    assert order["values"] == {"side": {"1": "right", "2": "left"}}
    assert proposed(study.assign(asked=["V", "A"] * 24))["tasks"] == {
        "V": "resp_visual",
        "A": "resp_auditory",
    }
    wide = proposed(pd.DataFrame({"ID": [1, 2], "own_0ms": [3, 1], "own_500ms": [-1, 0]}))
    assert wide == {"wide": {"rating_own": "own_{stim_asynchrony}ms"}, "columns": {"participant": "ID"}}


def test_codes_apply_to_the_files_cells_and_not_to_a_formulas_result():
    table = pd.DataFrame({"place": [0, 1, 2, 3], "kind": [1, 0, 0, 1], "key": ["f", "j", "timeout", "None"]})
    compute = {
        "stim_x": "where(kind == 0, 10, 20) * (place - 2)",
        "side": "2 * (key == 'f') - 1",
        "stim_y": "5",
    }
    trials = cf.read_trials(table, compute=compute, absent=0, missing="timeout")
    assert cells(trials, "stim_x", "side") == [["", 1], [-10, -1], [0, ""], [20, ""]]
    with pytest.raises(cf.InputError, match="row 0"):
        cf.read_trials(table, compute={"stim_x": "log(place - 0.5)"})


def test_answers_are_joined_to_their_stimuli_before_any_filter(write):
    rows = [
        "participant,phase,stim_x,resp_x,rt",
        "a,main,2,,",
        "a,catch,9,,",
        "a,,,9.3,0.5",
        "a,main,4,,",
        "b,,,7,0.4",
    ]
    file = write("\n".join([*rows, "b,main,5,,", "b,,,5.5,0.6"]))
    trials = cf.read_trials(file, answers_below=True, where="phase=main")
    assert cells(trials, "stim_x", "resp_x", "rt") == [[2, "", ""], [4, "", ""], [5, 5.5, 0.6]]
