"""Stored pages beside the items that they gave at earlier times."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.plan import EmbeddedJson, Plan
from scrapai.extraction.results import Values
from scrapai.extraction.scope import Scope
from scrapai.inference.places import scope_of
from scrapai.inference.url_patterns import own_links
from scrapai.routing.reader import Reader
from scrapai.store.items.past_values import Version, run_starts, sample_pages, versions
from scrapai.store.pages import read_heads

MAX_PAGES = 200
"""For each callback."""

_MOST_ERAS = 40


@dataclass
class Group:
    """A page, or a part of one."""

    scope: Scope
    eras: list[list[Values]]
    """The records that it gave: now, and before each run that changed any, going back."""


@dataclass(frozen=True)
class Alarms:
    """What the crawls themselves have found wrong with a callback's values."""

    held: frozenset[str] = frozenset()
    """The fields whose new values are held."""
    comparable: int = 1
    """How many eras had today's config, with no held values accepted since."""
    is_redesigned: bool = False
    """Whether anything of the callback's is held, so that its other changes are in doubt too."""

    def holds(self, name: str) -> bool:
        return name in self.held

    def within(self, name: str, inner: Iterable[str]) -> "Alarms":
        """For the fields of the nested list `name`."""
        return replace(self, held=frozenset(inner if self.holds(name) else ()))


def load_groups(
    connection: Connection, spider_id: int, config: SpiderConfig, settled: datetime
) -> Iterator[tuple[str, list[Group], int]]:
    """Yield each callback that has stored pages, with how many of its eras follow `settled`."""
    reader, starts = Reader(config), run_starts(connection, spider_id)
    sampled = sample_pages(connection, spider_id, MAX_PAGES)
    if not sampled and not next(read_heads(connection, spider_id), None):
        cause = "crawl it first" if config.settings.STORE_PAGES else "STORE_PAGES is off"
        raise ScrapaiError(f"Spider '{config.name}' has no stored pages to repair from: {cause}.")
    for name in filter(sampled.__contains__, config.callbacks):
        pages = [reader.page(p.body, p.url, p.headers, p.fetched_at) for p in sampled[name]]
        carries = any(one.iterate and one.iterate.follow for one in config.callback(name).walk())
        urls = [_item_urls(reader.plan(name), page, carries) for page in pages]
        by_url: dict[str, list[Version]] = defaultdict(list)
        for version in versions(connection, spider_id, {url for some in urls for url in some}):
            if carries or version.callback == name or version.callback not in config.callbacks:
                by_url[version.url].append(version._replace(data=without_files(version.data)))
        moments = _moments(starts, [one for some in by_url.values() for one in some])
        groups = []
        for page, some in zip(pages, urls, strict=True):
            own = [version for url in some for version in by_url[url]]
            eras = [[one.data for one in own if _holds(one, moment)] for moment in moments]
            groups.append(Group(_scope(config, name, page), eras))
        yield name, groups, sum(at > settled if at else starts[0] >= settled for at in moments)


def without_files(value: Any) -> Any:
    """Put each download's URL in place of its record, which only a crawl can complete."""
    if isinstance(value, list):
        return [without_files(one) for one in value]
    if not isinstance(value, dict):
        return value
    if value.keys() == {"url", "path", "sha256", "size"}:
        return value["url"]
    return {name: without_files(one) for name, one in value.items()}


def _scope(config: SpiderConfig, name: str, page: Page) -> Scope:
    scope = scope_of(page, config.locale)
    if source := config.callback(name).embedded:
        scope.data = EmbeddedJson(source).read(scope)
    return scope


def _item_urls(plan: Plan, page: Page, carries: bool) -> list[str]:
    """A row that is carried to its own page is stored under that page's URL."""
    if not carries:
        return [str(page.url)]
    followed = [follow.url for follow in plan.run(page).follows if follow.values]
    return list(dict.fromkeys(followed)) or (own_links(page) if page.kind == "html" else [])


def _moments(starts: list[datetime], known: list[Version]) -> list[datetime | None]:
    changes = sorted({at for one in known for at in (one.since, one.until) if at}, reverse=True)
    moments: list[datetime | None] = [None]
    for start in starts:
        if changes and changes[0] > start:
            changes = [at for at in changes if at <= start]
            moments += [start] * bool(changes)
    recent, older = moments[: _MOST_ERAS // 2], moments[_MOST_ERAS // 2 :]
    return recent + older[:: 2 * len(older) // _MOST_ERAS + 1]


def _holds(version: Version, moment: datetime | None) -> bool:
    if moment is None:
        return version.until is None
    return version.since <= moment and (version.until is None or moment < version.until)


def last_good_era(groups: Sequence[Group], is_good: Callable[[Values], bool]) -> int | None:
    """The latest in which about as many records were good as ever were."""
    eras = [[r for group in groups for r in group.eras[i]] for i in range(len(groups[0].eras))]
    counts = [sum(map(is_good, records)) for records in eras]
    if not (most := max(counts)):
        return None
    usual = most / len(eras[counts.index(most)])
    # A site that has shrunk has fewer records, and no less a share of good ones.
    return next(
        index
        for index, count in enumerate(counts)
        if count >= 0.95 * most or (count >= most / 2 and count >= 0.95 * usual * len(eras[index]))
    )
