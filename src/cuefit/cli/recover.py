"""`cuefit recover`: whether a design can tell parameters and models apart."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cuefit.cli import modelling as options
from cuefit.cli.reading import with_reading_options
from cuefit.cli.running import Figures, Out, Scheduler, Seed, Workers, run_and_save, typed
from cuefit.cli.simulate import Ask, Design, Stim, read_design
from cuefit.errors import InputError


@with_reading_options
def recover(
    reading: dict[str, Any],
    design: Design = None,
    stim: Stim = None,
    fits: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Take the models, estimates and trials of a fit.")
    ] = None,
    model: options.Models = None,
    truth: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE|LO:HI", help="A true value, or its range.")
    ] = None,
    people: Annotated[int | None, typer.Option(metavar="N", help="From each model; 40 if not given.")] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="How many times each row is run.")] = 1,
    sizes: Annotated[str | None, typer.Option(metavar="N,N,...", help="Numbers of trials to try.")] = None,
    precision: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=WIDTH", help="Find the trials for an interval of ±WIDTH."),
    ] = None,
    correct: Annotated[
        float | None, typer.Option(metavar="RATE", help="Find the trials for this rate of correct choice.")
    ] = None,
    ask: Ask = None,
    criterion: Annotated[
        str | None, typer.Option(metavar="bic|aic|cv|evidence", help="What chooses the model.")
    ] = None,
    true_reports: Annotated[
        str | None,
        typer.Option(metavar="separate|joint", help="How to simulate, if not as the models score."),
    ] = None,
    out: Out = Path("recovery"),
    overwrite: options.Overwrite = False,
    config: options.ConfigFile = None,
    plugin: options.Plugins = None,
    fix: options.Fix = None,
    free: options.Freed = None,
    by: options.By = None,
    reports: options.Reports = None,
    log_scale: options.LogScale = False,
    judged_cue: options.JudgedCue = None,
    reset: options.Reset = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    figures: Figures = True,
) -> None:
    """Simulate people and fit them, for a planned design or from existing fits."""
    from cuefit.results.fits import Fits
    from cuefit.results.load import load
    from cuefit.results.recover import recover
    from cuefit.results.recovery import Recovery

    plan = options.config_at(config)
    if design and not fits and (design / "results.json").exists():
        design, fits = None, design
    trials = read_design(design, stim, plan, reading) if design or stim or not fits else None
    changes = options.overrides(
        fix, free, reports=reports, log_scale=log_scale, judged_cue=judged_cue, reset=reset
    )
    if fits:
        if not isinstance(source := load(fits), Fits):
            raise InputError(f'"{fits}" holds no results of `cuefit fit`.')
        if model or fix or free or by or config or reports or log_scale or judged_cue or reset:
            raise InputError("Saved fits bring their own models. Leave out the options that describe one.")
    else:
        assert trials is not None
        source = plan.build_models(trials, model or (), changes, options.by_columns(by))
    truths = _assigned("--truth", truth, "NAME=VALUE or NAME=LO:HI", 2)
    job = partial(
        recover,
        source,
        trials,
        truth={name: (ends[0], ends[-1]) for name, ends in truths.items()},
        repeats=repeats,
        sizes=_numbers("--sizes", sizes, ",", 100, "100,200,400") if sizes else (),
        precision={
            name: width for name, (width,) in _assigned("--precision", precision, "NAME=WIDTH", 1).items()
        },
        correct=correct,
        tasks=ask or (),
        criterion=criterion,
        effort=None if fits else plan.fit,
        workers=workers,
        scheduler=scheduler,
        **typed(people=people, seed=seed, true_reports=true_reports),
    )
    run_and_save(job, Recovery, out, overwrite, figures)


def _assigned(option: str, texts: list[str] | None, form: str, most: int) -> dict[str, list[Any]]:
    pairs = (options.assignment(option, text, form) for text in texts or ())
    return {name: _numbers(option, given, ":", most, form) for name, given in pairs}


def _numbers(option: str, text: str, separator: str, most: int, form: str) -> list[Any]:
    try:
        return [float(part) for part in text.split(separator, most - 1)]
    except ValueError:
        raise InputError(f'{option} "{text}": write {option} {form}, with numbers.') from None
