"""The `cuefit` command. Each command imports the library when it runs, which keeps `--help` quick."""

import gc
import sys
import traceback

import typer

from cuefit.cli import (
    changed,
    compare,
    demo,
    describe,
    explore,
    fit,
    hierarchical,
    models,
    optimality,
    recover,
    reproduce,
    sample,
    simulate,
)
from cuefit.cli.screen import complain
from cuefit.errors import InputError
from cuefit.options.groups import with_groups

app = typer.Typer(
    help="Simulate, fit and compare Bayesian models of multisensory perception.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    fit.fit,
    sample.sample,
    hierarchical.hierarchical,
    compare.compare,
    recover.recover,
    describe.describe,
    simulate.simulate,
    simulate.predict,
    optimality.optimality,
    changed.changed,
    explore.explore,
    reproduce.reproduce,
    models.models,
    demo.demo,
):
    app.command()(with_groups(command))


def main() -> None:
    # Loading JAX makes a great many lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    try:
        app()
    except InputError as error:
        complain(f"cuefit: {error}")
        sys.exit(2)
    except Exception:
        complain(f"{traceback.format_exc()}cuefit: this is a fault in cuefit itself.")
        sys.exit(3)  # Python's own 1 would say that results were saved
    finally:
        gc.freeze()
