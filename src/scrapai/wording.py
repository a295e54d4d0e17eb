"""Values, counts and times as messages give them."""

import json
from datetime import datetime
from typing import Any

from scrapai.terminal import shorten


def quoted(value: Any, width: int = 60) -> str:
    """A value as JSON, which shows its type, spaces and line breaks, cut to `width`."""
    return shorten(json.dumps(value, ensure_ascii=False), width)


def plural(count: int, noun: str) -> str:
    """As in `1 page` and `1,200 pages`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def local_time(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"
