"""Finds a listing's next page, by its link, a cursor or its number."""

import re
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, unquote_plus

import orjson

from scrapai.config.callbacks import Paginate
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.markup.selectors import compile_css
from scrapai.records import Paging, Task
from scrapai.routing.router import FORM, JSON, Router

MAX_PAGES = 100_000
# A site that offers a next page may have a few with nothing on them, but not this many in a row.
_MOST_EMPTY = 25
_REL_NEXT = "link[rel~='next']::attr(href), a[rel~='next']::attr(href)"
_LINK_HEADER = re.compile(r"<([^<>]*)>[^<]*?\brel=\"?(?:[\w ]* )?next\b", re.IGNORECASE)


def repeats(task: Task, content: str) -> bool:
    """Asked for a page past the last, many sites give the last again, or the first."""
    return bool(content and task.paging and content in (task.paging.first, task.paging.previous))


def next_task(
    router: Router, paginate: Paginate, task: Task, page: Page, found: Any, content: str, link: str
) -> Task | None:
    """`found` is the value of `paginate.next`; `content` a digest of the rows, if any."""
    before = task.paging or Paging(content, "", 0, 0)
    empty = 0 if content and not repeats(task, content) else before.empty + 1
    counting = paginate.param is not None and not paginate.next
    if empty >= (1 if counting else _MOST_EMPTY):
        return None
    if before.pages >= MAX_PAGES:
        raise ScrapaiError(f"pagination goes on past {MAX_PAGES:,} pages")
    paging = Paging(before.first, content, empty, before.pages + 1)
    following = replace(task, kind="follow", optional=True, paging=paging)

    if counting:
        current = str(_parameter(task, paginate.param or ""))
        found = (int(current) if current.isdecimal() else paginate.start) + paginate.step
    elif not paginate.next:
        found = _rel_next(page, link)
    if isinstance(found, bool) or not isinstance(found, str | int | float) or found == "":
        return None
    if paginate.param is not None:
        return _with_parameter(following, paginate.param, found)
    url = router.resolve(str(found), page.base_url)
    if url is None or (url == page.url and task.method == "GET"):
        return None
    # An API's link continues the same query, whereas a page's link is always a GET.
    if page.kind == "json":
        return replace(following, url=url)
    return replace(following, url=url, method="GET", body="", content_type="")


def _rel_next(page: Page, link_header: str) -> Any:
    if match := _LINK_HEADER.search(link_header):
        return match[1]
    return compile_css(_REL_NEXT).first(page.html) if page.kind in ("html", "xml") else None


def _in_body(task: Task, name: str) -> bool:
    query = dict(parse_qsl(task.url.partition("?")[2], keep_blank_values=True))
    return bool(task.content_type) and name not in query


def _parameter(task: Task, name: str) -> Any:
    if not _in_body(task, name):
        return dict(parse_qsl(task.url.partition("?")[2])).get(name)
    if task.content_type == FORM:
        return dict(parse_qsl(task.body)).get(name)
    holder, key = _holder(orjson.loads(task.body), name)
    return holder.get(key)


def _with_parameter(task: Task, name: str, value: str | float) -> Task:
    if not _in_body(task, name):
        path, _, query = task.url.partition("?")
        return replace(task, url=f"{path}?{_set(query, name, value)}")
    if task.content_type != JSON:
        return replace(task, body=_set(task.body, name, value))
    body = orjson.loads(task.body)
    holder, key = _holder(body, name)
    holder[key] = value
    return replace(task, body=orjson.dumps(body).decode())


def _holder(body: Any, path: str) -> tuple[dict[str, Any], str]:
    """The object in a JSON body that a dotted path ends in."""
    *parents, key = path.split(".")
    for parent in parents:
        body = body.setdefault(parent, {}) if isinstance(body, dict) else None
    if not isinstance(body, dict):
        raise ScrapaiError(f"the request's JSON has no object to hold '{path}'")
    return body, key


def _set(query: str, name: str, value: str | float) -> str:
    """The other parameters stay as they were written."""
    kept = [p for p in query.split("&") if p and unquote_plus(p.partition("=")[0]) != name]
    return "&".join([*kept, f"{quote(name, safe='[]')}={quote(str(value), safe='')}"])
