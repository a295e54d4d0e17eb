"""The codes that identify a product: the shop's own, and the GTIN on its barcode."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from urllib.parse import unquote

from scrapai.extraction.readers.product import words
from scrapai.extraction.readers.product.labels import Labels
from scrapai.extraction.readers.product.stated import Statement
from scrapai.extraction.readers.product.view import View
from scrapai.extraction.readers.text import letters
from scrapai.markup.text import squish
from scrapai.urls import canonical

_CODE = re.compile(
    r"(?=\S*\d|[A-Za-z]+[-_]\S+$)\w[\w./-]{1,48}\w(?: [A-Z\d][A-Z\d./-]*\b(?![a-z]))*"
)
_SKU_ELEMENTS = ".sku, #sku, [class*=product-sku i], [class*=product__sku i], [itemprop=sku]"
_HOLDERS = (
    "input[type=hidden], [data-sku], [data-product-sku], [data-product-id], [data-productid],"
    "[data-pid], [data-item-id], [data-id]"
)
_ID_NAME = re.compile(
    r"(?:data-)?(?:p|(?:prod(?:ucts?)?|item|article|ad|listing)[-_]?)(?:id|no|code)|id_product",
    re.I,
)
_URL_PART = re.compile(r"[/?&=;]|\.(?:s?html?|php|aspx?|jsp)\b")
_NUMBER_AT_AN_END = re.compile(r"^\d{5,}(?![^\W_])|(?<!\d)\d{5,}$")
# A hash or a UUID ends in digits only by chance.
_HASH = re.compile(r"(?=.*\d[a-f])(?:[\da-f]{32,}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})")
_LONG_CODE = re.compile(r"\d{6,20}|(?=(?:\D*\d){2})[A-Z\d]{9,20}")
_LONGEST = 64
_CONVINCING = 1.5


def read_sku(
    view: View, labels: Labels, statements: Sequence[Statement], urls: Sequence[str]
) -> str | None:
    """The code that the most sources give, counting each for as much as it can be trusted."""
    in_url = _url_codes(urls)
    sources = [
        _labelled(labels, words.SKU_LABEL, 4),
        _labelled(labels, words.REFERENCE_LABEL, 3.3),
        *map(_stated, statements),
        _marked(view, in_url),
        _printed(view, in_url),
        _labelled(labels, words.MODEL_LABEL, 2),
        _labelled(labels, words.GTIN_LABEL, 2),
    ]
    scores: defaultdict[str, float] = defaultdict(float)
    spellings: dict[str, str] = {}
    for source in sources:
        best: dict[str, float] = {}
        for code, weight in source:
            if len(code) <= _LONGEST and (key := letters(code)).strip("0"):
                spellings.setdefault(key, code)
                best[key] = max(weight, best.get(key, 0))
        for key, weight in best.items():
            scores[key] += weight
    for key in scores.keys() & set(map(letters, in_url)):
        scores[key] += 1
    # A long code in the address is the shop's own id, which a model number or a barcode is not.
    for code in [*filter(_LONG_CODE.fullmatch, in_url)][-1:]:
        spellings.setdefault(key := letters(code), code)
        scores[key] = max(scores[key], 2.6)
    key = max(scores, key=scores.__getitem__, default="")
    return spellings[key] if scores[key] >= _CONVINCING else None


def read_gtin(labels: Labels, statements: Sequence[Statement]) -> str | None:
    stated = (code for one in statements for code in (one.gtin, *(o.gtin for o in one.offers[:1])))
    shown = (text for text, _ in labels.values(words.GTIN_LABEL))
    codes = (re.sub(r"[ -]", "", code) for code in (*stated, *shown) if code)
    return next(filter(_is_gtin, codes), None)


def _is_gtin(code: str) -> bool:
    if not re.fullmatch(r"[0-9]{8}|[0-9]{12,14}", code) or not int(code):
        return False
    return sum(int(digit) * (1 + 2 * (at % 2)) for at, digit in enumerate(code[::-1])) % 10 == 0


def _labelled(labels: Labels, label: str, weight: float) -> Iterator[tuple[str, float]]:
    for text, closeness in labels.values(label):
        if code := _CODE.match(text):
            yield code[0], weight * (0.8 + 0.3 * closeness)


def _stated(statement: Statement) -> Iterator[tuple[str, float]]:
    if statement.sku:
        yield statement.sku, statement.weight + 0.5
    for offer in statement.offers[:1]:
        if offer.sku:
            yield offer.sku, statement.weight
    for code in statement.other_codes:
        yield re.sub(r"^(?:sku|upc|ean|isbn|mpn):\s*", "", code), statement.weight - 1


def _marked(view: View, in_url: list[str]) -> Iterator[tuple[str, float]]:
    """Codes in elements named for them, and those that forms and scripts are handed."""
    for element in view.body.select(_SKU_ELEMENTS)[:10]:
        code = _CODE.fullmatch(squish(element.attr("content") or element.text))
        if code and view.is_own(element):
            yield code[0], 2.5
            break
    has_sku = False
    for element in view.body.select(_HOLDERS)[:500]:
        pairs = [(name, element.attr(name)) for name in element.attrs]
        if element.tag == "input":
            pairs = [(element.attr("name") or element.attr("id") or "", element.attr("value"))]
        for name, value in pairs:
            if value in in_url:
                yield value, 2
            elif value and _CODE.fullmatch(value):
                is_sku = name.lower().endswith("sku") and not has_sku
                if (is_sku or _ID_NAME.fullmatch(name)) and view.is_own(element):
                    has_sku |= is_sku
                    yield value, 2 if is_sku else 1


def _printed(view: View, in_url: list[str]) -> Iterator[tuple[str, float]]:
    """A long code from the address that the page prints too, under a label that we may not know."""
    codes = set(filter(_LONG_CODE.fullmatch, in_url))
    for line in view.lines if codes else ():
        code = line.text.rpartition(" ")[2]
        if code in codes and not line.is_hidden and view.is_own(line.element):
            yield code, 1


def _url_codes(urls: Sequence[str]) -> list[str]:
    """The parts of the page's addresses that may be its product's code."""
    codes = []
    for url in urls:
        path = re.sub(r"^\w+://[^/]*", "", unquote(canonical(url)))
        for part in _URL_PART.split(path):
            ends = re.split(r"[-_,]", part)
            numbers = [] if _HASH.fullmatch(part) else _NUMBER_AT_AN_END.findall(part)
            codes += [part, ends[0], ends[-1], *numbers]
    return [code for code in codes if len(code) >= 4 and re.search(r"\d", code)]
