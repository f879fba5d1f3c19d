"""Every use of JAX's private parts has a fallback that gives the same numbers."""

import sys

import numpy as np
import pandas as pd
import percept_oracle
import pytest

import cuefit as cf
from cuefit.engines import compiled, xla
from cuefit.observers import OBSERVERS

PRIVATE = ["jaxlib.xla_client", "jax.extend.mlir", "jax.experimental.xla_metadata", "jax.extend.core"]


@pytest.fixture
def take_away(monkeypatch):
    def forget():
        xla.device.cache_clear()
        compiled._program.cache_clear()

    def remove():
        forget()
        for module in PRIVATE:
            monkeypatch.setitem(sys.modules, module, None)
        monkeypatch.setitem(xla.OPTIONS, "xla_no_such_option", True)

    yield remove
    forget()


def test_a_learner_and_a_large_program_need_none_of_them(take_away):
    reaches = pd.DataFrame({"rotation": [0, 20, 20, 20], "reach": [0.5, -1, -6, -9]})
    learner = cf.Model("kalman", {"mapping_sd": 2, "sigma_feedback": 3, "motor_sd": 1.5})
    cues = pd.DataFrame({"stim_a": 0, "stim_b": 2, "stim_c": -1, "resp_a": [0.3, 1.4, -0.8]})
    fusion = cf.Model("fusion", {"sigma_a": 1, "sigma_b": 2, "sigma_c": 3, "prior_sd": np.inf})
    jobs = [(learner, reaches), (fusion, cues)]
    usual, own = [cf.loglik(*job) for job in jobs], xla.device()
    take_away()
    assert [cf.loglik(*job) for job in jobs] == pytest.approx(usual, rel=1e-12)
    assert xla.device() is not own


def test_only_a_percept_with_a_comparison_is_then_refused(take_away, monkeypatch):
    for name in ("window", "cubic"):
        monkeypatch.setitem(OBSERVERS, name, percept_oracle.observer(name))
    params = {"sigma_visual": 2, "sigma_auditory": 5, "width": 3, "lapse": 0}
    table = pd.DataFrame({"stim_visual": 0, "stim_auditory": 2, "resp_auditory": [0.3, 1.4, -0.8]})
    take_away()
    expected = percept_oracle.loglik("cubic", params, table, (-9, 9))
    assert cf.loglik(cf.Model("cubic", params), table) == pytest.approx(expected, abs=0.01)
    with pytest.raises(cf.InputError, match="cannot integrate a comparison"):
        cf.loglik(cf.Model("window", params), table)
