"""What a page states about its product for machines: JSON-LD, microdata and OpenGraph."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from turbohtml import MicrodataItem

from scrapai.extraction.readers.meta import JSON_LD, Meta
from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.amounts import stated_amount
from scrapai.extraction.readers.product.view import View
from scrapai.extraction.readers.text import listed, plain_text
from scrapai.markup import Document
from scrapai.processors.ldjson import Graph, Node, types_of

_PRODUCT = re.compile(r"\w*Product(?:Group|Model)?|Vehicle|Car", re.I)
# These hold other products than the page's own.
_OTHERS = frozenset(
    ("itemListElement", "isRelatedTo", "isSimilarTo", "isAccessoryOrSparePartFor", "hasVariant")
)
_GTINS = ("gtin", "gtin13", "gtin12", "gtin14", "gtin8", "isbn")
_IN_STOCK = (
    *("instock", "limitedavailability", "onlineonly", "instoreonly", "preorder"),
    *("presale", "backorder", "madetoorder", "available", "availablefororder"),
)
_OUT_OF_STOCK = (
    *("outofstock", "soldout", "discontinued", "oos", "unavailable", "notavailable"),
    *("notinstock", "nostock", "reserved"),
)
_FORMER = re.compile(r"ListPrice|Strikethrough|MSRP|SRP|RegularPrice", re.I)
_MOST_OFFERS = 500


@dataclass(slots=True)
class Offer:
    """The product, or one variant of it, as it is sold."""

    price: float | None = None
    regular_price: float | None = None
    currency: str | None = None
    in_stock: bool | None = None
    sku: str | None = None
    gtin: str | None = None
    url: str | None = None


@dataclass(slots=True)
class Statement:
    """What one source says of one product."""

    weight: float
    """How far the source is trusted, on the scale that the visible page is scored on."""
    name: str | None = None
    offers: list[Offer] = field(default_factory=list)
    sku: str | None = None
    other_codes: list[str] = field(default_factory=list)
    gtin: str | None = None
    brand: str | None = None
    description: str | None = None
    images: list[str] = field(default_factory=list)
    url: str | None = None


def schema_products(document: Document, locale: str | None) -> Iterator[list[Statement]]:
    """Yield the products in the page's JSON-LD, then those in its microdata."""
    blocks: list[Any] = [script.text for script in document.select(JSON_LD)]
    items: list[Any] = []
    with suppress(RecursionError):
        items = [*map(_as_json_ld, document.microdata())]
    for graph in (Graph(blocks), Graph(items)):
        yield [_statement(node, graph, locale) for node in _products(graph)]


def loose_microdata(view: View, locale: str | None) -> Statement:
    """Themes often mark up the price, and leave out the product that it belongs to."""

    def first(name: str) -> str | None:
        own = next(filter(view.is_own, view.body.select(f"[itemprop={name}]")[:20]), None)
        return plain_text(own and (own.attr("content") or own.attr("href")))

    offer = Offer(
        price=stated_amount(first("price"), locale),
        currency=first("priceCurrency"),
        in_stock=is_in_stock(first("availability")),
    )
    return Statement(weight=2, offers=[offer])


def open_graph(meta: Meta, locale: str | None) -> Statement:
    def first(*names: str) -> str | None:
        return meta.first(*(f"{prefix}:{name}" for name in names for prefix in ("product", "og")))

    price, sale = (stated_amount(first(f"{n}:amount"), locale) for n in ("price", "sale_price"))
    former = stated_amount(first("original_price:amount", "price:standard_amount"), locale)
    offer = Offer(
        price=sale or price,
        regular_price=former or (sale and price),
        currency=first("price:currency"),
        in_stock=is_in_stock(first("availability")),
    )
    return Statement(
        weight=2,
        offers=[offer],
        sku=first("sku"),
        other_codes=[*filter(None, [first("retailer_item_id"), first("retailer_part_no")])],
        gtin=first("ean", "upc", "gtin", "isbn"),
        brand=first("brand"),
        images=next(meta.each("og:image", "twitter:image"), []),
    )


def is_in_stock(availability: str | None) -> bool | None:
    """Read a schema.org or OpenGraph term, or plain words. What can be ordered is in stock."""
    term = re.sub(r"[\W_]", "", (availability or "").rstrip("/").rpartition("/")[2]).lower()
    if term in _OUT_OF_STOCK or words.OUT_OF_STOCK.fullmatch(availability or ""):
        return False
    return True if term in _IN_STOCK or words.IN_STOCK.fullmatch(availability or "") else None


def _as_json_ld(value: Any) -> Any:
    if not isinstance(value, MicrodataItem):
        return value
    properties = {key: [*map(_as_json_ld, values)] for key, values in value.properties.items()}
    return {**properties, "@type": (value.type or "").split()}


def _products(graph: Graph) -> Iterator[Node]:
    waiting = list(graph.roots)
    for value in waiting:
        if isinstance(value, list):
            waiting += value
        elif isinstance(value, dict):
            kinds = types_of(value)
            is_sold = "offers" in value and not any(map(_is_seller, kinds))
            if is_sold or any(map(_PRODUCT.fullmatch, kinds)):
                yield value
            elif "Offer" in kinds and isinstance(sold := _first(value, "itemOffered"), dict):
                yield {**sold, "offers": value}
            else:
                waiting += (inner for key, inner in value.items() if key not in _OTHERS)


def _is_seller(kind: str) -> bool:
    return kind.endswith(("Organization", "Store", "Business", "Page", "WebSite"))


def _statement(node: Node, graph: Graph, locale: str | None) -> Statement:
    def things(holder: Node, key: str) -> list[Node]:
        values = listed(holder.get(key) or holder.get(key.capitalize()))[:_MOST_OFFERS]
        nested = (one for value in values for one in listed(value))
        return [graph.resolved(one) for one in nested if isinstance(one, dict)]

    def offers(product: Node) -> Iterator[Offer]:
        for outer in things(product, "offers") or [product]:
            inner = [{**outer, **one} for one in things(outer, "offers")]
            for one in inner or [outer]:
                offer = _offer(one, things(one, "priceSpecification"), locale)
                if product is not node:
                    offer.sku = offer.sku or _text(product, "sku")
                    offer.gtin = offer.gtin or _text(product, *_GTINS)
                    offer.url = offer.url or _text(product, "url")
                yield offer

    def named(key: str, *inner: str) -> list[str]:
        values = map(graph.resolved, listed(node.get(key)))
        texts = (_text(one, *inner) if isinstance(one, dict) else plain_text(one) for one in values)
        return [*filter(None, texts)]

    return Statement(
        weight=3,
        name=_text(node, "name"),
        offers=[one for product in things(node, "hasVariant") or [node] for one in offers(product)],
        sku=_text(node, "sku"),
        other_codes=named("productID") + named("productGroupID") + named("mpn"),
        gtin=_text(node, *_GTINS),
        brand=next(iter(named("brand", "name") + named("manufacturer", "name")), None),
        description=next((d for d in listed(node.get("description")) if isinstance(d, str)), None),
        images=named("image", "contentUrl", "url"),
        url=_text(node, "url"),
    )


def _offer(node: Node, specifications: list[Node], locale: str | None) -> Offer:
    former = [one for one in specifications if _FORMER.search(_text(one, "priceType") or "")]
    current = [node, *(one for one in specifications if one not in former)]

    def amount(nodes: list[Node]) -> float | None:
        written = (_first(one, key) for one in nodes for key in ("price", "lowPrice"))
        return next(filter(None, (stated_amount(one, locale) for one in written)), None)

    return Offer(
        price=amount(current),
        regular_price=amount(former),
        currency=next(filter(None, (_text(one, "priceCurrency") for one in current)), None),
        in_stock=is_in_stock(_text(node, "availability", "Availability")),
        sku=_text(node, "sku"),
        gtin=_text(node, *_GTINS),
        url=_text(node, "url"),
    )


def _first(node: Node, key: str) -> Any:
    return next(iter(listed(node.get(key))), None)


def _text(node: Node, *keys: str) -> str | None:
    texts = (plain_text(value) for key in keys for value in listed(node.get(key)))
    return next(filter(None, texts), None)
