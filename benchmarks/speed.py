"""Every family of observer and every task, through the library and the command line, beside a peer.

    ./dev --extra benchmark python benchmarks/speed.py [EXPERIMENT ...] [--real FILE] [--patience RATIO]

Trials are simulated afresh on each run, at a usual size and at ten times it. It prints the tables of
docs/speed.md, and takes about 40 minutes. Nothing else should run meanwhile.
"""

import argparse
import json
import os
import pickle
import secrets
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path
from statistics import median

import pandas as pd
from experiments import EXPERIMENTS
from peer import bcitoolbox_fit
from timing import in_process, seconds, table

import cuefit as cf

HERE = Path(__file__).parent
MAIN_JOB, SIZES, DATA_SETS = "causal", (1, 10), 5
LEAST_PATIENCE = 60  # seconds


def off_truth(experiment, estimates):
    """The median error of the estimates, as a share of the truth."""
    errors = [abs(estimates[name] / x - 1) for name, x in experiment.truth.items() if x and name != "lapse"]
    return f"{median(errors):.1%}"


def peer_run(experiment, file, limit=None):
    trials = pd.read_csv(file)
    job = (experiment.monte_carlo, trials, experiment.truth, experiment.fixed)
    job = job if experiment.monte_carlo else (bcitoolbox_fit, experiment.models, trials)
    with tempfile.NamedTemporaryFile() as pickled:
        Path(pickled.name).write_bytes(pickle.dumps(job))
        return in_process([HERE / "peer.py", pickled.name], limit)


def beside_peer(name, file, took, fit, patience):
    """The peer's time and memory, the ratio, the error of its estimates, and how much worse they fit."""
    experiment, limit = EXPERIMENTS[name], max(LEAST_PATIENCE, patience * took)
    run = peer_run(experiment, file, None if name == MAIN_JOB else limit)
    if not run:
        return [f"over {limit:.0f} s", "", f"over {limit / took:.0f}×", "", ""]
    theirs, estimates = json.loads(run.output)
    ours = {key: estimate.value for key, estimate in fit.estimates.items() if key == "lapse"}
    lower = fit.loglik - cf.loglik(experiment.observer(ours | estimates), file)
    ratio = f"{theirs / took:.0f}×"
    return [f"{theirs:.3g} s", run.memory, ratio, off_truth(experiment, estimates), f"{lower:.1f}"]


def config(models):
    def params(model):
        settings = {name: "{}" if isinstance(x, cf.Free) else x for name, x in model.params.items()}
        return ", ".join(f'"{name}" = {setting}' for name, setting in settings.items())

    return "".join(f'[[models]]\nname = "{each.name}"\nparams = {{ {params(each)} }}\n' for each in models)


def command(*arguments):
    return in_process(["-m", "cuefit", *arguments, "--overwrite"])


def measure(name, seed, patience):
    """Rows of the three tables: the fit beside its peer, the rest of the library, and the commands."""
    experiment, models = EXPERIMENTS[name], EXPERIMENTS[name].to_fit()
    Path("fit.toml").write_text(config(models))
    Path("truth.toml").write_text(config([experiment.observer()]))
    asked = [f"--ask={task}" for task in experiment.asks]
    asked += [f"--levels={','.join(map(str, experiment.levels))}"] if experiment.levels else []
    for times in SIZES:
        design, first = experiment.rows(seed, times), times == SIZES[0]
        sets = [experiment.simulate(design, seed + n) for n in range(DATA_SETS)]
        design.to_csv("design.csv", index=False)
        sets[0].to_csv("trials.csv", index=False)
        jobs = [
            ["fit", "trials.csv", "--config=fit.toml", "--out=results"],
            ["simulate", "design.csv", "--config=truth.toml", "--out=out.csv", *asked],
            ["predict", "design.csv", "--config=truth.toml", "--out=out.csv"],
        ]
        cold, *_ = [f"{command(*job).seconds:.1f}" if first else "" for job in jobs]  # these compile
        warm = [command(*job) for job in jobs]
        commands = [f"{run.seconds:.1f}" for run in warm]

        fits = cf.fit(models, sets[0], progress=False)  # this compiles
        took = median(seconds(cf.fit, models, each, progress=False) for each in sets)
        others = [
            (experiment.simulate, design, seed),
            (cf.predict, experiment.observer(), design),
            (lambda fits=fits: cf.Report(fits).save("report.html", overwrite=True),),
        ]
        rest = [min(seconds(*job) for _ in range(1 + first)) for job in others]

        fit, label = fits.records[0], [name if first else "", f"{len(design):,}"]
        estimates = {key: estimate.value for key, estimate in fit.estimates.items()}
        theirs, memory, ratio, off, lower = beside_peer(name, "trials.csv", took, fit, patience)
        described = (
            [experiment.task, "NumPy" if experiment.monte_carlo else "bcitoolbox"] if first else ["", ""]
        )
        yield (
            [*label, *described, f"{took:.2g} s", theirs, ratio],
            [*label, f"{fit.diagnostics.quadrature_error:.2f}", off_truth(experiment, estimates), off, lower],
            [*label, *(f"{x:.2g}" for x in rest), cold, *commands, warm[0].memory, memory],
        )


def real(file):
    models, trials = EXPERIMENTS[MAIN_JOB].to_fit(), pd.read_csv(file)
    took = median(seconds(cf.fit, models, trials, progress=False) for _ in range(DATA_SETS))
    theirs, _ = json.loads(peer_run(EXPERIMENTS[MAIN_JOB], file).output)
    times = [f"{took:.2g} s", f"{theirs:.3g} s", f"{theirs / took:.0f}×"]
    return [file.parent.name, f"{len(trials):,}", "estimate", "bcitoolbox", *times]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", help=f"any of {', '.join(EXPERIMENTS)}; all by default")
    parser.add_argument("--real", type=lambda name: Path(name).resolve(), help="real trials to fit as well")
    parser.add_argument("--patience", type=float, default=50, help="stop a peer that is this much slower")
    parser.add_argument("--seed", type=int, default=secrets.randbits(30))
    options, rows = parser.parse_args(), []
    print(f"Seed {options.seed}\n", flush=True)
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    if not options.names:
        subprocess.run([sys.executable, HERE / "scaling.py", str(options.seed)], check=True)
    for name in options.names or EXPERIMENTS:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path(folder, "cache"))  # for the commands
            for row in measure(name, options.seed, options.patience):
                rows.append(row)
                print(*row, file=sys.stderr, flush=True)
    speed, accuracy, rest = map(list, zip(*rows, strict=True))
    speed += [real(options.real)] if options.real else []
    table(["experiment", "trials", "task", "peer", "cuefit", "the peer", "ratio"], speed)
    table(
        ["experiment", "trials", "error, nats", "off the truth", "the peer", "the peer's loss, nats"],
        accuracy,
    )
    library, commands = ["`simulate`", "`predict`", "report"], ["fit", "simulate", "predict"]
    commands = ["first `cuefit fit`", *(f"`cuefit {name}`" for name in commands)]
    table(["experiment", "trials", *library, *commands, "MB", "the peer's MB"], rest)


if __name__ == "__main__":
    main()
