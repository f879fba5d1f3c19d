"""Files that would be read wrongly in silence. Each is read rightly, or refused with what mends it."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest

import cuefit as cf
from cuefit.explorer.uploads import understood

M = "--column stim_visual=vis --column stim_auditory=aud"
A = f"{M} --column resp_auditory=answer"
S = f"{A} --column participant=subject"
SAVED = {"commas": (",", "\n", str), "tabs": ("\t", "\r\n", str.upper), "semicolons": (";", "\r", str.title)}


def read(source, line=""):
    return cf.read_trials(source, **understood(shlex.split(line)).reading)


def mended(source, line, cause):
    """The trials, read with the option that the refusal offers first. The one that confirms must work too."""
    with pytest.raises(cf.InputError, match=cause) as refusal:
        read(source, line)
    mend, *others = re.findall(r'--[a-z-]+(?: "[^"]*"| [\w=-]+)?', str(refusal.value))
    if others and others[-1].startswith("--as-is"):
        read(source, f"{line} {others[-1]}")
    return read(source, f"{line} {mend}")


def same(trials, table):
    """Whether these are the trials of `table`, with its people."""
    found = trials.table[["stim_visual", "stim_auditory", "resp_auditory"]]
    people = pd.factorize(trials.table["participant"])[0], pd.factorize(table["subject"])[0]
    return np.array_equal(found, table[["vis", "aud", "answer"]], equal_nan=True) and np.array_equal(*people)


@pytest.fixture(params=SAVED)
def save(request, write):
    """Write rows, or a table, with each separator, line end and letter case of the header."""
    separator, end, case = SAVED[request.param]

    def save(rows, name="trials.csv"):
        if isinstance(rows, pd.DataFrame):
            rows = [list(rows), *rows.astype(object).fillna("").to_numpy().tolist()]
        lines = [separator.join(map(str, row)) for row in rows]
        return write(end.join([case(lines[0]), *lines[1:], ""]), name)

    return save


def rows_of(table):
    return table.astype(object).to_numpy().tolist()


@pytest.mark.parametrize("name", ["Subj_idx", "SN", "SubjectNum", "sub_num", "Participant Private ID", "VP"])
def test_people_are_not_pooled(save, study, name):
    assert same(mended(save(study.rename(columns={"subject": name})), A, "would be pooled"), study)


@pytest.mark.parametrize("columns", [{"subject": "subject_id"}, None])
def test_people_are_not_split(save, study, columns):
    for (person, block), part in study.groupby([study["subject"], study["trial"] > 12]):
        part = part.rename(columns=columns) if columns else part.drop(columns="subject")
        file = save(part, f"study/s{person}_block{block + 1}.csv")
    assert same(mended(file.parent, A, "would be (split|two participants)"), study)


def test_a_number_for_each_row_is_no_participant(study):
    assert (
        len(read(study.drop(columns="subject").assign(id=range(48), p=[0.2, 0.8] * 24), A).by_participant)
        == 1
    )


def test_a_mistyped_participant_is_named_by_row(save, study):
    names = study["subject"].map({1: "k01", 2: "k02"})
    typed = study.assign(subject=names.mask(study.index == 5, "K01").mask(study.index == 30, "k02 - tired"))
    assert same(mended(save(typed), S, r"(?=.*row 7:)(?=.*row 32:)"), study)


def test_row_names_do_not_shift_the_columns(save, study):
    numbered = [[number, *row] for number, row in enumerate(rows_of(study), start=1)]
    assert same(read(save([list(study), *numbered]), S), study)
    noted = save([[*study, "note"], *([*row, ""] for row in numbered)])
    assert same(mended(noted, S, "row name"), study)


def test_a_decimal_comma_does_not_pass_for_row_names(write):
    with pytest.raises(cf.InputError, match="decimal comma"):
        read(write("trial,stim_x,resp_x\n1,5,4,5\n2,0,1,5\n3,5,6,1\n"))


def test_a_counter_called_count_is_no_count(save, study):
    assert same(mended(save(study.assign(count=study["trial"] - 1)), S, "rises by 1"), study)


def test_the_side_of_the_stimulus_is_no_answer(save, study):
    trials = mended(
        save(study.assign(side=np.where(study["vis"] > 0, "right", "left"))), S, "sign of stim_visual"
    )
    assert "side" not in trials.table
    assert "side" in read(study.assign(side=np.sign(study["answer"] + 0.01)), S).table


def test_key_codes_are_no_counts(save):
    table = pd.DataFrame({"stim_visual": [1, 2, 3] * 8, "resp_visual": [49, 50, 51, 50] * 6})
    assert list(mended(save(table), "", "near any stimulus").table["resp_visual"]) == [1, 2, 3, 2] * 6


@pytest.mark.parametrize("code", [-1, 99, -999])
def test_a_code_for_no_answer_is_no_level(save, code):
    table = pd.DataFrame({"stim_visual": [1, 2, 3] * 16, "resp_visual": [1, 2, 3, 2, 2, 3, 1, code] * 6})
    assert mended(save(table), "", "code for no answer").table["resp_visual"].count() == 42


def test_a_reversed_coding_is_named(save):
    delays = np.repeat([-150, -50, 50, 150], 12)
    table = pd.DataFrame(
        {"stim_asynchrony": delays, "side": np.where(delays + [120, 0, 0] * 16 > 0, "left", "right")}
    )
    assert (
        mended(save(table), "", "reversed")
        .table.groupby("stim_asynchrony")["side"]
        .mean()
        .is_monotonic_increasing
    )


def test_answers_on_the_next_row(save, study):
    rows = [list(study)]
    for *shown, answer in rows_of(study):
        rows += [[*shown, ""], [shown[0], "", "", "", answer]]
    assert same(mended(save(rows), S, "48 answers lie on rows with no stimulus"), study)


def test_a_row_for_each_screen(save, study):
    rows = [[*study, "zone"]]
    for *shown, answer in rows_of(study):
        rows += [[*shown, "", "fixation"], [*shown, "AUDIO STARTED", "audio"], [*shown, answer, "slider"]]
    file = save([*rows, ["END OF FILE"]])
    assert same(mended(file, S, "AUDIO STARTED"), study)
    assert same(read(file, f'{S} --missing "AUDIO STARTED"'), study)


def test_a_footer_is_no_trials(save, study):
    file = save([list(study), *rows_of(study), [], ["extraInfo"], ["participant", 7], ["session", 1]])
    assert same(read(file, f"{S} --short-rows pad"), study)


def test_a_second_header_in_another_order_is_named(save, study):
    swapped = study[["subject", "trial", "aud", "vis", "answer"]]
    with pytest.raises(cf.InputError, match="row 26: this is a second header"):
        read(save([list(study), *rows_of(study[:24]), list(swapped), *rows_of(swapped[24:])]), S)


@pytest.mark.parametrize("word", ["null", "None"])
def test_a_programs_word_for_nothing_is_no_answer(save, study, word):
    missed = study.index % 10 == 3
    logged = study.assign(answer=study["answer"].astype(object).mask(missed, word), cue=word)
    trials = read(save(logged), S)
    assert same(trials, study.assign(answer=study["answer"].mask(missed)))
    assert set(trials.table["cue"]) == {word}


def test_none_among_counts_may_mean_zero(write):
    with pytest.raises(cf.InputError, match='"none" is not a number'):
        read(write("stim_visual,resp_visual\n1,1\n2,2\n1,none\n"))


def test_a_chosen_interval_is_not_taken_for_the_chosen_stimulus(save):
    table = pd.DataFrame(
        {"stim_a": 5, "test_a": [4, 6] * 6, "its_interval": [1, 1, 2] * 4, "chosen_interval": [2, 1, 1] * 4}
    )
    for more in ("", "--values chose_test:2=0"):
        with pytest.raises(cf.InputError, match=r'(?i)--compute "chose_test=chosen_interval=='):
            read(save(table), f"--column chose_test=chosen_interval {more}")
    trials = read(save(table), "--compute chose_test=chosen_interval==its_interval")
    assert list(trials.table["chose_test"]) == [0, 1, 0] * 4


def test_one_column_is_not_every_cue():
    table = pd.DataFrame({"heading": [-4, 4] * 3, "modality": ["visual", "vestibular", "both"] * 2})
    with pytest.raises(cf.InputError, match="--compute"):
        read(table, "--column stim_visual=heading --column stim_vestibular=heading")


def test_many_columns_raise_no_warning(save, study):
    logged = pd.DataFrame(np.ones((48, 150))).add_prefix("step_")
    assert same(read(save(pd.concat([study, logged], axis="columns")), S), study)


def test_one_cue_judged_left_or_right_gets_a_psychometric_function():
    delays = np.repeat(np.arange(-200, 201, 50), 60)
    sides = np.sign(np.random.default_rng(0).normal(delays - 30, 50))
    fits = cf.analyse(pd.DataFrame({"stim_asynchrony": delays, "side": sides}))
    assert fits.winner == "fusion"
    assert list(fits.table.loc[0, ["side_bias", "sigma_asynchrony"]]) == pytest.approx([30, 50], abs=12)


BOTH, ONE = (2, 48, 2.9354), (1, 24, 2.6083)


@pytest.mark.parametrize(
    ("name", "line", "expected"),
    [
        ("bids-runs", A, BOTH),
        (
            "expyriment-key-codes",
            "--column stim_visual=flashes --column resp_visual=key --values key:49=1,50=2,51=3",
            (2, 48, 2),
        ),
        ("psychopy-extra-info.csv", f"{A} --short-rows pad", ONE),
        ("matlab-matrix.mat", "--header participant,trial,stim_visual,stim_auditory,resp_auditory", BOTH),
        ("matlab-vectors.mat", S, BOTH),
        ("matlab-struct-array.mat", S, BOTH),
        ("jspsych-array.json", f"{M} --column resp_auditory=response", (1, 24, 2.4136)),
        ("unity-nested.json", "--column stim_auditory=sound.x --column resp_auditory=pointer.x", ONE),
        ("spss.sav", S, BOTH),
        ("r-write-table-row-names.txt", S, BOTH),
        (
            "eprime-export-type-rows.txt",
            f"{M} --column resp_auditory=Probe.RESP --column participant=Subject",
            BOTH,
        ),
        (
            "eprime-export-utf16.txt",
            f"{M} --column resp_auditory=Probe.RESP --column participant=Subject",
            BOTH,
        ),
        ("jspsych-null.csv", f"{M} --column resp_auditory=response", (1, 24, 2.4136)),
        ("psychopy-none-and-key-lists.csv", f"{M} --column resp_auditory=slider.response", (1, 24, 2.4136)),
    ],
)
def test_files_in_the_shapes_of_other_programs(shared, name, line, expected):
    trials = read(shared / "cases" / name, line)
    mean = trials.table.filter(regex="^resp_").mean().item()
    assert (len(trials.by_participant), len(trials.table), mean) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    "name",
    ["s{}_b{}.csv", "P0{}_ses{}_2024-01-02.csv", "sub_0{}_left{}.csv", "ana{} day {}.csv", "x{}/run{}.csv"],
)
def test_the_pattern_that_is_offered_joins_a_persons_files(write, study, name):
    files = [
        write(part.drop(columns="subject").to_csv(index=False), name.format(person, int(late)))
        for (person, late), part in study.groupby([study["subject"], study["trial"] > 12])
    ]
    files = files[:2] if "/" in name else files
    assert same(mended(files, A, "parts of one person"), study[: 12 * len(files)])
