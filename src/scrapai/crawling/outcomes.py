"""From a response to the outcome of its lease."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from scrapy.http import Response

from scrapai.crawling.jobs import Job
from scrapai.crawling.verdicts import backoff, describe, retry_after
from scrapai.extraction.page import Page
from scrapai.navigation.blocks import block_reason
from scrapai.navigation.reader import Reader
from scrapai.records import Outcome, Reading, StoredPage, Verdict

_KEPT_HEADERS = (b"content-type", b"etag", b"last-modified", b"link")
_CHALLENGE_HEADERS = {b"cf-mitigated", b"x-amzn-waf-action"}


class Judge:
    def __init__(self, reader: Reader, rest: Callable[[str, float], None]) -> None:
        """`rest` is told of a host that wants no requests until some time."""
        self._reader, self._rest = reader, rest
        self._settings = reader.config.settings

    def response(self, job: Job, response: Response) -> Outcome:
        status, stored, now = response.status, job.lease.stored, datetime.now(UTC)
        if status == 304 and stored:
            page = self._reader.page(stored.body, stored.url, stored.headers, now)
            outcome = self._read(job, page, stored.headers)
            if not job.offline:
                outcome.reading.counts["not_modified"] = 1
                outcome.page = replace(stored, fetched_at=now, task=job.lease.entry.task.to_json())
            return outcome
        if job.offline:
            return Outcome(job.lease, "done", reading=Reading(counts={"known": 1}))

        # Scrapy's own look-up walks all the headers for each name.
        sent = {name.lower(): values for name, values in dict.items(response.headers)}
        headers = _kept_headers(sent)
        page = self._reader.page(response.body, job.url, headers, now)
        if not _CHALLENGE_HEADERS.isdisjoint(sent):
            return Outcome(job.lease, "blocked", f"challenge page ({describe(status)})")
        if not 200 <= status < 300:
            return self._refusal(job, response, page)
        if reason := block_reason(page):
            return Outcome(job.lease, "blocked", reason)
        outcome = self._read(job, page, headers)
        task = job.lease.entry.task
        if self._settings.STORE_PAGES and (page.kind != "other" or task.kind != "link"):
            key, packed = job.lease.entry.page_key, StoredPage.pack(response.body)
            outcome.page = StoredPage(key, job.url, task.to_json(), headers, packed, now)
        return outcome

    def setback(
        self, job: Job, verdict: Verdict, reason: str, *, last: Verdict = "failed", at: float = 0
    ) -> Outcome:
        """A retry comes no sooner than `at`, and becomes `last` once the tries are used up."""
        attempts = job.lease.attempts
        if verdict != "retry":
            return Outcome(job.lease, verdict, reason)
        if attempts >= self._settings.RETRY_TIMES:
            return Outcome(job.lease, last, reason)
        not_before = max(at, time.time() + backoff(attempts))
        return Outcome(job.lease, "retry", reason, not_before=not_before)

    def _read(self, job: Job, page: Page, headers: dict[str, str]) -> Outcome:
        task = job.lease.entry.task
        reading = self._reader.read(task, page, headers.get("link", ""), items=not job.known)
        if job.known:
            reading.counts["known"] = 1
        return Outcome(job.lease, "done", reading=reading)

    def _refusal(self, job: Job, response: Response, page: Page) -> Outcome:
        status, reason = response.status, describe(response.status)
        task = job.lease.entry.task
        if task.kind == "robots" and status < 500 and status != 429:
            return Outcome(job.lease, "done", reading=self._reader.missing(task))
        asked = retry_after(response.headers.get("Retry-After")) if status >= 400 else None
        if asked or status == 429:
            self._rest(job.host, asked or time.time() + backoff(job.lease.attempts))
        if status in self._settings.RETRY_HTTP_CODES or asked:
            last: Verdict = "blocked" if status in (403, 429) or block_reason(page) else "failed"
            return self.setback(job, "retry", reason, last=last, at=asked or 0)
        if status in (404, 410):
            return Outcome(job.lease, "missing", reason, self._reader.missing(task))
        blocked = status in (403, 429) or block_reason(page)
        return Outcome(job.lease, "blocked" if blocked else "failed", reason)


def _kept_headers(sent: dict[bytes, list[bytes]]) -> dict[str, str]:
    kept = [name for name in _KEPT_HEADERS if name in sent]
    # A page can change again within the second that it was sent in (RFC 9110, section 8.8.2.2).
    if b"last-modified" in kept and sent[b"last-modified"] == sent.get(b"date"):
        kept.remove(b"last-modified")
    return {name.decode(): b", ".join(sent[name]).decode("utf-8", "replace") for name in kept}
