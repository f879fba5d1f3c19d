"""`cuefit demo`: the main job on a small simulated group."""

from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.fit import fit_and_save
from cuefit.cli.modelling import Overwrite

TRIALS = "trials.csv"
POSITIONS = (-24, -12, 0, 12, 24)
GROUP = {  # p_common, sigma_visual, sigma_auditory
    "p1": (0.5, 2.0, 5.0),
    "p2": (0.7, 1.5, 7.0),
    "p3": (0.35, 2.5, 6.0),
}


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path("cuefit-demo"),
    overwrite: Overwrite = False,
) -> None:
    """Simulate three people who localise flashes and sounds, then fit and rank five models."""
    import pandas as pd

    from cuefit import Model, factorial, read_trials, simulate
    from cuefit.likelihood.compiled import keep_compilations
    from cuefit.model import DEFAULT_MODELS
    from cuefit.output import check_folder, save_table
    from cuefit.results.store import RESULTS

    for name in (RESULTS, TRIALS):
        check_folder(out, overwrite=overwrite, marker=name)
    keep_compilations()
    design, tables = factorial({"visual": POSITIONS, "auditory": POSITIONS}), []
    print("Simulating causal-matching, with prior_sd 15 and lapse 0.01")
    for seed, (person, values) in enumerate(GROUP.items()):
        own = dict(zip(["p_common", "sigma_visual", "sigma_auditory"], values, strict=True))
        print(f"  {person}: {', '.join(f'{name} {value:g}' for name, value in own.items())}")
        model = Model("causal-matching", own | {"prior_sd": 15, "lapse": 0.01})
        tables.append(simulate(model, design.assign(participant=person), seed, repeats=30).round(2))
    print()
    table = pd.concat(tables, ignore_index=True)
    fit_and_save(list(map(Model, DEFAULT_MODELS)), read_trials(table), out, overwrite, figures=True)
    save_table(table, out / TRIALS, overwrite)
    print(f"To try the options on the same trials, see `cuefit fit --help` and {out / TRIALS}.")
