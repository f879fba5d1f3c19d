"""The tests compile with less optimisation than users do (see conftest.py), which must change no result."""

import os
import subprocess
import sys

import numpy as np
import pytest
from common import A8, DESIGN
from learners import ONE_STATE, reaches

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.optimize.objective import Objective


def scores():
    """Log probabilities and gradients from a plain program, one with barriers, and a loop over trials."""
    three_cues = cf.factorial({"visual": [0, 5], "auditory": [-3], "tactile": [2]}, alone=False)
    for name, truth, design in [
        ("causal-averaging", A8, DESIGN),
        ("causal-matching", A8 | {"sigma_tactile": 3}, three_cues),
        ("kalman", ONE_STATE, reaches(60)),
    ]:
        table = cf.simulate(cf.Model(name, truth), design, 0, repeats=4)
        objective = Objective(Binding(cf.Model(name), cf.read_trials(table), fitting=True))
        yield from map(np.ravel, objective.scores(objective.binding.space.starts(2), 2))


@pytest.mark.slow
def test_code_that_is_compiled_as_for_users_gives_the_same_scores(tmp_path):
    command = [sys.executable, "-W", "error", __file__, tmp_path / "scores.npy"]
    subprocess.run(command, env=os.environ | {"XLA_FLAGS": ""}, check=True)
    assert np.load(tmp_path / "scores.npy") == pytest.approx(np.concatenate([*scores()]), rel=1e-8, abs=1e-8)


if __name__ == "__main__":
    np.save(sys.argv[1], np.concatenate([*scores()]))
