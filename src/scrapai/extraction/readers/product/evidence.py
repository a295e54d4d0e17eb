"""Everything that a page says about its own product, told apart from other products."""

from dataclasses import replace
from urllib.parse import parse_qsl

from scrapai.extraction.page import Page
from scrapai.extraction.readers.meta import Meta
from scrapai.extraction.readers.product.shown import shown_amounts
from scrapai.extraction.readers.product.state import script_state
from scrapai.extraction.readers.product.stated import (
    Statement,
    loose_microdata,
    open_graph,
    schema_products,
)
from scrapai.extraction.readers.product.view import View, find_heading
from scrapai.extraction.readers.text import letters, overlap
from scrapai.markup.parsing import root_of
from scrapai.markup.text import squish

_OG_PRODUCT = ("product", "og:product", "product.item")


class Evidence:
    def __init__(self, page: Page, locale: str | None) -> None:
        self._page, self._locale = page, locale
        document = page.html
        self.meta = Meta(document)
        canonical = document.select_one("link[rel=canonical]")
        urls = (page.url, canonical and canonical.attr("href"), self.meta.first("og:url"))
        self.urls = [url for url in urls if url]
        """The page's addresses."""
        title = document.select_one("title:not(svg *)")
        titles = (self.meta.first("og:title", "twitter:title"), title and squish(title.text))
        self._titles = [text[:500] for text in titles if text]
        sources = list(schema_products(document, locale))
        sole = [products[0].name for products in sources if len(products) == 1]
        body = document.find("body") or root_of(document)
        self.view = View(body, find_heading(body, [*self._titles, *filter(None, sole)]))
        self.prices = shown_amounts(self.view, locale)
        self._schema = [own for products in sources if (own := self._own(products))]

    @property
    def is_declared(self) -> bool:
        """Whether the page's markup calls it the page of a product."""
        return bool(self._schema) or (self.meta.first("og:type") or "").lower() in _OG_PRODUCT

    @property
    def name(self) -> str | None:
        stated = next((one.name for one in self._schema if one.name), None)
        return stated or self.view.name or next(iter(self._titles), None)

    def statements(self) -> list[Statement]:
        """The sources, most trusted first. Scripts are slow to read, so they only fill gaps."""
        found = [*self._schema, open_graph(self.meta, self._locale)]
        if not any(offer.price for one in self._schema for offer in one.offers):
            found.insert(-1, loose_microdata(self.view, self._locale))
        offers = [offer for statement in found for offer in statement.offers]
        is_whole = (
            any(offer.price for offer in offers)
            and any(offer.in_stock is not None for offer in offers)
            and any([*(one.sku for one in found), *(offer.sku for offer in offers)])
        )
        if not is_whole and (name := self.name):
            amounts = {one.amount for one in self.prices}
            found += filter(None, [script_state(self._page, name, amounts, self._locale)])
        return found

    def _own(self, products: list[Statement]) -> Statement | None:
        """Of one source's products, the one that the page is about."""
        names = [*filter(None, [self.view.name]), *self._titles]

        def agreement(product: Statement) -> float:
            if not (product.name and names):
                return 0.5 if len(products) == 1 else 0
            name = product.name[:500]
            # Some shops call themselves a product, so that search engines show their rating.
            if not overlap(name, names[0]) and any(
                letters(one).endswith(letters(name)) for one in self._titles
            ):
                return 0
            # The heading may name the seller or the range, and not the product.
            if len(products) == 1 and self._is_sold_here(product):
                return 1
            return max(overlap(name, one) + overlap(one, name) for one in names) / 2

        ranked = sorted(products, key=agreement, reverse=True)
        is_listing = len({one.name for one in products}) > 1
        if not ranked or agreement(ranked[0]) < (0.6 if is_listing else 0.2):
            return None
        # A review widget often describes the product again, with no offer.
        same = [one for one in ranked if one.name == ranked[0].name]
        own = next((one for one in same if any(offer.price for offer in one.offers)), same[0])
        offers = [offer for one in same for offer in one.offers if offer.price] or own.offers
        chosen = [offer for offer in offers if self._is_chosen(offer.url)]
        if chosen and len(chosen) < len(offers):
            sku, gtin = chosen[0].sku or own.sku, chosen[0].gtin or own.gtin
            return replace(own, offers=chosen, sku=sku, gtin=gtin)
        return replace(own, offers=offers)

    def _is_sold_here(self, product: Statement) -> bool:
        """Whether it has a price, and gives this page's address as its own or its offer's."""
        offers = [offer for offer in product.offers if offer.price]
        urls = {product.url, *(offer.url for offer in offers)}
        return bool(offers) and not urls.isdisjoint(self.urls)

    def _is_chosen(self, url: str | None) -> bool:
        """Whether the page's address picks the variant that has this one, as `?variant=2` does."""
        theirs, ours = (
            set(parse_qsl((one or "").partition("?")[2])) for one in (url, self._page.url)
        )
        return bool(theirs) and theirs <= ours
