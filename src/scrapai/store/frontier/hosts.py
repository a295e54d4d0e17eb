"""What all workers must know of a host: when it may next be asked, and its robots.txt."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, case, select

from scrapai.store.database import upsert
from scrapai.store.tables import hosts, robots

_ROBOTS_SHARED_FOR = 600
# No longer name can be looked up; but a link may hold one, and PostgreSQL could not index it.
LONGEST_NAME = 255


def read_backoffs(connection: Connection, spider_id: int) -> dict[str, float]:
    query = select(hosts.c.host, hosts.c.not_before).where(
        hosts.c.spider_id == spider_id, hosts.c.not_before > time.time()
    )
    return {row.host: row.not_before for row in connection.execute(query)}


def save_backoffs(connection: Connection, spider_id: int, until: Mapping[str, float]) -> None:
    """Put off the next request to these hosts; a longer rest stands."""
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
    granted = connection.scalar(
        upsert(connection, hosts)
        .values(spider_id=spider_id, host=host, not_before=now + delay)
        .on_conflict_do_update(
            index_elements=["spider_id", "host"],
            set_={"not_before": now + delay},
            where=hosts.c.not_before <= now,
        )
        .returning(hosts.c.host)
    )
    return None if granted else read_backoffs(connection, spider_id).get(host, now)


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
