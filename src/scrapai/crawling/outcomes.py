"""From a response or an error to the outcome of its lease."""

import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import cast

from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from scrapai.extraction.page import Page
from scrapai.fetching.errors import backoff, describe, judge_error, retry_after
from scrapai.packing import Packer, pack
from scrapai.records import Lease, Outcome, PageResult, StoredPage, Task, Verdict
from scrapai.routing.blocks import block_reason
from scrapai.routing.memo import Memo
from scrapai.routing.reader import Reader

LinkFilter = Callable[[list[Task]], list[Task]]

_KEPT_HEADERS = (b"content-type", b"etag", b"last-modified", b"link", b"refresh")
_CHALLENGE_HEADERS = {b"cf-mitigated", b"x-amzn-waf-action"}


def classify_response(
    reader: Reader,
    lease: Lease,
    response: Response,
    through: LinkFilter = list,
    packer: Packer | None = None,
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
        body, earlier = stored.unpacked()
        page = reader.page(body, stored.url, stored.headers, now)
        outcome = _read(reader, lease, page, through, memo := reader.memo(page, earlier))
        if not lease.offline:
            outcome.result.not_modified = True
            outcome.page = _copy(lease, page, memo, packer, unchanged=True)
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
    # Many sites send no validators, and yet the same bytes.
    body, earlier = b"", b""
    if stored and stored.size == len(response.body):
        body, earlier = stored.unpacked()
    is_same = bool(earlier) and body == response.body
    memo = reader.memo(page, earlier if is_same else b"")
    if reason := memo.recall("block", lambda: block_reason(page)):
        return Outcome(lease, "blocked", reason)
    outcome = _read(reader, lease, page, through, memo)
    if reader.config.settings.STORE_PAGES and (page.kind != "other" or lease.task.kind != "link"):
        is_same &= bool(stored and stored.headers == headers)
        outcome.page = _copy(lease, page, memo, packer, unchanged=is_same)
    return outcome


def _copy(
    lease: Lease, page: Page, memo: Memo, packer: Packer | None, *, unchanged: bool
) -> StoredPage:
    """The page as it is to be stored."""
    task, stored, body = lease.task, lease.stored, cast("bytes", page.body)
    if stored and unchanged and stored.url == page.url and not memo.has_news:
        return replace(stored, fetched_at=page.fetched_at, task=task.to_json())
    content, dictionary = body + memo.dump(), None
    if packer and page.kind in ("html", "json", "xml"):
        packed, dictionary = packer.pack((lease.host, task.callback, page.kind), content)
    else:
        packed = pack(content)
    place = (lease.page_key, str(page.url), task.to_json(), dict(page.headers))
    return StoredPage(*place, packed, page.fetched_at, 0, len(body), dictionary)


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


def _read(reader: Reader, lease: Lease, page: Page, through: LinkFilter, memo: Memo) -> Outcome:
    result = reader.read(lease.task, page, items=not lease.known, through=through, memo=memo)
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
