"""What all crawls must know of a host: when it may next be asked, and its robots.txt."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, case, func, select

from scrapai.store.batches import insert_rows
from scrapai.store.database import upsert
from scrapai.store.tables import hosts, robots

_ROBOTS_SHARED_FOR = 600
# No longer name can be looked up; but a link may hold one, and PostgreSQL could not index it.
LONGEST_NAME = 255
# Not grouped, so that the index on the time is used. The latest comes last.
_WAITS = select(hosts.c.host, hosts.c.not_before).where(hosts.c.not_before > bindparam("now"))
_WAITS_OF_HOST = _WAITS.where(hosts.c.host == bindparam("host"))
_WAITS = _WAITS.order_by(hosts.c.not_before)


def read_backoffs(connection: Connection) -> dict[str, float]:
    """By host, whichever spider was told to wait."""
    return {row[0]: row[1] for row in connection.execute(_WAITS, {"now": time.time()})}


def save_backoffs(connection: Connection, spider_id: int, until: Mapping[str, float]) -> None:
    """Put off the next request to these hosts; a longer backoff stands."""
    statement = upsert(connection, hosts).values(spider_id=spider_id)
    old, new = hosts.c.not_before, statement.excluded.not_before
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["spider_id", "host"],
            set_={"not_before": case((old > new, old), else_=new)},
        ),
        [{"host": host[:LONGEST_NAME], "not_before": moment} for host, moment in until.items()],
    )


def take_turn(connection: Connection, spider_id: int, host: str, delay: float) -> float | None:
    """Claim the next request to a host. None if granted; else the time to ask again."""
    now, host = time.time(), host[:LONGEST_NAME]
    if connection.dialect.name == "postgresql":
        connection.execute(select(func.pg_advisory_xact_lock(func.hashtextextended(host, 0))))
    if waits := connection.execute(_WAITS_OF_HOST, {"now": now, "host": host}).first():
        return float(waits[1])
    row = (spider_id, host, time.time() + delay)
    names = ("spider_id", "host", "not_before")
    insert_rows(connection, hosts, names, [row], unique=names[:2], replacing=names[2:])
    return None


def share_robots(connection: Connection, run_id: int, texts: Mapping[str, str]) -> None:
    for origin, text in texts.items():
        row = {"body": text.encode(), "fetched_at": time.time()}
        statement = upsert(connection, robots).values(run_id=run_id, origin=origin, **row)
        connection.execute(
            statement.on_conflict_do_update(index_elements=["run_id", "origin"], set_=row)
        )


def shared_robots(connection: Connection, run_id: int, origin: str) -> str | None:
    query = select(robots.c.body).where(
        robots.c.run_id == run_id,
        robots.c.origin == origin,
        robots.c.fetched_at > time.time() - _ROBOTS_SHARED_FOR,
    )
    body: bytes | None = connection.scalar(query)
    return None if body is None else body.decode()
