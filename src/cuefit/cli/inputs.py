"""Where a command's trials or design come from."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import cuefit as cf
from cuefit.errors import InputError
from cuefit.options.modelling import assignment
from cuefit.options.reading import Reading

if TYPE_CHECKING:
    from cuefit.config import Config
    from cuefit.table.trials import Trials

Data = Annotated[list[Path] | None, typer.Argument(help="Trial files, or folders of them.")]
Design = Annotated[Path | None, typer.Argument(help="A file of stim_<cue> and condition columns.")]
Stim = Annotated[
    list[str] | None,
    typer.Option(metavar="CUE=A,B,...", help="In place of a file: all combinations, and each cue alone."),
]
Ask = Annotated[
    list[str] | None, typer.Option(metavar="TASK", help="A task or answer column: same, side_visual, ...")
]


def read_data(data: list[Path] | None, plan: "Config | None", reading: Reading) -> "Trials":
    """The trials, read with the config's options and those that were typed."""

    if not (files := data or (plan and plan.data)):
        raise InputError("Name a file of trials, as in: cuefit fit trials.csv")
    return cf.read_trials(files, **(plan.reading(reading) if plan else reading))


def read_design(design: Path | None, stim: list[str] | None, plan: "Config", reading: Reading) -> "Trials":

    if bool(design) == bool(stim):
        raise InputError(
            "Give either a design file or stimuli, as in --stim visual=-10,0,10 --stim auditory=0."
        )
    if len(stimuli := dict(map(_stimuli, stim or ()))) < len(stim or ()):
        raise InputError("--stim names a cue twice. List all its values once.")
    return cf.read_trials(design or cf.factorial(stimuli), **plan.reading(reading))


def _stimuli(text: str) -> tuple[str, list[float]]:
    cue, values = assignment("--stim", text, "CUE=A,B,...")
    try:
        return cue, [float(value) for value in values.split(",")]
    except ValueError:
        raise InputError(f'--stim "{text}": list numbers, as in --stim {cue}=-10,0,10.') from None
