"""Finds new selectors for links whose targets are as they were."""

from collections.abc import Collection, Iterator, Sequence

from scrapai.config.base import validate
from scrapai.config.callbacks import Link
from scrapai.extraction.rows import CompiledLink
from scrapai.extraction.scope import Scope
from scrapai.inference.candidates import selectors
from scrapai.inference.paging import pagings
from scrapai.inference.places import Spec, scope_of
from scrapai.inference.repair.evidence import AGREEMENT
from scrapai.inference.repair.fields import BROKEN
from scrapai.inference.repair.findings import Finding
from scrapai.inference.repair.stored_site import StoredSite
from scrapai.inference.rows import Rows, sample_of
from scrapai.markup import Element
from scrapai.markup.selectors import looks_like_xpath
from scrapai.urls import resolve

_MOST_SCOPES = 200
_SEEDS = 4


def mend_link(
    site: StoredSite, name: str, link: Spec, rows: Rows | None, path: str
) -> Finding | None:
    """Mend the `url` of one of a callback's `links`, or of its rows' `follow`."""
    followed = (one.task for one in site.known if one.task.kind == "follow")
    known = {task.url for task in followed if task.callback == link["callback"] and not task.paging}
    pages = [scope_of(one.page) for one in site.visits if one.task.callback == name]
    scopes = [row for page in pages for row in rows.scopes(page)] if rows else pages
    scopes = [one for one in scopes[:_MOST_SCOPES] if one.page.kind == "html"]

    def urls(field: Spec) -> list[list[str]]:
        compiled = CompiledLink("url", validate(Link, link | {"url": field}), every=not rows)
        return [[url for url, _ in compiled.read(scope)] for scope in scopes]

    # Where links lead to other URLs than before, a crawl follows them all the same.
    if not known or not scopes or urls(link["url"]).count([]) < BROKEN * len(scopes):
        return None
    linked = {url for scope in scopes for _, url in anchors(scope, known)}
    if rows is None and len(linked) <= len({url for some in urls(link["url"]) for url in some}):
        return None
    finding = Finding(f"{path}.url", "link", "it finds no links", link["url"], len(linked), "links")
    fields = [
        {"css": css, "get": "@href"}
        for scope in sample_of(scopes, _SEEDS)
        for css in link_selectors(scope, known, many=rows is None)
    ]
    found = [{url for some in urls(field) for url in some} for field in fields]
    if (best := best_fit(found, known, linked)) is None:
        finding.reason = "no selector finds just the links that it used to follow"
        if not linked:
            finding.reason = "the pages that it used to lead to are no longer linked"
        return finding
    finding.agreeing, finding.compared = len(found[best] & known), len(found[best])
    finding.new = link["url"] = fields[best]
    return finding


def anchors(scope: Scope, urls: Collection[str]) -> Iterator[tuple[Element, str]]:
    """Yield each link to one of the URLs."""
    for element in scope.node().iter_elements("a", include_self=True):
        href = (element.attr("href") or "").strip()
        if href[:1] not in "#" and (url := resolve(href, scope.context.url)) and url in urls:
            yield element, url


def link_selectors(scope: Scope, urls: Collection[str], many: bool) -> Iterator[str]:
    """Yield selectors for some of the links to the URLs, the sturdiest first."""
    if many:
        for way, url in pagings(scope, []):
            css = "a[rel~=next]" if way is True else way.get("next")
            if url in urls and isinstance(css, str) and not looks_like_xpath(css):
                yield css
    elements = [element for element, _ in anchors(scope, urls)]
    seeds = [*elements[:2], *sample_of(elements, _SEEDS)]
    costed = {pair for one in seeds for pair in selectors(one, scope.node(), many)}
    yield from (css for css, _ in sorted(costed, key=lambda pair: pair[::-1]))


def best_fit(found: Sequence[set[str]], known: set[str], linked: set[str]) -> int | None:
    """Give the index of the first set that has the known links and few others.

    `linked` has the known URLs that are anywhere on the pages. Others may be new items.
    """
    sound = [
        (len(urls & known) - len(urls - known), -index)
        for index, urls in enumerate(found)
        if urls and len(urls & known) >= AGREEMENT * max(len(urls), len(linked))
    ]
    return -max(sound)[1] if sound else None
