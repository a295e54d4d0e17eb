"""What all config models share: strict keys, did-you-mean hints and `--skip-validation`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Annotated, Any, TypeVar, cast

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticSerializationError

from scrapai.errors import ConfigError

M = TypeVar("M", bound=BaseModel)
MOST_PROBLEMS = 20
"""How many of a config's problems one error lists."""


@dataclass
class Leniency:
    """Given as the validation context, it turns what can be skipped into warnings."""

    warnings: list[str] = field(default_factory=list)
    lifted_a_bound: bool = False


class SkippableError(ConfigError):
    """An invalid config that lenient validation would help with."""


# The context for a config read back from the database, whose bounds were settled at import.
STORED = object()


def tolerate(info: ValidationInfo, problem: str) -> None:
    """Refuse `problem`, or only note it when validation is lenient."""
    if not isinstance(info.context, Leniency):
        raise ValueError(problem)
    info.context.warnings.append(problem)


def suggest(word: str, choices: Iterable[str]) -> str:
    """A hint to append to a message, or nothing when no choice is close."""
    by_folded = {choice.lower(): choice for choice in choices}
    close = get_close_matches(word.lower(), by_folded, n=1, cutoff=0.6)
    return f" (did you mean '{by_folded[close[0]]}'?)" if close else ""


def between(low: float, high: float) -> AfterValidator:
    """Bounds. Lenient validation lifts the upper one: no value below the lower has a meaning."""

    def check(value: float, info: ValidationInfo) -> float:
        problem = f"value must be between {low} and {high}"
        if not low <= value < float("inf"):
            raise ValueError(problem)
        if value > high and info.context is not STORED:
            tolerate(info, f"{problem}, not {value}")
            cast(Leniency, info.context).lifted_a_bound = True
        return value

    return AfterValidator(check)


# Users write one pattern or domain without the brackets.
OneOrMany = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
Texts = Annotated[list[str], OneOrMany]


class Model(BaseModel):
    # Building schemas on first use keeps commands that validate nothing quick to start.
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @classmethod
    def keys(cls) -> list[str]:
        return [info.alias or name for name, info in cls.model_fields.items()]

    @model_validator(mode="wrap")
    @classmethod
    def _name_unknown_keys(cls, data: Any, handler: Any, info: ValidationInfo) -> Any:
        """Report unknown keys with a hint, beside the model's other problems."""
        try:
            return handler(data)
        except ValidationError as error:
            found = error.errors()
        unknown = [e for e in found if e["type"] == "extra_forbidden" and len(e["loc"]) == 1]
        keys = [str(e["loc"][0]) for e in unknown]
        hints = {key: f"unknown key '{key}'{suggest(key, cls.keys())}" for key in keys}
        if keys and isinstance(info.context, Leniency) and data.keys() >= set(keys):
            info.context.warnings.extend(f"skipped {hint}" for hint in hints.values())
            return handler({key: value for key, value in data.items() if key not in hints})
        raise ValidationError.from_exception_data(
            cls.__name__,
            [
                {
                    "type": "value_error",
                    "loc": e["loc"],
                    "input": e["input"],
                    "ctx": {"error": hints[str(e["loc"][0])] if e in unknown else _message(e)},
                }
                for e in found
            ],
        )

    def dump(self) -> dict[str, Any]:
        """JSON that validates to an equal model."""
        return self.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def _message(error: Mapping[str, Any]) -> str:
    text: str = error["msg"].removeprefix("Value error, ")
    if error["type"] == "literal_error":
        choices = error["ctx"]["expected"].split("'")[1::2]
        return f"{text}, not {error['input']!r}{suggest(str(error['input']), choices)}"
    if error["type"] == "model_type":
        return "Input should be an object"
    return "required, but missing" if error["type"] == "missing" else text


def validate(model: type[M], data: Any, context: object = None) -> M:
    try:
        valid = model.model_validate(data, context=context)
        # JSON can spell half of a surrogate pair, which no text can be stored with.
        valid.model_dump_json()
        return valid
    except PydanticSerializationError:
        raise ConfigError(["a \\u escape stands for half of a character"]) from None
    except ValidationError as error:
        raise ConfigError(
            [
                f"{' -> '.join(map(str, e['loc']))}: {_message(e)}" if e["loc"] else _message(e)
                for e in error.errors()
            ]
        ) from None
