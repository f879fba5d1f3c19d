"""Cells become the right values, or one message names the cell and the remedy."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from cuefit import InputError, read_trials
from cuefit.trials.options import ReadOptions


@pytest.fixture
def read(write):
    """Read rows that are separated by " / "."""
    return lambda rows, **options: read_trials(write(rows.replace(" / ", "\n")), **options)


@pytest.mark.parametrize("cell", ["6.5deg", "timeout", "nil", "#N/A", "True", "1_0", "1 2", "2²", '"[1, 2]"'])
def test_a_word_in_a_number_column_is_named_with_the_option_for_it(read, cell):
    rows, word = f"VisPos,stim_b / {cell},1 / {cell},2", cell.strip('"')
    with pytest.raises(InputError) as refusal:
        read(rows, columns={"stim_a": "VisPos"})
    assert f'trials.csv, row 2, column "VisPos": "{word}" is not a number (1 more cell' in str(refusal.value)
    assert f'--missing "{word}"' in str(refusal.value)
    assert read(rows, columns={"stim_a": "VisPos"}, missing=word).table["stim_a"].isna().all()


@pytest.mark.parametrize("cell", ["inf", "-Infinity", "1e999", "1e200"])
def test_infinite_values_are_refused(read, cell):
    with pytest.raises(InputError, match=r'row 3, column "resp_a".* is infinite'):
        read(f"stim_a,resp_a / 1,1 / 1,{cell}")


def test_a_missing_code_blanks_answers_but_not_a_trial_number(read):
    table = read(
        "trial,stim_a,resp_a,rt / 999,1,999.0,Timeout / 2,1,TIMEOUT,3", missing=[999, "timeout"]
    ).table
    assert_array_equal(table[["trial", "resp_a", "rt"]], [[999, nan, nan], [2, nan, 3]])


def test_zero_is_a_position_unless_it_is_declared_absent(read):
    rows = "stim_a,stim_b,resp_a,resp_b / 0,2,0,2 / 1,2,0,1 / 0,0,0,0"
    assert read(rows).table["stim_a"].tolist() == [0, 1, 0]
    trials = read(rows, absent=0)
    assert_array_equal(trials.table.iloc[:, 1:], [[nan, 2, nan, 2], [1, 2, 0, 1]])
    assert trials.set_aside == {"rows with no stimulus": 1, "answers about an absent cue": 1}


def test_every_kind_of_answer_about_an_absent_cue_is_set_aside(read):
    trials = read("stim_a,stim_b,test_a,side_b,side,same,chose_test,count / 1,,,1,1,1,1,4 / 1,2,3,1,1,1,1,2")
    assert_array_equal(trials.table.loc[:, "side_b":"chose_test"], [[nan, 1, nan, nan], [1, 1, 1, 1]])
    assert trials.set_aside == {"answers about an absent cue": 12}


def test_same_needs_two_cues_but_not_all_their_dimensions(read):
    trials = read("stim_a_x,stim_a_t,stim_b_x,stim_b_t,same,side_a / 1,,2,,1,1 / 1,1,,,1,1")
    assert_array_equal(trials.table[["same", "side_a"]], [[1, 1], [nan, 1]])


@pytest.mark.parametrize(
    ("column", "yes", "no", "stored"),
    [
        ("same", "1", "0.0", [1, 0]),
        ("same", "TRUE", "false", [1, 0]),
        ("same", "Yes", "no", [1, 0]),
        ("same_owner", "same", "Different", [1, 0]),
        ("side", "+1", "−1", [1, -1]),
        ("side_a", "Right", "['left']", [1, -1]),
        ("chose_test", "True", "False", [1, 0]),
    ],
)
def test_two_way_answers_in_their_usual_spellings(read, column, yes, no, stored):
    rows = f"stim_a,test_a,{column} / 1,1,{yes} / 1,1,{no}"
    assert_array_equal(read(rows).table[column], np.array(stored, float), strict=True)
    assert_array_equal(read(rows + " / 1,1,").table[column], [*stored, nan])


@pytest.mark.parametrize(
    ("column", "codes", "stored"),
    [("same", "12", [1, 0]), ("same", "fj", [1, 0]), ("side", "10", [1, -1]), ("side", "21", [1, -1])],
)
def test_other_codes_need_a_mapping(read, column, codes, stored):
    rows, columns = f"stim_a,Key / 1,{codes[0]} / 1,{codes[1]}", {column: "Key"}
    with pytest.raises(InputError, match=f'column "Key".*mapping.*--values "{column}:'):
        read(rows, columns=columns)
    for name in (column, "Key"):
        values = {name: dict(zip(codes, stored, strict=True))}
        assert read(rows, columns=columns, values=values).table[column].tolist() == stored


def test_values_map_stimuli_conditions_and_participants(read):
    values = {
        "stim_a": {"Left": -10, "NA": 0},
        "same": {1: True, 2: "no", 9: None},
        "noise": {1: "low"},
        "participant": {"01": "ann"},
    }
    table = read("participant,stim_a,same,noise / 01,left,1,1 / 1,,2,2 / 1,3,9,2", values=values).table
    assert_array_equal(table[["stim_a", "same"]], [[-10, 1], [0, 0], [3, nan]])
    assert table[["participant", "noise"]].to_numpy().tolist() == [["ann", "low"], ["1", "2"], ["1", "2"]]


def test_participants_are_text(read):
    assert list(read("participant,stim_a / 01,1 / 1,1").by_participant) == ["01", "1"]
    trials = read("Subject,stim_a / 01,1 / 1,1 / NA,1 / 1.0,1 / 01,2", columns={"participant": "subject"})
    assert list(trials.by_participant) == ["01", "1", "NA", "1.0"]
    with pytest.raises(InputError, match='row 3, column "participant": an empty cell'):
        read("participant,stim_a / 1,1 / ,2")


def test_conditions_are_numbers_only_where_every_filled_cell_is_one(read):
    table = read("Stim A;Noise Level;Hand;file;row / 1;0,5;left;a;1 / 2;;2;;2").table
    assert list(table) == ["participant", "stim_a", "noise_level", "hand", "file", "row"]
    assert_array_equal(table["noise_level"], [0.5, nan], strict=True)
    assert table["hand"].tolist() == ["left", "2"]
    assert table.groupby("file").size().to_dict() == {"a": 1}


def test_instruction_rows_go_and_unanswered_trials_stay_in_order(read):
    trials = read('participant,text,stim_a,resp_a,block / ,"Press\nspace",,space,intro / 1,,3,,1 / 1,,2,1,1')
    assert_array_equal(trials.table[["stim_a", "resp_a", "block"]], [[3, nan, 1], [2, 1, 1]])
    assert trials.set_aside == {"rows with no stimulus": 1}


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        ("phase=main", [2, 3, 4]),
        ("Phase != 'practice'", [2, 3, 4]),
        (["phase==MAIN", "rt<3"], [2]),
        (["phase=main", "rt!="], [2, 3]),
        (["phase=main", "stim_a=2.0,4"], [2, 4]),
        ("participant=01", [3]),
    ],
)
def test_row_filters(read, where, kept):
    rows = "participant,phase,Pos,rt / 1,practice,demo,slow / 1,main,2,1 / 01,main,3,3 / 1,main,4,"
    trials = read(rows, where=where, columns={"stim_a": "Pos"})
    assert trials.table["stim_a"].tolist() == kept
    assert sum(trials.set_aside.values()) == 4 - len(kept)


def test_a_filter_that_drops_nothing_says_so(read):
    assert read("stim_a,phase / 1,practice", where="phase!=practise").set_aside == {
        'rows that fail "phase!=practise"': 0
    }


def test_one_response_column_with_a_task_column(read):
    rows = "stim_a,stim_b,task,response / 1,2,A,1.5 / 1,2,b,2 / 1,2,unity,2 / 1,2,rest, / 1,2,side,left"
    table = read(rows, response_column="response", tasks={"unity": "same"}, values={"same": {2: 0}}).table
    expected = np.full((5, 4), nan)
    expected[[0, 1, 2, 4], range(4)] = 1.5, 2, 0, -1
    assert_array_equal(table[["resp_a", "resp_b", "same", "side"]], expected)
    with pytest.raises(InputError, match=r'row 4, column "task": "unity" names no cue.*--task'):
        read(rows, response_column="response")


def test_counts_become_a_yes_row_and_a_no_row(read):
    rows, options = (
        "stim_a,task,yes,n / 1,own,7,10 / 2,sync,0,10 / 3,own,0,0",
        {"yes_column": "yes", "total_column": "n"},
    )
    trials = read(rows, **options)
    assert_array_equal(trials.table[["stim_a", "same", "count"]], [[1, 1, 7], [1, 0, 3], [2, 0, 10]])
    assert [row for _, row in trials.table.index] == [2, 2, 3]
    assert read(rows, **options, counted_answer="side").table["side"].tolist() == [1, -1, -1]
    split = read(rows, **options, response_column="same", tasks={"own": "same_own", "sync": "same_sync"})
    assert_array_equal(split.table[["same_own", "same_sync"]], [[1, nan], [0, nan], [nan, 0]])


def test_columns_can_be_swapped_shared_overridden_and_dropped(read):
    rows = "stim_a,stim_b,stim_image / 1,2,a.png"
    swapped = read(rows, columns={"stim_a": "stim_b", "stim_b": "stim_a"}, drop="stim_image").table
    assert swapped.iloc[0].to_dict() == {"participant": "trials", "stim_a": 2, "stim_b": 1}
    shared = read("stim_a,Pos / 1,2", columns={"stim_a": "Pos", "stim_b": "Pos"}).table
    assert shared.iloc[0].to_dict() == {
        "participant": "trials",
        "original_stim_a": 1,
        "stim_a": 2,
        "stim_b": 2,
    }


def test_a_response_time_is_a_condition_and_a_design_needs_no_answers(read):
    assert list(read("stim_a,resp_time / 1,0.4").table) == ["participant", "stim_a", "response_time"]


def test_reports_off_the_levels_are_kept_and_only_rounding_is_undone():
    frame = pd.DataFrame({"stim_a": 1, "resp_a": [0.3333, 0.5, 9, *[1] * 40]})
    assert read_trials(frame, levels=[1, 0, 1 / 3]).table["resp_a"].tolist()[:4] == [1 / 3, 0.5, 9, 1]
    with pytest.raises(InputError, match=r'row 0, column "resp_a": 0.3333 is not one of the levels.* 2 more'):
        read_trials(frame, levels=np.arange(3))


COUNTS = {"yes_column": "yes", "total_column": "n"}


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("stim_visual,resp_visaul / 1,1", {}, 'column "resp_visaul".*Did you mean "visual".*--drop'),
        ("stim_a,test_phase / 1,1", {}, "no stim_phase"),
        ("stim_a,stim_image / 1,a.png", {}, '"a.png" is not a number.*--drop "stim_image"'),
        ("stim_a,chose_test / 1,1", {}, "needs the comparison"),
        ("stim_a,count / 1,1.5", {}, '"1.5" is not a number of trials'),
        ("stim_a,count / 1,-1", {}, '"-1" is not a number of trials'),
        ("stim_a,count / 1,", {}, "an empty cell is not a number of trials"),
        ("stim_a,yes,n / 1,11,10", COUNTS, '"11" is more than the total'),
        ("stim_a,yes,n / 1,0.7,10", COUNTS, '"0.7" is not a number of trials'),
        ("stim_a,yes,n,same / 1,1,2,1", COUNTS, "has one already"),
        ("VisPos / 1", {"columns": {"stim_a": "VisPso"}}, 'Did you mean "VisPos"'),
        ("VisPos / 1", {"columns": {"VisPos": "stim_a"}}, "--column stim_a=VisPos"),
        ("x,x / 1,2", {"columns": {"stim_a": "x"}}, '2 columns are called "x"'),
        ("stim_a,task / 1,a", {"response_column": "stim_a"}, "take answers from"),
        ("stim_a / 1", {"drop": "stim_a"}, "leave no stimulus"),
        ("stim_a / 1", {"where": "stim_a>1"}, "no trials are left"),
        ("stim_a / 1", {"where": "stim_a>b"}, "needs a number"),
        ("stim_a / 1", {"where": "a>1 and b<2"}, "not one comparison"),
        ("stim_a / 1", {"values": {"stim_b": {1: 2}}}, 'Unknown column "stim_b"'),
        ("stim_a / 1", {"values": {"stim_a": {1: "far"}}}, "must become a number"),
        ("stim_a / 1", {"colums": {}}, 'Did you mean "columns"'),
        ("stim_a / 1", {"response_range": (1, 1)}, "low end"),
        ("stim_a / 1", {"response_range": (0, np.inf)}, "finite"),
        ("stim_a / 1", {"levels": [1, 1]}, "two or more levels"),
        ("stim_a / 1", {"yes_column": "yes"}, "need both"),
        ("stim_a / 1", {"task_column": "asked"}, "need response_column"),
        ("stim_a / 1", {"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_refusals_name_the_cause(read, rows, options, message):
    with pytest.raises(InputError, match=message):
        read(rows, **options)


def test_options_survive_json():
    options = ReadOptions(levels=[], where="a=1", values={"same": {1: True}}, response_range=(0, 1), **COUNTS)
    assert ReadOptions.model_validate_json(options.model_dump_json()) == options
    assert ReadOptions(**ReadOptions().model_dump()) == ReadOptions()
