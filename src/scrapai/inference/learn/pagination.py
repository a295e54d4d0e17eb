"""Proves a way of paging by following it, with the code that a crawl would use."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any
from urllib.parse import parse_qsl

import orjson

from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import StartRequest
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.scope import Scope
from scrapai.inference.learn.survey import FetchEach
from scrapai.inference.paging import pagings, unnamed_pagings
from scrapai.inference.places import scope_of
from scrapai.inference.rows import Rows
from scrapai.inference.url_patterns import site_of, unpaged
from scrapai.inference.words import words_in
from scrapai.records import Task
from scrapai.routing.actions import action_of
from scrapai.routing.pagination import next_task
from scrapai.routing.reader import Reader
from scrapai.routing.router import JSON
from scrapai.urls import host_of, origin_of

_MOST_WAYS = 12
_MOST_PAGES = 6


def find_pagination(
    page: Scope, rows: Rows, request: str | StartRequest, fetch_each: FetchEach
) -> tuple[Any, list[Page]]:
    """Return the first value of `paginate` that leads to other rows, and the pages it led to."""
    body = None if isinstance(request, str) else request.json_body or request.form
    found = rows.scopes(page)
    ways = [(way, 1) for way, _ in islice(pagings(page, found, body), _MOST_WAYS)]
    if page.page.kind == "html":
        ways += [(way, 2) for way, _ in unnamed_pagings(page, found)]
    short: tuple[Any, list[Page]] = None, []
    for way, needed in {str(one): one for one in ways}.values():
        pages = list(islice(_follow(way, page, rows, request, fetch_each), _MOST_PAGES))
        # A way that ends after one step may have jumped to the last page.
        if len(pages) > 1 or (pages and way is True):
            return way, pages
        if len(pages) >= needed and not short[1]:
            short = way, pages
    return short


def first_page(url: str, page: Scope, rows: Rows, fetch_each: FetchEach) -> tuple[str, Scope]:
    """Go back from a numbered page of an API, since no link leads to the pages before it."""
    key, _, number = unpaged(url)[1].partition("=")
    if not number.isdecimal() or words_in(key) & {"size", "per", "count", "limit"}:
        return url, page
    zero, one = (re.sub(rf"(?<=[?&]{re.escape(key)}=)\d+", n, url) for n in "01")
    for first in [zero, one][: int(number)]:
        found = fetch_each([first])[0].page
        listed = _contents(scope_of(found), rows) if found and found.kind == "json" else set()
        # Many APIs take page 0 for page 1, and a count from there would end at the repeat.
        if first == zero and listed:
            again = fetch_each([one])[0].page
            listed -= _contents(scope_of(again), rows) if again else set()
        if found and listed:
            return first, scope_of(found)
    return url, page


def _follow(
    way: Any, first: Scope, rows: Rows, request: str | StartRequest, fetch_each: FetchEach
) -> Iterator[Page]:
    url = str(first.page.url)
    callback = {"iterate": {rows.key: rows.text}, "extract": {"url": {"page": "url"}}}
    config = {
        "name": "learn",
        "allowed_domains": [host_of(url)],
        "start_urls": [f"{origin_of(url)}/"],
    }
    callbacks = {"rows": callback | {"paginate": way}}
    reader = Reader(validate(SpiderConfig, config | {"callbacks": callbacks}, STORED))
    paginate = reader.config.callback("rows").paginate
    start = None if isinstance(request, str) else request
    task, page, seen = reader.router.start_task(url, start), first.page, _contents(first, rows)
    while paginate:
        try:
            value = reader.plan("rows").run(page).next
            following = next_task(reader.router, paginate, task, page, value, str(len(seen)))
        except ScrapaiError:
            return
        if not following or site_of(following.url) != site_of(url) or action_of(following.url, url):
            return
        task, fetched = following, fetch_each([request_of(following)])[0].page
        found = _contents(scope_of(fetched), rows) if fetched else set()
        if fetched is None or 2 * len(found - seen) <= len(found):
            return
        page, seen = fetched, seen | found
        yield page


def _contents(page: Scope, rows: Rows) -> set[str]:
    return {row.element.text if row.element else str(row.data) for row in rows.scopes(page)}


def request_of(task: Task) -> str | StartRequest:
    if task.method == "GET":
        return task.url
    if task.content_type == JSON:
        return StartRequest.model_construct(url=task.url, json_body=orjson.loads(task.body))
    form: Any = dict(parse_qsl(task.body, keep_blank_values=True))
    return StartRequest.model_construct(url=task.url, form=form)
