"""From a response or an error to the outcome of its lease."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from scrapai.extraction.page import Page
from scrapai.fetching.errors import backoff, describe, judge_error, retry_after
from scrapai.records import Lease, Outcome, PageResult, StoredPage, Task, Verdict
from scrapai.routing.blocks import block_reason
from scrapai.routing.reader import Reader

LinkFilter = Callable[[list[Task]], list[Task]]

_KEPT_HEADERS = (b"content-type", b"etag", b"last-modified", b"link", b"refresh")
_CHALLENGE_HEADERS = {b"cf-mitigated", b"x-amzn-waf-action"}


def classify_response(
    reader: Reader, lease: Lease, response: Response, through: LinkFilter = list
) -> Outcome:
    """Read the page if it is one. The links that the rules find are passed `through`."""
    status, stored, now = response.status, lease.stored, datetime.now(UTC)
    if lease.task.kind == "file" and (200 <= status < 300 or status == 304):
        if response.body and status != 304:
            # It did not come from the download handler, which streams into the sink.
            response.meta["sink"].begin(status, response.headers)
            response.meta["sink"].write(response.body)
        return Outcome(lease, "done", result=PageResult(not_modified=status == 304))
    if status == 304 and stored:
        page = reader.page(stored.body, stored.url, stored.headers, now)
        outcome = _read(reader, lease, page, through)
        if not lease.offline:
            outcome.result.not_modified = True
            outcome.page = replace(stored, fetched_at=now, task=lease.task.to_json())
        return outcome
    if lease.offline:
        return Outcome(lease, "done", result=PageResult(known=True))

    # Scrapy's own look-up walks all the headers for each name.
    sent = {name.lower(): values for name, values in dict.items(response.headers)}
    headers = _kept_headers(sent)
    if variant := response.meta.get("variant"):
        headers["variant"] = variant
    page = reader.page(response.body, lease.url, headers, now)
    if not _CHALLENGE_HEADERS.isdisjoint(sent):
        return Outcome(lease, "blocked", f"challenge page ({describe(status)})")
    if not 200 <= status < 300 and not _is_allowed(reader, lease, status):
        return _classify_status(reader, lease, response, page)
    if reason := block_reason(page):
        return Outcome(lease, "blocked", reason)
    outcome, task = _read(reader, lease, page, through), lease.task
    if reader.config.settings.STORE_PAGES and (page.kind != "other" or task.kind != "link"):
        key, packed = lease.page_key, StoredPage.pack(response.body)
        outcome.page = StoredPage(key, lease.url, task.to_json(), headers, packed, now)
    return outcome


def classify_error(reader: Reader, lease: Lease, error: BaseException) -> Outcome:
    if isinstance(error, IgnoreRequest):
        return Outcome(lease, "skipped", "ignored by a downloader middleware")
    verdict, reason = judge_error(error)
    return _retry(reader, lease, reason) if verdict == "retry" else Outcome(lease, verdict, reason)


def host_backoff(lease: Lease, response: Response) -> float:
    """The time until which the response asks for no more requests to its host, or 0."""
    if response.status < 400:
        return 0
    asked = retry_after(response.headers.get("Retry-After"))
    return asked or (time.time() + backoff(lease.attempts) if response.status == 429 else 0)


def _read(reader: Reader, lease: Lease, page: Page, through: LinkFilter) -> Outcome:
    result = reader.read(lease.task, page, items=not lease.known, through=through)
    result.known = lease.known
    return Outcome(lease, "failed" if result.failure else "done", result.failure, result)


def _is_allowed(reader: Reader, lease: Lease, status: int) -> bool:
    is_page = lease.task.kind in ("start", "link", "follow")
    return is_page and status in reader.config.settings.HTTPERROR_ALLOWED_CODES


def _classify_status(reader: Reader, lease: Lease, response: Response, page: Page) -> Outcome:
    status, reason, task = response.status, describe(response.status), lease.task
    if task.kind == "robots" and status < 500 and status != 429:
        return Outcome(lease, "done", result=reader.missing(task))
    asked = retry_after(response.headers.get("Retry-After")) if status >= 400 else None
    verdict: Verdict = "blocked" if status in (403, 429) or block_reason(page) else "failed"
    if status in reader.config.settings.RETRY_HTTP_CODES or asked:
        return _retry(reader, lease, reason, verdict, asked or 0)
    if status in (404, 410):
        return Outcome(lease, "missing", reason, reader.missing(task))
    if 400 <= status < 500 and status != 429 and reader.router.is_probe(task):
        # It was asked for only in case it is a page.
        return Outcome(lease, "skipped", reason)
    return Outcome(lease, verdict, reason)


def _retry(
    reader: Reader, lease: Lease, reason: str, last: Verdict = "failed", not_before: float = 0
) -> Outcome:
    """Try again later, or give the verdict `last` once the tries are used up."""
    if lease.attempts >= reader.config.settings.RETRY_TIMES or lease.task.unlinked:
        return Outcome(lease, last, reason)
    not_before = max(not_before, time.time() + backoff(lease.attempts))
    return Outcome(lease, "retry", reason, not_before=not_before)


def _kept_headers(sent: dict[bytes, list[bytes]]) -> dict[str, str]:
    kept = [name for name in _KEPT_HEADERS if name in sent]
    # A page can change again within the second that it was sent in (RFC 9110, section 8.8.2.2).
    if b"last-modified" in kept and sent[b"last-modified"] == sent.get(b"date"):
        kept.remove(b"last-modified")
    return {name.decode(): b", ".join(sent[name]).decode("utf-8", "replace") for name in kept}
