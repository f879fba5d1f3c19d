"""Nothing is lost or leaked, and no process is left behind."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from common import NORMAL, normal_trials, wait_for
from filelock import FileLock
from typer.testing import CliRunner

import cuefit as cf
from cuefit.cli import app
from cuefit.explorer.recipes import command_line

FIT = ["fit", "trials.csv", "--model", "fusion", "--fix", "prior_sd=inf", "--no-figures"]
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks at processes in /proc")


def group(size):
    tables = (normal_trials(40, seed=seed).table.assign(participant=f"p{seed}") for seed in range(size))
    return pd.concat(tables, ignore_index=True)


@pytest.fixture(autouse=True)
def _here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    group(2).to_csv("trials.csv", index=False)


def python(*arguments, **variables):
    return subprocess.run([sys.executable, *arguments], capture_output=True, env=os.environ | variables)


def test_results_hold_no_folder_and_nobody_who_was_left_out(tmp_path):
    table = group(3).replace("p2", "A Name")
    table.loc[0, "resp_x"] = 30
    (folder := tmp_path / "secret place").mkdir()
    table.to_csv(folder / "a.csv", index=False)
    trials = cf.read_trials(folder / "a.csv", where="participant!=A Name")
    cf.analyse(trials, cf.Model("fusion", {"prior_sd": 1e3})).save("out/fits", figures=False)
    cf.hierarchical(NORMAL, trials).save("out/pooled", figures=False)
    words = ["describe", str(folder / "a.csv"), "--where", "participant!=A Name", "--out", "out/read"]
    assert CliRunner().invoke(app, words).exit_code == 0
    saved = "".join(file.read_text("latin-1") for file in Path("out").rglob("*.*"))
    assert "a.csv, row 2" in saved
    assert not re.search("secret place|A Name", saved)


def test_overwriting_replaces_only_what_cuefit_wrote():
    cf.fit(NORMAL, group(2)).save("out")
    for name in ("figures/curves-for-paper.png", "states.csv"):
        Path("out", name).write_text("mine")
    cf.fit(NORMAL, group(1)).save("out", overwrite=True)
    assert {file.name for file in Path("out/figures").iterdir()} == {
        "curves-for-paper.png",
        "distributions-p0.png",
    }
    reaches = pd.DataFrame({"rotation": [0, 10] * 20, "reach": normal_trials(40).table["resp_x"].to_numpy()})
    with pytest.raises(cf.InputError, match=r"states\.csv\" is not from cuefit"):
        cf.fit("kalman", reaches).save("out", overwrite=True)
    assert Path("out/states.csv").read_text() == "mine"


def test_a_list_of_files_cannot_reach_outside_its_folder():
    (fits := cf.fit(NORMAL, group(1))).save("out", figures=False)
    stored = json.loads(Path("out/results.json").read_text())
    Path("out/results.json").write_text(json.dumps(stored | {"files": [*stored["files"], "../trials.csv"]}))
    fits.save("out", overwrite=True, figures=False)
    assert Path("trials.csv").exists()


@pytest.mark.parametrize(
    "damage", [lambda numbers: numbers.pop("resp_x"), lambda numbers: numbers["resp_x"].pop()]
)
def test_damaged_results_are_called_so(damage):
    stored = json.loads(cf.fit(NORMAL, group(1)).model_dump_json())
    damage(stored["trials"]["numbers"])
    Path("results.json").write_text(json.dumps(stored))
    with pytest.raises(cf.InputError, match="is damaged"):
        cf.load(".")


def test_a_second_run_to_one_folder_is_refused_at_the_start():
    with FileLock(".results.unfinished/lock"):
        Path(".results.unfinished/kept.json").touch()
        assert "Another run is writing" in str(CliRunner().invoke(app, FIT).exception)
        assert Path(".results.unfinished/kept.json").exists()
    assert CliRunner().invoke(app, FIT).exit_code == 0
    assert sorted(map(str, Path().iterdir())) == ["results", "trials.csv"]


def test_a_checkpoint_that_cannot_be_written_gives_one_message(monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_text", full)
    with pytest.raises(cf.InputError, match=r"cannot be kept .* No space left"):
        cf.fit(NORMAL, group(2), checkpoint="kept")


@pytest.mark.slow
def test_what_a_killed_save_leaves_is_cleaned_up():
    script = "import os, cuefit as cf; cf.Report.write = lambda *_: os._exit(9);"
    script += "from cuefit.cli import main; main()"
    assert python("-c", script, *FIT).returncode == 9
    assert list(Path().glob(".writing-*/fits.csv"))
    assert CliRunner().invoke(app, FIT).exit_code == 0
    assert sorted(map(str, Path().iterdir())) == ["results", "trials.csv"]


def workers_of(parent):
    """Those of a run that has begun to keep fits."""
    wait_for(lambda: any(Path(".results.unfinished").glob("*.json")))
    children = " ".join(
        file.read_text() for file in Path(f"/proc/{parent.pid}/task").glob("*/children")
    ).split()
    return [int(pid) for pid in children if b"popen_loky" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.fixture
def long_run():
    group(300).to_csv("trials.csv", index=False)
    command = [sys.executable, "-m", "cuefit", *FIT, "--workers", "2"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as run:
        yield run
        run.kill()


@on_linux
@pytest.mark.slow
def test_workers_end_with_a_parent_that_is_killed(long_run):
    workers = workers_of(long_run)
    assert len(workers) == 2
    long_run.kill()
    deadline = time.monotonic() + 20
    wait_for(lambda: not any(map(is_alive, workers)) or time.monotonic() > deadline)
    assert not any(map(is_alive, workers))


@on_linux
@pytest.mark.slow
def test_the_jobs_of_a_killed_worker_are_tried_again(long_run):
    os.kill(workers_of(long_run)[0], signal.SIGKILL)
    assert long_run.wait(200) == 0
    assert cf.load("results").table["loglik"].count() == 300


@pytest.mark.slow
def test_a_cache_entry_that_is_cut_short_is_replaced():
    def run():
        return python("-m", "cuefit", *FIT, "--overwrite", JAX_COMPILATION_CACHE_DIR="cache")

    run()
    entry = max(Path("cache").iterdir(), key=lambda file: file.stat().st_size)
    entry.write_bytes(entry.read_bytes()[:100])
    again = run()
    assert (again.returncode, again.stderr) == (0, b"")
    assert entry.stat().st_size > 100


@pytest.mark.slow
def test_output_in_a_windows_code_page_and_a_jax_without_its_private_client():
    script = (
        "import jaxlib.xla_client, jax, cuefit as cf; jax.devices(); del jaxlib.xla_client.make_cpu_client;"
        " print(cf.fit(['fusion', cf.Model('fusion', label='Ω')], 'trials.csv'))"
    )
    library = python("-c", script, PYTHONIOENCODING="cp1252")
    command = python("-m", "cuefit", *FIT, "--model", "segregation", PYTHONIOENCODING="cp1252")
    for done in (library, command):
        assert b"dBIC" in done.stdout, done.stderr
        assert b"by -BIC/2" in done.stdout


def test_commands_are_quoted_as_every_shell_takes_them():
    assert command_line(["--where", "block!=1,2", "my file.csv"]) == '--where "block!=1,2" "my file.csv"'
    assert command_line(["$(x).csv"]) == "'$(x).csv'"
    root = Path(__file__).parents[1]
    for page in [root / "README.md", *root.glob("docs/*.md"), *root.glob("examples/*.toml")]:
        assert not re.search(r"--[\w-]+ '", page.read_text(encoding="utf-8")), page
