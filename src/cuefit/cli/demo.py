"""`cuefit demo`: the main job on a small simulated group."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cuefit.cli.fit import fit_and_save
from cuefit.cli.modelling import Overwrite

if TYPE_CHECKING:
    import pandas as pd

TRIALS = "trials.csv"
POSITIONS = (-24, -12, 0, 12, 24)
OWN = ("p_common", "sigma_visual", "sigma_auditory")
GROUP = {
    "p1": (0.5, 2.0, 5.0),
    "p2": (0.7, 1.5, 7.0),
    "p3": (0.35, 2.5, 6.0),
}


def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path("cuefit-demo"),
    overwrite: Overwrite = False,
) -> None:
    """Simulate three people who localise flashes and sounds, then fit and rank five models."""
    from cuefit import Model, read_trials
    from cuefit.likelihood.compiled import keep_compilations
    from cuefit.model import DEFAULT_MODELS
    from cuefit.output import check_folder, save_table
    from cuefit.results.store import RESULTS

    for name in (RESULTS, TRIALS):
        check_folder(out, overwrite=overwrite, marker=name)
    keep_compilations()
    print("Simulating causal-matching, with prior_sd 15 and lapse 0.01")
    for person, values in GROUP.items():
        print(f"  {person}: {', '.join(f'{name} {x:g}' for name, x in zip(OWN, values, strict=True))}")
    print()
    table = simulated_group()
    fit_and_save(list(map(Model, DEFAULT_MODELS)), read_trials(table), out, overwrite, figures=True)
    save_table(table, out / TRIALS, overwrite)
    print(f"To try the options on the same trials, see `cuefit fit --help` and {out / TRIALS}.")


def simulated_group() -> "pd.DataFrame":
    import pandas as pd

    from cuefit import Model, factorial, simulate

    design, tables = factorial({"visual": POSITIONS, "auditory": POSITIONS}), []
    for seed, (person, values) in enumerate(GROUP.items()):
        model = Model(
            "causal-matching", dict(zip(OWN, values, strict=True)) | {"prior_sd": 15, "lapse": 0.01}
        )
        tables.append(simulate(model, design.assign(participant=person), seed, repeats=30).round(2))
    return pd.concat(tables, ignore_index=True)
