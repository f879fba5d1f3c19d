"""Quasi-random points: the Kronecker sequence of the generalised golden ratio (Roberts 2018).

SciPy's sequences are in scipy.stats, whose import would slow a quick `cuefit fit` by over a tenth.
"""

import numpy as np


def golden_steps(dimensions: int) -> np.ndarray:
    """Return steps whose multiples, modulo 1, fill a cube evenly.

    They are the inverse powers of the root of x**(dimensions + 1) = x + 1.
    """
    root = np.roots([1, *[0] * (dimensions - 1), -1, -1]).real.max()
    return np.asarray(root ** -np.arange(1.0, dimensions + 1))
