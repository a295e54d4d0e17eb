"""What reviews have learned about a spider, and what they hold."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, select

from scrapai.store.database import upsert
from scrapai.store.tables import baselines
from scrapai.terminal import shorten

HoldKind = Literal["empty", "type", "scale", "constant", "replaced", "pages", "vanished"]
_PHRASES = {
    "empty": "is empty in",
    "type": "has another type in",
    "scale": "has changed scale in",
    "constant": "has one and the same value in",
    "replaced": "has a very different value in",
}


@dataclass(slots=True)
class Hold:
    """One way in which many of a callback's items depart from their baseline at once."""

    kind: HoldKind
    callback: str
    field: str | None
    count: int
    total: int
    url: str | None = None
    old: Any = None
    new: Any = None
    """With `url` and `old`, a sample."""
    run: int = 0
    """The run that first showed it."""
    lacking: Sequence[str] = ()
    """The fields that all the suspect pages have lost."""

    @property
    def subject(self) -> str:
        return f"{self.callback}.{self.field}" if self.field else self.callback

    @property
    def message(self) -> str:
        share = f"{self.count:,} of {self.total:,}"
        if self.kind == "vanished":
            what = f"{share} items have vanished"
            return f"{self.subject}: {what}" + (f", such as {self.url}" if self.url else "")
        if self.kind == "pages":
            return f"{self.subject}: {share} pages no longer show their item, such as {self.url}"
        old, new = ("nothing" if v is None else shorten(repr(v), 60) for v in (self.old, self.new))
        return (
            f"{self.subject} {_PHRASES[self.kind]} {share} items: {old} became {new} at {self.url}"
        )


@dataclass(slots=True)
class Baseline:
    config: str = ""
    """The digest of the config that the last full crawl or reparse used."""
    volume: dict[str, int] = field(default_factory=dict)
    """By callback: how many items the site linked to in the last good, full crawl."""
    holds: list[Hold] = field(default_factory=list)
    endings: list[str] | None = None
    """The shapes of the pages with which listings are known to end. None until a crawl has."""
    optional: list[str] = field(default_factory=list)
    """The fields that come and go on many items at once, as a former price does."""
    accepted: dict[str, int] = field(default_factory=dict)
    """By field: how often it has turned out right that all its values were replaced."""
    just_accepted: list[str] = field(default_factory=list)
    """The fields of which that was accepted after the last full crawl."""
    idle_parameters: list[str] = field(default_factory=list)
    """The query parameters that have been seen to make no difference to an item."""
    error: str | None = None
    """Why the last attempt to crawl failed."""

    def turns_over(self, subject: str) -> bool:
        """Whether it is usual for this field to get wholly new values, like a ranking's names."""
        return subject in self.just_accepted or self.accepted.get(subject, 0) > 1


def is_optional(learned: Collection[str], callback: str, name: str | None) -> bool:
    """Whether a field empties on ordinary days, as a former price does when a sale ends."""
    return name == "regular_price" or f"{callback}.{name}" in learned


def load_baseline(connection: Connection, spider_id: int) -> Baseline:
    data = connection.scalar(select(baselines.c.data).where(baselines.c.spider_id == spider_id))
    baseline = Baseline(**(data or {}))
    baseline.holds = [Hold(**hold) for hold in (data or {}).get("holds", ())]
    return baseline


def save_baseline(connection: Connection, spider_id: int, baseline: Baseline) -> None:
    row = {"data": asdict(baseline)}
    statement = upsert(connection, baselines).values(spider_id=spider_id, **row)
    connection.execute(statement.on_conflict_do_update(index_elements=["spider_id"], set_=row))


def note_error(connection: Connection, spider_id: int, error: str | None) -> None:
    if (baseline := load_baseline(connection, spider_id)).error != error:
        baseline.error = error
        save_baseline(connection, spider_id, baseline)
