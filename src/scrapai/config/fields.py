"""A field, in any of its spellings, and maps of fields."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, TypeAlias

import pydantic
from pydantic import (
    ConfigDict,
    GetJsonSchemaHandler,
    WrapValidator,
    model_validator,
)

from scrapai.config.base import Model, OneOrMany, suggest
from scrapai.config.checks import checked_by, one_level_down, refusal
from scrapai.config.processors import Chain, parser_step
from scrapai.config.references import evaluation_order
from scrapai.config.spellings import ATTRIBUTE, check_keys, fold_synonyms, read_selector
from scrapai.jsonpath import parse_path
from scrapai.markup.selectors import (
    Selector,
    compile_css,
    compile_selector,
    compile_xpath,
)

RESERVED = ("_url", "_callback", "_scraped_at")
OUTPUTS = (
    *("text", "all_text", "html", "outer_html", "markdown", "text_relevant", "markdown_relevant"),
    *("table_json", "table_array"),
)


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
    column: str | None = None
    header: CssOrXPath | None = None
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
        check_keys(field)
        return field

    def compiled(self) -> Selector | None:
        if self.css is not None:
            return compile_css(self.css)
        return None if self.xpath is None else compile_xpath(self.xpath)

    def references(self) -> list[str]:
        """The paths into its row that it reads."""
        return self.sources if self.path is None else [self.path]


FieldMap = Annotated[dict[str, Field], WrapValidator(_field_map)]
