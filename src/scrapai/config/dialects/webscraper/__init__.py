"""Web Scraper's sitemaps."""

import re

from scrapai.config.dialects.translation import (
    Data,
    Options,
    Translation,
    spider_name,
    without_our_keys,
)
from scrapai.config.dialects.webscraper.model import NOTHING, Sitemap
from scrapai.config.dialects.webscraper.outline import Node, Outline
from scrapai.config.dialects.webscraper.pages import Pages
from scrapai.config.start_urls import first_url

_RANGE = re.compile(r"(?:\[|%5B)(\d+)-(\d+)(?:(?::|%3A)(\d+))?(?:\]|%5D)", re.IGNORECASE)


def recognises(document: Data) -> bool:
    marks = ("_id" in document, isinstance(document.get("selectors"), list))
    return sum(marks) + bool(document.keys() & {"startUrl", "startUrls"}) > 1


def translate(document: Data, options: Options, result: Translation) -> None:
    document = dict(document)
    setup = document.pop("websiteStateSetup", None)
    if setup and (not isinstance(setup, dict) or setup.get("enabled", True)):
        result.refuse("websiteStateSetup", "its actions are not run; to log in, give a 'login'")
    sitemap = result.read(Sitemap, without_our_keys(document))
    if options.name is None and sitemap.title is None:
        result.refuse("_id", "required, unless `name=` is given")
    elif options.name is None:
        result.data["name"] = spider_name(sitemap.title or "", result, "_id")
    if sitemap.tags:
        result.note("tags", "left out; `project=` groups spiders")

    outline = Outline(sitemap.selectors, result)
    pages = Pages(outline, result, bool(document.get("browser")))
    members = outline.members(None)
    if not members:
        result.refuse("selectors", "none has _root among its parentSelectors")
    maps = [node for node in members if node.given.kind == "SitemapXmlLink"]
    if len(maps) < len(members):
        _start_pages(sitemap, pages.callback_of(None), result)
    _xml_sitemaps(maps, pages, result)
    result.data |= {"settings": {"VISIT_ONCE": True}, "callbacks": pages.callbacks()}
    result.check()
    for node in outline.nodes:
        if node not in pages.used and node not in maps:
            result.note(node.path, "left out: nothing leads to it from _root")
    if "allowed_domains" not in document:
        sites = ", ".join(result.data["allowed_domains"][:5])
        result.note("startUrl", f"only pages on {sites} are fetched; list more in allowed_domains")
    if "browser" not in document:
        advice = 'if scripts build its pages, add "browser": true to the sitemap'
        result.note("browser", f"a page is rendered only to click or scroll in it; {advice}")
    result.adopt(document)


def _start_pages(sitemap: Sitemap, callback: str, result: Translation) -> None:
    given = {"startUrl": sitemap.start_url, "startUrls": sitemap.start_urls}
    result.start_at(
        (f"{key} -> {index}", _RANGE.sub(_range, url))
        for key, urls in given.items()
        for index, url in enumerate(urls)
    )
    starts = result.data["start_urls"]
    if not starts:
        result.refuse("startUrl", "required, but missing")
    for index, url in enumerate(starts):
        starts[index] = {"url": url, "callback": callback}
        result.origins[f"start_urls -> {index} -> url"] = result.origins[f"start_urls -> {index}"]


def _range(match: re.Match[str]) -> str:
    """An address bar encodes the brackets. Numbers are padded only if both ends are."""
    first, last, step = match.groups()
    if len(first) != len(last):
        first = first.lstrip("0") or "0"
    return f"[{first}-{last}{f':{step}' if step else ''}]"


def _xml_sitemaps(nodes: list[Node], pages: Pages, result: Translation) -> None:
    for node in nodes:
        given, path = node.given, f"{node.path} -> sitemapXmlUrls"
        if not given.sitemap_xml_urls:
            result.refuse(path, "required, but missing")
        if given.sitemap_xml_minimum_priority > 0.1:
            why = "priorities are not read; choose pages with sitemapXmlUrlRegex"
            result.refuse(f"{node.path} -> sitemapXmlMinimumPriority", why)
        if len(nodes) > 1 and not given.sitemap_xml_url_regex:
            why = "required beside other sitemap selectors, to tell their pages apart"
            result.refuse(f"{node.path} -> sitemapXmlUrlRegex", why)
        result.start_at((f"{path} -> {n}", url) for n, url in enumerate(given.sitemap_xml_urls))
    result.check()
    own = [
        f"^{re.escape(first_url(url.strip()))}$" for n in nodes for url in n.given.sitemap_xml_urls
    ]
    for node in nodes:
        rule = {
            "allow": node.given.sitemap_xml_url_regex or ".",
            "deny": own,
            # For the URLs that a sitemap lists, and for no link on a page.
            "restrict_css": NOTHING,
            "callback": pages.callback_of(node),
            "follow": False,
        }
        result.data.setdefault("rules", []).append(rule)
