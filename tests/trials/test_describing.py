"""The summary, the suspicious rows, and the measures against closed forms."""

import io
from itertools import product

import matplotlib
import numpy as np
import pandas as pd
import pytest
from numpy import nan
from pytest import approx  # noqa: PT013

from cuefit import InputError, read_trials
from cuefit.analyses.describe import describe
from cuefit.figures.measures import draw_measures
from cuefit.trials.describe import across_participants
from cuefit.trials.summary import summarise

POSITIONS = [-20, -10, 0, 10, 20, nan]


def localisation(noise=(-1, 1)):
    """Alone, a is reported at 0.7 s + 2, and b at s. Together, a moves 60% toward b, and b 10% toward a."""
    a, b, e = np.array(list(product(POSITIONS, POSITIONS, noise)))[: -len(noise)].T
    return pd.DataFrame(
        {
            "stim_a": a,
            "stim_b": b,
            "resp_a": np.where(np.isnan(b), 0.7 * a + 2, a + 0.6 * (b - a)) + 3 * e,
            "resp_b": np.where(np.isnan(a), b, b + 0.1 * (a - b)) + e,
        }
    )


def test_one_cue_measures():
    rows = describe(localisation()).one_cue.set_index("cue")
    assert rows["n"].tolist() == [10, 10]
    assert rows["sd"].tolist() == approx([3 * 2**0.5, 2**0.5])
    assert rows["compression"].tolist() == approx([-0.3, 0])
    assert rows["mean_error"].tolist() == approx([2, 0])


@pytest.mark.parametrize(("unit", "origin"), [(1, 0), (0.01, 0), (0.1, 500)])
def test_bias_by_disparity_in_any_units(unit, origin):
    description = describe(localisation() * unit + origin)
    rows = description.bias.query("cue == 'a'")
    assert rows["disparity"].tolist() == approx(np.array([10, 20, 30, 40]) * unit)
    assert rows["n"].tolist() == [16, 12, 8, 4]
    assert rows["bias"].tolist() == approx([0.6] * 4)
    assert rows["se"].tolist() == approx(3 * unit / rows["disparity"] / (rows["n"] - 1) ** 0.5)
    assert description.overall_bias["bias"].tolist() == approx([0.6, 0.1])


def test_positions_that_never_repeat_are_binned():
    a, b, noise = np.random.default_rng(1).normal(0, [10, 10, 1], (600, 3)).T
    b[:100] = nan
    reports = np.where(np.isnan(b), 0.8 * a + noise, a + 0.4 * (b - a))
    description = describe(pd.DataFrame({"stim_a": a, "stim_b": b, "resp_a": reports}))
    assert description.bias["bias"].tolist() == approx([0.4] * 10)
    assert description.bias["n"].between(49, 51).all()
    line, (squares,), *_ = np.polyfit(a[:100], reports[:100], 1, full=True)
    assert description.one_cue[["sd", "compression"]].iloc[0].tolist() == approx(
        [(squares / 98) ** 0.5, line[0] - 1]
    )


def test_a_count_weighs_as_that_many_rows():
    frame = localisation().assign(same=np.arange(70) % 2)
    counts = np.arange(70) % 3 + 1
    counted, repeated = describe(frame.assign(count=counts)), describe(frame.loc[frame.index.repeat(counts)])
    for name in ("participants", "one_cue", "bias", "answers"):
        pd.testing.assert_frame_equal(counted.tables[name], repeated.tables[name])


def test_aftereffect_is_not_confused_by_testing_at_other_positions():
    position, late = np.array([0, 10, 20, 30, 20, 30, 40, 50]), np.repeat([0, 1], 4)
    reports = 0.5 * position + 3 * late + np.tile([1, -1, -1, 1], 2)
    frame = pd.DataFrame({"stim_a": position, "resp_a": reports, "Phase": np.where(late, "post", "pre")})
    row = describe(frame, aftereffect=("Phase", "pre", "POST")).aftereffect.iloc[0]
    design = np.column_stack([late, position, np.ones(8)])
    assert [row["shift"], row["se"]] == approx([3, (8 / 5 * np.linalg.inv(design.T @ design)[0, 0]) ** 0.5])
    with pytest.raises(InputError, match='Unknown value of "phase" "later"'):
        describe(frame, aftereffect=("phase", "pre", "later"))


def test_answer_curves():
    frame = pd.DataFrame({"stim_a": [3, 3, 3, 3], "stim_b": 1, "test_a": 8, "rating_q": [1, 2, 3, 6]})
    frame = frame.assign(same=[1, 1, 1, 0], side=[1, -1, -1, -1], side_b=1, chose_test=[0, 1, 0, 1])
    assert describe(frame).answers[["answer", "versus", "value", "mean"]].to_numpy().tolist() == [
        ["chose_test", "test minus standard", 5, 0.5],
        ["rating_q", "a minus b", 2, 3],
        ["same", "a minus b", 2, 0.75],
        ["side", "mean stimulus", 2, 0.25],
        ["side_b", "b", 1, 1],
    ]


def test_conditions_split_the_measures_and_participants_weigh_equally():
    parts = [("z", 1, (-1, 1)), ("y", 1, (-2, 2) * 3), ("z", nan, (-5, 5))]
    frame = pd.concat(localisation(noise).assign(participant=who, blur=blur) for who, blur, noise in parts)
    rows = describe(frame, by="blur").one_cue.query("cue == 'b'")
    assert rows[["participant", "condition"]].to_numpy().tolist() == [
        ["z", "blur=1"],
        ["z", "blur=NA"],
        ["y", "blur=1"],
    ]
    assert across_participants(rows, "sd")["sd"].tolist() == approx([(2**0.5 + 4.8**0.5) / 2, 50**0.5])


@pytest.mark.parametrize("code", [999, -99, 1000])
@pytest.mark.parametrize("filled", [["stim_a", "stim_b"], ["stim_a", "stim_b", "resp_a", "resp_b"]])
def test_a_code_for_an_absent_cue_is_refused_until_it_is_declared(code, filled):
    frame = localisation().fillna(dict.fromkeys(filled, code))
    with pytest.raises(InputError, match=f"row 60: stim_a is {code} on 10 trials.* add --absent {code}"):
        read_trials(frame)
    assert read_trials(frame, absent=code).table.equals(read_trials(localisation()).table)
    assert (read_trials(frame, values={"stim_a": {code: code}}).table["stim_a"] == code).sum() == 10


def sides(stimuli):
    return pd.DataFrame({"stim_a": np.repeat(stimuli, 10), "stim_b": stimuli[0], "side": 1})


def test_a_doubtful_code_gets_a_hint():
    counts = localisation().add(25).fillna(0)
    for frame, code in [(counts, 0), (sides([-16, 16, 99]), 99), (sides([-16, 16, 1000]), 1000)]:
        assert str(read_trials(frame)).endswith(f"add --absent {code}.")
    with pytest.raises(InputError, match="--absent 999"):
        read_trials(sides([-16, 16, 999]))


def test_honest_designs_have_no_codes():
    followed = sides([1, 2, 999]).assign(resp_a=lambda table: 0.9 * table["stim_a"])
    spaced = map(sides, ([1, 10, 100, 1000], [33, 66, 99], [0, 999], [-100, 0, 100, 1000]))
    for frame in [localisation(), followed, *spaced, sides([1, 2, 999]).drop(columns="side")]:
        assert "--absent" not in summarise(read_trials(frame))


def test_nearly_equal_disparities_are_one():
    def disparities(positions):
        frame = pd.DataFrame({"stim_a": 0, "stim_b": positions, "resp_a": 1})
        return describe(frame).bias["disparity"].tolist()

    assert disparities([6.4, 6.6, 13, 26]) == approx([6.5, 13, 26])
    assert disparities([20, 21, 22]) == [20, 21, 22]
    assert disparities([0.1, 0.2, 40]) == [0.1, 0.2, 40]


def test_no_compression_is_exactly_zero():
    frame = pd.DataFrame({"stim_a": [1, 2, 3] * 3, "resp_a": [1, 2, 3, 1.1, 2, 3, 1, 2, 3.1]})
    assert describe(frame).one_cue["compression"].tolist() == [0]


def test_the_ticks_of_bias_are_plain():
    frame = pd.DataFrame({"stim_a": 0, "stim_b": [1, 2], "resp_a": [0.19, -0.02]})
    figure = draw_measures(describe(frame))
    figure.draw_without_rendering()
    percents = [tick.get_text() for tick in figure.axes[0].get_yticklabels()]
    assert {"0%", "10%"} < set(percents)
    assert percents[0].startswith("−")
    assert not (figure.axes[0].get_xticks() % 1).any()


def noisy():
    return localisation(np.random.default_rng(2).normal(size=20))


@pytest.mark.parametrize(
    ("column", "value", "options", "reason"),
    [
        ("resp_b", 999, {}, "far from the other reports"),
        ("resp_b", 46, {"response_range": (-45, 45)}, "outside the range"),
        ("resp_b", 20, {}, "likely sign flip"),
        ("resp_b", 0, {}, "far from the stimuli"),
        ("stim_a", 999, {}, "far from the other stimuli"),
    ],
)
def test_a_slip_is_named_and_left_out_of_the_measures(column, value, options, reason):
    frame = noisy()
    frame.loc[3, column] = value  # both cues are at -20
    trials = read_trials(frame, **options)
    description = describe(trials)
    assert description.suspects.loc[:, "row":].to_numpy().tolist() == [[3, column, value, reason]]
    assert f"row 3 ({column} {value}, {reason})" in summarise(trials)
    assert description.overall_bias["bias"].tolist() == approx(
        describe(noisy()).overall_bias["bias"].tolist()
    )


def test_suspects_can_be_kept():
    frame = noisy()
    frame.loc[699, "resp_b"] = 999
    assert describe(frame).one_cue["sd"].iloc[1] < 2
    assert describe(frame, keep_suspects=True).one_cue["sd"].iloc[1] > 90


def test_summary():
    frame = pd.DataFrame(
        {"stim_a": [1, 2, 0] * 10, "stim_b": 2, "resp_a": [1, 7, 0] + [1, 2, 0] * 9, "block": 1}
    )
    assert summarise(read_trials(frame, absent=0, levels=[0, 1, 2])).splitlines() == [
        "Read 1 participant; cues a, b; 30 trials in 3 stimulus conditions; 20 answers in resp_a; "
        "reports on 3 levels (0 to 2); other columns block.",
        "Set aside: answers about an absent cue (10). "
        "Suspicious, but kept: row 1 (resp_a 7, not one of the levels).",
    ]
    assert summarise(read_trials(noisy())).endswith(
        "continuous.\nSet aside: nothing. No row looks suspicious."
    )


def test_summary_points_out_columns_that_look_like_participants_or_reports():
    summary = summarise(
        read_trials(pd.DataFrame({"participant": 1, "Subject ID": [1, 2], "stim_a": 1, "response_a": 1}))
    )
    assert "--column participant=subject_id" in summary
    assert "--column resp_a=response_a" in summary


def test_the_figure_shows_the_measures_and_takes_labels_as_plain_text():
    settings = dict(matplotlib.rcParams)
    frame = pd.concat(localisation().assign(same=1, price=price) for price in ("$\\oops{$", "free"))
    figure = draw_measures(describe(frame, by="price"))
    figure.savefig(io.BytesIO(), dpi=30)
    titles = ["Bias of a toward b", "Bias of b toward a", "One-cue precision", "Compression", "same"]
    assert [axes.get_title() for axes in figure.axes] == titles
    assert figure.axes[0].containers[0].lines[0].get_ydata().tolist() == approx([0.6] * 4)
    assert dict(matplotlib.rcParams) == settings


def test_a_design_has_a_description_and_an_empty_figure():
    description = describe(pd.DataFrame({"stim_a": [1, 2]}))
    assert "no answer columns" in description.summary
    assert not draw_measures(description).axes
