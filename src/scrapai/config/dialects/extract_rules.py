"""`extract_rules`: a field map, alone or in the request that a scraping service was sent."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from scrapai.config.dialects import scrapingbee
from scrapai.config.dialects.translation import Data, Options, Translation, is_blank
from scrapai.config.files import unquoted
from scrapai.errors import ScrapaiError

KEY = "extract_rules"
_START_KEYS = ("start_urls", "startUrl", "startUrls")
_CONFIG_KEYS = (*_START_KEYS, "allowed_domains", "callbacks", "extends")
_SOURCES = ("selector", "css", "xpath", "json_path", "keys", "path", "from", "page", "column")
# They say how the service reaches the page and answers, not what is read from it.
_TRANSPORT = re.compile(
    r"api_?key|.*proxy|country_code|block_\w+|\w*timeout\w*|json_response|session\w*|wait_browser"
    r"|transparent_status_code|return_page_source|custom_google|window_\w+"
)


def recognises(document: Data, options: Options) -> bool:
    """A field may have any name, so this goes by the values."""
    if KEY in document and not any(key in document for key in _START_KEYS):
        return True
    if options.urls or options.service:
        return all(_is_rule(document[key]) for key in _CONFIG_KEYS if key in document)
    if any(get_close_matches(key, _CONFIG_KEYS, cutoff=0.8) for key in document):
        return False
    return bool(document.keys() - {"name", "_id"}) and all(map(_is_rule, document.values()))


def _is_url(value: Any) -> bool:
    return isinstance(value, str) and bool(re.match(r"\s*\w+://", value))


def _is_rule(value: Any) -> bool:
    if isinstance(value, dict):
        return any(isinstance(value.get(key), str | list) for key in _SOURCES)
    return isinstance(value, str) and not _is_url(value)


def unwrap(document: Any) -> tuple[Any, Data]:
    """The rules, and the other parameters of the request around them."""
    if not isinstance(document, Mapping) or KEY not in document:
        return document, {}
    others = {key: value for key, value in document.items() if key != KEY}
    rules = unquoted(document[KEY], KEY)
    # Beside other fields, it may be a field of that name.
    is_field = others and _is_rule(rules) and not _is_url(others.get("url"))
    return (rules, others) if isinstance(rules, Mapping) and not is_field else (document, {})


def field_map(rules: Any, service: str | None) -> Any:
    """The two services agree on the words, but not on all that they mean."""
    is_bee = service == "scrapingbee" or (service is None and scrapingbee.recognises(rules))
    return scrapingbee.respell(rules) if is_bee else rules


def translate(document: Data, options: Options, result: Translation) -> None:
    rules, request = unwrap(document)
    urls = [("`urls=`", url) for url in options.urls]
    if url := request.pop("url", None):
        urls = urls or [("url", str(url))]
    if not urls or options.name is None:
        needed = " and ".join(
            ["`name=NAME`"] * (options.name is None) + ["`urls=URL`"] * (not urls)
        )
        raise ScrapaiError(
            f"This has fields and no 'start_urls', so it is read as {KEY}, which need {needed}."
        )
    if not rules:
        result.refuse(KEY, "needs at least one field")
    if options.service is None and not scrapingbee.recognises(rules):
        advice = "for ScrapingBee's collapsed spacing and outer html, add `service=scrapingbee`"
        result.note(KEY, f"read as Scraping Fish does; {advice}")
    result.start_at(urls)
    result.data["callbacks"] = {"page": {"extract": field_map(rules, options.service)}}
    path = "" if rules is document else KEY
    result.origins |= {"callbacks -> page -> extract": path, "callbacks -> page": path}
    _request(request, result)


def _request(request: Data, result: Translation) -> None:
    steps: Data = {}
    for key, value in request.items():
        if key == "render_js":
            continue
        if key in ("wait", "wait_for"):
            ours = "wait_ms" if key == "wait" else key
            steps[ours] = value
            result.origins[f"browser -> {ours}"] = key
        elif _TRANSPORT.fullmatch(key) or is_blank(value):
            result.note(key, "left out: pages are fetched from this machine")
        else:
            result.refuse(key, "this parameter has no counterpart; remove it to go on without")
    if steps or str(request.get("render_js")).lower() in ("true", "1"):
        result.data["browser"] = steps or True
