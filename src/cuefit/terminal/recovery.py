"""How well parameters and models came back."""

from collections.abc import Iterator

from cuefit.results.recovery import RecoveryData
from cuefit.terminal.layout import aligned, tabulated


def recovery_summary(recovery: RecoveryData) -> str:
    return "\n\n".join(_sections(recovery))


def _sections(recovery: RecoveryData) -> Iterator[str]:
    size, count = recovery.sizes[-1], recovery.study.people
    parameters = recovery.parameters
    if len(parameters):
        yield tabulated(
            f"Parameter recovery at {size:,} trials, over {count} people from each model",
            parameters[parameters["trials"] == size].drop(columns="trials"),
            correlation=".2f",
            coverage=".0%",
            determined=".0%",
        )
    for each in recovery.sizes if len(recovery.models) > 1 else ():
        shares = recovery.confusion.loc[[each]]
        rows = [[true, *(f"{share:.0%}" for share in row)] for (_, true), *row in shares.itertuples()]
        title = f"The model chosen by {recovery.meaning}, at {each:,} trials"
        yield aligned(title, [["true model", *shares.columns], *rows])
    if len(needed := recovery.trials_needed):
        yield tabulated("Trials needed (for a parameter, the half-width of its 95% interval)", needed)
    notes = [
        f"{len(recovery.failures)} could not be fitted, and are left out. {each}"
        for each in recovery.failures[:1]
    ]
    if unsettled := sum(not person.converged for person in recovery.people):
        notes.append(f"A search did not converge for {unsettled} of the {len(recovery.people)} people.")
    if notes:
        yield aligned("Diagnostics", [[note] for note in notes])
