"""The outbox: alerts and deliveries that are owed, kept until they have been sent.

The transaction that ends a run adds a `run` row and a `check` row. Whichever process comes next
expands the first into `watch` and `delivery` rows, and the second into a `health` row if the spider
broke or recovered. A row is deleted only after it was sent, so a kill cannot lose it.
"""

import secrets
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from scrapai.store.database import Database, upsert
from scrapai.store.frontier.worker_locks import worker_lock
from scrapai.store.tables import outbox, reported, spiders
from scrapai.wording import plural

Kind = Literal["run", "check", "health", "watch", "delivery"]
ALERTS: tuple[Kind, ...] = ("health", "watch")
MESSAGES: tuple[Kind, ...] = (*ALERTS, "delivery")
KINDS: tuple[Kind, ...] = ("run", "check", *MESSAGES)

_FIRST_RETRY_SECONDS = 5
_LONGEST_RETRY_SECONDS = 300
_LATE = timedelta(minutes=15)
_SERIOUS = timedelta(hours=1)
# Senders hold the same kind of lock as workers, under numbers that no worker reaches.
_SENDER_IDS = range(2**30, 2**31)


class Entry(NamedTuple):
    id: int
    spider_id: int
    spider: str
    project: str
    kind: Kind
    key: str
    """The idempotency key, which is the same on every attempt."""
    target: str
    """The environment variable that holds its URL."""
    payload: dict[str, Any]
    created_at: datetime
    attempts: int
    retry_at: datetime
    error: str | None


class Message(NamedTuple):
    kind: Kind
    target: str
    payload: dict[str, Any]


class Reported(NamedTuple):
    broken: bool = False
    changes_until: datetime | None = None


class Stuck(NamedTuple):
    message: str
    since: datetime
    serious: bool


_NAMES = {"spider": spiders.c.name, "project": spiders.c.project}
_ENTRIES = (
    select(*(_NAMES[name] if name in _NAMES else outbox.c[name] for name in Entry._fields))
    .join_from(outbox, spiders)
    .order_by(outbox.c.id)
)


def note_run(connection: Connection, spider_id: int, run_id: int | None, *, ended: bool) -> None:
    """Record that a spider's health may have changed and, if the run `ended`, its items too.

    Call it last in the transaction, since the changes to report are found by their times.
    """
    # A check waits for a process that has a channel, and there may never be one. One is enough.
    connection.execute(delete(outbox).where(_which(["check"], [spider_id])))
    kinds: list[Kind] = ["run", "check"] if ended else ["check"]
    _add(connection, spider_id, [Message(kind, "", {"run": run_id}) for kind in kinds])


def _add(connection: Connection, spider_id: int, messages: Sequence[Message]) -> None:
    now = datetime.now(UTC)
    common = {"spider_id": spider_id, "created_at": now, "retry_at": now, "attempts": 0}
    if rows := [{**one._asdict(), **common, "key": secrets.token_hex(12)} for one in messages]:
        connection.execute(insert(outbox), rows)


def _which(
    kinds: Collection[Kind], spider_ids: Collection[int] | None, target: str | None = None
) -> ColumnElement[bool]:
    which: ColumnElement[bool] = outbox.c.kind.in_(kinds)
    if spider_ids is not None:
        which &= outbox.c.spider_id.in_(spider_ids)
    return which if target is None else which & (outbox.c.target == target)


def waiting(
    db: Database,
    kinds: Collection[Kind],
    spider_ids: Collection[int] | None = None,
    target: str | None = None,
    *,
    first_only: bool = False,
    limit: int | None = None,
) -> list[Entry]:
    """List rows, oldest first. `first_only` keeps each spider's first of each kind and target."""
    which = _which(kinds, spider_ids, target)
    if first_only:
        lanes = (outbox.c.spider_id, outbox.c.target, outbox.c.kind)
        firsts = select(func.min(outbox.c.id)).where(which).group_by(*lanes)
        which = outbox.c.id.in_(firsts.correlate(None))
    with db.read() as connection:
        return [Entry(*row) for row in connection.execute(_ENTRIES.where(which).limit(limit))]


def named_channels(db: Database) -> dict[int, str]:
    """Map each spider whose config has `notify` to that channel's name."""
    name = spiders.c.options["notify"].as_string()
    with db.read() as connection:
        rows = connection.execute(select(spiders.c.id, spiders.c.options).where(name.is_not(None)))
        return {spider_id: options["notify"] for spider_id, options in rows}


def last_reported(db: Database, spider_id: int) -> Reported:
    query = select(reported.c.broken, reported.c.changes_until)
    with db.read() as connection:
        row = connection.execute(query.where(reported.c.spider_id == spider_id)).first()
    return Reported(*row or ())


def expand(db: Database, entry: Entry, messages: Sequence[Message], **state: Any) -> None:
    """Replace a `run` or `check` row with messages, and note what they report.

    Nothing happens if another process got there first.
    """

    def replace(connection: Connection) -> None:
        if connection.execute(delete(outbox).where(outbox.c.id == entry.id)).rowcount:
            _add(connection, entry.spider_id, messages)
            row = {"spider_id": entry.spider_id, "broken": False, **state}
            save = upsert(connection, reported).values(row)
            connection.execute(save.on_conflict_do_update(index_elements=["spider_id"], set_=state))

    db.write(replace)


@contextmanager
def claimed(db: Database, entries: Sequence[Entry]) -> Iterator[list[Entry]]:
    """Give those of the rows that no other live process is sending, and keep them for this one."""
    lock, sender = worker_lock(db), secrets.choice(_SENDER_IDS)

    def claim(connection: Connection) -> list[Entry]:
        lock.hold(sender)
        query = select(outbox.c.id, outbox.c.sender).where(_among(entries)).order_by(outbox.c.id)
        senders = connection.execute(query.with_for_update()).all()
        busy = lock.held(connection, {row.sender for row in senders} - {None, sender})
        free = outbox.c.id.in_([row.id for row in senders if row.sender not in busy])
        connection.execute(update(outbox).where(free).values(sender=sender))
        return [Entry(*row) for row in connection.execute(_ENTRIES.where(free))]

    try:
        yield db.write(claim)
    finally:
        lock.release()


def _among(entries: Sequence[Entry]) -> ColumnElement[bool]:
    return outbox.c.id.in_([entry.id for entry in entries])


def remove(db: Database, entries: Sequence[Entry]) -> None:
    db.write(lambda connection: connection.execute(delete(outbox).where(_among(entries))))


def discard(db: Database, spider_ids: Collection[int] | None) -> int:
    statement = delete(outbox).where(_which(MESSAGES, spider_ids))
    return db.write(lambda connection: connection.execute(statement).rowcount)


def postpone(db: Database, entries: Sequence[Entry], error: str, *, tried: bool = True) -> None:
    """Save the rows' payloads and why they were not sent. Each attempt doubles the wait."""

    def save(connection: Connection) -> None:
        for entry in entries:
            wait = min(_FIRST_RETRY_SECONDS * 2 ** min(entry.attempts, 20), _LONGEST_RETRY_SECONDS)
            values = {"error": error, "retry_at": datetime.now(UTC) + timedelta(seconds=wait)}
            if tried:
                values |= {"attempts": entry.attempts + 1, "payload": entry.payload}
            connection.execute(update(outbox).where(outbox.c.id == entry.id).values(values))

    db.write(save)


def stuck(db: Database, spider_id: int) -> list[Stuck]:
    """Describe each target to which the spider's messages failed, or have not been sent in time."""
    now = datetime.now(UTC)
    by_target: dict[str, list[Entry]] = {}
    for entry in waiting(db, ("run", *MESSAGES), [spider_id]):
        if entry.target or entry.error:
            by_target.setdefault(entry.target or "the outbox", []).append(entry)
    found = []
    for target, entries in by_target.items():
        first, count = entries[0], len(entries)
        if first.error or now - first.created_at > _LATE:
            message = (
                f"{plural(count, 'message')} for {target} could not be sent since "
                f"{first.created_at:%Y-%m-%d %H:%M} UTC: {first.error or 'nothing has tried yet'}. "
                "`scrapai notify --retry` tries again."
            )
            found.append(Stuck(message, first.created_at, now - first.created_at > _SERIOUS))
    return found
