"""What passes between the crawler and the store."""

from collections.abc import Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields, replace
from datetime import datetime
from hashlib import blake2b
from operator import attrgetter
from typing import Any, Literal

import orjson

from scrapai.packing import Dictionary, unpack

TaskKind = Literal["start", "link", "follow", "sitemap", "robots", "file"]
Verdict = Literal["done", "retry", "skipped", "missing", "failed", "blocked", "suspect"]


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
    params: list[str] = field(default_factory=list)
    """The parameters that the last continuation object set."""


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
    referer: str = ""
    """The URL of the page that led to it."""
    budget: str = ""
    """The trap budget that it is charged to, if any."""
    trail: list[str] | None = None
    """The sections and budgets that led to it since the last new item."""

    unlinked: bool = False
    """Nothing in this run links to it. It is asked for to see whether it is still there."""
    precision: dict[str, float] | None = None
    """Of the carried values that come from relative dates, in seconds."""

    def copy(self) -> "Task":
        return Task(*_task_values(self))

    def to_json(self) -> str:
        """Without the fields that have their defaults, but always with the callback."""
        pairs = zip(_TASK_DEFAULTS, _task_values(self), strict=True)
        return orjson.dumps({name: v for (name, default), v in pairs if v != default}).decode()

    @classmethod
    def from_json(cls, text: str) -> "Task":
        task = cls(**(values := orjson.loads(text)))
        if task.paging:
            task.paging = Paging(*values["paging"].values())
        return task


_TASK_DEFAULTS = [(f.name, MISSING if f.name == "callback" else f.default) for f in fields(Task)]
_task_values = attrgetter(*(name for name, _ in _TASK_DEFAULTS))


@dataclass(frozen=True, slots=True)
class Traits:
    """What the store must know of a page's items, to tell which stored ones they are."""

    is_row: bool = False
    has_id: bool = False
    volatile: Sequence[str] = ()
    """The fields that only tell the time of the fetch."""
    precision: Mapping[str, float] = field(default_factory=dict)
    """In seconds, for the fields that come from a relative date such as "3 days ago"."""
    distinguishing: Sequence[str] = ()
    """The fields that can tell two things with one `id` apart."""
    carried: Sequence[str] = ()
    """The fields that came from a listing's row."""
    listing: str | None = None
    """The URL of that listing."""
    canonical: str | None = None

    def digest(self, data: dict[str, Any]) -> bytes:
        """Of the values that stay the same for as long as the page does."""
        if self.volatile or self.precision:
            unsteady = {*self.volatile, *self.precision}
            data = {name: value for name, value in data.items() if name not in unsteady}
        return digest(data)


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
    traits: Traits = field(default_factory=Traits)

    def with_data(self, data: dict[str, Any]) -> "Item":
        return replace(self, data=data, digest=self.traits.digest(data))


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
    size: int | None = None
    """Of the body. The memo follows it in `packed`, where it costs little, since it quotes it."""
    dictionary: Dictionary | None = None

    @property
    def body(self) -> bytes:
        return self.unpacked()[0]

    def unpacked(self) -> tuple[bytes, bytes]:
        """The body, and the memo of what parsing it gave."""
        content = unpack(self.packed, self.dictionary)
        return (content, b"") if self.size is None else (content[: self.size], content[self.size :])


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
    actions: dict[str, int] = field(default_factory=dict)
    """How many links were not followed because they act, by the name of the action."""
    failure: str | None = None
    """The page was read, but this keeps the crawl from what lies beyond it."""
    nests: bool = False
    """A relative link led to the page, which offers that link again. So it may be a copy."""
    dropped_items: int = 0
    """By the operator's item pipelines."""
    files_downloaded: int = 0
    files_unchanged: int = 0
    moved_away: bool = False
    """The request was redirected to a page of another kind, such as the home page."""
    temporary: bool = False
    """Some redirect on the way did not say that it was permanent."""
    empty_listing: str | None = None
    """For a listing with no rows: a digest of its shape, or "" if it says that it has none."""

    def count_action(self, name: str) -> None:
        self.actions[name] = self.actions.get(name, 0) + 1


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
