"""ScrapAI's `sections`, and its settings that are not ours. A native config passes unchanged."""

import re
from typing import Any

from scrapai.config.base import Model
from scrapai.config.callbacks import ARTICLE_FIELDS
from scrapai.config.dialects.translation import Data, Translation, is_blank, unused
from scrapai.config.spider import ARTICLE

_RENDERING = ("BROWSER_ENABLED", "INFINITE_SCROLL")
_FIELD_MAPS = ("CUSTOM_SELECTORS", "FIELD_EXTRACT", "FIELDS")
_LEFT_OUT = {
    r"CLOUDFLARE_(?!ENABLED$)\w+|CF_\w+": "CLOUDFLARE_ENABLED takes no tuning",
    r"DELTAFETCH_\w+": "to skip the pages that are stored, crawl with `only_new=True`",
    r"PROXY_TYPE|PROXY_FROM_START": "name a proxy in the PROXY setting",
    r"CURL_CFFI_(?:IMPERSONATE|TIMEOUT)": "CURL_CFFI_ENABLED is off",
    r"LOG_\w+": "use -v and -q",
    r"HTTPCACHE_\w+": "pages are kept in the database",
}


class _Listing(Model):
    url: str
    link_selector: str
    next_selector: str
    wait_selector: str | None = None
    max_pages: int = 100
    click_delay: float = 1.5


class _Fetching(Model):
    PLAYWRIGHT_WAIT_SELECTOR: str | None = None
    PLAYWRIGHT_DELAY: float = 0
    MAX_SCROLLS: int = 5
    SCROLL_DELAY: float = 1
    BROWSER_ENABLED: bool = False
    INFINITE_SCROLL: bool = False


class _Impersonation(Model):
    CURL_CFFI_ENABLED: bool


def translate(document: Data, result: Translation) -> None:
    data = result.data = dict(document)
    shapes = {"rules": list, "sections": list, "callbacks": dict, "settings": dict}
    for key, shape in shapes.items():
        if isinstance(data.get(key), shape):
            data[key] = shape(data[key])
        elif data.get(key) is None:
            data.pop(key, None)
        else:
            result.refuse(key, f"must be {'a list' if shape is list else 'an object'}")
    result.check()
    for index, rule in enumerate(data.get("rules", [])):
        data["rules"][index] = _rule(rule, f"rules -> {index}", result)
    for index, section in enumerate(data.pop("sections", [])):
        _section(section, index, result)
    if "settings" in data:
        _settings(data["settings"], result)


def _rule(rule: Any, path: str, result: Translation) -> Any:
    if not isinstance(rule, dict):
        return rule
    if "comment" in rule:
        result.note(f"{path} -> comment", "left out")
    return {key: value for key, value in rule.items() if value is not None and key != "comment"}


def _section(section: Any, index: int, result: Translation) -> None:
    path, rules = f"sections -> {index}", result.data.setdefault("rules", [])
    result.origins[f"rules -> {len(rules)}"] = path
    rule = _rule(section, path, result)
    if isinstance(rule, dict):
        for key, twin in (("match", "allow"), ("extract", "callback")):
            if key in rule and twin in rule:
                result.refuse(f"{path} -> {twin}", f"contradicts '{key}': give only one of them")
        if "match" in rule:
            rule["allow"] = rule.pop("match")
            result.origins[f"rules -> {len(rules)} -> allow"] = f"{path} -> match"
        if (extract := rule.pop("extract", None)) == "auto":
            rule["callback"] = ARTICLE
        elif isinstance(extract, str):
            result.refuse(f"{path} -> extract", 'must be "auto", or an object of fields')
        elif extract is not None:
            name = unused(f"section_{index + 1}", result.data.get("callbacks", {}))
            rule["callback"] = name
            _callback(name, extract, f"{path} -> extract", result)
    rules.append(rule)


def _callback(name: str, fields: Any, path: str, result: Translation) -> Data:
    callback = {"extract": fields}
    if isinstance(fields, dict) and "auto" in fields.values():
        own = {key: field for key, field in fields.items() if field != "auto"}
        for key in sorted(fields.keys() - own.keys() - set(ARTICLE_FIELDS)):
            result.refuse(f"{path} -> {key}", f"'auto' reads only {', '.join(ARTICLE_FIELDS)}")
        callback = {"article": True, "extract": own}
    result.data.setdefault("callbacks", {})[name] = callback
    result.origins |= {f"callbacks -> {name}": path, f"callbacks -> {name} -> extract": path}
    return callback


def _settings(settings: Data, result: Translation) -> None:
    order = settings.get("EXTRACTOR_ORDER")
    order = order if isinstance(order, list) else None
    if order is not None:
        settings["EXTRACTOR_ORDER"] = [one for one in order if one not in ("custom", "playwright")]
        if not settings["EXTRACTOR_ORDER"]:
            del settings["EXTRACTOR_ORDER"]
    _article(settings, bool(order) and "EXTRACTOR_ORDER" not in settings, result)
    if browser_only := settings.get("CLOUDFLARE_STRATEGY") == "browser_only":
        del settings["CLOUDFLARE_STRATEGY"]
    _rendering(settings, browser_only or "playwright" in (order or []), result)
    _impersonation(settings, result)
    listings = settings.pop("PAGINATED_LISTINGS", None) or []
    for index, listing in enumerate(listings if isinstance(listings, list) else [listings]):
        _listing(listing, index, result)
    if settings.get("PDF_MODE") == "links_only":
        del settings["PDF_MODE"]
        result.note("settings -> PDF_MODE", "left out: to store links to PDFs, give them a field")
    for key in list(settings):
        for pattern, why in _LEFT_OUT.items():
            if re.fullmatch(pattern, key):
                del settings[key]
                result.note(f"settings -> {key}", f"left out: {why}")


def _article(settings: Data, only_selectors: bool, result: Translation) -> None:
    for key in _FIELD_MAPS:
        path, fields = f"settings -> {key}", settings.pop(key, None)
        if is_blank(fields):
            continue
        if ARTICLE in result.data.get("callbacks", {}):
            result.refuse(path, f"the fields of '{ARTICLE}' are given twice")
        if key == "CUSTOM_SELECTORS" and isinstance(fields, dict):
            renamed = {"date": "published_date"}
            fields = {renamed.get(name, name): field for name, field in fields.items()}
        callback = _callback(ARTICLE, fields, path, result)
        callback.setdefault("article", not only_selectors)


def _rendering(settings: Data, wanted: bool, result: Translation) -> None:
    given = {key: settings.pop(key) for key in _Fetching.model_fields if key in settings}
    if not given and not wanted:
        return
    waits = result.read(_Fetching, given, "settings")
    if not (wanted or any(getattr(waits, key) for key in _RENDERING)):
        for key in sorted(given.keys() - set(_RENDERING)):
            result.note(f"settings -> {key}", "left out: nothing turns the browser on")
        return
    if "browser" in result.data:
        result.refuse("browser", "the settings turn the browser on too: give only one of them")
    pause = max(waits.PLAYWRIGHT_DELAY, waits.SCROLL_DELAY * waits.INFINITE_SCROLL)
    steps = {"wait_for": waits.PLAYWRIGHT_WAIT_SELECTOR, "wait_ms": round(pause * 1000, 0)}
    if waits.INFINITE_SCROLL:
        steps |= {"scroll": True, "max_actions": waits.MAX_SCROLLS}
    result.data["browser"] = {key: value for key, value in steps.items() if value} or True
    result.origins |= {
        "browser -> wait_for": "settings -> PLAYWRIGHT_WAIT_SELECTOR",
        "browser -> wait_ms": "settings -> PLAYWRIGHT_DELAY or SCROLL_DELAY, in milliseconds",
        "browser -> max_actions": "settings -> MAX_SCROLLS",
    }


def _impersonation(settings: Data, result: Translation) -> None:
    switch = {"CURL_CFFI_ENABLED": settings.pop("CURL_CFFI_ENABLED", False)}
    if not result.read(_Impersonation, switch, "settings").CURL_CFFI_ENABLED:
        return
    settings.setdefault("IMPERSONATE", True)
    for theirs, ours in (("IMPERSONATE", "IMPERSONATE"), ("TIMEOUT", "DOWNLOAD_TIMEOUT")):
        if (key := f"CURL_CFFI_{theirs}") in settings:
            settings[ours] = settings.pop(key)
            result.origins[f"settings -> {ours}"] = f"settings -> {key}"


def _listing(written: Any, index: int, result: Translation) -> None:
    path, data = f"settings -> PAGINATED_LISTINGS -> {index}", result.data
    listing = result.read(_Listing, written, path)
    name = unused(f"listing_{index + 1}", data.setdefault("callbacks", {}))
    data["callbacks"][name] = {
        "browser": {
            "click": listing.next_selector,
            "collect": listing.link_selector,
            "wait_for": listing.wait_selector,
            "wait_ms": round(listing.click_delay * 1000, 0),
            "max_actions": listing.max_pages,
        },
        "links": [{"url": listing.link_selector, "callback": ARTICLE}],
    }
    starts = data.get("start_urls", [])
    starts = starts if isinstance(starts, list) else [starts]
    data["start_urls"] = [*starts, {"url": listing.url, "callback": name}]
    keys = {"click": "next_selector", "collect": "link_selector", "wait_for": "wait_selector"}
    keys |= {"wait_ms": "click_delay, in milliseconds", "max_actions": "max_pages"}
    result.origins |= {
        f"start_urls -> {len(starts)}": path,
        f"callbacks -> {name} -> links -> 0 -> url": f"{path} -> link_selector",
        **{f"callbacks -> {name} -> browser -> {k}": f"{path} -> {v}" for k, v in keys.items()},
    }
