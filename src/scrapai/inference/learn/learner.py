"""Makes a config from some pages of a site and, if there are any, the user's examples."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.borrowing import with_access
from scrapai.crawling.fetch import Fetched, FetchSession
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.rendering import EMPTY_SHELL, is_empty_shell
from scrapai.inference.learn.aliases import at_usual_url
from scrapai.inference.learn.announced_api import draft_from_alternate
from scrapai.inference.learn.detail import draft_detail
from scrapai.inference.learn.discovery import discover
from scrapai.inference.learn.draft import CALLBACK, Draft
from scrapai.inference.learn.from_examples import from_examples
from scrapai.inference.learn.listing import draft_listing
from scrapai.inference.learn.page_api import UnusableError, draft_from_requests
from scrapai.inference.learn.survey import Survey
from scrapai.inference.learn.target import Kind, Target
from scrapai.inference.places import scope_of
from scrapai.urls import host_of


def learn(
    urls: Sequence[str],
    typed: Mapping[str, list[str]],
    session: FetchSession,
    name: str | None = None,
    kind: Kind | None = None,
    *,
    spider: SpiderConfig | None = None,
) -> tuple[dict[str, Any], Draft]:
    """Return a valid config, and what is known of how well it does.

    `spider` is the one that the session was opened with.
    """
    fetched = session.fetch_each(urls)
    texts = [text for values in typed.values() for text in values]
    pages = [at_usual_url(_readable(one), texts, session.fetch_each) for one in fetched]
    rendering = (spider and spider.dump().get("browser")) or fetched[0].rendered
    draft = _draft(pages, fetched, typed, session, kind)
    domain = host_of(str(pages[0].url)).removeprefix("www.")
    hosts = (host_of(one if isinstance(one, str) else one["url"]) for one in draft.starts)
    domains = spider.allowed_domains if spider else (host.removeprefix("www.") for host in hosts)
    config = {
        "name": name or re.sub(r"[^a-zA-Z0-9-]+", "_", domain).strip("_"),
        "allowed_domains": list(dict.fromkeys(domains)),
        "start_urls": list({str(one): one for one in draft.starts}.values()),
        "login": None,
        "browser": not draft.calls_api and rendering,
        "rules": draft.rules,
        "settings": draft.settings,
        "callbacks": {CALLBACK: draft.callback},
    }
    config = with_access(config, spider) if spider else config
    config = {key: value for key, value in config.items() if value}
    validate(SpiderConfig, config)
    return config, draft


def _readable(fetched: Fetched) -> Page:
    if (page := fetched.page) is None:
        raise ScrapaiError(f"Cannot fetch {fetched.url}: {fetched.problem}")
    if page.kind not in ("html", "xml") and (page.kind != "json" or page.json is None):
        raise ScrapaiError(f"{fetched.url} is not HTML, XML or JSON.")
    return page


def _draft(
    pages: list[Page],
    fetched: list[Fetched],
    typed: Mapping[str, list[str]],
    session: FetchSession,
    kind: Kind | None,
) -> Draft:
    """Prefer the page's own API to a browser, unless only the browser leads to more such pages."""
    scopes, target, failure = list(map(scope_of, pages)), None, None
    is_shell = not fetched[0].rendered and is_empty_shell(pages[0])
    try:
        target = from_examples(scopes, typed, kind) if typed else discover(scopes[0], kind)
    except ScrapaiError as error:
        failure = f"{error}\n{EMPTY_SHELL}" if is_shell else str(error)
    draft = _from_pages(target, pages, session) if target and not target.rows else None
    notes = [EMPTY_SHELL] * is_shell
    if fetched[0].json_requests and not (draft and (draft.pages or not typed)):
        try:
            if from_api := draft_from_requests(fetched, target, typed, kind, session):
                return from_api
        except UnusableError as error:
            notes, failure = [f"{error} So the spider uses a browser."], f"{failure}\n{error}"
    if target is None:
        raise ScrapaiError(failure)
    draft = draft or _from_pages(target, pages, session)
    if fetched[0].json_requests and target.rows and "paginate" not in draft.callback:
        notes.append(
            "If more rows load on scrolling or a click, give `browser` a `scroll` or `click`."
        )
    draft.warnings += notes
    return draft


def _from_pages(target: Target, pages: list[Page], session: FetchSession) -> Draft:
    page, survey = scope_of(pages[0]), Survey(pages, session.fetch_each)
    if target.rows is None:
        return draft_detail(target, survey)
    draft = draft_listing(target, target.rows, survey)
    # An announced API stands for this listing alone, not for others of the site.
    if pages[0].kind == "html" and len(pages) == 1 and len(draft.rules) == 1 and not draft.settings:
        rows = target.rows.scopes(page)
        return draft_from_alternate(page, draft, rows, session) or draft
    return draft
