"""A whole posterior from cuefit, against three point estimates from bcitoolbox 0.3.0, for table A.8.

./dev --extra benchmark python benchmarks/sampling.py
"""

import os
import secrets
import tempfile
from pathlib import Path

from peer import bcitoolbox_fit
from people import RULES, table_a8
from timing import in_process, seconds

import cuefit as cf


def main():
    table = table_a8(seed := secrets.randbits(30))
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder, "trials.csv"), Path(folder, "samples")
        table.to_csv(file, index=False)
        os.environ["JAX_COMPILATION_CACHE_DIR"] = str(Path(folder, "cache"))  # so that it starts cold
        _, took, memory = in_process(
            ["-m", "cuefit", "sample", file, "--model=causal-matching", "--out", out]
        )
        found = cf.load(out).diagnostics.iloc[0]
    peer = seconds(bcitoolbox_fit, RULES, table)
    print(f"Seed {seed}. bcitoolbox: {peer:.0f} s.")
    print(f"cuefit sample, first run ever: {took:.1f} s, {memory} MB, {peer / took:.2f} times as fast.")
    print("R-hat {rhat:.4f}, effective sample size {ess:.0f}, {divergences} divergences.".format(**found))


if __name__ == "__main__":
    main()
