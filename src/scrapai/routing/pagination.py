"""Finds a listing's next page, by its link, a cursor or its number."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, unquote_plus

import orjson

from scrapai.config.callbacks import Paginate
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.markup import Element
from scrapai.markup.parsing import root_of
from scrapai.records import Paging, Task
from scrapai.regexes import lazy_regex
from scrapai.routing.router import FORM, JSON, Router
from scrapai.urls import escape, host_of, resolve

MAX_PAGES = 100_000
# A site that offers a next page may have a few with nothing on them, but not this many in a row.
_MOST_EMPTY = 25
_REL_NEXT = ":is(link, a, area)[rel~=next i]"
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_LINK = lazy_regex(rf'<([^<>]*+)>((?:{_QUOTED}|[^,<"])*+)')
_LINK_PARAMETER = lazy_regex(rf";\s*+([^\s=;]++)\s*+(?:=\s*+({_QUOTED}|[^;]*+))?")
# What the "next" link of a last page often holds.
_INERT = lazy_regex(r"#(?![/!]).*|javascript:[\s;]*+(?:void\b.{0,6}|return false;?|alert\(.*|)")
_DISABLED = (
    ":is([disabled], [hidden], [aria-disabled=true], [class*=disabled i], [class*=inactive])"
)
_SCRIPTED = (
    ":is(button, input, [onclick]:not([onclick^='return false']), [hx-get], [hx-post], "
    "[data-page], [data-href], [data-url])"
)
_BY_SCRIPT = "the next page is reached by a script; try 'paginate.param', or a browser"


class UnfollowableError(ScrapaiError):
    """The listing has a next page, but there is no way to ask for it."""


def repeats(task: Task, content: str) -> bool:
    """Asked for a page past the last, many sites give the last again, or the first."""
    return bool(content and task.paging and content in (task.paging.first, task.paging.previous))


def next_task(
    router: Router, paginate: Paginate, task: Task, page: Page, found: Any, content: str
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
    following = replace(task, kind="follow", optional=True, paging=paging, budget="", trail=None)

    if counting:
        current = str(_parameter(task, paginate.param or ""))
        found = (int(current) if current.isdecimal() else paginate.start) + paginate.step
    elif not paginate.next:
        found = rel_next(page)
    if isinstance(found, dict) and paginate.param is None:
        return _continued(following, paging, before, found)
    if isinstance(found, bool) or not isinstance(found, str | int | float):
        found = ""
    if paginate.param is not None:
        encoding = page.query_encoding(str(found))
        return _with_parameter(following, paginate.param, found, encoding) if found != "" else None
    href = str(found).strip()
    if not href or _INERT.fullmatch(href):
        if any(link.matches(_SCRIPTED) for link in _enabled_links(paginate, page)):
            raise UnfollowableError(_BY_SCRIPT)
        return None
    if (url := router.link(href, page)) is None:
        if page.kind == "html" and not _enabled_links(paginate, page) and _links(paginate, page):
            return None
        is_script = href.lower().startswith("javascript:")
        raise UnfollowableError(_BY_SCRIPT if is_script else "the next link is not an HTTP URL")
    if url == page.url and task.method == "GET":
        return None
    if not router.on_site(url):
        raise UnfollowableError(f"the next page is at {host_of(url)}, outside allowed_domains")
    if len(url) > router.config.settings.URLLENGTH_LIMIT:
        raise UnfollowableError("the next link is longer than URLLENGTH_LIMIT")
    # An API's link continues the same query, whereas a page's link is always a GET.
    if page.kind == "json":
        return replace(following, url=url)
    return replace(following, url=url, method="GET", body="", content_type="")


def rel_next(page: Page) -> str | None:
    """The `rel="next"` reference of a page's `Link` header (RFC 8288), or else of its markup."""
    for target, written in _LINK.findall(page.headers.get("link", "")):
        # The first of two parameters with one name counts.
        pairs = reversed(_LINK_PARAMETER.findall(written))
        parameters = {name.lower(): value.strip(" \t\"'") for name, value in pairs}
        # With an `anchor`, the link belongs to some other resource.
        is_own = resolve(parameters.get("anchor", ""), page.url) == resolve("", page.url)
        if is_own and "next" in parameters.get("rel", "").lower().split():
            # Unlike a link in the page, it knows nothing of `<base>`.
            return resolve(target, page.url) or str(target)
    if page.kind not in ("html", "xml"):
        return None
    links = page.html.select(_REL_NEXT if page.kind == "html" else "[rel~=next i]")
    hrefs = [href for link in links if (href := (link.attr("href") or "").strip())]
    usable = (href for href in hrefs if not href.lower().startswith(("#", "javascript:")))
    return next(usable, hrefs[0] if hrefs else None)


def _links(paginate: Paginate, page: Page) -> list[Element]:
    """The elements that `paginate` takes for the next link."""
    if page.kind != "html":
        return []
    if not paginate.next:
        return page.html.select("[rel~=next i]")
    links: list[Element] = []
    fields = (choice for field in paginate.next for choice in field.choices())
    for selector in filter(None, (field.compiled() for field in fields)):
        if selector.gives_text:
            located = (node for node, _ in selector.located(root_of(page.html)))
            links += (node for node in located if isinstance(node, Element))
        else:
            links += selector.elements(page.html)
    return links


def _enabled_links(paginate: Paginate, page: Page) -> list[Element]:
    enabled = f":not({_DISABLED}, {_DISABLED} > *)"
    return [link for link in _links(paginate, page) if link.matches(enabled)]


def _continued(task: Task, paging: Paging, before: Paging, found: dict[str, Any]) -> Task | None:
    """Some APIs answer with an object of the parameters that ask for the next page."""
    if not found:
        return None
    if not all(type(value) in (str, int, float) for value in found.values()):
        raise UnfollowableError("'next' gives an object that holds more than texts and numbers")
    for name, value in (dict.fromkeys(before.params) | found).items():
        task = _with_parameter(task, name, value)
    return replace(task, paging=replace(paging, params=[*found]))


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


def _with_parameter(
    task: Task, name: str, value: str | float | None, encoding: str | None = None
) -> Task:
    """A value of None removes the parameter."""
    if not _in_body(task, name):
        path, _, query = task.url.partition("?")
        return replace(task, url=f"{path}?{_set(query, name, value, encoding)}")
    if task.content_type != JSON:
        return replace(task, body=_set(task.body, name, value, encoding))
    body = orjson.loads(task.body)
    holder, key = _holder(body, name)
    holder[key] = value
    if value is None:
        del holder[key]
    return replace(task, body=orjson.dumps(body).decode())


def _holder(body: Any, path: str) -> tuple[dict[str, Any], str]:
    """The object in a JSON body that a dotted path ends in."""
    *parents, key = path.split(".")
    for parent in parents:
        body = body.setdefault(parent, {}) if isinstance(body, dict) else None
    if not isinstance(body, dict):
        raise ScrapaiError(f"the request's JSON has no object to hold '{path}'")
    return body, key


def _set(query: str, name: str, value: str | float | None, encoding: str | None) -> str:
    """The other parameters stay as they were written."""
    kept = [p for p in query.split("&") if p and unquote_plus(p.partition("=")[0]) != name]
    if value is not None:
        kept.append(f"{quote(name, safe='[]')}={escape(str(value), encoding)}")
    return "&".join(kept)
