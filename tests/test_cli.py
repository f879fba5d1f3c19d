"""The product as a user runs it."""

import os
import re
import signal
import subprocess
import sys
import time

import pandas as pd
import pytest
from common import DESIGN, person

import cuefit as cf

CUEFIT = [sys.executable, "-W", "error", "-m", "cuefit"]


@pytest.fixture
def run(tmp_path):
    person().assign(block=lambda table: table.index % 2).to_csv(tmp_path / "trials.csv", index=False)

    def run(line, status=0):
        done = subprocess.run([*CUEFIT, *line.split()], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done

    return run


@pytest.mark.slow
def test_demo(run, tmp_path, monkeypatch):
    monkeypatch.setenv("XLA_FLAGS", "")  # compiled as for users, which so long a run repays
    assert re.search(r"best first.*\n.*\n +causal-matching .* 3 of 3", run("demo").stdout)
    assert len(cf.load(tmp_path / "cuefit-demo").table) == 15
    assert len(list((tmp_path / "cuefit-demo/figures").iterdir())) == 3


@pytest.mark.slow
def test_options_and_config_give_the_librarys_fit(run, command, tmp_path):
    params = {"prior_mean": 0, "sigma_visual": cf.Free(0.5, 9, by="block"), "p_common": 0.5}
    trials = cf.read_trials(tmp_path / "trials.csv", response_range=(-45, 45))
    expected = cf.fit(cf.Model("causal-matching", params), trials, starts=3).table
    (tmp_path / "analysis.toml").write_text(
        'data = "trials.csv"\nread.response_range = [-45, 45]\nfit.starts = 3\n'
        '[[models]]\nname = "causal-matching"\n'
        'params = {prior_mean = 0, p_common = 0.5, sigma_visual = {low = 0.5, high = 9, by = "block"}}'
    )
    printed = run(
        "fit trials.csv --out typed --model causal-matching --range -45 45 --starts 3"
        " --fix prior_mean=0 --fix p_common=0.5 --free sigma_visual=0.5:9 --by sigma_visual=block"
    ).stdout
    command("fit --config analysis.toml --out written")
    assert printed.startswith("Read 1 participant")
    for folder in ("typed", "written"):
        pd.testing.assert_frame_equal(cf.load(tmp_path / folder).table, expected)
    (refusal,) = run("fit trials.csv --out typed", status=2).stderr.splitlines()
    assert "--overwrite" in refusal


@pytest.mark.slow
def test_simulate_predict_and_optimality(command, tmp_path):
    model = "--model fusion --fix sigma_v=3 --fix sigma_a=4 --fix prior_sd=inf"
    model += " --stim v=-4,-1,1,4 --stim a=-4,-1,1,4"
    command(f"simulate {model} --ask side --repeats 50 --participants 2 --out sides.csv")
    assert pd.read_csv(tmp_path / "sides.csv").groupby("participant")["side"].count().tolist() == [1200, 1200]
    command(f"simulate {model} --out sides.csv", status=2)
    command(f"predict {model} --ask side --out predicted.csv")
    assert pd.read_csv(tmp_path / "predicted.csv").loc[0, ["sd_v", "p_side"]].tolist() == pytest.approx(
        [2.4, 0.0478], abs=1e-4
    )
    assert "weight observed" in command("optimality sides.csv --out classic").stdout
    assert (tmp_path / "classic/optimality.png").exists()


def test_models_lists_observers_and_parameters(command):
    assert "causal[-RULE]" in command("models").stdout
    assert re.search(r"p_common +free", command("models causal-matching").stdout)


@pytest.mark.usefixtures("run")
@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("demo --out .", "trials.csv"),
        ("fit nothing.csv", "nothing.csv"),
        ("fit trials.csv --fix p_common=1.5", "p_common"),
        ("fit trials.csv --fix sigma_visaul=2", 'Did you mean "sigma_visual"'),
        ("fit trials.csv --free lapse=0.5", "LO:HI"),
        ("fit trials.csv --fix lapse=0 --free lapse", "twice"),
        ("fit trials.csv --reports both", "reports"),
        ("fit trials.csv --out trials.csv", "not a folder"),
        ("simulate trials.csv --model fusion", "needs a value"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(command, tmp_path, line, message):
    errors = command(line, status=2).stderr
    assert message in errors
    assert len(errors.splitlines()) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["trials.csv"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX pipes")
@pytest.mark.usefixtures("run")
def test_a_reader_that_has_gone_costs_no_results(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = "fit trials.csv --model causal-matching --no-figures"
    done = subprocess.run([*CUEFIT, *line.split()], cwd=tmp_path, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
    assert len(cf.load(tmp_path / "results").table) == 1


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
def test_ctrl_c_keeps_finished_fits(run, tmp_path):
    group = pd.concat(DESIGN.assign(participant=number) for number in range(30))
    cf.simulate(cf.fit("causal", person()).fitted_model(), group, 0, repeats=30).to_csv(
        tmp_path / "group.csv", index=False
    )
    line, kept = "fit group.csv --model causal --no-figures", tmp_path / ".results.unfinished"
    with _started(line, tmp_path) as process:
        while not list(kept.glob("*.json")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"run the same command" in process.stderr.read()
    assert process.returncode == 130
    assert not (tmp_path / "results").exists()
    # Mark one kept fit, to see that it is taken and not made again.
    file = next(kept.glob("*.json"))
    file.write_text(re.sub(r'"loglik":[^,]+', '"loglik":-1.0', file.read_text()))
    run(line)
    table = cf.load(tmp_path / "results").table
    assert (len(table), sum(table["loglik"] == -1)) == (30, 1)
    assert not kept.exists()


def _started(line, folder):
    # A shell's background jobs ignore Ctrl-C, and their children would inherit that.
    restore = "signal.signal(signal.SIGINT, signal.default_int_handler)"
    start = f"import signal, cuefit.cli; {restore}; cuefit.cli.main()"
    command = [sys.executable, "-c", start, *line.split()]
    return subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)


def python(code, folder):
    (folder / "script.py").write_text(code, encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.usefixtures("run")
def test_little_is_imported_before_it_is_needed_and_the_library_leaves_jax_alone(tmp_path):
    python(
        "import sys, cuefit.cli\n"
        "assert not {'jax', 'pandas', 'numpy'} & set(sys.modules)\n"
        "cuefit.cli.app(['describe', 'trials.csv'], standalone_mode=False)\n"
        "assert not {'jax', 'scipy', 'matplotlib'} & set(sys.modules)\n"
        "import jax, cuefit as cf\n"
        "before = dict(jax.config.values)\n"
        "cf.predict(cf.Model('fusion', {'sigma_x': 1, 'prior_sd': 1}), cf.factorial({'x': [0]}))\n"
        "cf.fit('fusion', 'trials.csv').save('results', figures=False)\n"
        "assert 'matplotlib' not in sys.modules\n"
        "assert dict(jax.config.values) == before and jax.numpy.ones(1).dtype == 'float32'",
        tmp_path,
    )


@pytest.mark.slow
def test_a_users_observer_works_on_the_command_line(run, tmp_path, examples):
    recipe = (examples / "leaky.py").read_text(encoding="utf-8")
    (tmp_path / "leaky.py").write_text(recipe, encoding="utf-8")
    assert "leak_sd" in run("fit trials.csv --plugin leaky.py --model leaky-matching").stdout
    assert cf.load(tmp_path / "results").table.loc[0, "k"] == 7  # it opens without the observer, too
