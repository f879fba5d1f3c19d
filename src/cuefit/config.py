"""An analysis written down in TOML: the files, how to read them, the models, and how hard to try."""

import tomllib
from collections.abc import Mapping, Sequence
from math import inf
from pathlib import Path
from typing import Any

import tomli_w
from pydantic import Field

from cuefit.binding.conditions import read_by, subject
from cuefit.binding.setup import declared_parameters, set_up
from cuefit.errors import InputError, plain_validation, unknown
from cuefit.model import DEFAULT_MODELS, Free, Model, ModelOptions, Names, Plain, Setting
from cuefit.optimize.options import FitOptions
from cuefit.presets import PRESETS
from cuefit.table.trials import Trials, stimuli_in
from cuefit.tasks import answer_columns, questions
from cuefit.trials.names import tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.reaching import is_reaching

REPEAT = "repeat.toml"
HEADING = (
    f"# Repeats the fits: cuefit fit YOUR_FILES --config {REPEAT}\n"
    "# Reading options that name participants are left out, so give any such again.\n\n"
)


class Config(Plain):
    data: Names = ()
    extend: bool | None = None  # if not given: only where no model is named
    latents: bool = False  # whether `cuefit fit` writes latents.csv
    read: ReadOptions = ReadOptions()
    fit: FitOptions = FitOptions()
    all_models: ModelOptions = Field(default_factory=ModelOptions)
    models: tuple[Model, ...] = ()

    def reading(self, overrides: Mapping[str, Any] = {}) -> dict[str, Any]:
        """The options for `read_trials`. Rules and mappings in `overrides` add to the file's."""
        return self.read.and_then(overrides)

    def extends(self, named: bool, typed: bool | None = None) -> bool:
        """Whether the models get additions. One that is named, here or in the config, is fitted as named."""
        return next(wish for wish in (typed, self.extend, not (named or self.models)) if wish is not None)

    def build_models(
        self,
        trials: Trials,
        names: Sequence[str] = (),
        overrides: ModelOptions | None = None,
        by: Mapping[str, Sequence[str]] = {},
    ) -> list[Model]:
        """The models called `names`, or else the config's, or else the usual ones.

        `overrides` win over a model's own settings, which win over `all_models`, which wins over the usual
        models'. A parameter that is set for all the models applies to those that have it.
        """
        overrides = overrides or ModelOptions()
        own = {model.label: model for model in (*PRESETS, *self.models)}
        chosen = [own.get(name) or Model(name) for name in names] or self.models
        if not chosen:
            stated = {*self.all_models.params, *by}
            chosen = [
                model.replace(params={name: p for name, p in model.params.items() if name not in stated})
                for model in usual_models(trials, overrides.judged_cue or self.all_models.judged_cue)
            ]
        unclaimed = dict.fromkeys(subject(name) for name in [*self.all_models.params, *overrides.params, *by])
        models = []
        known: dict[str, Any] = {}
        for model in chosen:
            fields = self.all_models.stated | model.stated | overrides.stated
            if readouts := self.all_models.readouts | model.readouts | overrides.readouts:
                fields["readouts"] = readouts
            params = {**self.all_models.params, **model.params}
            params |= {name: _amended(params.get(name), new) for name, new in overrides.params.items()}
            for name, columns in by.items():
                setting = params.get(name, Free())
                if not isinstance(setting, Free):
                    raise InputError(f'"{name}" cannot both be fixed and differ by condition.')
                params[name] = _amended(setting, Free(by=columns))
            declared = declared_parameters(set_up(Model(**fields), trials))
            mine = _reachable(params, {*declared, *(subject(name) for name in model.params)})
            fields["params"] = {name: value for name, value in params.items() if subject(name) in mine}
            models.append(Model(**fields))
            unclaimed = {name: None for name in unclaimed if name not in mine}
            known |= declared
        for name in unclaimed:
            raise unknown("parameter", name, known)
        return models


def usual_models(trials: Trials, judged_cue: str | None = None) -> list[Model]:
    if is_reaching(trials.table):
        return [Model("kalman", {"retention": Free()}), Model("kalman-two-state")]
    tasks = answer_columns(trials.table).values()
    one_cue = len(trials.signals) == 1 and bool(tasks)
    if one_cue and all(task.judges for task in tasks):
        return _timing_models(trials)
    judges, reports = any(task.judges for task in tasks), any(task.on_scale for task in tasks)
    psychometric = one_cue and not (judges or reports)
    # Only a model of two percepts can judge sameness, so there the user has to name the judged cue.
    if psychometric or (not (judged_cue or judges) and _needs_one_percept(trials)):
        # Choices hardly show a prior.
        flat: dict[str, Any] = {} if reports else {"prior_mean": 0, "prior_sd": inf}
        bias = {parameter.name: Free() for task in tasks for parameter in task.usually_free}
        return [
            Model(name, flat | bias) for name in (["fusion"] if psychometric else ["fusion", "switching"])
        ]
    return list(map(Model, DEFAULT_MODELS))


def _timing_models(trials: Trials) -> list[Model]:
    """Normal noise against skewed. With one noise level, a causal observer only restates the criterion."""
    asked = questions(trials)
    if any(task.question(column) for column, task in asked.items()) or not asked:
        return [Model("asynchrony")]  # it has a prior for each question
    names = ["timing-criterion", "timing-criterion-skewed"]
    if any(0 in task.choices(trials, column) for column, task in asked.items()):
        return list(map(Model, names))
    # Forced choices alone hardly show a window, so the plain psychometric function is a rival.
    plain = {"criterion": 0, "guess_bias": 0.5}
    return [Model(names[0], plain, label="timing-no-window"), *map(Model, names)]


def _needs_one_percept(trials: Trials) -> bool:
    """Whether some answer is about several cues of one dimension, and does not say which was judged."""
    if trials.dimensions:
        return False
    for column, task in answer_columns(trials.table).items():
        shown = stimuli_in(trials.table, "test" if task.two_intervals else "stim").count(axis="columns")
        if not task.subject(column) and (shown[trials.table[column].notna()] > 1).any():
            return True
    return False


def _amended(old: Setting | None, new: Setting) -> Setting:
    """A parameter that is freed twice keeps whatever is not stated again, and differs by both's columns."""
    if not (isinstance(old, Free) and isinstance(new, Free)):
        return new
    by = tuple({tidy(column): column for column in (*old.by, *new.by)}.values())
    return Free(**{**dict(old), **new.model_dump(exclude_none=True), "by": by})


def _reachable(params: Mapping[str, Any], names: set[str]) -> set[str]:
    """`names`, and whatever their formulas read."""
    read = read_by(setting for name, setting in params.items() if subject(name) in names)
    return names if read <= names else _reachable(params, names | read)


def load_config(path: str | Path) -> Config:
    """Read a TOML config.

    Parameters
    ----------
    path : str or pathlib.Path
        The file. Its `data` paths count from the folder that it is in.

    Returns
    -------
    Config
        The files, reading options, models and fit options that it states.

    Examples
    --------
    >>> config = cf.load_config("analysis.toml")
    >>> trials = cf.read_trials(config.data, **config.reading())
    >>> fits = cf.fit(config.build_models(trials), trials)
    """
    try:
        content = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f'"{path}" cannot be read: {error.strerror}.') from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    with plain_validation(str(path)):
        config = Config.model_validate(content)
    return config.updated(data=tuple(str(Path(path).parent / name) for name in config.data))


def config_text(models: Sequence[Model], effort: FitOptions, trials: Trials) -> str:
    own = [model.model_dump(exclude_defaults=True) for model in models]
    shared = {name: value for name, value in own[0].items() if all(each.get(name) == value for each in own)}
    shared = {name: value for name, value in shared.items() if name not in ("name", "label")}
    content: dict[str, Any] = {
        "read": dict(trials.read_with),
        "fit": effort.model_dump(exclude_defaults=True),
        "all_models": shared,
        "models": [
            {
                name: value
                for name, value in each.items()
                if name not in shared and value != {} and (name, value) != ("label", each["name"])
            }
            for each in own
        ],
    }
    return HEADING + tomli_w.dumps({name: part for name, part in content.items() if part})
