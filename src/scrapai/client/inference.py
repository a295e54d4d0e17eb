"""The jobs that look at single pages: `analyze`, `extract` and `learn`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Literal, NamedTuple

from scrapai.client.repair import RepairJobs
from scrapai.errors import ScrapaiError, UsageError

if TYPE_CHECKING:
    from scrapai.crawling.fetch import FetchSession
    from scrapai.extraction.page import Page
    from scrapai.extraction.results import Problem
    from scrapai.inference.analyze.overview import Overview
    from scrapai.inference.analyze.queries import Matches
    from scrapai.inference.learn.report import Learned

    Source = str | Path | BinaryIO | Page

MAX_PAGES = 20


class Extracted(NamedTuple):
    values: dict[str, Any]
    problems: list[Problem]
    """Selectors that matched nothing, processors that failed, and missing required fields."""
    ignored: list[str]
    """The options beside `extract_rules` in a scraping service's request, which are not read."""


class InferenceJobs(RepairJobs):
    def read_page(
        self, page: Source, *, url: str | None = None, encoding: str | None = None
    ) -> Page:
        """Fetch a URL, or read a file or a binary stream, for use in several calls.

        `url` says where a saved page came from, and `encoding` overrules the one it declares.
        """
        from scrapai.extraction.page import Page
        from scrapai.inference.pages import read_page

        return page if isinstance(page, Page) else read_page(page, self._fetch, url, encoding)

    def analyze(
        self, page: Source, *, selector: str | None = None, text: str | None = None, limit: int = 10
    ) -> Overview | Matches:
        """Describe a page: its outline, repeated blocks, link patterns and structured data.

        With `selector`, give the first `limit` of its matches instead. With `text`, give the
        places that hold that text, each with fields that would read it.
        """
        from scrapai.inference.analyze.overview import overview
        from scrapai.inference.analyze.queries import fields_giving, matches

        page = self.read_page(page)
        if page.kind == "json" and page.json is None:
            raise ScrapaiError("The page looks like JSON, but does not parse.")
        if selector is not None:
            count, found = matches(page, selector, limit)
            return {"selector": selector, "count": count, "matches": found}
        if text is not None:
            return {"text": text, "matches": fields_giving(page, text, limit)}
        return overview(page)

    def extract(
        self, rules: Mapping[str, Any], page: Source, *, service: str | None = None
    ) -> Extracted:
        """Apply a field map to one page. Invalid rules raise `ConfigError`.

        `service` is `scrapingbee` or `scrapingfish`, for rules that were written for one of them.
        """
        from scrapai.config.dialects.extract_rules import unwrap
        from scrapai.extraction.rules import apply_rules, compile_rules

        problems: list[Problem] = []
        values = apply_rules(compile_rules(rules, service), self.read_page(page), problems)
        return Extracted(values, problems, list(unwrap(rules)[1]))

    def learn(
        self,
        urls: str | Sequence[str],
        examples: Mapping[str, str | Sequence[str]] | None = None,
        *,
        name: str | None = None,
        kind: Literal["listing", "detail"] | None = None,
    ) -> Learned:
        """Write a config that takes from a whole site what one or more of its pages show.

        `examples` has each field's value as the page shows it. Several values are a list, or with
        as many URLs, one for each page. Without examples, it finds a product, an article or rows.
        `kind` says whether a page gives many items or one. Nothing is stored: pass the result's
        `config` to `import_spider`.
        """
        from scrapai.inference.learn.learner import learn
        from scrapai.inference.learn.report import report

        urls = [urls] if isinstance(urls, str) else list(urls)
        given = (examples or {}).items()
        typed = {k: [*map(str, v if isinstance(v, list | tuple) else [v])] for k, v in given}
        if not 1 <= len(urls) <= MAX_PAGES:
            raise UsageError(f"Give from 1 to {MAX_PAGES} pages to learn from.")
        if empty := [
            k for k, texts in typed.items() if not texts or not all(map(str.strip, texts))
        ]:
            raise UsageError(f"The example for '{empty[0]}' is empty.")
        with self._session() as session:
            return report(*learn(urls, typed, session, name, kind))

    def _session(self) -> FetchSession:
        from scrapai.crawling.fetch import FetchSession

        return FetchSession(self._guard)

    def _fetch(self, urls: Sequence[str]) -> list[Page]:
        with self._session() as session:
            return session.fetch(urls)
