"""`cuefit simulate` and `cuefit predict`: what a model does on a design."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cuefit as cf
from cuefit.cli.inputs import Ask, Design, Stim, read_design
from cuefit.cli.running import Overwrite
from cuefit.cli.screen import say
from cuefit.options.modelling import FixedModels, OneModel, Reports
from cuefit.options.reading import Reading

if TYPE_CHECKING:
    import pandas as pd

OutFile = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Where to write; else the screen.")]


def simulate(
    *,
    design: Design = None,
    stim: Stim = None,
    model: OneModel = None,
    modelling: FixedModels,
    reports: Reports = None,
    out: OutFile = None,
    overwrite: Overwrite = False,
    repeats: Annotated[int, typer.Option(metavar="N", help="How many times each row is run.")] = 1,
    participants: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=100_000, help="How many people run the design.")
    ] = None,
    ask: Ask = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same trials.")] = 1,
    reading: Reading,
) -> None:
    """Simulate trials from a model whose parameters are fixed."""
    from cuefit.trials.designs import for_group

    trials = read_design(design, stim, modelling.plan, reading)
    chosen = modelling.one(trials, model, reports=reports)
    trials = for_group(trials, participants) if participants else trials
    _write(cf.simulate(chosen, trials, seed, tasks=ask or (), repeats=repeats), out, overwrite)


def predict(
    *,
    design: Design = None,
    stim: Stim = None,
    model: OneModel = None,
    modelling: FixedModels,
    out: OutFile = None,
    overwrite: Overwrite = False,
    ask: Ask = None,
    reading: Reading,
) -> None:
    """Predict mean percepts and chances of each answer from a model whose parameters are fixed."""

    trials = read_design(design, stim, modelling.plan, reading)
    _write(cf.predict(modelling.one(trials, model), trials, tasks=ask or ()), out, overwrite)


def _write(table: "pd.DataFrame", out: Path | None, overwrite: bool) -> None:
    from cuefit.output import csv_text, save_table

    if out:
        save_table(table, out, overwrite)
        say(f"Wrote {len(table):,} rows to {out}.")
    else:
        say(csv_text(table), end="")
