"""`cuefit optimality`: the classic test of optimal fusion."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cuefit.cli.modelling import ConfigFile, Data, LogScale, Overwrite, config_at, read_data
from cuefit.cli.reading import with_reading_options

TABLE = "optimality.csv"


@with_reading_options
def optimality(
    reading: dict[str, Any],
    data: Data = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Test each level apart.")] = None,
    log_scale: LogScale = False,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path("results"),
    overwrite: Overwrite = False,
    config: ConfigFile = None,
) -> None:
    """Compare two-cue thresholds and weights with those that one-cue trials predict."""
    from cuefit.inference.diagnostics import shown
    from cuefit.likelihood.compiled import keep_compilations
    from cuefit.output import check_folder, staged_folder, write_csv
    from cuefit.results.optimality import optimal_fusion
    from cuefit.results.text import aligned
    from cuefit.trials.summary import summarise

    plan = config_at(config)
    trials = read_data(data, plan, reading)
    check_folder(out, overwrite=overwrite, marker=TABLE)
    keep_compilations()
    print(summarise(trials), end="\n\n", flush=True)
    test = optimal_fusion(trials, by=by or (), log_scale=log_scale or bool(plan.all_models.log_scale))
    medians = test.table.pivot_table("value", "measure", "condition", "median", sort=False)
    rows = [[str(measure), *map(shown, values)] for measure, values in medians.iterrows()]
    print(aligned(f"Medians across participants; weights are of {test.cues[0]}", [["", *medians], *rows]))
    if doubtful := (~test.table["determined"]).sum():
        print(f"\n{doubtful} of {len(test.table)} values are not determined by the data; {TABLE} marks them.")
    if test.left_out:
        print("\n" + aligned("Left out", [[reason] for reason in test.left_out]))
    with staged_folder(out, overwrite=overwrite, marker=TABLE) as folder:
        write_csv(test.table, folder / TABLE)
        test.figure().savefig(folder / "optimality.png")
    print(f"\nSaved {TABLE}, with each participant's 95% intervals, and optimality.png in {out}.")
