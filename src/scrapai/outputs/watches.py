"""Finding the changes that a spider's `watch` asks for."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from scrapai.config.references import referent
from scrapai.config.spider import SpiderConfig
from scrapai.config.watch import Watch
from scrapai.monitoring.changes import Change
from scrapai.outputs.alerts import quoted, safe_text
from scrapai.processors import BUILT_IN, Context

_MOST_FIELDS = 3


def watched_changes(config: SpiderConfig, changes: Iterable[Change]) -> Iterator[str]:
    """Yield a line for each item that meets one of the spider's watches."""
    for change in changes:
        before = change.item | {name: old for name, old, _ in change.fields}
        met = [one for one in config.watch if _meets(one, change, before, config.locale)]
        if met:
            yield _describe(change, before, met)


def _meets(watch: Watch, change: Change, before: dict[str, Any], locale: str | None) -> bool:
    if watch.on != change.change or watch.field is None:
        return watch.on == change.change
    old, new = _value(before, watch.field), _value(change.item, watch.field)
    if watch.on != "changed":
        old = None
    if old == new:
        return False
    if not watch.conditions:
        return True
    was, now = _number(old, locale), _number(new, locale)
    if now is None or len({_currency(old), _currency(new)} - {None}) > 1:
        return False
    for movement, sign in ((watch.fell, -1), (watch.rose, 1)):
        if movement is not None and (was is None or not _moved(was, sign * (now - was), movement)):
            return False
    if watch.below is None and watch.above is None:
        return True
    # Alone, a line fires only when it is crossed. With `fell` or `rose`, it narrows them.
    moves = watch.fell is not None or watch.rose is not None
    return _within(watch, now) and (moves or was is None or not _within(watch, was))


def _moved(start: Decimal, distance: Decimal, movement: bool | float | str) -> bool:
    if isinstance(movement, str):
        least = abs(start) * Decimal(movement.rstrip(" %")) / 100
    else:
        least = Decimal(0 if movement is True else str(movement))
    return distance > 0 and distance >= least


def _within(watch: Watch, number: Decimal) -> bool:
    return (watch.below is None or number < Decimal(str(watch.below))) and (
        watch.above is None or number > Decimal(str(watch.above))
    )


def _value(item: dict[str, Any], path: str) -> Any:
    name = referent(path, item)
    value = item.get(name)
    for key in path[len(name) :].split(".")[1:]:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _currency(value: Any) -> str | None:
    return str(value["currency"]) if isinstance(value, dict) and value.get("currency") else None


def _number(value: Any, locale: str | None) -> Decimal | None:
    """Read a number, a parsed price, or the number in a text such as `£12.99`."""
    if isinstance(value, dict):
        value = value.get("amount")
    if isinstance(value, str):
        try:
            value = BUILT_IN["parse_float"].build()(value, Context(None, locale, datetime.now(UTC)))
        except Exception:
            return None
    # Through text, so that 1.1 to 0.99 is a fall of exactly 10%.
    return Decimal(str(value)) if type(value) in (int, float) else None


def _describe(change: Change, before: dict[str, Any], met: Sequence[Watch]) -> str:
    paths = list(dict.fromkeys(watch.field for watch in met if watch.field))
    details = []
    for path in (paths or [name for name, _, _ in change.fields])[:_MOST_FIELDS]:
        values = [before, change.item] if change.fields else [change.item]
        shown = " → ".join(quoted(_as_shown(_value(item, path))) for item in values)
        details.append(f"{safe_text(path)} {shown}")
    texts = (v for name, v in change.item.items() if isinstance(v, str) and v and name not in paths)
    label = [quoted(text)] if (text := next(texts, None)) else []
    return f"{change.change.title()}: {', '.join([*label, *details, safe_text(change.url)])}"


def _as_shown(value: Any) -> Any:
    return value.get("raw", value) if isinstance(value, dict) and "amount" in value else value
