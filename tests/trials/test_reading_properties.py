"""Whatever the file and the options: the right table or an InputError, and never another exception."""

import csv
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cuefit import InputError, read_trials
from cuefit.analyses.describe import describe
from cuefit.trials.options import ReadOptions

NAMES = [
    "stim_b",
    "resp_a",
    "resp_b",
    "same",
    "side",
    "test_a",
    "chose_test",
    "rating_q",
    "count",
    "participant",
]
names = st.sampled_from([*NAMES, "stim_a", "task", "x", "condition", "n", ""])
numbers = st.floats(-1e9, 1e9) | st.integers(-5, 5).map(float)
odd_cells = st.sampled_from(
    ["", "NA", "a", "yes", "True", "1,5", "1,500", "inf", "#", "[", "9" * 30, "total"]
)
cells = st.sampled_from(["1", "1", "1", "1", "0", "2.5", ""]) | st.just("1") | odd_cells
words = st.sampled_from(["1", "a", "", "NA", "same", "-1"])
options = st.lists(
    st.one_of(
        st.tuples(st.just("columns"), st.dictionaries(names, names, max_size=2)),
        st.tuples(st.sampled_from(["header", "drop"]), st.lists(names, max_size=3)),
        st.tuples(st.just("values"), st.dictionaries(names, st.dictionaries(words, words), max_size=1)),
        st.tuples(st.just("where"), st.tuples(names, st.sampled_from(["=", "!=", "<"]), words).map("".join)),
        st.tuples(st.sampled_from(["missing", "absent", "sheet"]), words),
        st.tuples(st.just("response_column"), names),
        st.sampled_from(
            [("short_rows", "pad"), ("short_rows", "drop"), ("decimal", ","), ("levels", [0, 1])]
        ),
        st.tuples(
            st.sampled_from(list(ReadOptions.model_fields)), st.none() | st.integers() | st.text(max_size=3)
        ),
    ),
    max_size=2,
).map(dict)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "trials.csv"


@given(
    rows=st.lists(
        st.tuples(st.text('ab ,;\t"\n#é', max_size=6), numbers, st.none() | numbers), min_size=1, max_size=6
    ),
    separator=st.sampled_from(",;\t|"),
    decimal=st.sampled_from(".,"),
    line_end=st.sampled_from(["\n", "\r\n"]),
    filler=st.sampled_from(["", "\n", "# a comment\n", '# "a, b\n']),
)
def test_a_written_table_is_read_back_exactly(path, rows, separator, decimal, line_end, filler):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerow(["stim_a", "note", "resp_a"])
    for note, *values in rows:
        stimulus, report = ("" if value is None else repr(value).replace(".", decimal) for value in values)
        writer.writerow([stimulus, note, report])
        text.write(filler)
    path.write_bytes(text.getvalue().encode())
    try:
        table = read_trials(path).table
    except InputError as error:
        assert "--decimal" in str(error)  # noqa: PT017
        table = read_trials(path, decimal=decimal).table
    np.testing.assert_array_equal(table[["stim_a", "resp_a"]], np.array([row[1:] for row in rows], float))


@settings(max_examples=200)
@given(
    head=st.sampled_from(["", "stim_a\n", "stim_a,resp_a\n", "x;stim_a\n", "x stim_a\n"]),
    body=st.text('12,,;\n\n\r "#.-a\t', max_size=25).map(str.encode) | st.binary(max_size=10),
    options=options,
)
def test_any_bytes(path, head, body, options):
    path.write_bytes(head.encode() + body)
    with suppress(InputError):
        read_trials(path, **options)


@settings(max_examples=200)
@given(
    data=st.data(), others=st.lists(names, max_size=4, unique=True), options=options, counted=st.booleans()
)
def test_any_table_keeps_the_promises_of_trials(path, data, others, options, counted):
    header = ["stim_a", *others, "yes", "of"]
    rows = data.draw(st.lists(st.lists(cells, min_size=len(header), max_size=len(header)), max_size=3))
    frame = pd.DataFrame(rows, columns=header)
    frame.to_csv(path, index=False)
    options |= {"yes_column": "yes", "total_column": "of"} if counted else {}
    try:
        trials = read_trials(data.draw(st.sampled_from([path, frame])), **options)
    except InputError:
        return
    table = trials.table
    stimuli = table[[f"stim_{signal}" for signal in trials.signals]]
    assert stimuli.notna().any(axis="columns").all()
    assert not np.isinf(stimuli.to_numpy()).any()
    assert table["participant"].str.len().all()
    assert (trials.counts >= 1).all()
    assert "same" not in table or set(table["same"].dropna()) <= {0, 1}
    describe(trials)
