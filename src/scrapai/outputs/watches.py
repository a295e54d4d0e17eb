"""Finding the changes that a spider's `watch` asks for."""

from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from typing import Any

from scrapai.config.spider import SpiderConfig
from scrapai.config.watch import Watch
from scrapai.monitoring.changes import Change
from scrapai.monitoring.values import as_number, as_shown, value_at
from scrapai.outputs.alerts import quoted, safe_text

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
    old, new = value_at(before, watch.field), value_at(change.item, watch.field)
    if watch.on != "changed":
        old = None
    if old == new:
        return False
    if not watch.conditions:
        return True
    was, now = as_number(old, locale), as_number(new, locale)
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


def _currency(value: Any) -> str | None:
    return str(value["currency"]) if isinstance(value, dict) and value.get("currency") else None


def _describe(change: Change, before: dict[str, Any], met: Sequence[Watch]) -> str:
    paths = list(dict.fromkeys(watch.field for watch in met if watch.field))
    details = []
    for path in (paths or [name for name, _, _ in change.fields])[:_MOST_FIELDS]:
        values = [before, change.item] if change.fields else [change.item]
        shown = " → ".join(quoted(as_shown(value_at(item, path))) for item in values)
        details.append(f"{safe_text(path)} {shown}")
    texts = (v for name, v in change.item.items() if isinstance(v, str) and v and name not in paths)
    label = [quoted(text)] if (text := next(texts, None)) else []
    return f"{change.change.title()}: {', '.join([*label, *details, safe_text(change.url)])}"
