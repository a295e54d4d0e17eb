"""From a response to the outcome of its lease."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from scrapy.http import Response

from scrapai.extraction.page import Page
from scrapai.fetching.errors import backoff, describe, retry_after
from scrapai.records import Lease, Outcome, PageResult, StoredPage, Verdict
from scrapai.routing.blocks import block_reason
from scrapai.routing.reader import Reader

_KEPT_HEADERS = (b"content-type", b"etag", b"last-modified", b"link")
_CHALLENGE_HEADERS = {b"cf-mitigated", b"x-amzn-waf-action"}


class Judge:
    def __init__(self, reader: Reader, back_off: Callable[[str, float], None]) -> None:
        """`rest` is told of a host that wants no requests until some time."""
        self._reader, self._back_off = reader, back_off
        self._settings = reader.config.settings

    def response(self, lease: Lease, response: Response) -> Outcome:
        status, stored, now = response.status, lease.stored, datetime.now(UTC)
        if status == 304 and stored:
            page = self._reader.page(stored.body, stored.url, stored.headers, now)
            outcome = self._read(lease, page, stored.headers)
            if not lease.offline:
                outcome.result.not_modified = True
                outcome.page = replace(stored, fetched_at=now, task=lease.task.to_json())
            return outcome
        if lease.offline:
            return Outcome(lease, "done", result=PageResult(known=True))

        # Scrapy's own look-up walks all the headers for each name.
        sent = {name.lower(): values for name, values in dict.items(response.headers)}
        headers = _kept_headers(sent)
        page = self._reader.page(response.body, lease.url, headers, now)
        if not _CHALLENGE_HEADERS.isdisjoint(sent):
            return Outcome(lease, "blocked", f"challenge page ({describe(status)})")
        if not 200 <= status < 300:
            return self._refusal(lease, response, page)
        if reason := block_reason(page):
            return Outcome(lease, "blocked", reason)
        outcome = self._read(lease, page, headers)
        task = lease.task
        if self._settings.STORE_PAGES and (page.kind != "other" or task.kind != "link"):
            key, packed = lease.page_key, StoredPage.pack(response.body)
            outcome.page = StoredPage(key, lease.url, task.to_json(), headers, packed, now)
        return outcome

    def setback(
        self,
        lease: Lease,
        verdict: Verdict,
        reason: str,
        *,
        last: Verdict = "failed",
        at: float = 0,
    ) -> Outcome:
        """A retry comes no sooner than `at`, and becomes `last` once the tries are used up."""
        attempts = lease.attempts
        if verdict != "retry":
            return Outcome(lease, verdict, reason)
        if attempts >= self._settings.RETRY_TIMES:
            return Outcome(lease, last, reason)
        not_before = max(at, time.time() + backoff(attempts))
        return Outcome(lease, "retry", reason, not_before=not_before)

    def _read(self, lease: Lease, page: Page, headers: dict[str, str]) -> Outcome:
        task = lease.task
        result = self._reader.read(task, page, headers.get("link", ""), items=not lease.known)
        result.known = lease.known
        return Outcome(lease, "done", result=result)

    def _refusal(self, lease: Lease, response: Response, page: Page) -> Outcome:
        status, reason = response.status, describe(response.status)
        task = lease.task
        if task.kind == "robots" and status < 500 and status != 429:
            return Outcome(lease, "done", result=self._reader.missing(task))
        asked = retry_after(response.headers.get("Retry-After")) if status >= 400 else None
        if asked or status == 429:
            self._back_off(lease.host, asked or time.time() + backoff(lease.attempts))
        if status in self._settings.RETRY_HTTP_CODES or asked:
            last: Verdict = "blocked" if status in (403, 429) or block_reason(page) else "failed"
            return self.setback(lease, "retry", reason, last=last, at=asked or 0)
        if status in (404, 410):
            return Outcome(lease, "missing", reason, self._reader.missing(task))
        blocked = status in (403, 429) or block_reason(page)
        return Outcome(lease, "blocked" if blocked else "failed", reason)


def _kept_headers(sent: dict[bytes, list[bytes]]) -> dict[str, str]:
    kept = [name for name in _KEPT_HEADERS if name in sent]
    # A page can change again within the second that it was sent in (RFC 9110, section 8.8.2.2).
    if b"last-modified" in kept and sent[b"last-modified"] == sent.get(b"date"):
        kept.remove(b"last-modified")
    return {name.decode(): b", ".join(sent[name]).decode("utf-8", "replace") for name in kept}
