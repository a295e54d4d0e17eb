"""When each host may next be asked, for all workers and across restarts."""

import time
from collections.abc import Mapping

from sqlalchemy import Connection, case, select

from scrapai.store.database import upsert
from scrapai.store.tables import hosts


def resting_hosts(connection: Connection, spider_id: int) -> dict[str, float]:
    query = select(hosts.c.host, hosts.c.not_before).where(
        hosts.c.spider_id == spider_id, hosts.c.not_before > time.time()
    )
    return {row.host: row.not_before for row in connection.execute(query)}


def rest_hosts(connection: Connection, spider_id: int, until: Mapping[str, float]) -> None:
    """Put off the next request to these hosts; a longer rest stands."""
    statement = upsert(connection, hosts).values(spider_id=spider_id)
    old, new = hosts.c.not_before, statement.excluded.not_before
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["spider_id", "host"],
            set_={"not_before": case((old > new, old), else_=new)},
        ),
        [{"host": host, "not_before": moment} for host, moment in until.items()],
    )


def take_turn(connection: Connection, spider_id: int, host: str, delay: float) -> float | None:
    """Claim the next request to a host. None if granted; else the time to ask again."""
    now = time.time()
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
    return None if granted else resting_hosts(connection, spider_id).get(host, now)
