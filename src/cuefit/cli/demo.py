"""`cuefit demo`: the main job on a small simulated group."""

from functools import partial
from pathlib import Path

import cuefit as cf
from cuefit.cli.running import Out, Overwrite, Run
from cuefit.cli.screen import say, say_read

TRIALS = "trials.csv"


def demo(out: Out = Path("cuefit-demo"), overwrite: Overwrite = False) -> None:
    """Simulate three people who localise flashes and sounds, then give them the checked analysis."""
    from cuefit.demo import GROUP, MODEL, SHARED, simulated_group
    from cuefit.output import check_folder, save_table

    for name in (cf.Fits.FILE, TRIALS):
        check_folder(out, overwrite=overwrite, marker=name)
    say(f"Simulating {MODEL}, with {' and '.join(f'{name} {x}' for name, x in SHARED.items())}")
    for person, own in GROUP.items():
        say(f"  {person}: {', '.join(f'{name} {x}' for name, x in own.items())}")
    say("")
    table = simulated_group()
    say_read(trials := cf.read_trials(table))
    Run(overwrite).and_save(partial(cf.analyse, trials), cf.Fits, out)
    save_table(table, out / TRIALS, overwrite)
    say(f"To try the options on the same trials, see `cuefit fit --help` and {out / TRIALS}.")
