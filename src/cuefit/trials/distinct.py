"""Merging identical trials."""

import numpy as np


def distinct_columns(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns of an array with no NaN, sorted, and which of them each column is.

    This is `np.unique(axis=1)`, which is slow on floats.
    """
    telling = values[(values != values[:, :1]).any(axis=1)]
    order = np.lexsort(telling[::-1]) if len(telling) else np.arange(values.shape[1])
    ordered = telling.take(order, axis=1)
    first = np.concatenate([[True], (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)])
    which = np.empty(len(order), int)
    which[order] = np.cumsum(first) - 1
    return values[:, order[first]], which
