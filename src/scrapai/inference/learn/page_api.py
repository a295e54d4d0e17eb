"""Learns from the JSON that a rendered page asked for, so that the spider needs no browser."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from scrapai.crawling.fetch import Fetched, FetchSession
from scrapai.errors import ScrapaiError
from scrapai.extraction.scope import Scope
from scrapai.fetching.json_requests import JsonRequest
from scrapai.inference.api_calls import ApiCall, response_of
from scrapai.inference.learn.detail import draft_detail
from scrapai.inference.learn.discovery import json_target
from scrapai.inference.learn.draft import Draft
from scrapai.inference.learn.from_examples import from_examples
from scrapai.inference.learn.listing import draft_listing
from scrapai.inference.learn.survey import Survey
from scrapai.inference.learn.target import Kind, Target
from scrapai.inference.places import scope_of
from scrapai.inference.rows import Rows, json_rows
from scrapai.inference.search import fold, json_leaves
from scrapai.markup.text import all_text
from scrapai.routing.actions import action_of
from scrapai.secrets import names_in

_MOST_TRIED = 3


class UnusableError(ScrapaiError):
    """The page's data comes from an API, but a spider cannot call it by itself."""


class _Source(NamedTuple):
    request: JsonRequest
    target: Target


def draft_from_requests(
    rendered: Sequence[Fetched],
    shown: Target | None,
    typed: Mapping[str, list[str]],
    kind: Kind | None,
    session: FetchSession,
) -> Draft | None:
    """Draft a spider for the request that gave the first page its data, if one did.

    `shown` is what was found in the page's markup.
    """
    assert rendered[0].page
    page, problem = scope_of(rendered[0].page), None
    rows = shown.rows.scopes(page) if shown and shown.rows else []
    requests = [one for one in rendered[0].json_requests if _only_reads(one)]
    found = _with_examples(requests, typed, kind) if typed else _with_rows(requests, page, rows)
    for request, target in [one for one in found if one.target.rows or not rows][:_MOST_TRIED]:
        try:
            request = _first_page(request, requests, target.rows, rows)
            return _draft(request, target, rendered, session)
        except ScrapaiError as error:
            url = ApiCall.of(request).with_references()[0].url
            problem = problem or f"The page gets its data from {url}, but {error}."
    if problem:
        raise UnusableError(problem)
    return None


def _only_reads(request: JsonRequest) -> bool:
    call, action = ApiCall.of(request), action_of(request.url)
    is_whole = not request.body or call.json is not None or call.form
    is_mutation = '"mutation' in request.body.replace('" ', '"')
    is_read = request.method in ("GET", "POST") and not is_mutation
    return bool(
        is_read and is_whole and request.status < 300 and (not action or action.name == "token")
    )


def _with_examples(
    requests: list[JsonRequest], typed: Mapping[str, list[str]], kind: Kind | None
) -> Iterator[_Source]:
    for request in requests:
        try:
            yield _Source(request, from_examples([scope_of(response_of(request))], typed, kind))
        except ScrapaiError:
            continue


def _with_rows(requests: list[JsonRequest], page: Scope, rows: list[Scope]) -> list[_Source]:
    """The lists that the page shows, the one that makes up most of its text first."""
    text = fold(" ".join(all_text(one.node()) for one in rows or [page]))
    found = []
    for request in requests:
        scope = scope_of(response_of(request))
        for listed in json_rows(scope.data):
            seen = [own for texts in _own_texts(listed.scopes(scope)) if (own := _in(text, texts))]
            # A list of filters or suggestions may have a word or two in common with the rows.
            if len(seen) >= max(min(len(rows), len(listed.scopes(scope))) / 2, 2):
                found.append((sum(map(len, set().union(*seen))), request, scope, listed))
    found.sort(key=lambda one: -one[0])
    return [_Source(request, json_target(scope, listed)) for _, request, scope, listed in found]


def _own_texts(rows: list[Scope]) -> list[set[str]]:
    """For each row, the texts that most other rows do not have."""
    leaves = [[value for _, value in json_leaves(row.data)] for row in rows[:200]]
    texts = [{fold(one) for one in row if isinstance(one, str) and len(one) > 2} for row in leaves]
    return [{t for t in own if 2 * sum(t in one for one in texts) <= len(texts)} for own in texts]


def _in(text: str, parts: set[str]) -> set[str]:
    return {part for part in parts if part in text}


def _first_page(
    request: JsonRequest, requests: list[JsonRequest], listed: Rows | None, rows: list[Scope]
) -> JsonRequest:
    """The request that gave the page's first row. The one with the examples may be a later one."""
    if not listed or not rows:
        return request
    text, endpoint = fold(all_text(rows[0].node())), ApiCall.of(request).endpoint
    for one in (one for one in requests if ApiCall.of(one).endpoint == endpoint):
        texts = _own_texts(listed.scopes(scope_of(response_of(one))))
        if any(_in(text, own) for own in texts) or (one is request and not any(texts)):
            return one
    raise ScrapaiError("the page's first row is not in the answer")


def _draft(
    request: JsonRequest, target: Target, rendered: Sequence[Fetched], session: FetchSession
) -> Draft:
    with session.without_browser() as plain:
        call, answer = _replay(request, target, plain)
        assert answer.page
        survey = Survey([answer.page], partial(plain.fetch_each, headers=call.headers))
        if target.rows:
            draft = draft_listing(target, target.rows, survey, call.request)
        else:
            draft = draft_detail(target, survey)
    if isinstance(start := draft.starts[0], str) and target.rows:
        call = replace(call, url=start)
    written, secrets = call.with_references()
    if secrets and not _is_lasting(call, secrets, session.fetch_each([rendered[0].url])[0]):
        raise ScrapaiError("it takes a token that is new on every visit")
    draft.calls_api, draft.starts = True, [written.start]
    for other in rendered[1:]:
        if (like := _like(call, other)) is None:
            raise ScrapaiError(f"{other.url} does not")
        draft.starts.append(like.with_references()[0].start)
    if written.headers:
        draft.settings["DEFAULT_REQUEST_HEADERS"] = dict(written.headers)
    draft.notes.append(
        f"The page gets its data from {written.url}. The spider asks for that directly, so it "
        "needs no browser, and visits no other page of the site."
    )
    draft.warnings += [
        f"Set {name} before you crawl. Its value is the {place} in the page's request, which a "
        "browser's developer tools show."
        for name, (place, _) in secrets.items()
    ]
    return draft


def _replay(request: JsonRequest, target: Target, plain: FetchSession) -> tuple[ApiCall, Fetched]:
    """Send a request as a crawl would, without the tokens in its headers that it can spare."""
    call = ApiCall.of(request)
    # A header that holds a reference is the lending spider's, and the session sends it anyway.
    given = {name: value for name, value in call.headers.items() if not names_in(value)}
    written = call.with_references()[0].headers
    tokens = [name for name, value in given.items() if value != written[name]]

    def send(*spared: str) -> tuple[ApiCall, Fetched]:
        headers = {name: value for name, value in given.items() if name not in spared}
        try:
            (answer,) = plain.fetch_each([call.request], headers)
        except ScrapaiError:
            raise ScrapaiError("its host is outside those that may be asked") from None
        if answer.page and not _has_data(scope_of(answer.page), target, request):
            answer = Fetched(answer.url, problem="other data")
        return replace(call, headers=headers), answer

    sent, answer = send(*tokens)
    if tokens and not answer.page:
        # A request's own id looks like a token too, and is new every time.
        spare = [name for name in tokens[:5] if len(tokens) > 1 and send(name)[1].page]
        sent, answer = send(*spare)
    if not answer.page:
        raise ScrapaiError(f"without the browser that gives {answer.problem}")
    return sent, answer


def _has_data(answer: Scope, target: Target, request: JsonRequest) -> bool:
    def size(page: Scope) -> int:
        scopes = target.rows.scopes(page) if target.rows else [page]
        fields = (one.candidates[0] for one in target.fields.values())
        return sum(field.read(scope) is not None for field in fields for scope in scopes)

    # A visitor with no session may get the rows without their prices.
    return answer.data is not None and size(answer) >= 0.9 * size(scope_of(response_of(request)))


def _like(call: ApiCall, page: Fetched) -> ApiCall | None:
    """The request of another page that is most like `call`: the same but for what it lists."""

    def parts(one: ApiCall) -> list[str]:
        return one.endpoint[1].split("/")

    calls = (ApiCall.of(one) for one in page.json_requests if _only_reads(one))
    kin = [
        one for one in calls if one.method == call.method and len(parts(one)) == len(parts(call))
    ]
    apart = [sum(a != b for a, b in zip(parts(one), parts(call), strict=True)) for one in kin]
    return kin[apart.index(min(apart))] if kin and min(apart) <= 1 else None


def _is_lasting(call: ApiCall, secrets: Mapping[str, tuple[str, str]], again: Fetched) -> bool:
    calls = (ApiCall.of(one) for one in again.json_requests)
    sent = (one.with_references()[1] for one in calls if one.endpoint == call.endpoint)
    return any(secrets.items() <= one.items() for one in sent)
