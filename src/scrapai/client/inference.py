"""The jobs that look at single pages: `analyze`, `extract`, `learn` and `preview`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple, TypedDict, Unpack

from scrapai.client.base import check_range
from scrapai.client.spiders import ConfigSource, SpiderJobs
from scrapai.errors import ScrapaiError, UsageError

if TYPE_CHECKING:
    from scrapai.config.spider import SpiderConfig
    from scrapai.extraction.page import Page
    from scrapai.extraction.results import Problem
    from scrapai.inference.analyze.overview import Overview
    from scrapai.inference.analyze.queries import Matches
    from scrapai.inference.learn.report import Learned
    from scrapai.monitoring.preview import Preview

    Source = str | Path | BinaryIO | Page

MAX_PAGES = 20
MAX_EXAMPLES = 100


class Extracted(NamedTuple):
    values: dict[str, Any]
    problems: list[Problem]
    """Selectors that matched nothing, processors that failed, and missing required fields."""
    ignored: list[str]
    """The options beside `extract_rules` in a scraping service's request, which are not read."""


class FetchOptions(TypedDict, total=False):
    browser: bool
    """Render the page in Chromium."""
    spider: str | None
    """The spider whose login, headers, proxy and delays to use."""
    project: str | None
    """That spider's project."""


class InferenceJobs(SpiderJobs):
    def read_page(
        self,
        page: Source,
        *,
        url: str | None = None,
        encoding: str | None = None,
        **options: Unpack[FetchOptions],
    ) -> Page:
        """Fetch a URL, or read a file or a binary stream, for use in several calls.

        `url` says where a saved page came from, and `encoding` overrules the one it declares.
        `browser=True` renders a URL, and `spider` names one whose login, headers and proxy to use.
        """
        from scrapai.extraction.page import Page
        from scrapai.inference.pages import is_url, read_page

        browser, lender = self._fetch_options(**options)
        if (browser or lender) and not is_url(page):
            raise UsageError("`browser=` and `spider=` are for a URL, not for a saved page.")
        if isinstance(page, Page):
            return page
        return read_page(page, lambda one: self._fetch(one, browser, lender), url, encoding)

    def analyze(
        self,
        page: Source,
        *,
        selector: str | None = None,
        text: str | None = None,
        limit: int = 10,
        **options: Unpack[FetchOptions],
    ) -> Overview | Matches:
        """Describe a page: its outline, repeated blocks, link patterns and structured data.

        With `selector`, give the first `limit` of its matches instead. With `text`, give the
        places that hold that text, each with fields that would read it. With `browser=True`, the
        description also lists the page's requests for JSON.
        """
        from scrapai.inference.analyze.overview import overview
        from scrapai.inference.analyze.queries import fields_giving, matches

        if selector is not None and text is not None:
            raise UsageError("Give `selector=` or `text=`, not both.")
        if text is not None and not text.strip():
            raise UsageError("`text=` is empty.")
        page = self.read_page(page, **options)
        if page.kind == "json" and page.json is None:
            raise ScrapaiError("The page looks like JSON, but does not parse.")
        if selector is not None:
            count, found = matches(page, selector, limit)
            return {"selector": selector, "count": count, "matches": found}
        if text is not None:
            return {"text": text, "matches": fields_giving(page, text, limit)}
        return overview(page)

    def extract(
        self,
        rules: Mapping[str, Any],
        page: Source,
        *,
        service: str | None = None,
        **options: Unpack[FetchOptions],
    ) -> Extracted:
        """Apply a field map to one page. Invalid rules raise `ConfigError`.

        `service` is `scrapingbee` or `scrapingfish`, for rules that were written for one of them.
        """
        from scrapai.config.dialects.extract_rules import unwrap
        from scrapai.extraction.rules import apply_rules, compile_rules

        problems: list[Problem] = []
        compiled = compile_rules(rules, service)
        values = apply_rules(compiled, self.read_page(page, **options), problems)
        return Extracted(values, problems, list(unwrap(rules)[1]))

    def learn(
        self,
        urls: str | Sequence[str],
        examples: Mapping[str, str | Sequence[str]] | None = None,
        *,
        name: str | None = None,
        kind: Literal["listing", "detail"] | None = None,
        **options: Unpack[FetchOptions],
    ) -> Learned:
        """Write a config that takes from a whole site what one or more of its pages show.

        `examples` has each field's value as the page shows it. Several values are a list, or with
        as many URLs, one for each page. Without examples, it finds a product, an article or rows.
        `kind` says whether a page gives many items or one. Nothing is stored: pass the result's
        `config` to `import_spider`. With `browser=True`, the config calls the page's API if it can.
        """
        from scrapai.crawling.fetch import FetchSession
        from scrapai.inference.learn.learner import learn
        from scrapai.inference.learn.report import report

        urls = [urls] if isinstance(urls, str) else list(urls)
        given = (examples or {}).items()
        typed = {k: [*map(str, v if isinstance(v, list | tuple) else [v])] for k, v in given}
        if not 1 <= len(urls) <= MAX_PAGES:
            raise UsageError(f"Give from 1 to {MAX_PAGES} pages to learn from.")
        if sum(map(len, typed.values())) > MAX_EXAMPLES:
            raise UsageError(f"Give at most {MAX_EXAMPLES} example values.")
        if empty := [
            k for k, texts in typed.items() if not texts or not all(map(str.strip, texts))
        ]:
            raise UsageError(f"The example for '{empty[0]}' is empty.")
        browser, lender = self._fetch_options(**options)
        with FetchSession(self._guard, browser=browser, spider=lender) as session:
            return report(*learn(urls, typed, session, name, kind, spider=lender))

    def preview(
        self,
        spider: ConfigSource,
        project: str | None = None,
        *,
        rows: int = 10,
        field: str | None = None,
        browser: bool = False,
        borrow: str | None = None,
    ) -> Preview:
        """Try a spider, or a config not yet imported, and give each value after every processor.

        It reads stored pages, or fetches a few if none fits. Nothing is stored. `field` keeps one
        field and those nested in it. `browser` renders the pages, and `borrow` names a spider whose
        login, headers and proxy to use. With either, the pages are fetched anew.
        """
        from scrapai.config.spider import NAME_PATTERN
        from scrapai.crawling.borrowing import with_options
        from scrapai.monitoring.preview import preview

        check_range("rows", rows, 1, 100)
        names = {one.name for one in self.spiders(project)}
        warnings: list[str] = []
        if isinstance(spider, str) and (
            spider in names
            or (spider != "-" and re.match(NAME_PATTERN, spider) and not Path(spider).is_file())
        ):
            config = self._config(spider, project)
        else:
            loaded = self.validate_spider(spider)
            config, warnings = loaded.config, loaded.warnings
        owner = self._find(config.name, project) if config.name in names else None
        if browser or borrow:
            owner, config = (
                None,
                with_options(config, *self._fetch_options(browser, borrow, project)),
            )
        result = preview(self._db, owner, config, self._guard, rows, field)
        result.remarks[:0] = warnings
        return result

    def _fetch_options(
        self, browser: bool = False, spider: str | None = None, project: str | None = None
    ) -> tuple[bool, SpiderConfig | None]:
        """Whether to render, and the config whose login, headers and proxy are to be used."""
        return browser, None if spider is None else self._config(spider, project)

    def _fetch(self, url: str, browser: bool, lender: SpiderConfig | None) -> Page:
        from scrapai.crawling.fetch import FetchSession
        from scrapai.extraction.rendering import RenderedPage
        from scrapai.inference.analyze.json_requests import describe

        with FetchSession(self._guard, browser=browser, spider=lender) as session:
            (fetched,) = session.fetch_each([url])
        if fetched.page is None:
            raise ScrapaiError(f"Cannot fetch {url}: {fetched.problem}")
        if not fetched.rendered:
            return fetched.page
        return RenderedPage(fetched.page, [*map(describe, fetched.json_requests)])
