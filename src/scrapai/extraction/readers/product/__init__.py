"""The built-in product reader: a product's name, price, stock and codes, without selectors.

Each source makes a `Statement` about the product, and a `View` holds what a visitor sees of it.
Each field then weighs these against each other.
"""

from typing import Any

from scrapai.config.callbacks import PRODUCT_FIELDS
from scrapai.extraction.page import Page
from scrapai.extraction.readers.product.availability import is_available, other_offers
from scrapai.extraction.readers.product.codes import read_gtin, read_sku
from scrapai.extraction.readers.product.details import read_brand, read_description, read_images
from scrapai.extraction.readers.product.evidence import Evidence
from scrapai.extraction.readers.product.labels import Labels
from scrapai.extraction.readers.product.prices import choose_price
from scrapai.extraction.readers.product.words import BRAND_LABEL, GTIN_LABEL, SKU_LABEL

_PRODUCT_LABELS = (SKU_LABEL, BRAND_LABEL, GTIN_LABEL)


def read_product(page: Page, locale: str | None = None) -> dict[str, Any]:
    """What the page does not say is null, and so is every field of a page with no product."""
    nothing = dict.fromkeys(PRODUCT_FIELDS)
    if page.kind != "html":
        return nothing
    evidence = Evidence(page, locale or page.lang)
    view, statements = evidence.view, evidence.statements()
    price = choose_price(view, evidence.prices, statements)
    labels = Labels(view)
    is_product = bool(price) or evidence.is_declared or any(map(labels.values, _PRODUCT_LABELS))
    priced = [one.line for one in evidence.prices if price and one.amount == price.amount]
    others = other_offers(view, evidence.prices, priced)
    in_stock = is_available(view, statements, priced[:3], others, is_product)
    if not is_product and in_stock is None:
        return nothing
    # What is not on sale often has no price, and then a stray amount is another product's.
    if in_stock is False and price and not price.is_certain:
        price = None
    return {
        "name": evidence.name,
        "price": price and price.amount,
        "regular_price": price and price.regular,
        "currency": price and price.currency,
        "availability": None if in_stock is None else "InStock" if in_stock else "OutOfStock",
        "sku": read_sku(view, labels, statements, evidence.urls),
        "gtin": read_gtin(labels, statements),
        "brand": read_brand(labels, statements),
        "description": read_description(view, evidence.meta, statements),
        "images": read_images(view, statements, page.base_url),
    }
