"""A field, in any of its spellings, and maps of fields."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, NamedTuple, Self, TypeAlias

import pydantic
from pydantic import (
    ConfigDict,
    FiniteFloat,
    GetJsonSchemaHandler,
    WrapValidator,
    model_validator,
)

from scrapai.config.base import Model, OneOrMany, suggest
from scrapai.config.checks import NEEDS_ELEMENTS, checked_by, one_level_down, refusal
from scrapai.config.processors import Chain, parser_step
from scrapai.config.references import evaluation_order, unknown_references
from scrapai.config.spellings import ATTRIBUTE, fold_synonyms, only_one, read_selector
from scrapai.jsonpath import parse_path
from scrapai.markup.selectors import (
    Selector,
    compile_css,
    compile_selector,
    compile_xpath,
)
from scrapai.patterns import compile_pattern

RESERVED = ("_url", "_callback", "_scraped_at")
OUTPUTS = (
    *("text", "all_text", "html", "outer_html", "markdown", "text_relevant", "markdown_relevant"),
    *("table_json", "table_array"),
)


class Source(NamedTuple):
    """A key that says where a field's value comes from, and the keys that may go with it.

    `extraction.sources` holds the code that reads each one, under the same key.
    """

    attribute: str
    takes_selector: bool = False
    takes_get: bool = False
    takes_extract: bool = False


SOURCES = {
    "json_path": Source("json_path", takes_selector=True, takes_extract=True),
    "keys": Source("labels", takes_selector=True),
    "column": Source("column", takes_get=True),
    "path": Source("path"),
    "from": Source("sources"),
    "page": Source("page"),
    "first_of": Source("first_of"),
}


def _check_output(name: str) -> None:
    if name not in OUTPUTS and not re.fullmatch(f"@{ATTRIBUTE}", name):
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


def _choices(written: Any, handler: Any) -> Any:
    with one_level_down():
        if fields := handler(written):
            return fields
    raise ValueError("needs at least one field")


def _output(written: Any, handler: Any) -> Any:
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
_Bound = Annotated[FiniteFloat, pydantic.Strict()] | None
_Get = Annotated[str, checked_by(_check_output), pydantic.WithJsonSchema(_OUTPUT_SCHEMA)]
_Map = Annotated[dict[str, "Field"], WrapValidator(_field_map)]
if TYPE_CHECKING:
    _Output: TypeAlias = "str | dict[str, Field]"
else:
    _Output = Annotated[_Map, WrapValidator(_output), _OrText()]


def _synonym() -> Any:
    return pydantic.Field(None, exclude=True, repr=False)


class Check(Model):
    """What a value must be like to be stored."""

    min: _Bound = None
    max: _Bound = None
    pattern: Annotated[str, checked_by(compile_pattern)] | None = None
    one_of: Annotated[list[str | bool | int | FiniteFloat], pydantic.Field(min_length=1)] | None = (
        None
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.dump():
            raise ValueError(f"needs one of: {', '.join(self.keys())}")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise refusal("is less than 'min', so no value could pass", "max")
        return self


class Field(Model):
    """Where a value is, how it is read, and what is done to it. A string is a selector."""

    model_config = ConfigDict(json_schema_extra={"type": ["object", "string"]})

    css: Css | None = None
    xpath: XPath | None = None
    json_path: JsonPath | None = None
    labels: CssOrXPath | None = pydantic.Field(None, alias="keys")
    values: CssOrXPath | None = None
    units: CssOrXPath | None = None
    column: str | None = None
    header: CssOrXPath | None = None
    path: JsonPath | None = None
    sources: Names = pydantic.Field([], alias="from")
    separator: str = " "
    page: Literal["url", "scraped_at"] | None = None
    first_of: Annotated[list["Field"], WrapValidator(_choices)] = []
    get: _Get | None = None
    get_all: bool = False
    extract: _Map | None = None
    processors: Chain = []
    check: Check | None = None
    download: bool = False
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
            hint = " (in YAML, quote a selector that starts with [)" * isinstance(written, list)
            raise ValueError(
                f'a field is a selector, or an object such as {{"css": "h1::text"}}{hint}'
            )
        if isinstance(written, str):
            # The user wrote no key for an error to name.
            read_selector(written, None)
            written = {"selector": written}
        field: Self = handler(written)
        vars(field).update(fold_synonyms(field))
        # Pydantic runs this twice in models that it builds after Field itself. The second pass
        # finds no synonyms, and must take the folded value as written.
        if field.get_all:
            field.model_fields_set.add("get_all")
        _check_keys(field)
        return field

    def compiled(self) -> Selector | None:
        if self.css is not None:
            return compile_css(self.css)
        return None if self.xpath is None else compile_xpath(self.xpath)

    def source(self) -> str:
        """Give its key in `SOURCES`, or "selector" where it reads the markup that it selects."""
        given = (
            key for key, one in SOURCES.items() if getattr(self, one.attribute) not in (None, [])
        )
        return str(only_one({key: key for key in given}) or "selector")

    def references(self) -> list[str]:
        """The paths into its row that it reads."""
        return [
            path
            for one in self.choices()
            for path in (one.sources if one.path is None else [one.path])
        ]

    def choices(self) -> list["Field"]:
        """List the fields that may supply its value: those of its `first_of`, or else itself."""
        return [inner for one in self.first_of for inner in one.choices()] or [self]


def _check_keys(field: Field) -> None:
    """Refuse keys that would otherwise be ignored."""
    written = {Field.model_fields[name].alias or name for name in field.model_fields_set}

    def spelling(*keys: str) -> str:
        return next((key for key in keys if key in written), "selector")

    selector, kind, place = field.compiled(), field.source(), spelling("css", "xpath")
    source = SOURCES.get(kind, Source("", takes_selector=True, takes_extract=True))
    if (field.labels is None) != (field.values is None) or (field.units and not field.labels):
        raise refusal("required in a pair field", "keys" if field.labels is None else "values")
    if (field.column is None) != (field.header is None):
        raise refusal("required for a table's cell", "header" if kind == "column" else "column")
    if not selector and kind == "selector":
        raise ValueError(f"needs one of: css, xpath, selector, {', '.join(SOURCES)}")
    if selector and not source.takes_selector:
        raise refusal(f"contradicts '{place}': give only one of them", kind)
    if field.separator != " " and kind != "from":
        raise refusal("goes with 'from'; to join a list, use the join processor", "separator")
    if field.get_all and not source.takes_selector:
        raise refusal(f"does not go with '{kind}'", spelling("get_all", "multiple", "type"))
    output = spelling("get", "extract", "output", "attribute", "to_text", "to_markdown")
    takes_get = source.takes_get or (selector and kind != "keys")
    if (field.get and not takes_get) or (field.extract is not None and not source.takes_extract):
        raise refusal(f"does not go with '{kind}'", output)
    needs_element = kind == "keys" or (field.extract and kind == "selector")
    if (
        selector
        and selector.gives_text
        and (needs_element or re.match("@|table_", field.get or ""))
    ):
        raise refusal(NEEDS_ELEMENTS, place)
    for index, choice in enumerate(field.first_of):
        for key in ("hidden", "required", "download"):
            if getattr(choice, key):
                raise refusal("belongs beside 'first_of', not in it", "first_of", str(index), key)
    if field.download and (field.extract is not None or kind == "keys"):
        raise refusal("needs a field whose value is a URL, or a list of them", "download")
    if field.extract == {}:
        raise refusal("needs at least one field", output)
    for name, unknown in unknown_references(field.extract or {}):
        hint = suggest(unknown, field.extract or {})
        raise refusal(f"there is no field '{unknown}' beside it{hint}", output, name)


FieldMap = Annotated[dict[str, Field], WrapValidator(_field_map)]
