"""Counts the values that were worked out from the time of the fetch.

Such a value may differ although its page has not changed. A caller compares `uses()` before and
after reading a page. Another thread's use can only make it more careful than it need be.
"""

from itertools import count

_numbers = count(1)
_latest = 0


def note_use() -> None:
    global _latest
    _latest = next(_numbers)


def uses() -> int:
    return _latest
