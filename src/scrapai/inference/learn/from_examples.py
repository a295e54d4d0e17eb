"""Finds the user's examples on the pages, and says so where one is not there."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from scrapai.errors import ScrapaiError
from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import Candidate, find_candidates, holders
from scrapai.inference.conversions import convert, step
from scrapai.inference.examples import Example, typed_example
from scrapai.inference.learn.page_kind import Listing, find_listing
from scrapai.inference.learn.target import Kind, Shown, Target, Wanted
from scrapai.inference.search import fold, json_leaves
from scrapai.markup.text import UNSEEN, all_text, squish
from scrapai.terminal import shorten


def from_examples(
    pages: Sequence[Scope], typed: Mapping[str, list[str]], kind: Kind | None
) -> Target:
    shown = {name: _place(pages, name, texts) for name, texts in typed.items()}
    if missing := [name for name, found in shown.items() if not found]:
        raise ScrapaiError("\n".join(_not_found(pages, name, typed[name]) for name in missing))
    examples = [found[0][1] for found in shown.values()]
    page = next(iter(shown.values()))[0][0]
    own = [found[0][1] for found in shown.values() if found[0][0] is page]
    listing = None if kind == "detail" else find_listing(page, own, kind == "listing")
    if kind == "listing" and listing is None:
        raise ScrapaiError("None of the examples lies in a repeated block, as a listing's would.")
    fields = {}
    for name, found in shown.items():
        rows = [row for one in found if listing and (row := _in_row(listing, *one))]
        (home, example), *more = rows or found
        candidates = _impersonal(find_candidates(home, example), examples)
        fields[name] = Wanted(home, candidates, more, bool(rows))
    has_rows = listing and any(one.in_row for one in fields.values())
    return Target(fields, listing.rows if listing and has_rows else None)


def _place(pages: Sequence[Scope], name: str, texts: list[str]) -> list[Shown]:
    """A repeated name has one value for each page, or else is a list on one page."""
    if len(pages) > 1 and len(texts) == len(pages):
        each = [_example(page, name, [text]) for page, text in zip(pages, texts, strict=True)]
        if all(each):
            return [(page, one) for page, one in zip(pages, each, strict=True) if one]
    for page in pages:
        if example := _example(page, name, texts):
            return [(page, example)]
    # Each page's values follow one another.
    found, rest = [], texts
    for page in pages:
        count = next((n for n in range(len(rest), 0, -1) if _example(page, name, rest[:n])), 0)
        if count and (example := _example(page, name, rest[:count])):
            found.append((page, example))
        rest = rest[count:]
    return [] if rest else found


def _example(page: Scope, name: str, texts: list[str]) -> Example | None:
    return next((one for one in _readings(page, name, texts) if find_candidates(page, one)), None)


def _readings(page: Scope, name: str, texts: list[str]) -> Iterator[Example]:
    typed = typed_example(name, texts)
    if typed.is_start and page.data is None and fold(typed.value) in fold(all_text(page.node())):
        yield Example(name, typed.value, is_whole=True)
    yield typed
    if (plain := Example(name, texts if len(texts) > 1 else texts[0])) != typed:
        yield plain
    # A date that the page spells in another way than the user.
    dates = convert([step("parse_datetime")], texts, page.context)
    if None not in dates and all(len(text) <= 40 for text in texts):
        yield typed_example(name, [date.removesuffix("T00:00:00") for date in dates])


def _in_row(listing: Listing, page: Scope, example: Example) -> Shown | None:
    """A field that the examples' row lacks may have its example in another."""
    rows = listing.rows.scopes(page)
    if page.page is listing.home.page:
        own = [one for one in listing.inner if one.name == example.name]
        if own and find_candidates(listing.home, own[0]):
            return listing.home, own[0]
    holding = [row for row in rows[:500] if holders(row, example)]
    # A heading's words may also turn up in a row or two, but then they stand outside as well.
    inside = {row.element for row in rows}
    places = (place.element for place, _ in holders(page, example) if place.element)
    if any(inside.isdisjoint([one, *one.ancestors]) and one.closest("h1, h2") for one in places):
        return None
    return next(((row, example) for row in holding if find_candidates(row, example)), None)


def _impersonal(candidates: list[Candidate], examples: list[Example]) -> list[Candidate]:
    """A label, an id or a pattern that quotes an example is about this page only."""
    texts = (one.value for one in examples if isinstance(one.value, str))
    whole = set(map(_letters, texts)) - {""}
    quotes = [quote for quote in whole if len(quote) >= 4]

    def is_personal(one: Candidate) -> bool:
        labels = re.findall(r':contains\("(.*?)"\)', one.css or "")
        labels += re.findall(r'normalize-space\(\)="(.*?)"', one.field.xpath or "")
        patterns = [
            re.sub(r"\\[a-z]", "", step.get("pattern", "")) for step in one.field.processors
        ]
        names = re.findall(r'(?:#|=")([^\s>:"[]+)', one.css or "")
        is_quoted = any(quote in _letters(text) for text in labels + patterns for quote in quotes)
        is_named_so = any(_letters(name) in quotes for name in names)
        return is_quoted or is_named_so or not whole.isdisjoint(map(_letters, labels))

    return [one for one in candidates if not is_personal(one)] or candidates


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]+", "", text).casefold()


def _not_found(pages: Sequence[Scope], name: str, texts: list[str]) -> str:
    missing = (
        text
        for text in texts
        if not any(holders(page, one) for page in pages for one in _readings(page, name, [text]))
    )
    text = next(missing, None)
    if text is None:
        return f"{name}: its values are on the page, but no one selector gives them all."
    page = pages[0]
    problem = f'{name}: "{shorten(text, 80)}" is not on the page.'
    if page.page.kind == "json":
        said = [str(value) for _, value in json_leaves(page.data)]
    else:
        parts = (one for one in page.node().iter_elements() if one.tag not in UNSEEN)
        said = [all_text(one) for one in parts if len(one.text) <= 2 * len(text) + 200]
    nearest = max(dict.fromkeys(filter(None, said)), key=_closeness(text), default="")
    return problem + f' The nearest text is "{shorten(squish(nearest), 120)}".' * bool(nearest)


def _closeness(text: str) -> Callable[[str], float]:
    matcher = SequenceMatcher(b=text[:200].casefold(), autojunk=False)

    def closeness(other: str) -> float:
        matcher.set_seq1(other[:200].casefold())
        shared = sum(block.size for block in matcher.get_matching_blocks() if block.size > 1)
        return shared / len(text[:200]) + matcher.ratio()

    return closeness
