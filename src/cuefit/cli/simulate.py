"""`cuefit simulate`: a file of trials from a model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cuefit.cli.modelling import (
    ConfigFile,
    Fix,
    JudgedCue,
    LogScale,
    Overwrite,
    Plugins,
    Reports,
    Reset,
    assignment,
    config_at,
    overrides,
)
from cuefit.cli.reading import with_reading_options
from cuefit.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from cuefit.config import Config
    from cuefit.model import Model
    from cuefit.trials.table import Trials

Design = Annotated[Path | None, typer.Argument(help="A file of stim_<cue> and condition columns.")]
Stim = Annotated[
    list[str] | None,
    typer.Option(metavar="CUE=A,B,...", help="In place of a file: all combinations, and each cue alone."),
]
OneModel = Annotated[str | None, typer.Option(metavar="NAME", help="The model, or its label in the config.")]
Ask = Annotated[
    list[str] | None, typer.Option(metavar="TASK", help="A task or answer column: same, side_visual, ...")
]
OutFile = Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Where to write; else the screen.")]


@with_reading_options
def simulate(
    reading: dict[str, Any],
    design: Design = None,
    stim: Stim = None,
    model: OneModel = None,
    fix: Fix = None,
    config: ConfigFile = None,
    plugin: Plugins = None,
    out: OutFile = None,
    overwrite: Overwrite = False,
    repeats: Annotated[int, typer.Option(metavar="N", help="How many times each row is run.")] = 1,
    participants: Annotated[
        int | None, typer.Option(metavar="N", min=1, max=100_000, help="How many people run the design.")
    ] = None,
    ask: Ask = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same trials.")] = 1,
    reports: Reports = None,
    log_scale: LogScale = False,
    judged_cue: JudgedCue = None,
    reset: Reset = None,
) -> None:
    """Simulate trials from a model whose parameters are fixed."""
    from cuefit.inference.simulate import simulate
    from cuefit.trials.designs import for_group

    options = {"reports": reports, "log_scale": log_scale, "judged_cue": judged_cue, "reset": reset}
    chosen, trials = _model_and_design(design, stim, reading, config, model, fix, options)
    trials = for_group(trials, participants) if participants else trials
    _write(simulate(chosen, trials, seed, tasks=ask or (), repeats=repeats), out, overwrite)


@with_reading_options
def predict(
    reading: dict[str, Any],
    design: Design = None,
    stim: Stim = None,
    model: OneModel = None,
    fix: Fix = None,
    config: ConfigFile = None,
    plugin: Plugins = None,
    out: OutFile = None,
    overwrite: Overwrite = False,
    ask: Ask = None,
    log_scale: LogScale = False,
    judged_cue: JudgedCue = None,
    reset: Reset = None,
) -> None:
    """Predict mean percepts and chances of each answer from a model whose parameters are fixed."""
    from cuefit.inference.predict import predict

    options = {"log_scale": log_scale, "judged_cue": judged_cue, "reset": reset}
    chosen, trials = _model_and_design(design, stim, reading, config, model, fix, options)
    _write(predict(chosen, trials, tasks=ask or ()), out, overwrite)


def _model_and_design(
    design: Path | None,
    stim: list[str] | None,
    reading: dict[str, Any],
    config: Path | None,
    model: str | None,
    fix: list[str] | None,
    options: dict[str, Any],
) -> tuple["Model", "Trials"]:
    from cuefit.likelihood.compiled import keep_compilations

    keep_compilations()
    plan = config_at(config)
    trials = read_design(design, stim, plan, reading)
    return plan.build_models(trials, only_model(model, plan), overrides(fix, None, **options))[0], trials


def only_model(model: str | None, plan: "Config") -> list[str]:
    """The names for `build_models`, where it must build one."""
    if not model and len(plan.models) != 1:
        raise InputError("Name one model, as in --model causal-matching. `cuefit models` lists them.")
    return [model] if model else []


def read_design(
    design: Path | None, stim: list[str] | None, plan: "Config", reading: dict[str, Any]
) -> "Trials":
    from cuefit.trials.designs import factorial
    from cuefit.trials.read import read_trials

    if bool(design) == bool(stim):
        raise InputError(
            "Give either a design file or stimuli, as in --stim visual=-10,0,10 --stim auditory=0."
        )
    if len(stimuli := dict(map(_stimuli, stim or ()))) < len(stim or ()):
        raise InputError("--stim names a cue twice. List all its values once.")
    return read_trials(design or factorial(stimuli), **plan.reading(reading))


def _stimuli(text: str) -> tuple[str, list[float]]:
    cue, values = assignment("--stim", text, "CUE=A,B,...")
    try:
        return cue, [float(value) for value in values.split(",")]
    except ValueError:
        raise InputError(f'--stim "{text}": list numbers, as in --stim {cue}=-10,0,10.') from None


def _write(table: "pd.DataFrame", out: Path | None, overwrite: bool) -> None:
    import sys

    from cuefit.output import save_table, write_csv

    if out is None:
        write_csv(table, sys.stdout)
        return
    save_table(table, out, overwrite)
    print(f"Wrote {len(table):,} rows to {out}.")
