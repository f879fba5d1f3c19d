"""A config for a file whose columns cuefit does not know. It is a guess, for the user to confirm."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from cuefit.tasks import answer_columns
from cuefit.tasks.order import Order
from cuefit.trials.codes import NINES
from cuefit.trials.names import PERSON, tidy
from cuefit.trials.raw import Column, RawTable
from cuefit.trials.screens import TRIAL_NUMBER
from cuefit.trials.spelling import NOTHING
from cuefit.wording import printable

MOST_ROWS, MOST_WORDS = 20_000, 3
CUES = {
    "visual": "v|vis|visual|vision|light|flash(es)?|seen?|led|disc|dot",
    "auditory": "a|aud|audio|auditory|sound|beeps?|heard?|tone|speaker",
    "tactile": "tac|tact|tactile|touch|taps?",
    "haptic": "h|hap|haptic",
    "vestibular": "vest|vestibular",
    "asynchrony": "soa|asynchrony|async|delay|lag",
}
ANSWER = (
    "r|resp|response|answer|report(ed)?|estimate|judge?ment|choice|key|keys|pointer|click|seen|heard|rating"
)
LOGGED = "rt|time|onset|started|stopped|duration|latency|corr|correct|index|this|block|session|run|age|y|z"
PRACTICE = "practice|training|warm_?up|demo"


@dataclass(frozen=True)
class Candidate:
    label: str
    words: list[str]  # of its name
    numbers: np.ndarray
    texts: pd.Series  # its cells that are words

    @classmethod
    def of(cls, column: Column) -> "Candidate":
        numbers, is_word = column.parse(dict.fromkeys(NOTHING, np.nan))
        words = tidy(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column.label)).split("_")
        return cls(column.label, words, numbers, pd.Series(column.texts()).where(is_word))

    def says(self, pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in self.words)

    @property
    def cue(self) -> str | None:
        return next((cue for cue, pattern in CUES.items() if self.says(pattern)), None)

    @property
    def is_numeric(self) -> bool:
        return bool(np.isfinite(self.numbers).sum() >= self.texts.count()) and len(self.values) > 1

    @property
    def values(self) -> np.ndarray:
        """The distinct numbers, without any code such as 999."""
        distinct = np.unique(self.numbers[np.isfinite(self.numbers)])
        return (
            distinct[[not NINES.fullmatch(f"{x:.10g}") or abs(x) < 500 for x in distinct]]
            if distinct.size
            else distinct
        )

    @property
    def measured(self) -> pd.Series:
        return pd.Series(self.numbers).where(np.isin(self.numbers, self.values))


def proposal(raw: RawTable) -> str:
    """Text to follow a refusal, or none if no column looks like a stimulus."""
    head = replace(raw, cells=raw.cells.head(MOST_ROWS))
    columns = [Candidate.of(head[name]) for name in raw.labels if not name.startswith("added ")]
    names: dict[str, str] = {}
    for role, pattern in (("participant", PERSON), ("trial", TRIAL_NUMBER)):
        for column in (column for column in columns if pattern.fullmatch(tidy(column.label))):
            names.setdefault(role, column.label)
    rest = [each for each in columns if each.label not in names.values() and not each.says(LOGGED)]
    if not (read := _long(rest) or _wide(rest)):
        return ""
    read |= {"where": list(_rules(columns)), "columns": names | read.get("columns", {})}
    text = tomli_w.dumps({"read": {key: value for key, value in read.items() if value}})
    return (
        "\n\nThis config is a guess from the columns' names and values. Check each line, above all which cue"
        " each answer is about. Then save it as analysis.toml, and add --config analysis.toml.\n\n"
        + "\n".join(map(printable, text.splitlines()))
    )


def _long(columns: list[Candidate]) -> dict[str, Any]:
    """The options for a table with a row for each trial."""
    most = 3 if any(each.cue == "asynchrony" for each in columns) else 2  # words for an answer
    answers = [
        each
        for each in columns
        if each.says(ANSWER) and (each.is_numeric or 2 <= each.texts.nunique() <= most)
    ]
    if not (
        stimuli := _stimuli([each for each in columns if each.is_numeric and not each.says(ANSWER)], answers)
    ):
        return {}
    names = {f"stim_{cue}": each.label for cue, each in stimuli.items()}
    read: dict[str, Any] = {"columns": names, "values": {}}
    for answer in answers:
        if len(answers) == 1 and not answer.cue and answer.is_numeric and (tasks := _tasks(columns, stimuli)):
            read |= {"response_column": answer.label, **tasks}
        elif (role := _role(answer, stimuli)) not in names:
            names[role] = answer.label
            read["values"] |= _coding(role, answer, stimuli)
    for stimulus in stimuli.values():
        for code in np.setdiff1d(stimulus.numbers[np.isfinite(stimulus.numbers)], stimulus.values):
            read["absent"] = float(code)
    words = {
        word for each in [*stimuli.values(), *answers] if each.is_numeric for word in each.texts.dropna()
    }
    return read | {"missing": sorted(words)[:MOST_WORDS]}


def _wide(columns: list[Candidate]) -> dict[str, Any]:
    """The options for a table whose columns' names differ only in a number."""
    alike: dict[str, list[Candidate]] = {}
    for column in (
        column for column in columns if column.is_numeric and not column.label.startswith("column_")
    ):
        cue = "asynchrony" if column.label.lower().endswith("ms") else column.cue or "level"
        alike.setdefault(re.sub(r"-?\d+", f"{{stim_{cue}}}", column.label, count=1), []).append(column)
    wide = {}
    for pattern, own in alike.items():
        if len(own) > 1 and "{" in pattern:
            kind = "same" if all({*each.values} <= {0, 1} for each in own) else "rating"
            wide[f"{kind}_{tidy(pattern.partition('{')[0]) or 'answer'}"] = pattern
    return {"wide": wide} if wide else {}


def _stimuli(numeric: list[Candidate], answers: list[Candidate]) -> dict[str, Candidate]:
    """Columns that name a cue; or else the two that the answers follow best, under their own names."""

    def pull(column: Candidate) -> float:
        return max((abs(_correlation(column.measured, _scored(answer))) for answer in answers), default=0)

    ranked, by_cue = sorted(numeric, key=pull, reverse=True), dict[str, Candidate]()
    for column in (column for column in ranked if column.cue):
        by_cue.setdefault(str(column.cue), column)
    if not by_cue:
        by_cue = {tidy(column.label).replace("_", ""): column for column in ranked[:2] if pull(column) > 0.3}
    return dict(
        sorted(by_cue.items(), key=lambda item: [each.label for each in numeric].index(item[1].label))
    )


def _scored(answer: Candidate) -> pd.Series:
    """Two words count as 0 and 1, in the order of the alphabet."""
    if answer.is_numeric:
        return answer.measured
    return pd.Series(answer.texts == answer.texts.dropna().max(), dtype=float).where(answer.texts.notna())


def _correlation(x: pd.Series, y: pd.Series) -> float:
    return float(np.nan_to_num(pd.concat([x, y], axis="columns").corr().to_numpy()[0, 1]))


def _conflict(stimuli: dict[str, Candidate]) -> pd.Series:
    first, *others = (each.measured for each in stimuli.values())
    return (first - others[0] if others else first).abs()


def _role(answer: Candidate, stimuli: dict[str, Candidate]) -> str:
    if list(stimuli) == ["asynchrony"] and len(_codes(answer)) == len(Order.answers):
        return Order.stem
    scores = _scored(answer)
    pulls = {cue: abs(_correlation(each.measured, scores)) for cue, each in stimuli.items()}
    cue = answer.cue if answer.cue in stimuli else max(pulls, key=pulls.__getitem__)
    if scores.nunique() > 2 or (answer.is_numeric and set(answer.values) <= set(stimuli[cue].values)):
        return f"resp_{cue}"
    if abs(_correlation(_conflict(stimuli), scores)) > pulls[cue]:
        return "same"
    return f"side_{cue}" if answer.cue in stimuli else "side"


def _codes(answer: Candidate) -> list[str]:
    return [f"{x:g}" for x in answer.values] if answer.is_numeric else sorted(answer.texts.dropna().unique())


def _coding(role: str, answer: Candidate, stimuli: dict[str, Candidate]) -> dict[str, dict[str, str]]:
    """The "yes" of sameness is the one that is commoner at small conflicts, and "right" at high stimuli."""
    task = answer_columns([role])[role]
    codes = _codes(answer)
    if task.on_scale or all(code.casefold() in {*task.answers, *task.synonyms} for code in codes):
        return {}
    if isinstance(task, Order):  # its answers rise with the mean asynchrony at which each is given
        given = answer.measured.map("{:g}".format) if answer.is_numeric else answer.texts
        means = stimuli["asynchrony"].measured.groupby(given.to_numpy()).mean()
        return {role: dict(zip(means.reindex(codes).sort_values().index, task.answers, strict=True))}
    sign = (
        -_conflict(stimuli)
        if task.judges
        else pd.concat([x.measured for x in stimuli.values()], axis=1).mean(axis=1)
    )
    rising = list(task.answers)
    return {
        role: dict(
            zip(codes, rising if _correlation(sign, _scored(answer)) > 0 else rising[::-1], strict=True)
        )
    }


def _tasks(columns: list[Candidate], stimuli: dict[str, Candidate]) -> dict[str, Any]:
    """A column whose values name the cue that was asked about."""
    for column in columns:
        words = column.texts.dropna().unique()
        named = {
            word: f"resp_{cue}"
            for word in words[:9]
            for cue in stimuli
            if re.fullmatch(CUES.get(cue, cue), tidy(word))
        }
        if len(named) == len(words) > 1:
            return {"task_column": column.label, "tasks": named}
    return {}


def _rules(columns: list[Candidate]) -> Iterator[str]:
    for column in columns:
        words = column.texts.dropna().unique()
        if 1 < len(words) < 10 and (
            practice := [word for word in words if re.fullmatch(PRACTICE, tidy(word))]
        ):
            yield f"{column.label}!={','.join(practice)}"
