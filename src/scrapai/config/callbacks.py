"""Callbacks: the rows that a page gives, and the pages that it leads to."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import Annotated, Any, Self

import pydantic
from pydantic import BeforeValidator, ValidationError, WrapValidator, model_validator

from scrapai.config.base import Model
from scrapai.config.browser import BrowserChoice
from scrapai.config.checks import NEEDS_ELEMENTS, checked_by, one_level_down, refusal
from scrapai.config.fields import (
    RESERVED,
    CssOrXPath,
    Field,
    FieldMap,
    JsonPath,
    Names,
    XPath,
)
from scrapai.config.references import referent
from scrapai.markup.selectors import Selector, compile_selector, compile_xpath
from scrapai.patterns import compile_pattern

ARTICLE_FIELDS = ("title", "content", "author", "published_date")
PRODUCT_FIELDS = (
    *("name", "price", "regular_price", "currency", "availability"),
    *("sku", "gtin", "brand", "description", "images"),
)
READERS = {"article": ARTICLE_FIELDS, "product": PRODUCT_FIELDS}
"""The built-in readers: the callback's key that turns each on, and the fields that it gives."""


def _href_by_default(written: Any, handler: Any) -> Field:
    return _with_href(handler(written))


def _with_href(field: Field) -> Field:
    if field.first_of:
        return field.model_copy(update={"first_of": [*map(_with_href, field.first_of)]})
    selector = field.compiled()
    if not selector or selector.gives_text or field.json_path is not None:
        return field
    chosen = field.model_fields_set & {"get", "output"} and field.get
    if chosen or field.get not in (None, "text") or field.extract or field.labels:
        return field
    # A function such as `concat()` gives text, which `@href` leaves as it is.
    return field.model_copy(update={"get": "@href"})


UrlField = Annotated[Field, WrapValidator(_href_by_default)]


def _one_or_many(written: Any, handler: Any) -> Any:
    if isinstance(written, list | tuple):
        return handler(written)
    try:
        return handler([written])
    except ValidationError as error:
        # The user wrote no list, so the paths have no index.
        details: Any = [{**found, "loc": found["loc"][1:]} for found in error.errors()]
        raise ValidationError.from_exception_data(error.title, details) from None


class _OrOne:
    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        many = handler(schema)
        return {"anyOf": [many, many["items"]]}


class Link(Model):
    """A URL to read next, and the callback that reads it."""

    url: UrlField
    callback: str


class UrlPart(Model):
    """A value in the page's URL: the pattern's first group, else its whole match."""

    regex: Annotated[str, checked_by(compile_pattern)]


class Iterate(Model):
    """What gives one row each. With no selector, the one row is the page."""

    selector: CssOrXPath | None = None
    xpath: XPath | None = None
    json_path: JsonPath | None = None
    limit: Annotated[int, pydantic.Field(ge=1)] | None = None
    follow: Link | None = None
    url_context: dict[str, UrlPart] = {}

    @model_validator(mode="after")
    def _check(self) -> Self:
        given = [
            key for key in ("selector", "xpath", "json_path") if getattr(self, key) is not None
        ]
        if len(given) > 1:
            raise refusal(f"contradicts '{given[0]}': give only one of them", given[1])
        if (selector := self.compiled()) and selector.gives_text:
            raise refusal(NEEDS_ELEMENTS, given[0])
        for name in self.url_context.keys() & RESERVED:
            raise refusal("every item has this name already", "url_context", name)
        return self

    def compiled(self) -> Selector | None:
        if self.selector is not None:
            return compile_selector(self.selector)
        return None if self.xpath is None else compile_xpath(self.xpath)

    @property
    def repeats(self) -> bool:
        return (self.selector, self.xpath, self.json_path) != (None, None, None)


def _nested(written: Any, handler: Any) -> Any:
    with one_level_down():
        return handler(written)


class Branch(Model):
    """Fields, read once or for each match of `iterate`, and copied into the rows of `branches`."""

    extract: FieldMap = {}
    iterate: Iterate | None = None
    branches: Annotated[list["Branch"], WrapValidator(_nested)] = []

    def walk(self) -> Iterator["Branch"]:
        """This scope and all those inside it."""
        yield self
        for branch in self.branches:
            yield from branch.walk()

    @property
    def keeps_objects(self) -> bool:
        """Whether its rows are whole JSON objects, under names that the config does not know."""
        over_json = self.iterate is not None and self.iterate.json_path is not None
        return over_json and not self.extract and not self.branches

    def names(self) -> list[str]:
        """The names that it adds to a row, hidden ones included."""
        return [*(self.iterate.url_context if self.iterate else ()), *self.extract]


class Paginate(Model):
    """How to reach the next page: by a link or cursor in this one, or by counting in `param`."""

    next: Annotated[list[UrlField], WrapValidator(_one_or_many), _OrOne()] = []
    param: str | None = None
    step: Annotated[int, pydantic.Field(ge=1)] = 1
    start: Annotated[int, pydantic.Field(ge=0)] = 1


def _switch(written: Any) -> Any:
    return ({} if written else None) if isinstance(written, bool) else written


def _also_auto(schema: dict[str, Any]) -> None:
    properties = schema["properties"]
    properties["extract"] = {"anyOf": [properties["extract"], {"const": "auto"}]}


class Callback(Branch):
    """What to read from a page."""

    model_config = pydantic.ConfigDict(json_schema_extra=_also_auto)

    article: bool = False
    product: bool = False
    browser: BrowserChoice = None
    id: Names = []
    embedded: Field | None = pydantic.Field(None, alias="json")
    links: list[Link] = []
    paginate: Annotated[
        Paginate | None, BeforeValidator(_switch, json_schema_input_type=Paginate | bool | None)
    ] = None

    @model_validator(mode="before")
    @classmethod
    def _read_auto(cls, written: Any) -> Any:
        if isinstance(written, Mapping) and written.get("extract") == "auto":
            return {**written, "extract": {}, "article": True}
        return written

    @model_validator(mode="after")
    def _check(self) -> Self:
        fields = {name: field for scope in self.walk() for name, field in scope.extract.items()}
        for path in self.id:
            if (name := referent(path, fields)) in fields and fields[name].hidden:
                raise refusal(f"'{name}' is hidden, and an item's id must be stored", "id")
        choices = self.embedded.choices() if self.embedded else []
        if not all(one.compiled() or one.json_path is not None for one in choices):
            raise refusal("needs a selector or a json_path", "json")
        return self

    def readers(self) -> list[str]:
        """The built-in readers that it starts from."""
        return [name for name in READERS if getattr(self, name)]

    def reader_fields(self) -> list[str]:
        """The fields that its built-in readers give."""
        return [field for name in self.readers() for field in READERS[name]]

    def targets(self) -> set[str]:
        """The callbacks that it leads to."""
        follows = (scope.iterate.follow for scope in self.walk() if scope.iterate)
        return {link.callback for link in (*follows, *self.links) if link}

    @property
    def lists_rows(self) -> bool:
        """Whether one page may give several rows."""
        return bool(self.branches or (self.iterate and self.iterate.repeats))

    def unresolved(self) -> set[str]:
        """Names that `path`, `from` and `id` read, and only a row carried here could supply."""
        known = dict.fromkeys(self.reader_fields())
        missing = set(_unresolved(self, known))
        links = [link.url for link in self.links] + (self.paginate.next if self.paginate else [])
        missing.update(referent(path, {}) for field in links for path in field.references())
        if not any(scope.keeps_objects for scope in self.walk()):
            known |= {name: None for scope in self.walk() for name in scope.names()}
            missing.update({referent(path, known) for path in self.id} - known.keys())
        return missing


@cache
def built_in_callbacks() -> dict[str, Callback]:
    """`parse_article` and `parse_product`, which a config may name without defining them."""
    return {f"parse_{name}": Callback.model_validate({name: True}) for name in READERS}


def _unresolved(scope: Branch, outer: dict[str, None]) -> Iterator[str]:
    known = outer | dict.fromkeys(scope.names())
    fields = list(scope.extract.values())
    if scope.iterate and scope.iterate.follow and not scope.keeps_objects:
        fields.append(scope.iterate.follow.url)
    for field in fields:
        yield from {referent(path, known) for path in field.references()} - known.keys()
    for branch in scope.branches:
        yield from _unresolved(branch, known)
