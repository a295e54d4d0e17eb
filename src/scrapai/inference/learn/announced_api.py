"""Learns from the JSON form of a listing, where the page links to one."""

from scrapai.crawling.fetch import FetchSession
from scrapai.errors import ScrapaiError
from scrapai.extraction.scope import Scope
from scrapai.inference.examples import Example
from scrapai.inference.learn.draft import Draft
from scrapai.inference.learn.from_examples import from_examples
from scrapai.inference.learn.listing import draft_listing
from scrapai.inference.learn.survey import Survey
from scrapai.inference.places import scope_of
from scrapai.inference.url_patterns import site_of
from scrapai.urls import resolve


def draft_from_alternate(
    page: Scope, html: Draft, rows: list[Scope], session: FetchSession
) -> Draft | None:
    """Draft a spider for the JSON form that a listing announces, if it gives the same rows."""
    links = page.node().select("link[rel~=alternate i][type^='application/json' i][href]")
    urls = [resolve(one.attr("href") or "", page.context.url) for one in links]
    url = next((one for one in urls if one and site_of(one) == site_of(str(page.page.url))), None)
    found = session.fetch_each([url])[0].page if url and "oembed" not in url else None
    if found is None or found.kind != "json" or "branches" in html.callback:
        return None
    columns = {name: [one.read(row) for row in rows] for name, one in html.choices.items()}
    full = [i for i in range(len(rows)) if all(one[i] is not None for one in columns.values())]
    if not full or any(isinstance(one[full[0]], list) for one in columns.values()):
        return None
    try:
        typed = {name: [str(values[full[-1]])] for name, values in columns.items()}
        target = from_examples([scope_of(found)], typed, "listing")
    except ScrapaiError:
        return None
    its = target.rows.scopes(scope_of(found)) if target.rows else []
    # Cells that are known only by their position are less sturdy than a table's headers.
    if not target.rows or not all(isinstance(row.data, dict) for row in its):
        return None
    survey = Survey([found], session.fetch_each)
    draft = draft_listing(target, target.rows, survey)
    agrees = len(its) >= len(rows) and all(
        Example(name, value).accepts(draft.choices[name].read(row))
        for name, values in columns.items()
        for value, row in zip(values, its, strict=False)
    )
    if not agrees or ("paginate" in html.callback and "paginate" not in draft.callback):
        return None
    draft.notes.append(f"The page announces the same rows as JSON, at {url}.")
    draft.calls_api = True
    return draft
