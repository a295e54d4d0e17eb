"""Conditions that are written so that SQLite takes the short way to their rows.

It has no statistics, so it takes any index that begins with `spider_id` to be a good one.
"""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Column, ColumnElement

from scrapai.store.tables import items


def items_of_spider(spider_id: int) -> ColumnElement[bool]:
    """All of them in the table's order. By another index, each row would cost a read."""
    return (items.c.spider_id == spider_id) & (items.c.id > 0)


def among(column: Column[Any], ids: Collection[int]) -> ColumnElement[bool]:
    """Ids mostly follow one another, and a range is far quicker to bind than a list."""
    distinct = set(ids)
    if distinct and max(distinct) - min(distinct) + 1 == len(distinct):
        return column.between(min(distinct), max(distinct))
    return column.in_(distinct)
