"""Time `read_trials` on a million-row file, against `pandas.read_csv` on the same file.

Run: ./dev python benchmarks/reading.py [ROWS]. The target is three times pandas' time, plus a second.
"""

import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from scipy.io import savemat

from cuefit import read_trials
from cuefit.trials.summary import summarise

REPEATS = 3


def make_trials(rows: int) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    table = pd.DataFrame(
        {"participant": np.arange(rows) * 100 // rows, "block": rng.choice(["near", "far"], rows)}
    )
    for cue, sd in {"visual": 2, "auditory": 8}.items():
        table[f"stim_{cue}"] = rng.choice([-24, -12, 0, 12, 24, np.nan], rows)
        table[f"resp_{cue}"] = (table[f"stim_{cue}"] + rng.normal(0, sd, rows)).round(4)
    return table.assign(same=rng.choice(["yes", "no"], rows))


def main(rows: int = 1_000_000) -> None:
    table = make_trials(rows)
    # By name: the table, how it is written, and what follows its last row.
    files = {
        "commas": (table, {}, ""),
        "semicolons, decimal commas": (table, {"sep": ";", "decimal": ","}, ""),
        "an empty row": (table, {}, ",,,,,,\n"),
        "a different note on every row": (table.assign(note=table.index.map("trial {}".format)), {}, ""),
    }
    print(f"{rows:,} rows, best of {REPEATS}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "trials.csv"
        for name, (frame, dialect, ending) in files.items():
            path.write_text(frame.to_csv(index=False, **dialect) + ending, newline="")
            trials = read_trials(path)
            jobs = (
                partial(pd.read_csv, path, **dialect),
                partial(read_trials, path),
                partial(summarise, trials),
            )
            plain, checked, summary = (min(timeit.repeat(job, number=1, repeat=REPEATS)) for job in jobs)
            print(
                f"{name}: pandas {plain:.2f} s, cuefit {checked:.2f} s, ratio {checked / plain:.1f}, "
                f"target {3 * plain + 1:.2f} s; the summary takes {summary:.2f} s more"
            )
        other_formats(table.assign(same=1.0 * (table["same"] == "yes")).drop(columns="block"), Path(folder))


def other_formats(table: pd.DataFrame, folder: Path) -> None:
    writers = {
        "vectors.mat": lambda frame, path: savemat(
            path, {name: cells.to_numpy() for name, cells in frame.items()}
        ),
        "structs.mat": lambda frame, path: savemat(path, {"trials": frame.to_records(index=False)}),
        "records.json": lambda frame, path: frame.to_json(path, orient="records"),
        "lines.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
        "spss.sav": pyreadstat.write_sav,
        "arrow.parquet": pd.DataFrame.to_parquet,
    }
    for name, write in writers.items():
        times = []
        for size in (len(table) // 100, len(table) // 10):
            write(table.head(size), folder / name)
            best = min(timeit.repeat(partial(read_trials, folder / name), number=1, repeat=2))
            times.append(f"{size:,} rows {best:.2f} s")
        print(f"{name}: {', '.join(times)}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
