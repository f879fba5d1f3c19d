"""Two lines on what was read, so that a misread shows before any fit."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from cuefit.table.scale import ResponseScale
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import answer_columns
from cuefit.trials.codes import find_codes
from cuefit.trials.names import PERSON, ROTATION, of_kind, subject_of
from cuefit.trials.reaching import REACH, is_reaching, reaching_doubts
from cuefit.trials.suspects import find_suspects
from cuefit.wording import for_terminal, listed, plural, shown, some

MOST_NAMED = 6
MOST_SUSPECTS_NAMED = 3
REPORT_WORDS = {"response", "report", "answer", "estimate", "res", "rsp", "resps", "reps"}


class ReadTrials(Trials):
    """Trials as a user gets them, which print as their summary."""

    def __str__(self) -> str:
        return for_terminal(summarise(self))


def summarise(trials: Trials, suspects: pd.DataFrame | None = None) -> str:
    """What was read; then what was set aside and what looks suspicious. Pass `suspects` if you have them."""
    table, answers = trials.table, list(answer_columns(trials.table))
    scales = [*dict.fromkeys(filter(None, map(report_scales, trials.by_participant.values())))]
    read = [
        plural(len(trials.by_participant), "participant"),
        *_stimuli(trials),
        f"angles with a period of {trials.period:g}" if trials.period else "",
        f"{plural(count_answers(trials), 'answer')} in {some(answers, MOST_NAMED)}"
        if answers
        else "no answer columns",
        f"reports {' or '.join(scales if len(scales) < 3 else [*scales[:2], 'others'])}" if scales else "",
        f"other columns {some(conditions, MOST_NAMED)}"
        if (conditions := of_kind(table, "condition"))
        else "",
    ]
    aside = ", ".join(f"{reason} ({count:,})" for reason, count in trials.set_aside.items())
    suspects = find_suspects(trials) if suspects is None else suspects
    doubts = f"Set aside: {aside or 'nothing'}. {_suspicious(trials, suspects)}."
    return f"Read {'; '.join(filter(None, read))}.\n{' '.join([doubts, *_overlooked(trials)])}"


def _stimuli(trials: Trials) -> list[str]:
    count = plural(trials.counts.sum(), "trial")
    if is_reaching(trials.table):
        return [
            f"reaching on {count}, {trials.table[ROTATION].isna().sum():,} with no rotation (error clamps)"
        ]
    return [
        f"cues {some(trials.signals, MOST_NAMED)}",
        f"{count} in {plural(count_stimuli(trials), 'stimulus condition')}",
    ]


def count_answers(trials: Trials) -> int:
    return int(
        trials.counts @ trials.table[list(answer_columns(trials.table))].notna().to_numpy(float).sum(axis=1)
    )


def count_stimuli(trials: Trials) -> int:
    """How many different combinations of stimuli were shown."""
    return int((~trials.table.duplicated(of_kind(trials.table, "stim", "test"))).sum())


def report_scales(own: Trials) -> str:
    """How one participant's reports will be scored: "continuous", or "on 4 levels (0 to 3)"."""
    reported = [name for name in of_kind(own.table, "resp") if not np.isnan(own.table[name].to_numpy()).all()]
    scales = (own.scale(subject_of(name)) for name in reported)
    return " and ".join(dict.fromkeys(map(_in_words, scales)))


def _in_words(scale: ResponseScale) -> str:
    levels = f"on {len(scale.levels)} levels ({scale.low:g} to {scale.high:g})"
    if scale.jitter:
        levels = f"clicked near {len(scale.levels)} levels ({shown(scale.low)} to {shown(scale.high)})"
    words = [levels if scale.levels else "continuous"]
    if scale.rounded:
        words.append(f"rounded to {shown(scale.width)}")
    if stops := [f"{stop:g}" for stop in scale.stops if np.isfinite(stop)]:
        words.append(f"cut off at {listed(stops)}")
    if scale.pile is not None:
        words.append(f"with a pile at {scale.pile:g}")
    return ", ".join(words)


def _overlooked(trials: Trials) -> Iterator[str]:
    """Hints about stimuli that look like codes, and columns that look like another kind."""
    table = trials.table
    for code in {code.value: code for code in find_codes(trials)}.values():  # each value once
        yield f"{code.finding}. If that means no stimulus, add --absent {code.value:.10g}."
    for name in of_kind(table, "condition"):
        prefix, _, signal = name.partition("_")
        if PERSON.fullmatch(name) and (table.groupby("participant")[name].nunique() > 1).any():
            yield f'If "{name}" tells people apart, add --column participant={name}.'
        elif prefix in REPORT_WORDS and signal in trials.signals and f"resp_{signal}" not in table:
            yield f'If "{name}" holds reports, add --column resp_{signal}={name}.'
    people = table["participant"].drop_duplicates()
    if (alike := people[people.str.casefold().duplicated(keep=False)]).size:
        yield f"The participants {some(list(alike))} differ only in letter case. --values can join them."
    if is_reaching(table) and REACH in table:
        yield from reaching_doubts(table)
    asked = {task.subject(name) for name, task in answer_columns(table).items() if task.suffix == "cue"}
    asked |= set(map(subject_of, of_kind(table, "test")))
    for signal in trials.signals if len(trials.signals) > 2 and asked else ():
        if signal not in asked and split_signals(trials.signals)[signal][1] == "":
            yield f'No answer is about "stim_{signal}". If it is no cue, add --column {signal}=stim_{signal}.'


def _suspicious(trials: Trials, suspects: pd.DataFrame) -> str:
    if suspects.empty:
        return "No row looks suspicious"
    # A slip is expected now and then; an impossible value is a fault in the file, so it is named first.
    slips = suspects["reason"].isin(["likely sign flip", "far from the stimuli"]).to_numpy()
    worst = suspects.iloc[np.argsort(slips, kind="stable")[:MOST_SUSPECTS_NAMED]]
    one_file = len(trials.table.index.unique(level=0)) == 1
    named = [
        f"{f'row {row}' if one_file else trials.place(position)} ({column} {value:g}, {reason})"
        for row, column, value, reason, position in worst.loc[:, "row":].itertuples(index=False)
    ]
    rest = len(suspects) - len(named)
    more = f"; {rest:,} more, which `cuefit describe` lists" if rest else ""
    return f"Suspicious, but kept: {'; '.join(named)}{more}"
