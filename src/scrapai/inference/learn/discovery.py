"""Finds what a page is about without examples: a product, an article, rows or a record."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from scrapai.config.fields import RESERVED
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.readers.article import read_article
from scrapai.extraction.readers.kinds import reader_for
from scrapai.extraction.readers.product import read_product
from scrapai.extraction.scope import Scope, is_empty
from scrapai.inference.candidates import Candidate, find_candidates
from scrapai.inference.conversions import CURRENCY
from scrapai.inference.examples import Example, typed_example
from scrapai.inference.labels import header_row
from scrapai.inference.learn.naming import field_name, key_name, name_of
from scrapai.inference.learn.target import Kind, Shown, Target, Wanted
from scrapai.inference.old_prices import amount_in
from scrapai.inference.rows import Rows, repeated_rows, sample_of, text_parts
from scrapai.inference.search import json_leaves
from scrapai.inference.selectors import meaningful_classes
from scrapai.inference.url_patterns import site_of
from scrapai.inference.words import is_aside
from scrapai.jsonpath import compile_path
from scrapai.markup import Element
from scrapai.markup.tables import cells_of, distinct
from scrapai.markup.text import all_text, squish
from scrapai.markup.tree import lineage
from scrapai.processors.values import is_number
from scrapai.urls import resolve

_MOST_FIELDS = 40
_LONGEST_CARD = 500
_LINKED_HEADING = ":is(h1, h2, h3, h4) a[href], a[href] :is(h2, h3, h4)"
_SURROUNDINGS = "nav, aside, form, [role=navigation], body > header, body > footer, #footer"
_NOT_DATA = "button, label, select, [hidden], .sr-only, .screen-reader-text, .visually-hidden"
_READ_MORE = re.compile(r"(?:continue reading|(?:read|learn|see|view) more)\b", re.IGNORECASE)
_PRICE = re.compile(r"\D{0,12}\d[\d\s.,'’]*\D{0,12}")

Column = list[tuple[Scope, Any]]
"""The rows that have a field, each with its value there."""


def discover(page: Scope, kind: Kind | None) -> Target:
    target = _in_json(page, kind) if page.page.kind == "json" else _in_markup(page, kind)
    if target is None or not (target.fields or target.reader):
        what = "rows" if kind == "listing" else "product, article, record or rows"
        raise ScrapaiError(
            f"Found no {what} on {page.page.url}. Name some of its values with `examples=`."
        )
    return target


def read_with(reader: str, page: Page) -> dict[str, Any]:
    return read_product(page) if reader == "product" else read_article(page, ["trafilatura"])


def row_link(row: Scope) -> str | None:
    """The URL of a row's own page: its heading's link, or else its first."""
    node = row.element
    if node is None:
        return None
    link = node.closest("a[href]") or node.select_one(":is(h1, h2, h3, h4) a[href]")
    link = link or node.select_one("a[href]:not([href^='#'])")
    return resolve(link.attr("href") or "", row.context.url) if link else None


def wanted_from(shown: Sequence[Shown], in_row: bool = False) -> Wanted | None:
    home, example = shown[0]
    candidates = find_candidates(home, example)
    return Wanted(home, candidates, list(sample_of(shown[1:], 6)), in_row) if candidates else None


def _in_markup(page: Scope, kind: Kind | None) -> Target | None:
    rows, share = (None, 0) if kind == "detail" else _main_rows(page)
    if kind == "listing":
        return _listing(page, rows) if rows else None
    product = read_product(page.page)
    reader = reader_for(page.page)
    is_priced = reader is None and product["name"] and product["price"] is not None
    is_product = reader == "product" or is_priced
    found = rows.scopes(page) if rows and share >= 0.4 else []
    may_be_parts = reader is not None or any(one.node().tag == "section" for one in found)
    is_listing = found and (not may_be_parts or _are_records(found))
    if rows and is_listing and not (is_product and _has_own_offer(page, rows)):
        return _listing(page, rows)
    if is_product:
        return Target({}, reader="product", probes=_probes(page, product, ("name", "price")))
    fields = _fields({name: [(page, value)] for name, value in _properties(page)}, False)
    article = read_with("article", page.page) if page.page.kind == "html" else {}
    if reader == "article" or len(article.get("content") or "") >= 250:
        extra = {name: one for name, one in fields.items() if name not in article}
        probes = _probes(page, article, ("title", "author", "published_date"))
        return Target(extra, reader="article", probes=probes)
    if len(fields) < 2 and not rows:
        fields = _fields({name: [(page, value)] for name, value in _classed_values(page)}, False)
    if len(fields) < 2:
        return _listing(page, rows) if rows else None
    heading = page.node().select_one("h1")
    if heading and not fields.keys() & {"name", "title"}:
        fields = _fields({"title": [(page, all_text(heading))]}, False) | fields
    return Target(fields)


def _probes(page: Scope, values: dict[str, Any], names: Sequence[str]) -> dict[str, Wanted]:
    examples = (Example(name, values[name]) for name in names if values[name] is not None)
    return {one.name: wanted for one in examples if (wanted := wanted_from([(page, one)]))}


def _main_rows(page: Scope) -> tuple[Rows | None, float]:
    """The likeliest rows, and their share of the page's text outside its menus."""
    root = page.node()
    around = [one for one in root.select(_SURROUNDINGS) if not one.select_one("h1, table")]
    menus = set(around)
    outer = [one for one in around if menus.isdisjoint(islice(lineage(one), 1, None))]
    total = _size(root.select_one("main, [role=main]") or root)
    total = min(total, _size(root) - sum(map(_size, outer)))
    found = []
    for rank, (selector, members) in enumerate(islice(repeated_rows(root), 8)):
        first = members[len(members) // 2]
        is_text = first.tag in ("p", "h2", "h3", "h4", "dt", "dd", "span", "code")
        is_pair = first.tag == "tr" and len(cells_of(first)) <= 2 and not header_row(first)
        is_menu = not menus.isdisjoint(lineage(first)) or is_aside(first, "", root)
        is_plain = first.tag == "li" and len([*text_parts(first)]) < 2 and not first.select_one("a")
        if not (is_text or is_pair or is_menu or is_plain or _are_sections(members, root)):
            share = min(sum(map(_size, members)) / max(total, 1), 1)
            found.append((share >= 0.4, -rank, share, selector))
    *_, share, selector = max(found, default=(0, 0, 0, ""))
    return Rows("selector", selector) if selector else None, share


def _are_sections(blocks: list[Element], root: Element) -> bool:
    """Whether blocks only divide a page up: one holds its heading, or most of its text."""
    headings, sizes = root.select("h1"), [_size(one) for one in blocks]
    has_heading = len(headings) == 1 and not set(blocks).isdisjoint(lineage(headings[0]))
    return has_heading or max(sizes) > 0.7 * sum(sizes)


def _are_records(rows: list[Scope]) -> bool:
    """Whether rows are a table's, or each leads to a thing of its own by a heading or an offer."""

    def is_card(row: Element) -> bool:
        is_short = _size(row) < _LONGEST_CARD
        is_offer = CURRENCY.search(row.text) or row.select_one("img, time")
        return bool(row.select_one(_LINKED_HEADING) or (is_short and is_offer))

    site = site_of(str(rows[0].page.url))
    links = {row_link(row) for row in rows if is_card(row.node())} - {None, rows[0].page.url}
    own = [link for link in links if site_of(str(link)) == site]
    return rows[0].node().tag == "tr" or len(own) >= 0.7 * len(rows)


def _size(element: Element) -> int:
    return len(all_text(element))


def _has_own_offer(page: Scope, rows: Rows) -> bool:
    """Whether the page declares a product, or has a price by its heading, outside the rows."""
    root = page.node()
    if root.select_one("meta[property='og:type'][content=product i]"):
        return True
    holders = {one for row in rows.scopes(page) for one in lineage(row.node())}
    near = (one for heading in root.select("h1")[:2] for one in islice(lineage(heading), 1, 4))
    parts = (part for one in near for part in one if isinstance(part, Element))
    return any(
        CURRENCY.search(all_text(part)) and not is_aside(part, "", root) and part.tag != "header"
        for part in parts
        if part not in holders and _size(part) < 400
    )


def _properties(page: Scope) -> Iterator[tuple[str, str]]:
    """Yield each label with its value, as in an infobox or a table of one row."""
    root = page.node()
    found: list[tuple[Element, Element]] = []
    for row in root.select("tr")[:300]:
        cells, head = cells_of(row), header_row(row)
        if head and len((head.closest("table") or head).select("tr")) == 2:
            found += zip(cells_of(head), cells, strict=False)
        elif not head and len(cells) == 2 and cells[1].tag == "td":
            found.append((cells[0], cells[1]))
    for value in root.select("dt + dd")[:300]:
        found.append(
            (next(one for one in value.previous_siblings if isinstance(one, Element)), value)
        )
    for label, value in found:
        name, text = field_name(label.text), all_text(value)
        if name and 0 < len(text) <= 300 and not is_aside(value, "", root):
            yield name, text


def _classed_values(page: Scope) -> Iterator[tuple[str, str]]:
    """Yield the short texts after the heading that have no label, but a class to name them by."""
    root = page.node()
    for part in root.select("h1 ~ [class]")[:_MOST_FIELDS]:
        text = all_text(part)
        is_value = 0 < len(text) <= 300 and not part.select_one("li, p, div")
        if is_value and meaningful_classes(part) and not part.matches(_NOT_DATA):
            yield name_of(part, root, [text], []), text


def _listing(page: Scope, rows: Rows) -> Target:
    sample = sample_of(rows.scopes(page), 30)
    by_part: dict[Any, list[tuple[Scope, list[Element]]]] = defaultdict(list)
    for row in sample:
        for key, elements in _parts(row.node()).items():
            by_part[key].append((row, elements))
    named: list[tuple[str, Column]] = []
    for found in by_part.values():
        is_list = any(len(elements) > 1 for _, elements in found)
        texts = [[full_text(one) for one in elements] for _, elements in found]
        is_cell = found[0][1][0].tag in ("td", "th")
        name = name_of(found[0][1][0], found[0][0].node(), [one[0] for one in texts], named)
        # What every row says alike is a label or a button.
        varies = len(set(map(str, texts))) > 1 or name == "availability" or name.endswith("price")
        varies &= all([value for _, value in one] != [t[0] for t in texts] for _, one in named)
        if is_cell or (varies and (5 * len(found) >= len(sample) or name.endswith("price"))):
            values = texts if is_list else [one[0] for one in texts]
            _add(named, name, [(row, v) for (row, _), v in zip(found, values, strict=True)])
    images = [(row, _image(row)) for row in sample]
    for name, column in (("url", [(row, row_link(row)) for row in sample]), ("image", images)):
        if len({value for _, value in column} - {None}) > len(sample) / 2:
            named.append((name, [(row, value) for row, value in column if value]))
    names = distinct(name for name, _ in named)
    columns = dict(zip(names, (one for _, one in named), strict=True))
    fields = _fields(columns, True)
    for name, wanted in fields.items():
        # What stands in only some rows, as a former price does, must stay empty in the others.
        having = {row.element for row, _ in columns[name]}
        lacking = [row for row in sample if row.element not in having]
        quiet = [one for one in wanted.candidates if all(one.read(r) is None for r in lacking)]
        wanted.candidates = quiet or wanted.candidates
    return Target(fields, rows)


def _add(named: list[tuple[str, Column]], name: str, column: Column) -> None:
    """Parts of one name that never share a row are one field, like a price in and out of sale."""
    rows = {row.element for row, _ in column}
    for other, its in named:
        if other == name != "text" and rows.isdisjoint(row.element for row, _ in its):
            its += column
            return
    named.append((name, column))


def _parts(row: Element) -> dict[Any, list[Element]]:
    """A row's pieces of text, each under a key that is the same in other rows."""
    if row.tag == "tr":
        return {index: [cell] for index, cell in enumerate(cells_of(row)) if all_text(cell)}
    parts: dict[Any, list[Element]] = defaultdict(list)
    counts: Counter[Any] = Counter()
    for part in text_parts(row):
        path = [one for one in lineage(part) if row in lineage(one) and one != row]
        is_invitation = part.tag == "a" and _READ_MORE.match(squish(part.text))
        if is_invitation or any(one.matches(_NOT_DATA) for one in path):
            continue
        # Emphasis within a paragraph, or cents within a price, are not fields of their own.
        inside = any(one in found for found in parts.values() for one in path[1:])
        if inside and not (part.tag in ("a", "time") or meaningful_classes(part)):
            continue
        key = tuple((one.tag, *sorted(meaningful_classes(one))[:1]) for one in path)
        counts[key] += 1
        parts[key if part.tag in ("a", "li") else (key, counts[key])].append(part)
    # A text that only leads in to a part, as "Posted in" does, is that part's label.
    leaves = {one for found in parts.values() for one in found}
    wrappers = {one for leaf in leaves for one in islice(lineage(leaf), 1, None)}
    return {
        key: found
        for key, found in parts.items()
        if found[0] not in wrappers or _is_prose(found[0])
    }


def _is_prose(element: Element) -> bool:
    inner = sum(len(squish(one.text)) for one in element if isinstance(one, Element))
    return len(squish(element.text)) - inner > 25 or element.parent is None


def full_text(element: Element) -> str:
    text = all_text(element)
    if element.tag == "time" and (moment := element.attr("datetime")):
        return moment
    # A name that is cut short often stands whole in an attribute.
    whole = element.attr("title") or ""
    return whole if text.endswith(("…", "...")) and whole.startswith(text.rstrip("…. ")) else text


def _image(row: Scope) -> str | None:
    image = row.node().select_one("img")
    source = image and (image.attr("data-src") or image.attr("src"))
    return resolve(source, row.context.url) if source else None


def _fields(columns: dict[str, Column], in_row: bool) -> dict[str, Wanted]:
    fields = {}
    for name, column in islice(columns.items(), _MOST_FIELDS):
        shown = typed_column(name, column)
        # The longest list, or a number with a fraction, shows best what the field must read.
        shown.sort(key=lambda one: -len(one[1].value) if isinstance(one[1].value, list) else 0)
        if name not in RESERVED and (wanted := wanted_from(shown, in_row)):
            fields[name] = wanted
    return fields


def typed_column(name: str, column: Column) -> list[Shown]:
    """Numbers where all of a column's values are numbers or prices, and otherwise text."""
    if all(isinstance(text, str) for _, text in column):
        if all(CURRENCY.search(text) and _PRICE.fullmatch(text) for _, text in column):
            return [(row, Example(name, amount_in(text, row.context))) for row, text in column]
        typed = [(row, typed_example(name, [text])) for row, text in column]
        if all(is_number(example.value) for _, example in typed):
            return sorted(typed, key=lambda one: not isinstance(one[1].value, float))
    return [(row, Example(name, value)) for row, value in column]


def _in_json(page: Scope, kind: Kind | None) -> Target | None:
    paths = [path for path, _ in json_leaves(page.data)]
    lists = Counter(start[1] for path in paths if (start := re.match(r"((?:.*?\.)??)\d+\.", path)))
    prefix, count = max(lists.items(), key=lambda one: one[1], default=("", 0))
    has_name = isinstance(page.data, dict) and page.data.keys() >= {"id", "name"}
    if not count or kind == "detail" or (not kind and (has_name or 2 * count < len(paths))):
        return None if kind == "listing" else Target(_json_fields([page], [], False))
    return json_target(page, Rows("json_path", f"{prefix}*"))


def json_target(page: Scope, rows: Rows) -> Target:
    """Every value of the rows, under its own key."""
    found = sample_of(rows.scopes(page), 30)
    # A table may come as lists of cells, beside the list of its columns' names.
    holder = compile_path(rows.text.removesuffix("*").rstrip(".").rpartition(".")[0])(page.data)
    beside = holder.values() if isinstance(holder, dict) and isinstance(found[0].data, list) else ()
    names = (one for one in beside if isinstance(one, list) and len(one) == len(found[0].data))
    header = next((one for one in names if all(isinstance(name, str) for name in one)), [])
    return Target(_json_fields(found, header, True), rows)


def _json_fields(rows: Sequence[Scope], header: list[str], in_row: bool) -> dict[str, Wanted]:
    homes: dict[str, Scope] = {}
    for row in rows:
        for path, value in json_leaves(row.data, sample=isinstance(row.data, dict)):
            # A list is kept whole, and an API's links to itself are left out.
            if not is_empty(value) and not path.startswith("_links"):
                homes.setdefault(path.partition(".*")[0], row)
    paths = list(homes)[:_MOST_FIELDS]
    names = (header[int(path)] if header and path.isdecimal() else path for path in paths)
    unique = distinct(key_name(name) or "value" for name in names)
    return {
        name: Wanted(homes[path], [Candidate({"json_path": path}, 0, path)], in_row=in_row)
        for name, path in zip(unique, paths, strict=True)
    }
