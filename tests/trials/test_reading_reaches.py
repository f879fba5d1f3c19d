"""Reaches, as laboratories code them."""

import numpy as np
import pandas as pd
import pytest

import cuefit as cf


def reaches(size=30):
    """A learner who meets a rotation, and then an error clamp."""
    rotation = np.repeat([0, size, np.nan], [20, 60, 10])
    learned = np.concatenate([np.zeros(20), 1 - 0.9 ** np.arange(70)])
    reach = np.random.default_rng(0).normal(-size * learned, 3).round(1)
    return pd.DataFrame({"trial": range(90), "rotation": rotation, "reach": reach})


def angles(table):
    return cf.read_trials(table).table[["rotation", "resp_reach"]].to_numpy()


@pytest.mark.parametrize("size", [30, -30, 60])
@pytest.mark.parametrize("columns", [["reach"], ["rotation"], ["reach", "rotation"]])
def test_angles_from_0_to_360_are_read_as_signed(size, columns):
    signed = reaches(size)
    coded = signed.assign(**{name: signed[name] % 360 for name in columns})
    np.testing.assert_allclose(angles(coded), signed[["rotation", "reach"]], atol=1e-9)
    changed = (signed[columns] < 0).to_numpy().sum()
    assert (f"360° from angles above 180° ({changed})" in cf.describe(coded).summary) == (changed > 0)


def test_each_participant_is_judged_alone_and_a_code_is_no_angle():
    signed = pd.concat([reaches().assign(participant=name) for name in "ab"], ignore_index=True)
    signed.loc[[5, 100], "reach"] = 999, 350
    coded = signed.copy()
    coded.loc[6:89, "reach"] %= 360
    coded.loc[:4, "reach"] %= 360
    np.testing.assert_allclose(angles(coded), signed[["rotation", "reach"]], atol=1e-9)


@pytest.mark.parametrize("size", [30, -30])
def test_tenths_of_a_degree_are_left_alone(size):
    table = (reaches(size) * 10)[25:]
    np.testing.assert_array_equal(angles(table), table[["rotation", "reach"]])


def test_directions_in_place_of_deviations_are_pointed_out():
    table = reaches()
    for targets in (90, np.arange(90) % 8 * 45):
        assert "not a direction" in cf.describe(table.assign(reach=(table["reach"] + targets) % 360)).summary
    assert "not a direction" not in cf.describe(table).summary
