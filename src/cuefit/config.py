"""An analysis written down: which files, how to read them, which models, and how hard to try."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import Field

from cuefit.errors import InputError, plain_validation, unknown
from cuefit.inference.conditions import read_by, subject
from cuefit.inference.effort import Effort
from cuefit.inference.setup import declared_parameters, set_up
from cuefit.model import DEFAULT_MODELS, Free, Model, ModelOptions, Names, Plain
from cuefit.presets import PRESETS
from cuefit.trials.names import ANSWERS, of_kind
from cuefit.trials.options import ReadOptions
from cuefit.trials.reaching import is_reaching
from cuefit.trials.table import Trials


class Config(Plain):
    data: Names = ()
    read: ReadOptions = ReadOptions()
    fit: Effort = Effort()
    all_models: ModelOptions = Field(default_factory=ModelOptions)
    models: tuple[Model, ...] = ()

    def reading(self, overrides: Mapping[str, Any] = {}) -> dict[str, Any]:
        """The options for `read_trials`."""
        return {**self.read.model_dump(exclude_unset=True), **overrides}

    def build_models(
        self,
        trials: Trials,
        names: Sequence[str] = (),
        overrides: ModelOptions | None = None,
        by: Mapping[str, Sequence[str]] = {},
    ) -> list[Model]:
        """The models called `names`, or else the config's, or else the usual ones.

        `overrides` win over a model's own settings, which win over `all_models`. A parameter that is set for
        all the models applies to those that have it.
        """
        overrides = overrides or ModelOptions()
        own = {model.label: model for model in (*PRESETS, *self.models)}
        chosen = [own.get(name) or Model(name) for name in names] or self.models or usual_models(trials)
        unclaimed = dict.fromkeys(subject(name) for name in [*self.all_models.params, *overrides.params, *by])
        models = []
        known: dict[str, Any] = {}
        for model in chosen:
            fields = _stated(self.all_models) | _stated(model) | _stated(overrides)
            params = {**self.all_models.params, **model.params, **overrides.params}
            for name, columns in by.items():
                setting = params.get(name, Free())
                if not isinstance(setting, Free):
                    raise InputError(f'"{name}" cannot both be fixed and differ by condition.')
                params[name] = setting.model_copy(update={"by": tuple(columns)})
            declared = declared_parameters(set_up(Model(**fields), trials))
            mine = _reachable(params, {*declared, *(subject(name) for name in model.params)})
            fields["params"] = {name: value for name, value in params.items() if subject(name) in mine}
            models.append(Model(**fields))
            unclaimed = {name: None for name in unclaimed if name not in mine}
            known |= declared
        for name in unclaimed:
            raise unknown("parameter", name, known)
        return models


def usual_models(trials: Trials) -> list[Model]:
    if is_reaching(trials.table):
        return [Model("kalman", {"retention": Free()}), Model("kalman-two-state")]
    answers = of_kind(trials.table, *ANSWERS)
    if len(trials.signals) == 1 and answers and answers == of_kind(answers, "same", "rating"):
        return [Model("asynchrony")]
    return list(map(Model, DEFAULT_MODELS))


def _stated(options: Plain) -> dict[str, Any]:
    return {name: getattr(options, name) for name in options.model_fields_set}


def _reachable(params: Mapping[str, Any], names: set[str]) -> set[str]:
    """`names`, and whatever their formulas read."""
    read = read_by(setting for name, setting in params.items() if subject(name) in names)
    return names if read <= names else _reachable(params, names | read)


def load_config(path: str | Path) -> Config:
    """Read a TOML config. Its `data` paths count from the folder that it is in."""
    try:
        content = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f'"{path}" cannot be read: {error.strerror}.') from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML in UTF-8: {error}.") from None
    with plain_validation(str(path)):
        config = Config.model_validate(content)
    return config.model_copy(update={"data": tuple(str(Path(path).parent / name) for name in config.data)})
