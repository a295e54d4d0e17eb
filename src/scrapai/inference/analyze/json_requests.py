"""Describes the requests that a rendered page made for JSON."""

from typing import Any

from scrapai.fetching.json_requests import JsonRequest
from scrapai.inference.api_calls import ApiCall, response_of
from scrapai.inference.places import scope_of
from scrapai.inference.rows import json_rows


def describe(request: JsonRequest) -> dict[str, Any]:
    """Tokens are given as references to secrets. `rows` is the path of the largest list."""
    call, page = ApiCall.of(request).with_references()[0], scope_of(response_of(request))
    lists = [(one.text, one.scopes(page)) for one in json_rows(page.data)]
    outer = (one for one in lists if one[0].count("*") == 1)
    path, rows = max(
        outer, key=lambda one: sum(len(str(r.data)) for r in one[1]), default=(None, [])
    )
    first = rows[0].data if rows else page.data
    return {
        "method": call.method,
        "url": call.url,
        "headers": dict(call.headers),
        "body": call.form or call.json,
        "status": request.status,
        "rows": path,
        "count": len(rows),
        "keys": list(first)[:20] if isinstance(first, dict) else [],
    }
