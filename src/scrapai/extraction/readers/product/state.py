"""The product in the data that a page hands to its scripts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from scrapai.extraction.embedded import values_in
from scrapai.extraction.page import Page
from scrapai.extraction.readers.product.amounts import stated_amount
from scrapai.extraction.readers.product.stated import Offer, Statement, is_in_stock
from scrapai.extraction.readers.text import letters, listed, plain_text

_NAME = ("name", "title", "productname", "producttitle", "displayname", "itemname")
_PRICE = ("saleprice", "salesprice", "finalprice", "currentprice", "specialprice", "price")
_AMOUNT = ("amount", "value", "current", "final")
_REGULAR = ("compareatprice", "regularprice", "listprice", "originalprice", "oldprice", "wasprice")
_CURRENCY = ("currency", "currencycode", "pricecurrency")
_STOCK = (
    *("available", "isavailable", "instock", "isinstock", "availableforsale", "availability"),
    *("stockstatus", "stock", "stockquantity", "stocklevel", "inventoryquantity"),
)
_SKU = ("sku", "productsku", "articlenumber", "itemnumber", "productcode")
_GTIN = ("gtin", "gtin13", "ean", "upc", "barcode")
_KEY = re.compile(r"""(?:price|sku|stock|available)\\?["']?\s?:""")
_MOST_VARIANTS = 500


def script_state(page: Page, name: str, shown: set[float], locale: str | None) -> Statement | None:
    """Read the fullest object that has the product's name. `shown` holds the visible amounts."""
    wanted = letters(name)
    found = (
        _statement(_by_plain_key(thing), shown, locale)
        for thing in _objects(_data(page, name))
        if _is_named(thing, wanted)
    )
    return max(found, key=_fullness, default=None)


def _data(page: Page, name: str) -> list[Any]:
    """Parsing is slow, so only the scripts that may name the product and price it are read."""
    word = max(re.findall("[a-z0-9]+", name.lower()), key=len, default="")
    scripts = (script.text for script in page.html.iter_elements("script"))
    found: list[Any] = []
    with suppress(ValueError):
        found.extend(
            values_in(
                (text for text in scripts if word in (low := text.lower()) and _KEY.search(low)),
                page,
            )
        )
    return found


def _objects(waiting: list[Any]) -> Iterator[dict[str, Any]]:
    for value in waiting:
        if isinstance(value, dict):
            # JSON-LD is a source of its own, and must not be counted twice.
            if "@context" not in value:
                yield value
                waiting += value.values()
        elif isinstance(value, list):
            waiting += value


def _plain_key(key: str) -> str:
    return key.lower().replace("_", "")


def _by_plain_key(thing: dict[str, Any]) -> dict[str, Any]:
    return {_plain_key(key): value for key, value in thing.items()}


def _is_named(thing: dict[str, Any], wanted: str) -> bool:
    return any(
        type(value) is str and _plain_key(key) in _NAME and letters(value) == wanted
        for key, value in thing.items()
    )


def _get(thing: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((thing[key] for key in keys if thing.get(key) not in (None, "")), None)


def _statement(thing: dict[str, Any], shown: set[float], locale: str | None) -> Statement:
    variants = listed(thing.get("variants"))[:_MOST_VARIANTS]
    sold = [thing, *(_by_plain_key(one) for one in variants if isinstance(one, dict))]
    offers = [_offer(one, shown, locale) for one in sold]
    brand = _get(thing, ("brand", "brandname", "vendor"))
    return Statement(
        weight=2,
        offers=offers,
        sku=next((offer.sku for offer in offers if offer.sku), None),
        other_codes=[*filter(None, [plain_text(_get(thing, ("productid", "id")))])],
        brand=plain_text(brand.get("name") if isinstance(brand, dict) else brand),
    )


def _offer(thing: dict[str, Any], shown: set[float], locale: str | None) -> Offer:
    def amount(value: Any) -> float | None:
        if isinstance(value, dict):
            value = _get(_by_plain_key(value), _AMOUNT)
        number = stated_amount(value, locale)
        if number is None or number in shown or not re.fullmatch(r"\d+", str(value)):
            return number
        # A whole number may count cents. Only the visible page can tell.
        return number / 100 if number / 100 in shown else None

    price, stock = _get(thing, _PRICE), _get(thing, _STOCK)
    priced = _by_plain_key(price) if isinstance(price, dict) else {}
    return Offer(
        price=amount(price),
        regular_price=amount(_get(thing, _REGULAR)),
        currency=plain_text(_get(thing | priced, _CURRENCY)),
        in_stock=stock > 0 if isinstance(stock, int) else is_in_stock(plain_text(stock)),
        sku=plain_text(_get(thing, _SKU)),
        gtin=plain_text(_get(thing, _GTIN)),
    )


def _fullness(statement: Statement) -> int:
    offers = statement.offers
    has_stock = any(offer.in_stock is not None for offer in offers)
    return bool(statement.sku) + any(offer.price for offer in offers) + has_stock
