"""The signs that a price is a former one: its label, the names in its markup, or a strike."""

import re
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from turbohtml import Element, Node

from scrapai.regexes import lazy_regex

# A price under one of these labels is never the one to pay.
SURE_LABEL = (
    r"\b(?:was(?: price)?|previously|formerly|rrp|msrp|srp|uvp|pvpr|statt|vorher|bisher|preis war"
    r"|avant|était|au lieu de|antes|era|anziché|prima|adviesprijs|før|förr|ennen|было|compare at"
    r"|compare at price|(?:old|previous|former) price|alter preis|ancien prix|precio anterior"
    r"|reduced from|старая цена|stara cena)\b"
)
# Shops also put these on the only price, so they mean "former" only beside a lower one.
USUAL_LABEL = (
    r"(?:\b(?:before|reg|regular|regularly|orig|originally|normally|list|retail|m\.?r\.?p"
    r"|(?:list|regular|original|normal|retail|typical|full|usual|standard) price"
    r"|(?:normaler|regulärer|ursprünglicher) preis|normalpreis|listenpreis|normale prijs"
    r"|prix (?:habituel|normal|régulier|initial|conseillé)|prezzo (?:di listino|normale|originale)"
    r"|pre(?:cio|ço) (?:habitual|normal|regular|original)|cena regularna|ord(?:inarie|\.)? pris)\b"
    r"|通常価格|定価|原价|原價|정가)"
)
FORMER_LABEL = f"(?:{SURE_LABEL}|{USUAL_LABEL})"
"""A regex, to be matched in any case."""
ENDS_IN_FORMER_LABEL = lazy_regex(rf"{FORMER_LABEL}\W*$", re.I)
FORMER_AMOUNT = lazy_regex(rf"{FORMER_LABEL}(\D{{0,8}}\d[\d.,]*\s?[^\w\s]?)", re.I)
"""Its one group is the amount after the label."""

_SURE = {"was", "old", "former", "previous", "prev", "rrp", "msrp", "uvp", "compare"}
_STRUCK = {"strike", "strikethrough", "strikeout", "striked", "struck", "crossed", "linethrough"}
_USUAL = {"before", "original"}
# These are too common to mean it alone: they need a word for a price beside them.
_COMMON = {"regular", "list", "full", "retail", "normal", "standard"}
_MONEY = {"price", "cost", "amount", "fee", "rent", "preis", "prix", "precio", "prezzo"}
_STRIKING_RULE = lazy_regex(r"(?<![^{}])([^{}@]{1,500})\{[^{}]{0,1000}line-through")
_DENYING = {"no", "not", "non", "without", "has", "with"}


def says_former(names: str, *, surely: bool = False) -> bool:
    """Tell whether a class, id, key or field name such as `price--old` means a former value.

    With `surely`, a name such as `regular-price` does not count, as it may be on the only price.
    """
    return any(
        words & (_STRUCK | _SURE)
        or (not surely and (words & _USUAL or (words & _COMMON and words & _MONEY)))
        for words in words_of(names)
    )


def is_struck(element: Element) -> bool:
    """Tell whether the element's own tag or attributes draw a line through it."""
    return (
        element.tag in ("del", "s", "strike")
        or "line-through" in (element.attr("style") or "").lower()
        or element.attr("data-a-strike") == "true"
        or any(words & _STRUCK for words in words_of(element.attr("class") or ""))
    )


@lru_cache(maxsize=2)
def striking_selectors(root: Node) -> list[str]:
    """List the selectors in the page's own style sheets that draw a line through text."""
    found = []
    for style in root.select("style"):
        sheet = (
            re.sub(r"/\*.*?(?:\*/|\Z)", "", style.text, flags=re.S)
            if "line-through" in style.text
            else ""
        )
        for selector in _STRIKING_RULE.findall(sheet)[:100]:
            with suppress(ValueError):
                style.matches(selector)
                found.append(selector)
    return found[:100]


@lru_cache(maxsize=4096)
def words_of(names: str) -> tuple[frozenset[str], ...]:
    """Give the words in each name, but not those of `no-strike` or `hover:line-through`."""
    names = re.sub(r"(?i)(line|strike)[-_]?(?:through|thru)", r"-\1through-", names)
    names = re.sub(r"\b(old|list|was|regular)(?=price)|\bprice(?=old|was)", r"\g<0>-", names)
    found = (
        [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]
        for name in names.split()
        if ":" not in name
    )
    return tuple(frozenset(takewhile(lambda word: word not in _DENYING, words)) for words in found)
