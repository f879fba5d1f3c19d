"""Published results, recomputed from the models. Each is one function, and one line in `ENTRIES`."""

from collections.abc import Callable

from cuefit.errors import unknown
from cuefit.gallery import body, integration, learning, touch
from cuefit.gallery.entry import Entry

ENTRIES: dict[str, Callable[[], Entry]] = {
    "fusion": integration.fusion,
    "coupling": integration.coupling,
    "breakdown": integration.breakdown,
    "adaptation": learning.adaptation,
    "remapping": learning.remapping,
    "rubber-hand": body.hand,
    "ventriloquism": touch.ventriloquism,
    "aftereffect": touch.aftereffect,
    "dissociations": body.dissociations,
    "table-a8": touch.table_a8,
}


def reproduce(name: str) -> Entry:
    """Recompute one published result.

    Parameters
    ----------
    name : str
        The name of a result in the gallery.

    Returns
    -------
    Entry
        It has a `figure`, and a `table` of published beside obtained values.

    Examples
    --------
    >>> print(cf.reproduce("rubber-hand"))
    """
    if name not in ENTRIES:
        raise unknown("result", name, ENTRIES)
    return ENTRIES[name]()
