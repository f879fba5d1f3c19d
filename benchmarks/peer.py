"""One fit by an experiment's peer, in a process that has no cuefit. It prints the seconds and the estimates.

It is given a file, which holds a pickled function and its arguments.
"""

import json
import pickle
import sys
from pathlib import Path
from time import perf_counter

RENAMED = {"mu_prior": "prior_mean", "sigma_prior": "prior_sd"}


def bcitoolbox_fit(models, table):
    """Each model at the toolbox's defaults. Returns the first one's estimates, under cuefit's names."""
    import bcitoolbox

    stimulus, response = {}, {}
    for column in table:
        kind, _, signal = column.partition("_")
        cue, _, dimension = signal.partition("_")
        if kind in ("stim", "resp"):
            (stimulus if kind == "stim" else response).setdefault(cue, {})[dimension or "x"] = column
    if "same" in table:  # bcitoolbox takes a unity answer as a dimension with no stimulus
        response["visual"]["unity"] = "same"
    dimensions = list(dict.fromkeys(name for columns in response.values() for name in columns))
    data, fits = bcitoolbox.Data.from_frame(table, stimulus, response, dimensions), []
    for name in models:
        model = bcitoolbox.Model.from_data(data, strategy=name.partition("-")[2] or "averaging")
        if name in ("fusion", "segregation"):
            model.fix("p_common", float(name == "fusion"))
        fits.append(model.fit(data).free_values)
    found = {}
    for name, value in fits[0].items():
        for theirs, ours in RENAMED.items():
            name = name.replace(theirs, ours)
        found[name if "t" in dimensions else name.removesuffix("_x")] = value
    return {name: value for name, value in found.items() if not name.endswith("_unity")}


if __name__ == "__main__":
    function, *arguments = pickle.loads(Path(sys.argv[1]).read_bytes())
    if getattr(function, "__name__", "") == "bcitoolbox_fit":
        import bcitoolbox  # noqa: F401  (before the clock starts)
    start = perf_counter()
    estimates = function(*arguments)
    print(json.dumps([perf_counter() - start, estimates]))
