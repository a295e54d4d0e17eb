"""Working out which alerts and deliveries a run calls for."""

import json
import logging
from collections.abc import Collection, Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import TYPE_CHECKING

from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError, StoreError
from scrapai.outputs.alerts import quoted, safe_text
from scrapai.outputs.targets import channel_variable, destination_variable, is_set
from scrapai.store import outbox
from scrapai.store.database import Database
from scrapai.store.outbox import Entry, Message
from scrapai.store.run_times import latest_ends
from scrapai.store.runs import Run, get_run
from scrapai.store.spiders import Spider, get_spider, load_config
from scrapai.wording import plural

if TYPE_CHECKING:
    from scrapai.monitoring.health import Health

log = logging.getLogger(__name__)
_MOST_CHANGES = 50
_MOST_FINDINGS = 5


def expand_all(db: Database, spider_ids: Collection[int] | None, *, force: bool) -> None:
    """Expand the `run` and `check` rows. With `force`, also those that are waiting for a retry."""
    named = outbox.named_channels(db)
    failed: set[int] = set()
    for entry in outbox.waiting(db, ("run", "check"), spider_ids):
        channel = channel_variable(named.get(entry.spider_id))
        if entry.kind == "check" and entry.spider_id not in named and not is_set(channel):
            continue
        # A spider's runs are expanded in order, since each one's changes start at the last one's.
        if entry.kind == "run" and entry.spider_id in failed:
            continue
        if not force and entry.retry_at > datetime.now(UTC):
            failed.add(entry.spider_id)
            continue
        try:
            expand = _expand_run if entry.kind == "run" else _expand_check
            expand(db, entry, get_spider(db, entry.spider_id), channel)
        except StoreError:
            raise
        except Exception as error:
            log.warning("The alerts and deliveries of %s must wait: %s", entry.spider, error)
            outbox.postpone(db, [entry], safe_text(str(error)))
            failed.add(entry.spider_id)


def _expand_run(db: Database, entry: Entry, spider: Spider, channel: str) -> None:
    config, messages = load_config(db, spider.id), []
    if config.watch or config.deliver:
        messages = list(_run_messages(db, entry, spider, config, channel))
    outbox.expand(db, entry, messages, changes_until=entry.created_at)


def _run_messages(
    db: Database, entry: Entry, spider: Spider, config: SpiderConfig, channel: str
) -> Iterator[Message]:
    from scrapai.monitoring.changes import BEGINNING, read_changes
    from scrapai.outputs.watches import watched_changes

    run, until = get_run(db, entry.payload["run"]), entry.created_at
    since, has_baseline = outbox.last_reported(db, spider.id).changes_until, False
    with db.read() as connection:
        for earlier in latest_ends(connection, spider.id, until):
            if earlier.id != run.id:
                since = since or earlier.updated_at
                # Before a full crawl has ended, every item looks new.
                if has_baseline := _has_items(earlier) and not earlier.item_limit:
                    break
    since = since or BEGINNING
    if config.watch and has_baseline:
        found = watched_changes(config, read_changes(db, spider, since, until))
        if lines := list(islice(found, _MOST_CHANGES)):
            count = len(lines) + sum(1 for _ in found)
            alert = {
                "event": "watch",
                "summary": f"found {plural(count, 'watched change')} in run {run.id}.",
                "lines": lines,
                "count": count,
                "advice": [f"See: scrapai changes {spider.reference}"],
            }
            yield Message("watch", channel, alert)
    period = {"run": run.id, "since": since.isoformat(), "until": until.isoformat()}
    for one in dict.fromkeys(config.deliver):
        if one.what == "changes":
            is_due = next(read_changes(db, spider, since, until), None) is not None
        else:
            is_due = run.kind != "crawl" or _has_items(run)
        if is_due:
            delivery = {**period, "what": one.what, "format": one.format}
            yield Message("delivery", destination_variable(one.to), delivery)


def _has_items(run: Run) -> bool:
    return bool(run.stats.counts.items or run.stats.counts.known)


def _expand_check(db: Database, entry: Entry, spider: Spider, channel: str) -> None:
    from scrapai.monitoring.health import assess

    was_broken = outbox.last_reported(db, spider.id).broken
    health = assess(db, spider)
    causes = [one.message for one in health.findings if one.broken]
    alerts = []
    if causes and not was_broken:
        lines = [*map(safe_text, causes[:_MOST_FINDINGS]), *islice(_samples(health), 1)]
        advice = _repair_offer(db, spider) or [f"See: scrapai health {spider.reference}"]
        alerts.append(
            {"event": "broken", "summary": "is broken.", "lines": lines, "advice": advice}
        )
    elif was_broken and not causes:
        alerts.append({"event": "recovered", "summary": "works again.", "lines": [], "advice": []})
    messages = [Message("health", channel, alert) for alert in alerts]
    outbox.expand(db, entry, messages, broken=bool(causes))


def _samples(health: "Health") -> Iterator[str]:
    for hold in health.holds:
        if hold.field and hold.url:
            values = f"was {quoted(hold.old)} and is now {quoted(hold.new)}"
            yield f"Sample: {safe_text(hold.field)} {values}, {safe_text(hold.url)}"
    for fields in health.last_run.stats.problems.values() if health.last_run else ():
        for name, kinds in fields.items():
            for one in kinds.values():
                yield f"Sample: {safe_text(name)} {quoted(one['value'])}, {safe_text(one['url'])}"


def _repair_offer(db: Database, spider: Spider) -> list[str]:
    from scrapai.inference.repair.repairer import repair

    try:
        offer = repair(db, spider, False)
    except Exception as error:
        # The alert matters more than the offer, so only a fault of our own is worth a warning.
        level = logging.INFO if isinstance(error, ScrapaiError) else logging.WARNING
        log.log(level, "No repair could be worked out for %s: %r", spider.name, error)
        return []
    sure = [one for one in offer.findings if one.is_mended]
    lines = [
        safe_text(f"Repair on offer for {one.path}: {json.dumps(one.new, ensure_ascii=False)}")
        for one in sure[:_MOST_FINDINGS]
    ]
    name, job = spider.reference, "crawl" if offer.needs_crawl else "reparse"
    return lines and [*lines, f"To apply it: scrapai repair {name} --apply && scrapai {job} {name}"]
