"""What passes between the crawler and the store."""

import sys
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import blake2b
from typing import Any, Literal

import orjson

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# Kept, since setting one up takes a good part of the time that a page does.
_PACKER = zstd.ZstdCompressor(level=1)

TaskKind = Literal["start", "link", "follow", "sitemap", "robots"]
Verdict = Literal["done", "retry", "skipped", "missing", "failed", "blocked"]


def digest(*parts: Any) -> bytes:
    """128 bits, so that no two pages or items of a site share one by chance."""
    return blake2b(orjson.dumps(parts, option=orjson.OPT_SORT_KEYS), digest_size=16).digest()


@dataclass(frozen=True, slots=True)
class Paging:
    """How a chain of pages has gone so far."""

    first: str
    previous: str
    """Digests of what those two pages listed."""
    empty: int
    """How many pages in a row have listed nothing new."""
    pages: int


@dataclass(slots=True)
class Task:
    """A page to fetch, and what to do with it."""

    url: str
    kind: TaskKind
    """How it was found: in the config, by a rule, by a callback, or as a map of the site."""
    callback: str | None = None
    follow: bool = False
    """Whether the rules are applied to its links."""
    rule: int | None = None
    """The position in the config of the rule that matched it."""
    priority: int = 0
    depth: int = 0
    method: str = "GET"
    body: str = ""
    content_type: str = ""
    carried: dict[str, Any] | None = None
    """The listing row that led here."""
    variant: str = ""
    """Tells that row from others that lead to the same page."""
    optional: bool = True
    """Whether a 404 hides nothing else: a dead link does not, but a missing start page does."""
    paging: Paging | None = None

    def to_json(self) -> str:
        return orjson.dumps(self).decode()

    @classmethod
    def from_json(cls, text: str) -> "Task":
        fields = orjson.loads(text)
        return cls(**{**fields, "paging": fields["paging"] and Paging(*fields["paging"].values())})


@dataclass(slots=True)
class Item:
    key: bytes
    """Its identity: the `id` fields, the URL, or a row's URL and content."""
    variant: bytes
    """Keeps apart the items of one key that different callbacks or listing rows gave."""
    url: str
    callback: str
    data: dict[str, Any]
    digest: bytes
    """Of the data, less the fields that only tell the time."""
    scraped_at: datetime


@dataclass(slots=True)
class StoredPage:
    key: bytes
    """Of the request, so that it is found again before any redirect."""
    url: str
    """Where the request ended."""
    task: str
    """The task that fetched it, as JSON."""
    headers: dict[str, str]
    """Only those that reading or revalidating it needs; names in lower case."""
    packed: bytes
    fetched_at: datetime
    run_id: int = 0

    @staticmethod
    def pack(body: bytes) -> bytes:
        return _PACKER.compress(body, _PACKER.FLUSH_FRAME)

    @property
    def body(self) -> bytes:
        return zstd.decompress(self.packed)


@dataclass(slots=True)
class FrontierEntry:
    """A task with the keys that it is filed under."""

    task: Task
    host: str
    key: bytes
    page_key: bytes


@dataclass(slots=True)
class Lease(FrontierEntry):
    """An entry that one worker has taken from the frontier, until its outcome is committed."""

    id: int
    attempts: int
    url: str
    """Where the request is now. Like `host`, it follows redirects."""
    stored: StoredPage | None = None
    gave_items: bool = False
    """Looked up only when the crawl wants only new items."""
    known: bool = False
    """A crawl for new items only passes over it."""
    offline: bool = False
    """It needs no request."""
    redirect: Any = None
    """The request that a redirect made, until it is sent."""
    started: float = 0.0


@dataclass(slots=True)
class PageResult:
    """All that one page gave."""

    items: list[Item] = field(default_factory=list)
    entries: list[FrontierEntry] = field(default_factory=list)
    callback: str | None = None
    problems: list[tuple[str, Any, str, str | None]] = field(default_factory=list)
    """Field, kind, reason and sample value."""
    not_modified: bool = False
    known: bool = False
    incomplete: bool = False
    """The browser had to stop before the page had loaded everything."""
    partial: bool = False
    """The page hides some of the site, so an item's absence from the run says nothing."""
    dropped_links: int = 0
    dropped_items: int = 0
    """By the operator's item pipelines."""


@dataclass(slots=True)
class Outcome:
    """How a lease ended. It is committed whole or not at all."""

    lease: Lease
    verdict: Verdict
    reason: str | None = None
    result: PageResult = field(default_factory=PageResult)
    page: StoredPage | None = None
    not_before: float = 0.0
    """For a retry: the earliest time of the next attempt."""
