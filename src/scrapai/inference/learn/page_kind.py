"""Whether examples come from a listing's row, or from a page about one thing."""

from collections.abc import Sequence
from dataclasses import dataclass

from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import find_candidates, holders
from scrapai.inference.examples import Example, resembles
from scrapai.inference.rows import Rows, likeness, make_of, rows_around, sample_of
from scrapai.inference.search import fold
from scrapai.inference.words import is_aside
from scrapai.markup import Element
from scrapai.markup.tree import lineage

Held = list[list[Element | None]]
"""For each example, the elements of the page that hold it."""


@dataclass
class Listing:
    rows: Rows
    scopes: list[Scope]
    home: Scope
    """The row that the examples are from."""
    inner: list[Example]
    """Those that the row holds. The others are the page's."""


def find_listing(page: Scope, examples: Sequence[Example], insist: bool) -> Listing | None:
    found = {pair: None for one in examples for pair in rows_around(page, one.first)}
    held = [[place.element for place, _ in holders(page, one.first)] for one in examples]
    listings = []
    for rows, index in found:
        scopes = rows.scopes(page)
        if len(scopes) < 2 and not insist and scopes[index].element is not None:
            continue
        inner = [one for example in examples if (one := _in_row(example, scopes, index))]
        listing = Listing(rows, scopes, scopes[index], inner)
        if inner and (insist or _is_listing(listing, page, held)):
            listings.append(listing)
    # Of blocks that come to the same rows, the outermost with a name holds the most.
    return max(
        listings,
        key=lambda one: (
            len(one.inner),
            not _is_aside(one, page),
            len(one.scopes),
            "." in one.rows.text.rpartition(" ")[2],
            len(make_of(one.home)),
        ),
        default=None,
    )


def _in_row(example: Example, scopes: list[Scope], index: int) -> Example | None:
    """A repeated name is a list in this row, or else one value from each of several rows."""
    if not holders(scopes[index], example.first):
        return example if holders(scopes[index], example) else None
    if not isinstance(example.value, list):
        return example
    rest = (Example(example.name, value) for value in example.value[1:])
    return example if all(holders(scopes[index], one) for one in rest) else example.first


def _is_listing(listing: Listing, page: Scope, held: Held) -> bool:
    inner, make = len(listing.inner), make_of(listing.home)
    alike = sum(likeness(make, make_of(one)) >= 0.5 for one in listing.scopes[:50])
    if 2 * alike <= len(listing.scopes[:50]) or 2 * inner <= len(held):
        return False
    if (row := listing.home.element) is None:
        return True
    headings = page.node().select("h1")
    if len(headings) == 1 and row in lineage(headings[0]):
        return False
    # Two like blocks may be a page's head and foot, unless they are neighbours and hold it all.
    parents = {scope.node().parent for scope in listing.scopes}
    if alike < (2 if inner == len(held) > 1 and len(parents) == 1 else 3):
        return False
    # One value in a row that leads nowhere is a line of a table, a list or a text.
    leads_on = row.tag != "p" and (row.tag == "a" or row.select_one("a[href]") is not None)
    if (inner == 1 or inner < len(held)) and not (leads_on and len(make) > 2):
        return False
    return not _is_echo(listing, page, held) and _rows_agree(listing, page, inner == len(held))


def _rows_agree(listing: Listing, page: Scope, holds_all: bool) -> bool:
    """Whether the other rows have such values too, unlike the boxes of a page about one thing."""
    others = sample_of([one for one in listing.scopes if one is not listing.home], 20)
    subject = fold(" ".join(one.text for one in page.node().select("title, h1")))
    # With an example outside them, the rows may well be the tabs or boxes of one thing.
    agreeing, needed = 0, len(others) * (0.5 if holds_all else 0.75)
    varies = False
    for example in listing.inner:
        found = find_candidates(listing.home, example)[:15]
        columns = [[one.read(row) for row in others] for one in found]
        like = [
            [v for v in one if v is not None and resembles(example.value, v)] for one in columns
        ]
        agreeing += any(len(values) >= needed for values in like)
        # A page about one thing may show its details twice, as in a summary and on a tab.
        usual = next((values for values in like if len(values) >= needed), [])
        varies |= 2 * sum(not example.nearly(value) for value in usual) >= max(len(usual), 1)
        # A listing's title does not name just one of its rows.
        text = fold(str(example.value))
        if isinstance(example.value, str) and len(text) > 5 and text in subject and len(like):
            own = [fold(str(value)) for value in like[0]]
            is_named = any(one != text and one in subject for one in own) or text in own
            if not is_named or (text in own and len(own) < needed):
                return False
    return 2 * agreeing > len(listing.inner) and varies


def _is_aside(listing: Listing, page: Scope) -> bool:
    row = listing.home.element
    return row is not None and is_aside(row, "review comment", page.node())


def _is_echo(listing: Listing, page: Scope, held: Held) -> bool:
    """Whether the row only repeats the page's subject, as a card among related products may."""
    rows = {scope.element for scope in listing.scopes}
    outside = [[one for one in found if one and rows.isdisjoint(lineage(one))] for found in held]
    # Beside the page's heading, in a part that the rows are not in.
    parts = {part for found in outside for one in found for part in lineage(one, 4)}
    parts -= set(lineage(listing.home.node()))
    headed = any(one.tag in ("h1", "title") or one.select_one("h1") is not None for one in parts)
    return all(outside) and (headed or _is_aside(listing, page))
