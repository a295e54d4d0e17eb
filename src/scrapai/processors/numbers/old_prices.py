"""The signs that a price is a former one: its label, the names in its markup, or a strike."""

import re

from turbohtml import Element

FORMER_LABEL = (
    r"\b(?:was|before|previously|formerly|rrp|msrp|uvp|statt|avant|antes|compare at"
    r"|(?:old|list|regular|original|previous|former) price)\b"
)
"""A regex, to be matched in any case."""

_FORMER = {"was", "old", "former", "previous", "before", "original", "rrp", "msrp", "compare"}
_STRUCK = {"strike", "strikethrough", "struck", "crossed", "through"}
# These are too common to mean it alone: they need a word for a price beside them.
_USUAL = {"regular", "list", "full", "retail", "normal", "standard"}
_MONEY = {"price", "cost", "amount", "fee", "rent", "preis", "prix", "precio", "prezzo"}


def says_former(names: str) -> bool:
    """Tell whether a class, id, key or field name such as `price--old` means a former value."""
    return any(
        words & (_STRUCK | _FORMER) or (words & _USUAL and words & _MONEY)
        for words in map(_words, names.split())
    )


def is_struck(element: Element) -> bool:
    """Tell whether the element's own tag, style or class draws a line through it."""
    return (
        element.tag in ("del", "s", "strike")
        or "line-through" in (element.attr("style") or "")
        or bool(_words(element.attr("class") or "") & _STRUCK)
    )


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)}
