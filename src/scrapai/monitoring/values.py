"""Reading and comparing the values of stored items, for changes, histories and watches."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from typing import Any

import orjson

from scrapai.config.references import referent
from scrapai.processors import BUILT_IN, Context


def value_at(item: dict[str, Any], path: str) -> Any:
    """`path` is a field's name, with dots for a nested one."""
    if path in item:
        return item[path]
    name = referent(path, item)
    value = item.get(name)
    for key in path[len(name) :].split(".")[1:]:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_number(value: Any, locale: str | None) -> Decimal | None:
    """Read a number, a parsed price, or the number in a text such as `£12.99`."""
    if isinstance(value, dict):
        value = value.get("amount")
    if isinstance(value, str):
        value = _number_in(value, locale)
    # Through text, so that 1.1 to 0.99 is a fall of exactly 10%.
    return Decimal(str(value)) if type(value) in (int, float) else None


def _number_in(text: str, locale: str | None) -> float | None:
    try:
        number: float = _number_reader(locale)(text)
    except Exception:
        return None
    return number


@lru_cache
def _number_reader(locale: str | None) -> Callable[[str], Any]:
    step, context = BUILT_IN["parse_float"].build(), Context(None, locale, datetime.now(UTC))
    return lambda text: step(text, context)


def as_shown(value: Any) -> Any:
    """A parsed price as the site wrote it, and any other value as it is."""
    return value.get("raw", value) if isinstance(value, dict) and "amount" in value else value


def differ(old: Any, new: Any) -> bool:
    return bool(old != new) or isinstance(old, bool) != isinstance(new, bool)


@dataclass(frozen=True, slots=True)
class Comparison:
    """Which differences between two values count."""

    ignored: frozenset[str]
    """Fields, with dots for nested ones. A name reaches into each record of a list."""
    any_order: bool

    def differs(self, name: str, old: Any, new: Any) -> bool:
        if name in self.ignored or not differ(old, new):
            return False
        if not isinstance(old, dict | list):
            return True
        return differ(self._kept(old, f"{name}."), self._kept(new, f"{name}."))

    def text(self, item: dict[str, Any]) -> str:
        """Equal for two items if nothing that counts is different."""
        return _sortable(self._kept(item, ""))

    def _kept(self, value: Any, prefix: str) -> Any:
        if isinstance(value, dict):
            kept = (key for key in value if f"{prefix}{key}" not in self.ignored)
            return {key: self._kept(value[key], f"{prefix}{key}.") for key in kept}
        if isinstance(value, list):
            parts = [self._kept(part, prefix) for part in value]
            return sorted(parts, key=_sortable) if self.any_order else parts
        return value


def _sortable(value: Any) -> str:
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
