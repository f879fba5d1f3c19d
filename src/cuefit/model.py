"""A model as plain data. The library, the command line and config files all build this one object."""

import re
from collections.abc import Collection, Mapping, Sequence
from math import isnan
from types import MappingProxyType
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PlainSerializer,
    model_validator,
)

from cuefit.errors import InputError, plain_validation, unknown
from cuefit.formula import parse
from cuefit.observers import look_up

KNOT = "at"  # as in prior_shape[at=5]

Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)
]


class Plain(BaseModel):
    """Immutable, strict about its keys, and exact in JSON."""

    model_config = ConfigDict(frozen=True, extra="forbid", ser_json_inf_nan="strings")

    @property
    def stated(self) -> dict[str, Any]:
        """The fields that were given, and not left to their defaults."""
        return {name: getattr(self, name) for name in self.model_fields_set}

    def updated(self, **changes: Any) -> Self:
        """A copy with some fields changed, which are not checked again."""
        return self.model_copy(update=changes)

    def _check(self, place: str, fields: Mapping[str, Any]) -> None:
        for key in fields.keys() - type(self).model_fields.keys():
            raise unknown(f"{place} option", key, type(self).model_fields)
        with plain_validation(place):
            BaseModel.__init__(self, **fields)


class Free(Plain):
    """A parameter to be fitted.

    Parameters
    ----------
    low, high : float, optional
        The bounds. One that is left out follows the scale of each participant's data.
    by : str or sequence of str
        Columns, for each of whose levels one value is fitted.
    start : float, optional
        A value that the search tries first.

    Examples
    --------
    >>> cf.Model("fusion", {"sigma_visual": cf.Free(0.5, 20, by="noise")})
    """

    low: float | None = None
    high: float | None = None
    by: Names = ()
    start: FiniteFloat | None = None

    def __init__(self, /, low: float | None = None, high: float | None = None, **options: Any) -> None:
        self._check("Free", {"low": low, "high": high, **options})

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        low, high = (-float("inf") if self.low is None else self.low), self.high
        if not low < (float("inf") if high is None else high):
            raise ValueError(f"the low bound ({self.low}) must be below the high bound ({high})")
        if self.start is not None and (self.start < low or (high is not None and self.start > high)):
            raise ValueError(f"the start ({self.start:g}) must lie between the bounds")
        return self


def _setting(given: Any) -> Any:
    """A number fixes a parameter, text is a formula, and `Free` (or its fields) frees it."""
    if isinstance(given, Free):
        return given
    if isinstance(given, Mapping):
        return Free(**given)
    try:
        number = float(given)
    except (TypeError, ValueError, OverflowError):
        if isinstance(given, str):
            return parse(given).text
        number = float("nan")
    if isnan(number) or isinstance(given, bool):
        raise ValueError(f"{given!r} is not a number, a formula or Free(low, high)")
    return number


def _each_knot(params: Any) -> Any:
    """`prior_shape[at=0,5,20]` takes a list of heights, or a `Free`, which holds the first of them at 1."""
    if not isinstance(params, Mapping):
        return params
    expanded = {}
    for name, given in params.items():
        if not (match := re.fullmatch(rf"(\w+_shape\w*)\[ *{KNOT} *=([^=]*,[^=]*)\]", str(name))):
            expanded[name] = given
            continue
        knots = match[2].split(",")
        heights = [1, *[given] * (len(knots) - 1)] if isinstance(given, Free | Mapping) else given
        if isinstance(heights, str) or not isinstance(heights, Collection) or len(heights) != len(knots):
            raise ValueError(f'"{name}" takes Free(), or a list of {len(knots)} heights')
        expanded |= {
            f"{match[1]}[{KNOT}={x.strip()}]": height for x, height in zip(knots, heights, strict=True)
        }
    return expanded


Setting = Annotated[float | Free | str, BeforeValidator(_setting)]
Settings = Annotated[
    Mapping[str, Setting],
    BeforeValidator(_each_knot),
    AfterValidator(MappingProxyType),
    PlainSerializer(dict, return_type=dict[str, float | Free | str]),
]


def _readouts(formulas: dict[str, str]) -> dict[str, str]:
    for name, text in formulas.items():
        if not re.fullmatch(r"[^\W\d]\w*", name) or name.endswith(("_lo", "_hi")):
            raise ValueError(
                f'"{name}" cannot name a read-out. Use one word that ends in neither _lo nor _hi'
            )
        parse(text)
    return formulas


class Personal(Plain):
    """What a model has for one participant, over what it has for all."""

    params: Settings = Field(default_factory=dict, validate_default=True)
    reports: Literal["separate", "joint"] | None = None


class ModelOptions(Plain):
    params: Settings = Field(default_factory=dict, validate_default=True)
    reports: Literal["separate", "joint"] = "separate"
    log_scale: bool | Names = False
    judged_cue: str | None = None
    reset: str | None = None
    period: Annotated[FiniteFloat, Field(gt=0)] | None = None
    readouts: Annotated[dict[str, str], AfterValidator(_readouts)] = Field(default_factory=dict)
    participants: dict[str, Personal] = Field(default_factory=dict)


class ModelFields(ModelOptions):
    """A model as it is stored, which can be read whether or not its observer is registered."""

    name: str
    label: str = ""


class Model(ModelFields):
    """An observer, a decision rule, and what is known about their parameters.

    Parameters
    ----------
    name : str
        Such as "fusion" or "causal-matching". `cuefit models` lists them.
    params : mapping, optional
        For any parameter, a number, a `Free`, or a formula.
    reports : {"separate", "joint"}
        Whether a trial's answers come from separate measurements or from one.
    label : str, optional
        What results call the model. By default, its name.
    log_scale : bool or sequence of str
        Encode the logarithm of the stimulus, in all dimensions or in those named.
    judged_cue : str, optional
        The cue that `side` and `chose_test` are about when two are present.
    reset : str, optional
        A column, such as the session. An observer that learns begins afresh whenever its value changes.
    period : float, optional
        A whole turn, such as 360, if stimuli and reports are angles. Trials read with one need none here.
    readouts : mapping of str to str, optional
        Formulas of the parameters or of other read-outs, by name. Fits give each with its interval.
    participants : mapping, optional
        For some participants by name, further `params` or other `reports`.

    Examples
    --------
    >>> cf.Model("causal-matching", {"p_common": 0.5, "motor_sd": cf.Free()})
    """

    def __init__(self, /, name: str = "", params: Mapping[str, Any] | None = None, **options: Any) -> None:
        label = options.pop("label", None) or name
        self._check(
            f'Model "{label}"',
            {"name": name, "params": {} if params is None else params, "label": label, **options},
        )
        look_up(self.name)

    def replace(self, **changes: Any) -> "Model":
        """A copy with some fields changed."""
        return Model(**{**self.stated, **changes})

    def of(self, participant: str) -> "Model":
        """The model as it is for one participant."""
        if not self.participants:
            return self
        own = self.participants.get(participant, Personal())
        return self.replace(
            params={**self.params, **own.params}, reports=own.reports or self.reports, participants={}
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Model.model_validate, (self.model_dump(),)

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        return self

    def __hash__(self) -> int:
        return hash((self.name, self.label, frozenset(self.params.items())))


DEFAULT_MODELS = ("segregation", "fusion", "causal-averaging", "causal-selection", "causal-matching")


def as_model(model: object) -> Model:
    """One model that is the same for everyone."""
    (only,) = as_models([model])
    if only.participants:
        raise InputError(
            f'"{only.label}" has settings for single participants, which only fit and sample take.'
            " Leave them out, or take one participant's model with .of(name)."
        )
    return only


def as_models(models: object) -> list[Model]:
    given: Sequence[Any] = models if isinstance(models, list | tuple) else [models]
    if not all(isinstance(model, Model | str) for model in given):
        raise InputError('Give a model, such as Model("causal-matching"), and then the data.')
    built: list[Model] = [Model(model) if isinstance(model, str) else model for model in given]
    if not built:
        raise InputError("Give at least one model.")
    require_own_labels([model.label for model in built])
    return built


def require_own_labels(labels: Sequence[str]) -> None:
    for label in labels:
        if labels.count(label) > 1:
            raise InputError(f'Two models are called "{label}". Give each its own label.')
