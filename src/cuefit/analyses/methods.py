"""The methods paragraph, from the definitions of the observers and tasks that were run."""

import platform
import re
import tomllib
from collections.abc import ItemsView, Iterable, Iterator, Sequence
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec

from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.model import Free, Model
from cuefit.observers import OBSERVERS, look_up, model_names
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns, questions
from cuefit.trials.summary import count_answers
from cuefit.views.blocks import Block, Fold, Notes
from cuefit.wording import Key, Member, as_typed, called, grouped, listed, plural, shown

LIBRARIES = ("JAX", "NumPy", "SciPy")
REFERENCES: dict[str, str] = tomllib.loads((files("cuefit.analyses") / "references.toml").read_text("utf-8"))
# As in "Körding et al. 2007", "Ernst & Di Luca 2011" or "Samad (2016)".
NAME = r"[A-ZÀ-Þ][^\W\d]+"
CITATION = re.compile(rf"({NAME}(?:(?:, | & | ){NAME})*(?: et al\.)?) \(?((?:19|20)\d\d)\b")


def citations(text: str) -> list[str]:
    return [" ".join(parts) for parts in CITATION.findall(text)]


def methods(sentences: Iterable[str], *libraries: str) -> list[Block]:
    """The paragraph, which ends with the versions of the software, and the works that it cites."""
    packages = [name for name in (*LIBRARIES, *libraries) if find_spec(name.lower())]  # extras may be absent
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in packages)]
    software = f"The software was cuefit {version('cuefit')}, with {listed(versions)}."
    paragraph = " ".join(filter(None, [*sentences, software]))
    cited = sorted({REFERENCES.get(citation, citation) for citation in citations(paragraph)})
    return [paragraph, Fold("References", [Notes(cited)], open=True)]


def describe_models(models: Sequence[Model], trials: Trials) -> str:
    """The answers, the observers, their decision rules and their parameters."""
    bindings = [Binding(model, trials) for model in models] if _registered(models) else []
    return " ".join(
        [
            _answers(trials),
            describe_observers(models),
            *_angles(bindings),
            *_engines(bindings),
            *_judgements(bindings),
            *_parameters(bindings),
        ]
    )


def describe_observers(models: Sequence[Model]) -> str:
    opening = f"The model{'s were' if len(models) > 1 else ' was'}"
    if not _registered(models):
        return f"{opening} {listed(model.label for model in models)}."
    looked_up = [(model, *look_up(model.name)) for model in models]
    observers = _gathered((_aside(observer.summary), _title(model)) for model, observer, _ in looked_up)
    named = [f"{listed(titles)} ({summary})" if summary else listed(titles) for summary, titles in observers]
    sentences = [f"{opening} {_clauses(named)}."]
    choosing = [
        (rule.about, called(m.label))
        for m, o, rule in looked_up
        if len(o.rules) > 1 and any(map(o.perceives, o.example_signals))
    ]
    if rules := _gathered(choosing):
        percepts = [f"in {listed(labels)}, {about}" for about, labels in rules]
        sentences.append(f"The percept was, {_clauses(percepts)} (Wozny et al. 2010).")
    for options, labels in _gathered(
        (option, called(model.label)) for model in models for option in _options(model)
    ):
        sentences.append(f"{options} in {listed(labels)}." if len(labels) < len(models) else f"{options}.")
    return " ".join(sentences)


def _registered(models: Sequence[Model]) -> bool:
    """Saved results open even if a user's own observer has not been registered again."""
    return all(model.name in OBSERVERS or model.name in model_names() for model in models)


def _answers(trials: Trials) -> str:
    people = trials.by_participant.values()
    tasks = _gathered(
        (_aside(task.description), column) for own in people for column, task in questions(own).items()
    )
    kinds = "; ".join(f"{listed(columns)} ({about})" for about, columns in tasks)
    scale = ""
    if trials.levels:
        scale = f" The possible reports were {listed((f'{level:g}' for level in trials.levels), 12)}."
    elif isinstance(ends := trials.response_range, tuple):
        scale = f" The response range was {shown(ends[0])} to {shown(ends[1])}."
    return (
        f"The data were {plural(count_answers(trials), 'answer')} on {plural(trials.counts.sum(), 'trial')}"
        f" from {plural(len(people), 'participant')}: {kinds}.{scale}"
    )


def _options(model: Model) -> Iterator[str]:
    observer = look_up(model.name)[0]
    joint = model.reports == "joint" or observer.always_joint
    others = sum(own.reports not in (None, model.reports) for own in model.participants.values())
    yield f"Answers on one trial were scored {'jointly' if joint else 'separately'}" + (
        f", but the other way for {plural(others, 'participant')}" if others else ""
    )
    if observer.learns and model.reset:
        yield f"Learning began afresh with each {model.reset}"
    if model.log_scale:
        which = "" if model.log_scale is True else f" of dimension {listed(model.log_scale)}"
        yield f"Stimuli{which} were encoded on a log scale"
    if model.judged_cue:
        yield f"The cue that was judged was {model.judged_cue}"


def _angles(bindings: Sequence[Binding]) -> Iterator[str]:
    if not bindings or not (period := bindings[0].trials.period):
        return
    yield f"Stimuli and reports were angles with a period of {period:g}, over which guesses were uniform."
    for on_circle, labels in _gathered((bool(b.setup.period), called(b.model.label)) for b in bindings):
        how = (
            "sensory noise and priors were von Mises, with a concentration of 1/SD² in radians, averages of"
            " estimates were circular means, and motor noise was wrapped normal"
            if on_circle
            else "the angles were unwrapped onto a line"
        )
        yield f"In {listed(labels)}, {how}."


def _engines(bindings: Sequence[Binding]) -> Iterator[str]:
    for method, labels in _gathered((engine_for(each).method, called(each.model.label)) for each in bindings):
        if method:
            yield f"In {listed(labels)}, {method}."


def _judgements(bindings: Sequence[Binding]) -> Iterator[str]:
    asked = (
        b for b in bindings if any(task.tells_verdict for task in answer_columns(b.trials.table).values())
    )
    judging = [binding for binding in asked if len(binding.setup.observer.rules) > 1]
    for is_map, labels in _gathered((b.setup.rule.is_map, called(b.model.label)) for b in judging):
        how = "whenever one cause was the more probable" if is_map else "with the probability of one cause"
        yield f"In {listed(labels)}, the answer was “same” {how}."


def _parameters(bindings: Sequence[Binding]) -> Iterator[str]:
    """What all the models share comes first."""
    entries = _gathered(
        (entry, called(binding.model.label)) for binding in bindings for entry in _entries(binding)
    )
    scopes = _gathered((tuple(labels), entry) for entry, labels in entries)
    for labels, members in sorted(scopes, key=lambda scope: -len(scope[0])):
        free = _gathered((about, name) for name, about in members if about is not None)
        parts = {
            "were free": [f"{listed(names)} ({about})" if about else listed(names) for about, names in free],
            "were set": [name for name, about in members if about is None],
        }
        where = "every model" if len(labels) == len(bindings) > 1 else listed(labels)
        clauses = [f"these parameters {verb}: {listed(names)}" for verb, names in parts.items() if names]
        yield f"In {where}, {'; and '.join(clauses)}."


def _entries(binding: Binding) -> Iterator[tuple[str, str | None]]:
    """Each free parameter with what it is and its stated bounds; each other one as an equation, with None."""
    defined = binding.definitions
    for name, setting in defined.settings.items():
        if isinstance(setting, Free):
            parameter = defined.declared.get(defined.owners[name])
            ends = {"from": setting.low, "up to": setting.high}
            bounds = " ".join(f"{word} {end:g}" for word, end in ends.items() if end is not None)
            yield name, ", ".join(filter(None, [parameter.about if parameter else "", bounds]))
        else:
            yield f"{name} = {as_typed(setting)}", None


def _clauses(parts: Sequence[str]) -> str:
    return "; and ".join(filter(None, ["; ".join(parts[:-1]), parts[-1]]))


def _title(model: Model) -> str:
    return model.name if model.label == model.name else f"“{model.label}”, a form of {model.name}"


def _aside(sentence: str) -> str:
    """A sentence fit to stand in brackets: "It fuses (Ernst 2005)." is "it fuses; Ernst 2005"."""
    text = re.sub(r" \(([^()]*\d{4}[^()]*)\)$", r"; \1", sentence.rstrip(". "))
    return text[:1].lower() + text[1:]


def _gathered(pairs: Iterable[tuple[Key, Member]]) -> ItemsView[Key, list[Member]]:
    return grouped(dict.fromkeys(pairs)).items()
