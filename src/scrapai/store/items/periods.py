"""Reading items by time: those that changed since a moment, and all as they were at one."""

from collections.abc import Iterator
from datetime import datetime

from sqlalchemy import Connection, exists, func, select

from scrapai.store.items.reader import SELECT_ITEMS, StoredItem
from scrapai.store.tables import item_history, items

_ITS_HISTORY = (item_history.c.spider_id == items.c.spider_id) & (
    item_history.c.item_id == items.c.id
)


def read_items_since(
    connection: Connection, spider_id: int, current: bool, since: datetime
) -> Iterator[StoredItem]:
    """Stream the items that were added, changed or went after a moment, oldest first."""
    replaced = exists().where(_ITS_HISTORY, item_history.c.replaced_at > since)
    query = SELECT_ITEMS.where(
        items.c.spider_id == spider_id, (items.c.created_at > since) | replaced
    )
    if current:
        query = query.where(~items.c.gone)
    return (StoredItem(*row) for row in connection.execute(query.order_by(items.c.id)))


def read_items_at(connection: Connection, spider_id: int, moment: datetime) -> Iterator[StoredItem]:
    """Stream the items that were on the site at a moment, with the values that they had then."""
    then = item_history.alias()
    first_replaced = select(func.min(item_history.c.id)).where(
        _ITS_HISTORY, item_history.c.replaced_at > moment
    )
    query = (
        SELECT_ITEMS.add_columns(then.c.data)
        .outerjoin_from(items, then, then.c.id == first_replaced.correlate(items).scalar_subquery())
        .where(items.c.spider_id == spider_id, items.c.created_at <= moment)
        .where(~func.coalesce(then.c.gone, items.c.gone))
        .order_by(items.c.id)
    )
    for *columns, past in connection.execute(query):
        item = StoredItem(*columns)
        # The history does not keep when a page was read, only that it was no later than this.
        scraped_at = min(item.scraped_at, moment)
        yield item._replace(data=past or item.data, scraped_at=scraped_at, gone_at=None)
