"""From a file's column names to cuefit's."""

from cuefit.errors import InputError, quoted, unknown
from cuefit.table.trials import signals_of
from cuefit.tasks import answer_columns
from cuefit.trials.limits import check_limit
from cuefit.trials.names import ROTATION, USUAL, kind_of, of_kind, subject_of, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.proposal import proposal
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import is_blank, is_number
from cuefit.wording import shorten

# Experiment software logs these beside the answer. They become conditions: resp_time is response_time.
ABOUT_A_RESPONSE = {"time", "rt", "latency", "onset", "started", "stopped", "key", "keys", "corr", "correct"}
NO_CUES = {"stim_file": "stimulus_file"}  # BIDS gives this name to a picture's or a sound's file


def require_stimuli(raw: RawTable, options: ReadOptions) -> None:
    """Refuse a table in which no stimulus can be found, and show what to type."""
    labels = list(raw.labels.values())
    named = [label for label in labels if not label.startswith("column_")]
    if named and all(is_number(label) or is_blank(label) for label in named):
        raise InputError(
            f"{raw.file} has no header row. Name its {len(labels)} columns in order, as in "
            f"--header {','.join(USUAL)} (bcitoolbox's order). If 0 stands for no stimulus, add --absent 0."
        )
    for target, source in options.columns.items():
        if kind_of(tidy(source)) != "condition" and raw.matches(target) and not raw.matches(source):
            raise InputError(
                f'{raw.file} has no column "{source}". The new name comes first: '
                f"--column {source}={raw.labels[raw.find(target)]}."
            )
    names = [*(tidy(label) for label in labels if tidy(label) not in NO_CUES), *options.columns]
    if not of_kind(names, "stim") and ROTATION not in names:
        listed = quoted(map(shorten, labels[:40])) + (", …" if len(labels) > 40 else "")
        raise InputError(
            f"{raw.file} has no stimulus column that cuefit knows. Its columns are {listed or 'none'}. "
            f"Say which is which, as in {' '.join(f'--column {name}=NAME' for name in USUAL)}. "
            f"If those are not column names, give some with --header.{proposal(raw)}"
        )


def rename_columns(raw: RawTable, options: ReadOptions) -> None:
    for name in options.drop:
        for key in raw.matches(name) or ([] if options.uneven_files else [raw.find(name)]):
            raw.pop(key)
    chosen = {
        target: raw.find(source)
        for target, source in options.columns.items()
        if raw.matches(source) or not options.uneven_files
    }
    mapped, targets = set(chosen.values()), set(chosen)
    for key, label in raw.labels.items():
        if key in mapped or (label.startswith("column_") and raw.cells[key].isna().all()):
            continue
        name = f"original_{tidy(label)}" if tidy(label) in targets else NO_CUES.get(tidy(label), tidy(label))
        if name in chosen:
            raise InputError(
                f'{raw.file}: the columns "{raw.labels[chosen[name]]}" and "{label}" have the same name. '
                f'Leave one out with --drop "{label}", or name every column afresh with --header.'
            )
        chosen[name] = key
    order = {key: at for at, key in enumerate(raw.labels)}
    names = sorted(chosen, key=lambda name: order[chosen[name]])
    raw.cells = raw.cells[[chosen[name] for name in names]].set_axis(names, axis="columns")
    raw.labels = {name: raw.labels[chosen[name]] for name in names}
    if not signals_of(raw.cells) and ROTATION not in raw.labels:
        raise InputError(f"{raw.file}: the options leave no stimulus column. Check --column and --drop.")
    check_limit(raw.file, len(signals_of(raw.cells)), "stimulus columns")


def match_answers(raw: RawTable) -> None:
    """Refuse a column about a cue that has no stimulus: a misspelling would lose its answers."""
    signals, tasks, tests = signals_of(raw.cells), answer_columns(raw.labels), of_kind(raw.labels, "test")
    for name in [*(name for name, task in tasks.items() if task.suffix == "cue"), *tests]:
        label, task = raw.labels[name], tasks.get(name)
        subject = task.subject(name) if task else subject_of(name)
        if subject in ("", *signals) or (task and task.signals_asked(signals, name)):
            continue
        logged = task and task.on_scale and ABOUT_A_RESPONSE & set(subject.split("_"))
        if logged and f"response_{subject}" not in raw.labels:
            raw.put(f"response_{subject}", raw.pop(name).cells, label)
            continue
        raise InputError(
            f'{raw.file}, column "{label}": there is no stim_{subject} to go with {name}. '
            f'{unknown("cue", subject, signals)} Rename it with --column NAME="{label}", '
            f'or leave it out with --drop "{label}".'
        )
    for name in (name for name, task in tasks.items() if task.two_intervals and not tests):
        raise InputError(
            f'{raw.file}, column "{raw.labels[name]}": {name} needs the comparison stimulus. '
            f"Name it, as in --column test_{signals[0]}=NAME."
        )
