"""A whole posterior from cuefit, against three point estimates from bcitoolbox 0.3.0, for table A.8.

./dev --extra benchmark python benchmarks/sampling.py
"""

import secrets
import tempfile
from pathlib import Path

from people import table_a8
from speed import peer_seconds, run_command

import cuefit as cf


def main():
    table = table_a8(seed := secrets.randbits(30))
    with tempfile.TemporaryDirectory() as folder:
        table.to_csv(Path(folder) / "trials.csv", index=False)
        took, megabytes = run_command(folder, "sample", "trials.csv", "--model=causal-matching")
        found = cf.load(Path(folder) / "samples").diagnostics.iloc[0]
    peer = peer_seconds(table)
    print(f"Seed {seed}. bcitoolbox: {peer:.0f} s.")
    print(
        f"cuefit sample, first run ever: {took:.1f} s, {megabytes:.0f} MB, {peer / took:.2f} times as fast."
    )
    print("R-hat {rhat:.4f}, effective sample size {ess:.0f}, {divergences} divergences.".format(**found))


if __name__ == "__main__":
    main()
