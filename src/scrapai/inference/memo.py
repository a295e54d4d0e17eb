"""What was worked out about a page, kept for as long as the page is."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope

T = TypeVar("T")

_KNOWN: WeakKeyDictionary[Page, dict[Hashable, tuple[Any, Any]]] = WeakKeyDictionary()


def remembered(scope: Scope, key: Hashable, work: Callable[[], T]) -> T:
    """Do `work` once for each page or row and each key. Callers must not change the result."""
    known = _KNOWN.setdefault(scope.page, {})
    place = key, scope.element, scope.outer, id(scope.data), scope.context.locale
    if place not in known:
        # Keeping the data keeps its id from being used again.
        known[place] = work(), scope.data
    result: T = known[place][0]
    return result
