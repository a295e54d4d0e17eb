"""A field, in any of its spellings, and maps of fields."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

import pydantic
from pydantic import (
    AfterValidator,
    ConfigDict,
    GetJsonSchemaHandler,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    model_validator,
)
from pydantic_core import InitErrorDetails

from scrapai.config.base import Model, OneOrMany, suggest
from scrapai.config.processors import Chain, parser_step
from scrapai.jsonpath import parse_path
from scrapai.markup.selectors import (
    Selector,
    compile_css,
    compile_selector,
    compile_xpath,
    looks_like_xpath,
)

MAX_NESTING = 16
RESERVED = ("_url", "_callback", "_scraped_at")
OUTPUTS = ("text", "all_text", "html", "outer_html", "markdown", "table_json", "table_array")

_ATTRIBUTE = r"[^\s@\"'<>/=\[\]()]+"
# An `@` that XPath or a CSS escape accounts for is not the shorthand.
_TRAILING_ATTRIBUTE = re.compile(rf"(?:(.*[^/\\|\s])\s*|\s*)@({_ATTRIBUTE})\s*", re.DOTALL)
_depth = ContextVar("depth", default=0)


def refusal(problem: str, *path: str) -> ValidationError:
    """An error below the value being validated."""
    detail = InitErrorDetails(type="value_error", loc=path, input=None, ctx={"error": problem})
    return ValidationError.from_exception_data("Field", [detail])


@contextmanager
def _under(key: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise refusal(str(error), key) from None


def checked_by(check: Any) -> AfterValidator:
    """Keep the text, if `check` takes it."""

    def validate(text: str) -> str:
        check(text)
        return text

    return AfterValidator(validate)


@contextmanager
def one_level_down() -> Iterator[None]:
    """Refuse on the way in, before a very deep config can exhaust the stack."""
    if _depth.get() >= MAX_NESTING:
        raise ValueError(f"nested more than {MAX_NESTING} deep")
    token = _depth.set(_depth.get() + 1)
    try:
        yield
    finally:
        _depth.reset(token)


def _check_output(name: str) -> None:
    if name not in OUTPUTS and not re.fullmatch(f"@{_ATTRIBUTE}", name):
        hint = suggest(name, OUTPUTS) or f" (for the attribute, write '@{name}')"
        raise ValueError(f"'{name}' is not one of {', '.join(OUTPUTS)} or @name{hint}")


def _field_map(written: Any, handler: Any) -> dict[str, "Field"]:
    with one_level_down():
        fields: dict[str, Field] = handler(written)
    for name in fields:
        if name in RESERVED or not name.strip():
            raise refusal("every item has this name already" if name else "needs a name", name)
    evaluation_order(fields)
    return fields


def _output(written: Any, handler: Any, info: ValidationInfo) -> Any:
    """Choose the form here: a union's errors would name both forms."""
    if isinstance(written, str):
        _check_output(written)
        return written
    return handler(written)


class _OrText:
    def __get_pydantic_json_schema__(self, schema: Any, handler: GetJsonSchemaHandler) -> Any:
        return {"anyOf": [_OUTPUT_SCHEMA, handler(schema)]}


_OUTPUT_SCHEMA: Any = {"anyOf": [{"enum": list(OUTPUTS)}, {"type": "string", "pattern": "^@."}]}

Css = Annotated[str, checked_by(compile_css)]
XPath = Annotated[str, checked_by(compile_xpath)]
CssOrXPath = Annotated[str, checked_by(compile_selector)]
JsonPath = Annotated[str, checked_by(parse_path)]
Names = Annotated[
    list[JsonPath],
    OneOrMany,
    pydantic.WithJsonSchema({"type": ["string", "array"], "items": {"type": "string"}}),
]
_Get = Annotated[str, checked_by(_check_output), pydantic.WithJsonSchema(_OUTPUT_SCHEMA)]
_Map = Annotated[dict[str, "Field"], WrapValidator(_field_map)]
if TYPE_CHECKING:
    _Output: TypeAlias = "str | dict[str, Field]"
else:
    _Output = Annotated[_Map, WrapValidator(_output), _OrText()]


def _synonym() -> Any:
    return pydantic.Field(None, exclude=True, repr=False)


class Field(Model):
    """Where a value is, how it is read, and what is done to it. A string is a selector."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    css: Css | None = None
    xpath: XPath | None = None
    json_path: JsonPath | None = None
    labels: CssOrXPath | None = pydantic.Field(None, alias="keys")
    values: CssOrXPath | None = None
    units: CssOrXPath | None = None
    path: JsonPath | None = None
    sources: Names = pydantic.Field([], alias="from")
    separator: str = " "
    page: Literal["url", "scraped_at"] | None = None
    get: _Get | None = None
    get_all: bool = False
    extract: _Map | None = None
    processors: Chain = []
    hidden: bool = False
    required: bool = False

    # Other tools' spellings. Validation folds them into the keys above, and leaves them None.
    selector: str | None = _synonym()
    selector_type: Literal["auto", "css", "xpath"] | None = _synonym()
    type: Literal["first", "all", "item", "list", "nested_list"] | None = _synonym()
    multiple: bool | None = _synonym()
    output: _Output | None = _synonym()
    attribute: Annotated[str, checked_by(lambda name: _check_output(f"@{name}"))] | None = (
        _synonym()
    )
    to_text: bool | None = _synonym()
    to_markdown: bool | None = _synonym()
    parser: Annotated[str, checked_by(parser_step)] | None = _synonym()
    clean: bool | None = _synonym()

    @model_validator(mode="wrap")
    @classmethod
    def _respell(cls, written: Any, handler: Any) -> Self:
        if isinstance(written, cls):
            return written
        if not isinstance(written, str | Mapping):
            raise ValueError('a field is a selector, or an object such as {"css": "h1::text"}')
        if isinstance(written, str):
            # The user wrote no key for an error to name.
            _read_selector(written, None)
            written = {"selector": written}
        field: Self = handler(written)
        vars(field).update(_folded(field))
        _check(field)
        return field

    def compiled(self) -> Selector | None:
        if self.css is not None:
            return compile_css(self.css)
        return None if self.xpath is None else compile_xpath(self.xpath)

    def references(self) -> list[str]:
        """The paths into its row that it reads."""
        return self.sources if self.path is None else [self.path]


FieldMap = Annotated[dict[str, Field], WrapValidator(_field_map)]


def _read_selector(text: str, language: str | None) -> tuple[dict[str, Any], str | None]:
    """The `css` or `xpath` that a `selector` stands for, and the attribute after it."""
    attribute = None
    if shorthand := _TRAILING_ATTRIBUTE.fullmatch(text):
        text, attribute = shorthand[1] or ("." if language == "xpath" else ":scope"), shorthand[2]
    is_xpath = language == "xpath" or (language != "css" and looks_like_xpath(text))
    (compile_xpath if is_xpath else compile_css)(text)
    return {"xpath" if is_xpath else "css": text}, attribute


def _only_one(given: Mapping[str, Any]) -> Any:
    """The value that synonymous keys agree on."""
    present = {key: value for key, value in given.items() if value is not None}
    first = next(iter(present), "")
    for key, value in present.items():
        if value != present[first]:
            raise refusal(f"contradicts '{first}': give only one of them", key)
    return present.get(first)


def _folded(field: Field) -> dict[str, Any]:
    """The values that take the place of the synonyms."""
    folded: dict[str, Any] = {key: None for key, info in Field.model_fields.items() if info.exclude}
    places = [key for key in ("css", "xpath", "selector") if getattr(field, key) is not None]
    _only_one({key: key for key in places})
    attribute = None
    if field.selector is not None and (field.selector or field.labels is None):
        with _under("selector"):
            place, attribute = _read_selector(field.selector, field.selector_type)
        folded |= place
    output = _only_one(
        {
            "selector": attribute and f"@{attribute}",
            "get": field.get,
            "extract": field.extract,
            "output": field.output,
            "attribute": field.attribute and f"@{field.attribute}",
            "to_text": "all_text" if field.to_text else None,
            "to_markdown": "markdown" if field.to_markdown else None,
        }
    )
    if output is None and field.selector and field.labels is None and field.json_path is None:
        output = "text"
    if field.type == "nested_list" and not isinstance(output, dict):
        raise refusal("required in a nested_list", "extract")
    many = {
        "get_all": field.get_all if "get_all" in field.model_fields_set else None,
        "multiple": field.multiple,
        "type": field.type and field.type not in ("first", "item"),
    }
    steps = [{"type": "squish"}] if field.clean and output in ("text", "all_text") else []
    steps += [parser_step(field.parser)] if field.parser else []
    return folded | {
        "extract" if isinstance(output, dict) else "get": output,
        "get_all": bool(_only_one(many)),
        "processors": steps + field.processors,
    }


def _check(field: Field) -> None:
    """Refuse keys that would otherwise be ignored."""
    written = {Field.model_fields[name].alias or name for name in field.model_fields_set}

    def spelling(*keys: str) -> str:
        return next((key for key in keys if key in written), "selector")

    selector = field.compiled()
    place = spelling("css", "xpath") if selector else None
    kinds = {
        "json_path": field.json_path,
        "keys": field.labels,
        "path": field.path,
        "from": field.sources or None,
        "page": field.page,
    }
    kind = _only_one({key: key for key, value in kinds.items() if value is not None})
    if (field.labels is None) != (field.values is None) or (field.units and not field.labels):
        raise refusal("required in a pair field", "keys" if field.labels is None else "values")
    if not place and not kind:
        raise ValueError(f"needs one of: css, xpath, selector, {', '.join(kinds)}")
    if place and kind in ("path", "from", "page"):
        raise refusal(f"contradicts '{place}': give only one of them", kind)
    if field.separator != " " and kind != "from":
        raise refusal("goes with 'from'; to join a list, use the join processor", "separator")
    if field.get_all and kind in ("path", "from", "page"):
        raise refusal(f"does not go with '{kind}'", spelling("get_all", "multiple", "type"))
    output = spelling("get", "extract", "output", "attribute", "to_text", "to_markdown")
    if field.get and (not place or kind == "keys"):
        raise refusal(f"does not go with '{kind}'", output)
    if field.extract is not None and kind not in (None, "json_path"):
        raise refusal(f"does not go with '{kind}'", output)
    reads_element = (field.get or "").startswith(("@", "table_")) or (field.extract and not kind)
    if selector and selector.gives_text and (reads_element or kind == "keys"):
        raise refusal("must select elements here, not text or an attribute", str(place))
    if field.extract == {}:
        raise refusal("needs at least one field", output)
    for name, unknown in unknown_references(field.extract or {}):
        hint = suggest(unknown, field.extract or {})
        raise refusal(f"there is no field '{unknown}' beside it{hint}", output, name)


def referent(path: str, names: Mapping[str, Any]) -> str:
    """The field that a path starts from. A name may itself hold dots."""
    if path in names:
        return path
    keys = [key or "*" for key in parse_path(path)]
    starts = (".".join(keys[:length]) for length in range(1, len(keys) + 1))
    return next((start for start in starts if start in names), keys[0] if keys else path)


def unknown_references(fields: Mapping[str, Field]) -> list[tuple[str, str]]:
    """Each field that reads a name which is not in `fields`, with that name."""
    return [
        (name, source)
        for name, field in fields.items()
        for path in field.references()
        if (source := referent(path, fields)) not in fields
    ]


def evaluation_order(fields: Mapping[str, Field]) -> list[str]:
    """The names, each after those that it reads."""
    graph = {
        name: [
            source for path in field.references() if (source := referent(path, fields)) in fields
        ]
        for name, field in fields.items()
    }
    try:
        return list(TopologicalSorter(graph).static_order())
    except CycleError as error:
        cycle = error.args[1][::-1]
        raise refusal(f"depends on itself: {' → '.join(cycle)}", cycle[0]) from None
