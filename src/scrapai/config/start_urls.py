"""Where a crawl starts: URLs, ranges of URLs, and POST requests."""

import re
from collections.abc import Iterator
from itertools import product
from math import prod
from typing import Annotated, Any, Literal, Self
from urllib.parse import parse_qsl

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from scrapai.config.base import STORED, Model
from scrapai.config.credentials import check_body, with_references
from scrapai.urls import resolve

MAX_URL_LENGTH = 2048
MAX_START_URLS = 1_000_000
_PLAIN_ORIGIN = re.compile(r"https?://[\w.:-]+/")
_RANGE = re.compile(r"\[(\d{1,18})-(\d{1,18})(?::(\d{1,18}))?\]")


def _numbers(match: re.Match[str]) -> range:
    first, last, step = int(match[1]), int(match[2]), int(match[3] or 1)
    if last < first or step == 0:
        raise ValueError(f"the range {match[0]} must count upwards")
    return range(first, last + 1, step)


def count_urls(url: str) -> int:
    return prod(len(_numbers(match)) for match in _RANGE.finditer(url)) if "[" in url else 1


def has_range(url: str) -> bool:
    return bool(_RANGE.search(url))


def expand(url: str) -> Iterator[str]:
    """Each URL that `[1-100]`, `[0-100:10]` or `[001-100]` stands for."""
    ranges = list(_RANGE.finditer(url))
    widths = [len(match[1]) if match[1].startswith("0") else 0 for match in ranges]
    texts = _RANGE.split(url)[::4]
    for numbers in product(*map(_numbers, ranges)):
        filled = (str(number).zfill(width) for number, width in zip(numbers, widths, strict=True))
        yield "".join(text + next(filled, "") for text in texts)


def first_url(url: str) -> str:
    """Resolved, with each range at its start."""
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise ValueError("URL scheme must be http or https")
    if resolved := resolve(_RANGE.sub(r"\1", url)):
        return resolved
    raise ValueError("not a valid URL")


def query_of(url: str) -> dict[str, str]:
    return dict(parse_qsl(url.partition("?")[2]))


def _check_url(url: str) -> str:
    url = url.strip()
    if len(url) > MAX_URL_LENGTH:
        raise ValueError(f"URL is longer than {MAX_URL_LENGTH} characters")
    if not url.isprintable():
        raise ValueError("URL holds a control character")
    if "@" in first_url(url).split("/", 3)[2]:
        raise ValueError(
            "a password in a URL would be stored; send an Authorization header "
            "with a ${SCRAPAI_SECRET_...} reference instead"
        )
    if "$" in url or "SCRAPAI_SECRET_" in url:
        url = with_references(url)
        if "$" in first_url(url).split("/", 3)[2]:
            raise ValueError("a secret cannot name the host")
    if "?" in url:
        try:
            check_body(query_of(url))
        except ValidationError as error:
            raise ValueError(error.errors()[0]["ctx"]["error"]) from None
    count_urls(url)
    return url


Url = Annotated[str, AfterValidator(_check_url)]


class StartRequest(Model):
    """A start URL with more to it. A body makes it a POST."""

    url: Url
    callback: str | None = None
    method: Literal["GET", "POST"] | None = None
    json_body: Annotated[Any, AfterValidator(check_body)] = Field(None, alias="json")
    form: Annotated[dict[str, str | int], AfterValidator(check_body)] | None = None

    @model_validator(mode="after")
    def _one_body(self) -> Self:
        bodies = (self.json_body is not None) + (self.form is not None)
        if bodies > (self.method != "GET"):
            raise ValueError("give only one of 'json' and 'form', and neither with GET")
        return self


def _start(value: Any, info: ValidationInfo) -> Any:
    # Chosen here so that an error names one form, not both.
    if isinstance(value, str):
        # A stored list may have a million, which were checked when they were imported.
        is_settled = info.context is STORED and "SCRAPAI_SECRET_" not in value
        return value if is_settled else _check_url(value)
    if isinstance(value, dict | StartRequest):
        return StartRequest.model_validate(value, context=info.context)
    raise ValueError("must be a URL, or an object with a 'url'")


Start = Annotated[str | StartRequest, BeforeValidator(_start)]


def url_of(start: str | StartRequest) -> str:
    return start if isinstance(start, str) else start.url


def one_for_each_origin(starts: list[str | StartRequest]) -> Iterator[tuple[int, str]]:
    """The position and the resolved URL of the first start at each origin, and perhaps of more."""
    met = set()
    for index, url in enumerate(map(url_of, starts)):
        if (origin := plain[0] if (plain := _PLAIN_ORIGIN.match(url)) else url) not in met:
            met.add(origin)
            yield index, first_url(url)
