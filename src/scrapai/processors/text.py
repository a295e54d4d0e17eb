"""Processors that tidy text, change its type, join and split it, or strip its markup."""

import html
import re
from collections.abc import Callable, Iterator
from decimal import Decimal
from typing import Any, Literal

from turbohtml import TokenType, tokenize

from scrapai.markup.display import BLOCKS
from scrapai.processors.characters import plain
from scrapai.processors.definition import ArgumentError, Context, Step, checking, processor
from scrapai.processors.values import as_text, json_ready, text_to_parse

TRUE_WORDS = frozenset({"true", "1", "yes", "on"})
# Feeds often escape the wrapper along with the markup in it.
_CDATA = re.compile(r"<!\[CDATA\[|\]\]>")
_NEWLINES = re.compile(r"[\r\n]+")
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d{1,3})?")
_BLOCKS = BLOCKS | {"td", "th"}


def on_text(change: Callable[[str], Any]) -> Step:
    """A step that leaves all but text alone."""
    return lambda value, _: change(value) if isinstance(value, str) else value


@processor()
def strip() -> Step:
    """Trim whitespace from both ends."""
    return on_text(str.strip)


@processor()
def squish(spaces: bool = True, newlines: bool = True) -> Step:
    """Trim, and turn each run of whitespace into one space."""
    if spaces and newlines:
        return on_text(lambda text: " ".join(text.split()))
    if spaces:
        return on_text(
            lambda t: "\n".join(" ".join(line.split()) for line in t.strip().splitlines())
        )
    return on_text(lambda text: _NEWLINES.sub(" ", text) if newlines else text)


@processor()
def lowercase() -> Step:
    """Turn text to lower case."""
    return on_text(str.lower)


@processor()
def append(text: str) -> Step:
    """Add `text` after a value that is not empty."""
    return lambda value, _: value if value == "" else as_text(value) + text


@processor()
def prepend(text: str) -> Step:
    """Add `text` before a value that is not empty."""
    return lambda value, _: value if value == "" else text + as_text(value)


@processor()
def cast(to: Literal["int", "float", "bool", "str"]) -> Step:
    """Change the type of a value that is already clean."""
    steps: dict[str, Step] = {
        "int": _to_int,
        "float": lambda value, _: float(_plain_number(value)),
        "bool": lambda value, _: value == 1 or as_text(value).strip().lower() in TRUE_WORDS,
        "str": lambda value, _: as_text(value),
    }
    return steps[to]


def _plain_number(value: Any) -> str:
    """Python's own readers also take `1_000`, `nan` and `infinity`."""
    text = plain(text_to_parse(int(value) if isinstance(value, bool) else value)).replace("−", "-")
    if not _PLAIN_NUMBER.fullmatch(text):
        raise ValueError("not a plain number (parse_int and parse_float read formatted ones)")
    return text


def _to_int(value: Any, _: Context) -> int:
    if type(value) is str and value.isdecimal() and len(value) <= 18:
        return int(value)
    number = Decimal(_plain_number(value))
    if number != number.to_integral_value():
        raise ValueError("not a whole number")
    # Turning a million digits into an int takes quadratic time.
    if number.adjusted() > 18:
        raise ValueError("the integer does not fit in 64 bits")
    return int(number)


@processor()
def split(separator: str | None = None) -> Step:
    """Split text at `separator`, or at whitespace, into its trimmed, non-empty parts."""
    if separator == "":
        raise ArgumentError("separator", "cannot be empty")
    return on_text(lambda text: list(filter(None, map(str.strip, text.split(separator)))))


@processor(maps=False)
def join(separator: str = " ") -> Step:
    """Join a list into one text, leaving out nulls."""
    return lambda value, _: separator.join(_texts(value)) if isinstance(value, list) else value


def _texts(values: list[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, list):
            yield from _texts(value)
        elif value is not None:
            yield as_text(value)


@processor(maps=False, reads_null=True)
def default(default: Any) -> Step:
    """Replace null, an empty text or an empty list."""
    with checking("default"):
        json_ready(default)
    return lambda value, _: default if value in (None, "", []) else value


@processor()
def strip_html(tags: bool = True, entities: bool = True) -> Step:
    """Remove HTML tags, and decode entities."""
    if not tags:
        return on_text(html.unescape if entities else str)
    return on_text(
        lambda text: "".join(_visible_texts(text if entities else text.replace("&", "&amp;")))
    )


def _visible_texts(markup: str) -> Iterator[str]:
    is_code = is_broken = False
    last = ""
    for token in tokenize(_CDATA.sub("", markup)):
        if token.type == TokenType.TEXT:
            if not is_code and (text := token.data):
                # Words in neighbouring blocks must not run together.
                if is_broken and last.strip() and not text[0].isspace():
                    yield "\n"
                yield text
                last, is_broken = text[-1], False
        elif token.type in (TokenType.START_TAG, TokenType.END_TAG):
            is_code = token.type == TokenType.START_TAG and token.tag in ("script", "style")
            is_broken = is_broken or token.tag in _BLOCKS
            if token.tag == "br":
                yield (last := "\n")


@processor()
def absolute_url() -> Step:
    """Resolve a link against the page's address, as a browser does."""
    from ada_url import URL

    from scrapai.urls import resolve

    def step(value: Any, context: Context) -> str:
        link = text_to_parse(value)
        if context.query_encoding and (encoding := context.query_encoding(link)):
            address, mark, fragment = link.partition("#")
            link = (resolve(address, context.url, encoding=encoding) or address) + mark + fragment
        try:
            return str(URL(link, context.url).href)
        except ValueError:
            reason = "not a URL" if context.url else "not absolute, and the page's URL is unknown"
            raise ValueError(reason) from None

    return step
