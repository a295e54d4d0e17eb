"""Validation and JSON Schema for a field's processors, derived from their definitions."""

from functools import cache
from typing import Annotated, Any

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    GetJsonSchemaHandler,
    ValidationError,
    ValidationInfo,
    create_model,
)
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema
from typing_extensions import TypeAliasType

from scrapai.config.base import Model, suggest, tolerate
from scrapai.config.checks import refusal
from scrapai.processors import BUILT_IN, ArgumentError, Processor, find, names


class _Arguments(Model):
    model_config = ConfigDict(protected_namespaces=())


@cache
def _model(processor: Processor) -> type[Model]:
    # Aliases leave a processor free to name an argument `keys`, `json` or `schema`.
    fields: dict[str, Any] = {
        f"{name}_": (
            Any if argument.annotation is argument.empty else argument.annotation,
            Field(... if argument.default is argument.empty else argument.default, alias=name),
        )
        for name, argument in processor.arguments.items()
    }
    return create_model("Arguments", __base__=_Arguments, **fields)


def _step(written: Any, info: ValidationInfo) -> dict[str, Any] | None:
    """The step with its arguments checked, or None for one that lenient validation skips."""
    if isinstance(written, str):
        written = parser_step(written) if written.startswith("ldjson:") else {"type": written}
    if not isinstance(written, dict):
        raise ValueError('a processor is a name, or an object such as {"type": "strip"}')
    arguments = dict(written)
    name = arguments.pop("type", None)
    if not isinstance(name, str):
        raise refusal("required: the processor's name", "type")
    if not (processor := find(name)):
        tolerate(info, f"unknown processor '{name}'{suggest(name, names())}")
        return None
    checked = _model(processor).model_validate(arguments, context=info.context)
    arguments = checked.model_dump(mode="json", by_alias=True, exclude_unset=True)
    try:
        processor.build(**arguments)
    except ArgumentError as error:
        hint = suggest(str(arguments.get(error.argument)), error.choices)
        raise refusal(f"{error}{hint}", error.argument) from None
    except Exception as error:
        raise ValueError(f"processor '{name}' refused its arguments: {error}") from None
    return {"type": name, **arguments}


def _chain(written: Any, info: ValidationInfo) -> list[dict[str, Any]]:
    steps = []
    problems: list[Any] = []
    for index, one in enumerate(written if isinstance(written, list | tuple) else [written]):
        try:
            steps.append(_step(one, info))
        except ValidationError as error:
            problems += [{**found, "loc": (index, *found["loc"])} for found in error.errors()]
        except ValueError as error:
            problems.append(
                {"type": "value_error", "loc": (index,), "input": one, "ctx": {"error": error}}
            )
    if problems:
        raise ValidationError.from_exception_data("Chain", problems)
    return [step for step in steps if step]


def _needs_arguments(processor: Processor) -> list[str]:
    return [name for name, one in processor.arguments.items() if one.default is one.empty]


class _Schema:
    def __get_pydantic_json_schema__(
        self, schema: CoreSchema, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        bare = [name for name, processor in BUILT_IN.items() if not _needs_arguments(processor)]
        forms: list[JsonSchemaValue] = [{"enum": bare}]
        for name, processor in BUILT_IN.items():
            form = _model(processor).model_json_schema()
            form["properties"] = {"type": {"const": name}, **form["properties"]}
            form["required"] = ["type", *form.get("required", [])]
            forms.append(form | {"title": name, "description": processor.help})
        if installed := names()[len(BUILT_IN) :]:
            named = {"enum": installed}
            forms += [
                named,
                {"type": "object", "properties": {"type": named}, "required": ["type"]},
            ]
        return {"type": "array", "items": {"anyOf": forms}}


# A named alias is described once, under `$defs`, however many models use it.
Chain = TypeAliasType("Chain", Annotated[list[dict[str, Any]], BeforeValidator(_chain), _Schema()])


def parser_step(parser: str) -> dict[str, Any]:
    """The step that a field's `parser` stands for."""
    if parser.startswith("ldjson:"):
        path = parser.removeprefix("ldjson:")
        BUILT_IN["parse_ldjson"].build(path)
        return {"type": "parse_ldjson", "path": path}
    if not (processor := find(parser)):
        raise ValueError(f"unknown parser '{parser}'{suggest(parser, names())}")
    if needed := _needs_arguments(processor):
        raise ValueError(f"'{parser}' needs {' and '.join(needed)}: put it under 'processors'")
    return {"type": parser}
