"""The same trials, however they were saved, give the same table."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from cuefit import InputError, read_trials
from cuefit.trials.limits import LIMITS

NAMES = ["stim_visual", "stim_auditory", "resp_visual", "resp_auditory"]
HEAD = ",".join(NAMES) + "\n"
BODY = "-6.5,12.995,-6.25,10.5\n0,,0.75,\n,-12,,-11.125\n"
CLEAN = HEAD + BODY
VALUES = [[-6.5, 12.995, -6.25, 10.5], [0, np.nan, 0.75, np.nan], [np.nan, -12, np.nan, -11.125]]
CELLS = [[None if np.isnan(value) else value for value in row] for row in VALUES]
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")

DIALECTS = {
    "clean": CLEAN,
    "semicolons and decimal commas": EUROPEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": EUROPEAN.replace(";", "\t"),
    "quoted decimal commas": HEAD + '"-6,5","12,995","-6,25","10,5"\n0,,"0,75",\n,-12,,"-11,125"\n',
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": "# "
    + " ".join(NAMES)
    + "\n-6.5  12.995 -6.25 10.5\n 0 NaN 0.75 NaN\nNA -12 NA -11.125\n",
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "title": "Ventriloquism, run 2\nParticipant,7\n\n" + CLEAN,
    "padded title": "Stim test,,,\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + EUROPEAN,
    "comments": "# " + HEAD + CLEAN.replace("\n0,", '\n# a "break, then more\n0,') + "#end\n",
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "case and spaces": "Stim Visual, STIM-AUDITORY ,Resp.Visual,resp_Auditory\n" + BODY.replace(",", " , "),
    "Unicode minus": CLEAN.replace("-", "−"),
    "PsychoPy lists": HEAD + "-6.5,12.995,[-6.25],['10.5']\n0,,[0.75],[]\n,-12,[],[-11.125]\n",
    "words for nothing": HEAD + "-6.5,12.995,-6.25,10.5\n0,NA,0.75,nan\nNaN,-12,n/a,-11.125\n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below the header": HEAD + BODY.replace("\n", ",,\n"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    "repeated header": CLEAN.replace("\n0,", "\n" + HEAD + "0,"),
    "exponents": CLEAN.replace("-6.5", "-65E-1").replace("0.75", "+.75"),
}


def assert_clean(trials, times=1):
    assert list(trials.table) == ["participant", *NAMES]
    assert_array_equal(trials.table[NAMES].to_numpy(), VALUES * times, strict=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_clean_table(write, dialect):
    assert_clean(read_trials(write(DIALECTS[dialect], "trials.txt")))


def test_rows_are_numbered_as_a_spreadsheet_shows_them(write):
    path = write('Title\n\nnote,stim_a\n"two\n# lines",1\n\n# break\n,2\n')
    trials = read_trials(path)
    assert [trials.place(0), trials.place(1)] == [f"{path}, row 4", f"{path}, row 7"]
    assert trials.table["note"].iloc[0] == "two\n# lines"


def test_a_trial_commented_out_is_counted_but_a_hash_on_every_row_is_data(write):
    trials = read_trials(write("participant,stim_a\n1,5\n#1,6\n"))
    assert trials.table["stim_a"].tolist() == [5]
    assert trials.set_aside == {"rows commented out with #": 1}
    assert list(read_trials(write("participant,stim_a\n#1,5\n#2,6\n")).by_participant) == ["#1", "#2"]


def test_a_trial_whose_cells_look_like_names_is_not_the_header(write):
    assert len(read_trials(write("stim_a,task,image\n1,same,stim_3.png\n")).table) == 1


def test_numbers_above_the_header_are_counted(write):
    trials = read_trials(write("stim_visual,resp_visual\n1,2\n" + CLEAN))
    assert trials.set_aside == {"rows of numbers above the header": 1}


def test_a_row_of_totals_is_no_trial_but_a_condition_called_mean_is(write):
    rows = "block,stim_a\n" + "a,1\n" * 4
    assert read_trials(write(rows + "Total:,4\n")).set_aside == {"rows of totals or means": 1}
    assert len(read_trials(write(rows + "mean,4\nmean,5\n")).table) == 6


def test_the_same_number_is_the_same_float_from_every_format(write, workbook):
    rng = np.random.default_rng(1)
    numbers = (rng.normal(size=300) * 10.0 ** rng.integers(-20, 20, 300)).tolist()
    text = "stim_a;note\n" + "".join(f"{number!r};x\n" for number in numbers)
    for spelt in (text, text.replace(".", ","), text.replace("-", "−")):
        assert read_trials(write(spelt)).table["stim_a"].tolist() == numbers
    for column in (numbers, list(map(repr, numbers)), pd.Series(numbers, dtype=object)):
        assert read_trials(pd.DataFrame({"stim_a": column})).table["stim_a"].tolist() == numbers
    short = [float(f"{number:.15g}") for number in numbers]  # all that a workbook keeps
    assert read_trials(workbook(a=[["stim_a"], *zip(short)])).table["stim_a"].tolist() == short
    assert read_trials(pd.DataFrame({"stim_a": np.float32([0.1])})).table["stim_a"].tolist() == [0.1]


@pytest.mark.parametrize(("decimal", "value"), [(",", 1.5), (".", 1500)])
def test_a_comma_that_may_group_thousands_needs_the_decimal_mark(write, decimal, value):
    path = write("stim_a;resp_a\n1,500;2\n")
    with pytest.raises(InputError, match=r'row 2, column "stim_a": "1,500" could be .* --decimal'):
        read_trials(path)
    assert read_trials(path, decimal=decimal).table["stim_a"].tolist() == [value]


def test_a_point_among_decimal_commas_is_in_doubt_too(write):
    path = write("stim_a;resp_a\n1.500;2,5\n")
    with pytest.raises(InputError, match="--decimal"):
        read_trials(path)
    assert read_trials(path, decimal=",").table["stim_a"].tolist() == [1500]


@pytest.mark.parametrize("encoding", ["cp1252", "mac_roman"])
def test_other_encodings_must_be_named(write, encoding):
    path = write("participant,stim_a\nZoë,1\n", encoding=encoding)
    with pytest.raises(InputError, match=r"not UTF-8 text.*--encoding"):
        read_trials(path)
    assert list(read_trials(path, encoding=encoding).by_participant) == ["Zoë"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (HEAD, "no trials below its header"),
        (CLEAN + "1,2", "row 5: 2 cells for 4 columns.*cut short"),
        (HEAD + "1,2,3\n" + BODY, "row 2: 3 cells for 4 columns"),
        (HEAD + "1,5,2,3,4\n" + BODY, "row 2: 5 cells for 4 columns.*decimal comma"),
        (HEAD + "1,1,2,3,4\n2,1,2,3,4\n", "row 2: 5 cells for 4 columns"),
        (CLEAN + '1,2,3,"4\n1,2,3,4\n', "row 5: a cell opens a double quote"),
        (CLEAN + "\0\0\0", "damaged"),
        ("stim_a,Stim A\n1,2\n", '"stim_a" and "Stim A" have the same name.*--drop'),
        (BODY, "no header row.*--header stim_visual,stim_auditory,resp_visual,resp_auditory"),
        ("Pilot\nVisPos;Aud Pos\n1;2\n", '"VisPos", "Aud Pos".*--column stim_visual=NAME'),
    ],
)
def test_broken_text_is_refused_with_its_place(write, text, message):
    with pytest.raises(InputError, match=f"trials.csv.*{message}"):
        read_trials(write(text))


def test_short_rows_can_be_padded_or_dropped(write):
    assert_clean(read_trials(write(CLEAN.replace("0.75,", "0.75")), short_rows="pad"))
    dropped = read_trials(write(CLEAN + "1,2"), short_rows="drop")
    assert_clean(dropped)
    assert dropped.set_aside == {"short rows": 1}


@pytest.mark.parametrize("above", ["", "# bcitoolbox\n", "V,A,rV,rA\n", "0,1,2,3\n"])
def test_header_names_the_columns_and_replaces_any_names(write, above):
    trials = read_trials(write(above + BODY), header=NAMES)
    assert_clean(trials)
    assert trials.set_aside == ({"title or header rows": 1} if "," in above else {})


def test_header_finds_the_separator_and_must_fit(write):
    assert_clean(read_trials(write(EUROPEAN.partition("\n")[2]), header=NAMES))
    for names in (NAMES[:3], [*NAMES, "same"]):
        with pytest.raises(InputError, match=f"row 1: 4 cells for {len(names)} columns. --header needs"):
            read_trials(write(BODY), header=names)


def test_workbook_with_a_title_and_a_sheet_of_notes(workbook):
    rows = [[], [None, "Pilot"], *([None, *row] for row in [NAMES, *CELLS])]
    trials = read_trials(workbook(notes=[["Run on Monday"]], data=rows, blank=[]))
    assert_clean(trials)
    assert trials.place(0).endswith("trials.xlsx, row 4")
    assert trials.set_aside == {"other sheets": 1}


def test_workbook_with_two_tables_needs_a_sheet(workbook):
    path = workbook(first=[NAMES, [1, 2, 3, 4]], second=[NAMES, *CELLS])
    assert_clean(read_trials(path, sheet="second"))
    with pytest.raises(InputError, match=r'"first", "second". Choose one with --sheet'):
        read_trials(path)
    with pytest.raises(InputError, match='Did you mean "second"'):
        read_trials(path, sheet="secnd")


def test_workbook_errors_and_merged_cells_are_not_empty_cells(workbook):
    with pytest.raises(InputError, match='row 2, column "stim_auditory": "#DIV/0!" is not a number'):
        read_trials(workbook(data=[NAMES, [1, "#DIV/0!", 3, 4]]))
    merged = workbook(merged=["A2:A3"], data=[NAMES, [1, 2, 3, 4], [None, 5, 6, 7]])
    assert read_trials(merged).table["stim_visual"].tolist() == [1, 1]


def test_workbook_numbers_keep_their_value_beside_text_with_decimal_commas(workbook):
    trials = read_trials(workbook(data=[["participant", "stim_a"], [1, "2,5"], ["01", 1.234]]))
    assert trials.table.to_numpy().tolist() == [["1", 2.5], ["01", 1.234]]


@pytest.mark.parametrize(("name", "message"), [("a.xlsx", "as a workbook"), ("a.mat", "as a MATLAB file")])
def test_a_file_that_is_not_what_its_name_says(write, name, message):
    with pytest.raises(InputError, match=message):
        read_trials(write(CLEAN, name))


def test_bcit_layout_sets_the_levels_only_if_the_reports_are_on_its_grid(tmp_path):
    path, values = tmp_path / "7.mat", np.array(VALUES).T
    savemat(path, {"data": {"stim": values[:2], "resp": values[2:], "space": [-20, 0, 20]}})
    assert_clean(read_trials(path))
    assert read_trials(path).levels is None
    savemat(path, {"data": {"stim": values[:2], "resp": values[2:] * 0, "space": [-20, 0, 20]}})
    assert read_trials(path).levels == (-20, 0, 20)
    assert read_trials(path, levels=[]).levels == ()
    assert read_trials(path, header=["stim_a", "stim_b", "resp_a", "resp_b"]).signals == ("a", "b")


def test_a_dataframe_is_left_as_it_was():
    frame = pd.DataFrame(VALUES, [7, 7, 3], NAMES).assign(resp_visual=1.0)
    before = frame.copy()
    trials = read_trials(frame, absent=0, missing=[1])
    pd.testing.assert_frame_equal(frame, before)
    assert list(trials.by_participant) == ["1"]
    frame.iloc[0, 0] = 99
    assert trials.table["stim_visual"].iloc[0] == -6.5


def test_dataframes_of_other_types():
    frame = pd.DataFrame(CELLS, columns=NAMES)
    for typed in (
        frame.astype("Float64"),
        frame.astype(object),
        frame.astype("category"),
        frame.astype("str"),
    ):
        assert_clean(read_trials(typed))
    assert_clean(read_trials(pd.DataFrame(VALUES), header=NAMES))
    indexed = frame.assign(participant=[1.0, 1.0, 2.0]).set_index("participant")
    assert list(read_trials(indexed).by_participant) == ["1", "2"]


def test_trials_pass_through_and_take_a_range_or_levels(write):
    trials = read_trials(write(CLEAN))
    assert read_trials(trials) is trials
    assert read_trials(trials, response_range=(-45, 45)).response_range == (-45, 45)
    assert_clean(read_trials(trials.table))
    with pytest.raises(InputError, match='already read, so "absent"'):
        read_trials(trials, absent=0)


def test_a_folder_gives_a_participant_a_file_in_natural_order(write):
    for name in ("p10.csv", "p2.TXT", ".hidden.csv", "~$lock.xlsx", "p2.log"):
        folder = write(CLEAN, name).parent
    trials = read_trials(folder)
    assert_clean(trials, times=2)
    assert list(trials.by_participant) == ["p2", "p10"]
    assert trials.set_aside == {"files of other types": 1}


def test_files_of_the_same_name_are_different_participants(write):
    paths = [write(CLEAN, name) for name in ("a/s1.csv", "b/s1.csv", "b/s2.csv", "b/s3.csv", "b/s3.txt")]
    assert list(read_trials(paths).by_participant) == ["a/s1", "b/s1", "s2", "s3.csv", "s3.txt"]


def test_trials_given_twice_are_refused(write):
    path, copy = (write("participant,stim_a\n1,2\n", name) for name in ("a.csv", "a (copy).csv"))
    with pytest.raises(InputError, match="given 2 times"):
        read_trials([path, path.parent])
    with pytest.raises(InputError, match="the very same trials"):
        read_trials([path, copy])


def test_files_may_differ_in_order_and_conditions_but_not_unasked_in_cues(write):
    first = write("stim_a,stim_b,block,count\n1,2,1,5\n", "1.csv")
    table = read_trials([first, write("stim_b,stim_a,block,hand\n4,3,last,left\n", "2.csv")]).table
    assert table[["stim_a", "block", "count"]].to_numpy().tolist() == [[1, "1", 5], [3, "last", 1]]
    paths = [first, write("stim_a\n3\n", "3.csv")]
    with pytest.raises(InputError, match=r'3.csv has no column "stim_b".*--uneven-files'):
        read_trials(paths)
    assert_array_equal(read_trials(paths, uneven_files=True).table["stim_b"], [2, np.nan])


@pytest.mark.parametrize(
    "source", ["nowhere.csv", "", "a\0b", [], None, 3, {"stim_a": [1]}, [pd.DataFrame()]]
)
def test_what_is_no_source_is_refused(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError):
        read_trials(source)


@pytest.mark.parametrize("unit", ["bytes", "rows", "columns", "stimulus columns"])
def test_limits(write, monkeypatch, unit):
    monkeypatch.setitem(LIMITS, unit, 1)
    with pytest.raises(InputError, match=f"{unit} is over the limit of 1"):
        read_trials(write(CLEAN))


def test_reading_text_imports_no_heavy_library(write):
    script = "import sys, cuefit; cuefit.read_trials(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script, write(CLEAN)], text=True).split()
    assert not {"pymatreader", "python_calamine", "scipy", "jax", "matplotlib"} & set(loaded)
