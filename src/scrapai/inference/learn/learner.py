"""Makes a config from some pages of a site and, if there are any, the user's examples."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from scrapai.config.base import validate
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.fetch import Fetched, FetchSession
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.inference.learn.announced_api import draft_from_alternate
from scrapai.inference.learn.detail import draft_detail
from scrapai.inference.learn.discovery import discover
from scrapai.inference.learn.draft import CALLBACK, Draft
from scrapai.inference.learn.from_examples import from_examples
from scrapai.inference.learn.listing import draft_listing
from scrapai.inference.learn.survey import Survey
from scrapai.inference.learn.target import Kind
from scrapai.inference.pages import EMPTY_SHELL, is_empty_shell
from scrapai.inference.places import scope_of
from scrapai.urls import host_of

_BORROWED = re.compile(
    r"DEFAULT_REQUEST_HEADERS|COOKIES\w*|PROXY|IMPERSONATE|CLOUDFLARE_ENABLED|USER_AGENT"
    r"|ROBOTSTXT_OBEY|\w*DOWNLOAD_DELAY|AUTOTHROTTLE_\w+|CONCURRENT_\w+|ENCODING"
)
"""The settings by which a spider gets into its site, and stays welcome there."""


def learn(
    urls: Sequence[str],
    typed: Mapping[str, list[str]],
    session: FetchSession,
    name: str | None = None,
    kind: Kind | None = None,
    *,
    browser: bool = False,
    spider: SpiderConfig | None = None,
) -> tuple[dict[str, Any], Draft]:
    """Return a valid config, and what is known of how well it does.

    `browser` and `spider` are those that the session was opened with.
    """
    fetched = session.fetch_each(urls)
    pages = [_readable(one) for one in fetched]
    lent = spider.dump() if spider else {}
    rendering = lent.get("browser") or browser
    draft = _draft(pages, typed, session, kind, bool(rendering))
    domain = host_of(str(pages[0].url)).removeprefix("www.")
    hosts = (host_of(one if isinstance(one, str) else one["url"]) for one in draft.starts)
    domains = [*lent.get("allowed_domains", ()), *(host.removeprefix("www.") for host in hosts)]
    settings = {k: v for k, v in lent.get("settings", {}).items() if _BORROWED.fullmatch(k)}
    for key, value in draft.settings.items():
        settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    config = {
        "name": name or re.sub(r"[^a-zA-Z0-9-]+", "_", domain).strip("_"),
        "allowed_domains": list(dict.fromkeys(domains)),
        "start_urls": list({str(one): one for one in draft.starts}.values()),
        "login": lent.get("login"),
        "browser": not draft.calls_api and rendering,
        "rules": draft.rules,
        "settings": settings,
        "callbacks": {CALLBACK: draft.callback},
    }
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
    typed: Mapping[str, list[str]],
    session: FetchSession,
    kind: Kind | None,
    is_rendered: bool,
) -> Draft:
    scopes, survey = list(map(scope_of, pages)), Survey(pages, session.fetch_each)
    try:
        target = from_examples(scopes, typed, kind) if typed else discover(scopes[0], kind)
    except ScrapaiError as error:
        if not is_rendered and is_empty_shell(pages[0]):
            raise ScrapaiError(f"{error}\n{EMPTY_SHELL}") from None
        raise
    if target.rows is None:
        return draft_detail(target, survey)
    draft = draft_listing(target, target.rows, survey)
    # An announced API stands for this listing alone, not for others of the site.
    if pages[0].kind == "html" and len(pages) == 1 and len(draft.rules) == 1 and not draft.settings:
        rows = target.rows.scopes(scopes[0])
        return draft_from_alternate(scopes[0], draft, rows, session) or draft
    return draft
