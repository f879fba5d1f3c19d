"""Long runs: on a real Dask cluster on loopback, on one core, and resumed."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from common import DESIGN, NORMAL, normal_trials, person, wait_for

import cuefit as cf
from cuefit.analyses.recover import run as recover
from cuefit.observers import OBSERVERS
from cuefit.observers.fusion import Fusion
from cuefit.parallel import cluster

DASK = [sys.executable, "-m", "dask"]


@pytest.fixture
def dask(tmp_path, request):
    """The scheduler's address, and the processes of the scheduler and of two workers."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"tcp://127.0.0.1:{port}"
    local = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
    worker = ["worker", address, *local, "--nthreads=1", "--no-nanny", *getattr(request, "param", [])]
    with ExitStack() as stack:
        processes = []
        for number, command in enumerate([["scheduler", f"--port={port}", *local], worker, worker]):
            log = stack.enter_context((tmp_path / f"{number}.log").open("w"))
            processes.append(
                stack.enter_context(subprocess.Popen([*DASK, *command], stderr=log, cwd=tmp_path))
            )
            stack.callback(processes[-1].kill)
        wait_for(lambda: (tmp_path / "0.log").read_text().count("Register worker") == 2)
        yield address, processes


@pytest.mark.slow
def test_a_cluster_gives_the_serial_results_though_a_worker_is_killed(dask, tmp_path, monkeypatch):
    (address, processes), kept = dask, tmp_path / "kept"
    trials = pd.concat(person(seed, 3).assign(participant=seed) for seed in range(30))
    trials = pd.concat([trials, trials.head(1).assign(participant="brief")])
    with ThreadPoolExecutor(1) as aside:
        running = aside.submit(cf.fit, "fusion", trials, scheduler=address, checkpoint=kept)
        wait_for(lambda: running.done() or len(list(kept.glob("*.json"))) >= 4)
        processes[1].kill()
        assert len(list(kept.glob("*.json"))) < 25
        remote = running.result(timeout=120)
    pd.testing.assert_frame_equal(remote.table, cf.fit("fusion", trials, workers=1).table, check_exact=True)
    assert "Remove worker" in (tmp_path / "0.log").read_text()

    class Mine(Fusion):
        """It exists only in this process."""

    monkeypatch.setitem(OBSERVERS, "mine", Mine())
    own = cf.fit(NORMAL.replace(name="mine"), normal_trials(30), scheduler=address)
    assert own.records == cf.fit(NORMAL, normal_trials(30)).records

    with ThreadPoolExecutor(1) as aside:
        running = aside.submit(cf.recover, "fusion", DESIGN, people=500, scheduler=address, checkpoint=kept)
        wait_for(lambda: running.done() or len(list(kept.glob("*.json"))) >= 32)
        processes[0].kill()
        with pytest.raises(cf.InputError, match="gave up"):
            running.result(timeout=120)


@pytest.mark.slow
@pytest.mark.parametrize("dask", [["--memory-limit=60MB"]], indirect=True)
def test_workers_that_are_paused_for_memory_end_the_run(dask, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_A_LOOK", 0.3)
    with pytest.raises(cf.InputError, match="paused for lack of memory"):
        cf.fit(NORMAL, normal_trials(30), scheduler=dask[0])


def test_a_scheduler_that_is_not_there_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "nonsense://127.0.0.1"):
            with pytest.raises(cf.InputError, match="No Dask scheduler answers"):
                cf.fit(NORMAL, normal_trials(30), scheduler=address)


def test_a_recovery_study_goes_on_from_its_checkpoint(tmp_path, monkeypatch):
    def study(people, **options):
        return cf.recover(NORMAL, pd.DataFrame({"stim_x": [0.0]}), repeats=30, people=people, **options)

    whole, real, calls = study(5), recover.recover_one, []
    study(3, checkpoint=tmp_path)
    monkeypatch.setattr(recover, "recover_one", lambda *job: calls.append(job) or real(*job))
    assert (study(5, checkpoint=tmp_path).people, len(calls)) == (whole.people, 2)


@pytest.mark.slow
def test_the_commands_of_a_group_analysis(command, tmp_path):
    people = [
        normal_trials(40, 2 + seed, seed).table.assign(participant=seed, kind=seed % 2) for seed in range(4)
    ]
    pd.concat(people).to_csv(tmp_path / "trials.csv", index=False)
    model = "--model fusion --fix prior_sd=inf --fix prior_mean=0 --fix lapse=0"
    (tmp_path / "rivals.toml").write_text(
        'data = "trials.csv"\nall_models.params = {prior_sd = inf, prior_mean = 0, lapse = 0}\n'
        'fit.folds = 2\nmodels = [{name = "fusion"},'
        ' {name = "fusion", label = "one", params = {sigma_x = 1}}]'
    )

    def run(line):
        return command(f"{line} --no-figures").stdout

    assert "(random effects) by log evidence" in run("fit --config rivals.toml --evidence")
    assert "Families" in run("compare results --criterion cv --family free=fusion --out compared")
    assert cf.load(tmp_path / "compared").table["model"][0] == "fusion"
    assert "1: sigma_x − 0: sigma_x" in run(f"hierarchical trials.csv {model} --groups kind")
    run("recover results --people 2 --sizes 30,60 --truth sigma_x=4:5 --criterion bic")
    assert cf.load(tmp_path / "recovery").table["truth"].between(4, 5).all()


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs a way to choose cores")
def test_sampling_ends_on_one_core(tmp_path):
    """The sampler and the likelihood both need JAX's threads, of which there is then only one."""
    person(repeats=3).to_csv(tmp_path / "trials.csv", index=False)
    script = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    script += "; from cuefit.cli import main; main()"
    line = "sample trials.csv --model causal-matching --draws 50 --warmup 25 --simulations 0 --no-figures"
    command = [
        sys.executable,
        "-W",
        "error",
        "-c",
        script,
        *line.split(),
        "--prior",
        "p_common=uniform(0.6,0.7)",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=200, capture_output=True)
    assert cf.load(tmp_path / "samples").draws()["p_common"].between(0.6, 0.7).all()


@pytest.mark.slow
def test_a_learner_goes_through_every_analysis():
    """Held-out blocks are blanked and not dropped, so with nothing to fit the score has a closed form."""
    truth = {"mapping_sd": 3, "sigma_feedback": 6, "motor_sd": 2, "lapse": 0}
    design = pd.DataFrame({"trial": range(1, 61), "rotation": [0.0] * 10 + [30.0] * 50})
    table = pd.concat(
        cf.simulate(cf.Model("kalman", truth), design, seed).assign(participant=seed) for seed in range(3)
    )
    fixed, own = cf.Model("kalman", truth), table.head(60)
    blanked = [own.assign(reach=own["reach"].mask(own.index // 20 == block)) for block in range(3)]
    expected = sum(cf.loglik(fixed, own) - cf.loglik(fixed, rest) for rest in blanked)
    assert cf.fit(fixed, own, folds=3).record().cv_loglik == pytest.approx(expected)

    model = fixed.replace(params=truth | {"sigma_feedback": cf.Free(), "motor_sd": cf.Free()})
    usual, fits = cf.fit(model, own), cf.fit(model, own, intervals="bootstrap", resamples=100)
    ends = ["sigma_feedback_lo", "sigma_feedback_hi"]
    assert list(fits.table.loc[0, ends]) == pytest.approx(list(usual.table.loc[0, ends]), rel=0.2)
    samples = cf.sample(model, own, draws=100, simulations=20)
    assert samples.table["median"][0] == pytest.approx(usual.table["sigma_feedback"][0], rel=0.1)
    assert samples.checks["outside"].mean() < 0.3
    assert cf.hierarchical(model, table).table["mean"][0] == pytest.approx(6, rel=0.25)
    found = cf.recover(usual, people=3, sizes=[40, 200])
    assert not found.failures
    assert found.parameters.query("parameter == 'sigma_feedback'")["half_width"].is_monotonic_decreasing


@pytest.mark.parametrize(
    ("name", "column", "first"),
    [
        ("samples", "mean", 1.3617),
        ("hierarchy", "spread", 0.6383),
        ("comparison", "score", -83.7439),
        ("recovery", "estimate", 0.1474),
    ],
)
def test_stored_analyses_still_open(name, column, first, tmp_path):
    """The files are what the first release of each wrote. They are never rewritten."""
    file = Path(__file__).parent / f"stored/analyses-1/{name}.json"
    found = cf.load(file)
    assert found.table[column][0] == pytest.approx(first, abs=1e-3)
    assert str(found)
    (tmp_path / file.name).write_text(file.read_text().replace('"format_version":1', '"format_version":99'))
    with pytest.raises(cf.InputError, match="later cuefit"):
        cf.load(tmp_path)


@pytest.mark.parametrize("name", ["samples", "hierarchy", "comparison", "recovery"])
def test_stored_analyses_of_format_2_still_open_whole(name):
    """The files are what that format's first release wrote. They are never rewritten."""
    file = Path(__file__).parent / f"stored/analyses-2/{name}.json"
    found, stored = cf.load(file), json.loads(file.read_text(encoding="utf-8"))
    assert stored.keys() <= found.model_dump().keys()
    assert len(found.table) > 0
    assert str(found)
