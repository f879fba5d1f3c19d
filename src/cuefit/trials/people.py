"""Whose trial each row is, and the signs that people have been pooled or split."""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from cuefit.errors import InputError
from cuefit.table.trials import Trials
from cuefit.trials.names import PERSON, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.wording import plural, shorten

PARTS = (  # of a file's name: what comes before the person, the person, and the mark after them
    re.compile(r"(.*/)?((?:s|sub|subj|subject|p|pp|vp|participant)[-_]?\d+)([-_ ]).+", re.IGNORECASE),
    re.compile(
        r"(.*/)?(.*?)([-_ ]|^|(?<=/))(?:block|run|session|sess|ses|day|part)[-_ ]?\d+.*", re.IGNORECASE
    ),
)
ALSO_OTHER_THINGS = {"id", "p", "s", "sn", "obs", "name"}
FEWEST_A_PERSON = 5
SLIP = 0.25  # of a person's rows, which a mistyped name has at most


def label_rows(raw: RawTable, fallback: str, from_path: Mapping[str, str], options: ReadOptions) -> None:
    """Add the path's columns and the participant. A file's own column wins, unless a pattern names it."""
    for name, value in from_path.items():
        stated = f"{{{name}}}" in (options.from_path or "").lower()
        if stated or not (raw.matches(name) or name in options.columns):
            raw.add(name, value)
    if options.participant_from:
        parts = [raw[raw.find(name)].texts() for name in options.participant_from]
        names = ["/".join(row) if all(row) else "" for row in zip(*parts, strict=True)]
        raw.add("participant", np.array(names, object))
    dropped = "participant" in map(tidy, options.drop)
    if "participant" not in options.columns and not raw.matches("participant"):
        raw.add("participant", fallback)
        dropped = True
    raw.named_by_file = dropped


def refuse_pooled_or_split(trials: Trials, named_by_file: bool, options: ReadOptions) -> None:
    doubts = [*_mistyped(trials)]
    if named_by_file:
        doubts += [*_other_columns(trials)] or _parts_of_one(trials)
    for column, doubt in doubts:
        if not options.confirms(column):
            raise InputError(f"{doubt} If the participants are right as they are, add --as-is {column}.")


def _other_columns(trials: Trials) -> Iterator[tuple[str, str]]:
    table = trials.table
    for name in filter(PERSON.fullmatch, of_kind(table, "condition")):
        pairs = table[["participant", name]].dropna()
        people, values = pairs["participant"].nunique(), pairs[name].nunique()
        if (pairings := len(pairs.drop_duplicates())) == people == values:
            continue
        changes = (pairs != pairs.shift()).any(axis="columns").sum()
        in_runs = changes == pairings and len(pairs) >= FEWEST_A_PERSON * pairings
        if in_runs or name not in ALSO_OTHER_THINGS:
            fault = "pooled" if pairings > people else "split"
            yield (
                name,
                f'{table.index[0][0]}: "{name}" looks like the participant, and has'
                f" {plural(values, 'value')}."
                f" Going by the files, there would be {plural(people, 'participant')}, so people would be"
                f" {fault}. Add --column participant={name}.",
            )


def _parts_of_one(trials: Trials) -> Iterator[tuple[str, str]]:
    whole: dict[tuple[str, str], str] = {}
    for name in trials.table["participant"].unique():
        match = PARTS[0].fullmatch(name) or PARTS[1].fullmatch(name)
        if match and (first := whole.setdefault((match[1], match[2]), name)) != name:
            lead = "".join(match[2].rpartition(match[3] or "/")[:2])
            yield (
                "participant",
                f'The files "{first}" and "{name}" look like parts of one person\'s trials, and would be two'
                " participants. Say where the name is, as in --from-path"
                f' "{lead}{{participant}}{match[3] or "/"}*".',
            )
            return


def _mistyped(trials: Trials) -> Iterator[tuple[str, str]]:
    people = trials.table["participant"]
    sizes, usual, slips = people.value_counts(sort=True), dict[str, str](), {}
    for name, size in zip(map(str, sizes.index), sizes, strict=True):
        # A remark follows the name after a space or a bracket.
        meant = usual.get(name.casefold()) or usual.get(re.split(r"[\s(?*]", name.casefold())[0])
        if meant and size <= SLIP * sizes[meant]:
            slips[name] = meant
        usual.setdefault(name.casefold(), name)
    if slips:
        first = list(slips.items())[:5]
        places = (
            f'{trials.place((people == name).argmax())}: "{shorten(name)}" may be "{meant}"'
            for name, meant in first
        )
        mapping = ",".join(f"{name}={meant}" for name, meant in first)
        yield "participant", f'{"; ".join(places)}. If so, add --values "participant:{mapping}".'
