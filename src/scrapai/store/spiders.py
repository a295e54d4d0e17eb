"""Spider configs in their three tables."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, delete, insert, select, update

from scrapai.errors import NotFoundError, ScrapaiError
from scrapai.store.database import Database, upsert
from scrapai.store.tables import DELETED, spider_rules, spider_settings, spiders

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig

# Config key: column, and its value where the config leaves the key out.
_SPIDER_COLUMNS: dict[str, tuple[str, Any]] = {
    "name": ("name", None),
    "allowed_domains": ("allowed_domains", None),
    "start_urls": ("start_urls", None),
    "source_url": ("source_url", None),
    "callbacks": ("callbacks_config", {}),
}
_RULE_COLUMNS: dict[str, tuple[str, Any]] = {
    "allow": ("allow_patterns", []),
    "deny": ("deny_patterns", []),
    "restrict_xpaths": ("restrict_xpaths", []),
    "restrict_css": ("restrict_css", []),
    "callback": ("callback", None),
    "follow": ("follow", True),
    "priority": ("priority", 0),
}


@dataclass(frozen=True, slots=True)
class Spider:
    id: int
    name: str
    project: str
    active: bool
    source_url: str | None
    created_at: datetime
    updated_at: datetime

    @property
    def reference(self) -> str:
        """The words that name it in a command."""
        return self.name + ("" if self.project == "default" else f" --project {self.project}")


_LISTED = select(*(spiders.c[name] for name in Spider.__slots__))


def list_spiders(db: Database, project: str | None = None) -> list[Spider]:
    kept = _LISTED.where(spiders.c.project != DELETED)
    with db.read() as connection:
        found = [Spider(*row) for row in connection.execute(kept)]
    # Sorted here, since the databases collate differently.
    found.sort(key=lambda spider: (spider.project, spider.name))
    return [spider for spider in found if project in (None, spider.project)]


def get_spider(db: Database, spider_id: int) -> Spider:
    with db.read() as connection:
        row = connection.execute(_LISTED.where(spiders.c.id == spider_id)).first()
    if row is None:
        raise ScrapaiError(f"Spider {spider_id} was deleted.")
    return Spider(*row)


def find_spider(db: Database, reference: str, project: str | None = None) -> Spider:
    """By name, or else by id. A name that several projects use is never guessed at."""
    known = list_spiders(db, project)
    found = [s for s in known if s.name == reference] or [
        s for s in known if str(s.id) == reference
    ]
    if len(found) == 1:
        return found[0]
    if found:
        projects = ", ".join(spider.project for spider in found)
        raise ScrapaiError(
            f"Spider '{reference}' is in several projects ({projects}). Choose with `project=`."
        )
    from scrapai.config.base import suggest

    where = f" in project '{project}'" if project else ""
    hint = suggest(reference, (spider.name for spider in known))
    raise NotFoundError(f"Spider '{reference}' not found{where}{hint}")


def save_spider(db: Database, config: "SpiderConfig", project: str) -> tuple[Spider, bool]:
    """Create or replace a config, keeping its items. Also tells whether it existed."""
    return save_spiders(db, [config], project)[0]


def save_spiders(
    db: Database, configs: Sequence["SpiderConfig"], project: str
) -> list[tuple[Spider, bool]]:
    """`save_spider` for each, in one transaction."""
    return db.write(lambda connection: [_save(connection, one, project) for one in configs])


def _save(connection: Connection, config: "SpiderConfig", project: str) -> tuple[Spider, bool]:
    data, now = config.dump(), datetime.now(UTC)
    rules, settings = data.pop("rules", []), data.pop("settings", {})
    row = {**_to_row(data, _SPIDER_COLUMNS), "updated_at": now}
    this = (spiders.c.project == project) & (spiders.c.name == config.name)
    # Not one upsert: each would use up an id.
    existed = connection.execute(update(spiders).where(this).values(row)).rowcount > 0
    if not existed:
        connection.execute(
            upsert(connection, spiders)
            .values(**row, project=project, active=True, created_at=now)
            .on_conflict_do_update(index_elements=["project", "name"], set_=row)
        )
    spider = Spider(*connection.execute(_LISTED.where(this)).one())
    for table, rows in (
        (spider_rules, [_to_row(rule, _RULE_COLUMNS) for rule in rules]),
        (spider_settings, [_setting_row(key, value) for key, value in settings.items()]),
    ):
        connection.execute(delete(table).where(table.c.spider_id == spider.id))
        if rows:
            connection.execute(insert(table).values(spider_id=spider.id), rows)
    return spider, existed


def set_active(db: Database, chosen: Sequence[Spider], active: bool) -> list[Spider]:
    """Pause or resume spiders, and return them as they are now."""
    these = spiders.c.id.in_([spider.id for spider in chosen])

    def write(connection: Connection) -> list[Spider]:
        # A schedule counts from `updated_at`, so the times that were paused are not made up.
        change = update(spiders).values(active=active, updated_at=datetime.now(UTC))
        connection.execute(change.where(these, spiders.c.active != active))
        now = {row.id: Spider(*row) for row in connection.execute(_LISTED.where(these))}
        return [now[spider.id] for spider in chosen if spider.id in now]

    return db.write(write)


def load_config(db: Database, spider_id: int) -> "SpiderConfig":
    with db.read() as connection:
        row = connection.execute(select(spiders).where(spiders.c.id == spider_id)).first()
        if row is None:
            raise ScrapaiError(f"Spider {spider_id} was deleted.")
        rules, settings = (
            connection.execute(
                select(table).where(table.c.spider_id == spider_id).order_by(table.c.id)
            ).all()
            for table in (spider_rules, spider_settings)
        )
    data = _from_row(row, _SPIDER_COLUMNS)
    data["rules"] = [_from_row(rule, _RULE_COLUMNS) for rule in rules]
    data["settings"] = {
        s.key: s.value if s.type == "str" else json.loads(s.value) for s in settings
    }
    text = json.dumps(data)
    return (_small_configs if len(text) < _SMALL_CONFIG else _large_configs)(text)


def _validated(text: str) -> "SpiderConfig":
    from scrapai.config.base import STORED, validate
    from scrapai.config.spider import SpiderConfig

    return validate(SpiderConfig, json.loads(text), STORED)


# One crawl loads its config several times. Few large ones are kept, since `serve` runs for months.
_SMALL_CONFIG = 50_000
_small_configs, _large_configs = (lru_cache(size)(_validated) for size in (128, 2))


def _to_row(data: dict[str, Any], columns: dict[str, tuple[str, Any]]) -> dict[str, Any]:
    row = {column: data.get(key, default) for key, (column, default) in columns.items()}
    return {**row, "options": {key: value for key, value in data.items() if key not in columns}}


def _from_row(row: Any, columns: dict[str, tuple[str, Any]]) -> dict[str, Any]:
    return {**{key: getattr(row, column) for key, (column, _) in columns.items()}, **row.options}


def _setting_row(key: str, value: Any) -> dict[str, str]:
    # PostgreSQL's text cannot hold NUL, which JSON spells out.
    plain = isinstance(value, int) or (isinstance(value, str) and value.isprintable())
    kind = type(value).__name__ if plain else "json"
    return {"key": key, "value": value if kind == "str" else json.dumps(value), "type": kind}
