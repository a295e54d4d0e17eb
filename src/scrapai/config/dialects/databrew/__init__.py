"""Databrew's TOML configs."""

from pathlib import Path

from scrapai.config.base import suggest
from scrapai.config.dialects.databrew.callbacks import callbacks
from scrapai.config.dialects.databrew.files import Folders, listed_urls, with_bases
from scrapai.config.dialects.databrew.model import Config, UrlFile
from scrapai.config.dialects.translation import (
    OUR_KEYS,
    Data,
    Options,
    Translation,
    is_blank,
    spider_name,
    without_our_keys,
)

_POLICY = {
    "max_retries": ["RETRY_TIMES"],
    "max_requests": ["CLOSESPIDER_PAGECOUNT"],
    "concurrency": ["CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN"],
    "delay": ["DOWNLOAD_DELAY"],
}
_FETCH = {
    "headers": "DEFAULT_REQUEST_HEADERS",
    "cookies": "COOKIES",
    "user_agent": "USER_AGENT",
    "timeout": "DOWNLOAD_TIMEOUT",
    "proxy": "PROXY",
}
_PLAIN = ("httpx", "http")
_BROWSERS = ("browser", "pydoll", "playwright")


def recognises(document: Data) -> bool:
    if document.keys() & {"callbacks", "rules", "sections"}:
        return False
    extract = document.get("extract")
    has_items = isinstance(extract, dict) and isinstance(extract.get("items"), dict)
    is_native = "allowed_domains" in document
    return has_items or "extends" in document or (extract is not None and not is_native)


def translate(document: Data, options: Options, file: Path | None, result: Translation) -> None:
    allowed = options.allowed_folder and options.allowed_folder.resolve()
    folder = file.resolve().parent if file else allowed
    folders = Folders(tuple(one for one in (folder, allowed) if one))
    document, folder = with_bases(document, folder, folders, (*Config.model_fields, *OUR_KEYS))
    named = {} if options.name is None else {"name": "named"}
    config = result.read(Config, without_our_keys(document) | named)

    result.data["name"] = spider_name(config.name, result, "name")
    starts = config.start_urls
    if isinstance(starts, dict):
        result.start_at(
            listed_urls(result.read(UrlFile, starts, "start_urls").file, folder, folders)
        )
    else:
        listed = starts if isinstance(starts, list) else [starts]
        result.start_at((f"start_urls -> {index}", str(url)) for index, url in enumerate(listed))
    if not result.data["start_urls"]:
        result.refuse("start_urls", "there is no URL")
    result.data |= {"callbacks": callbacks(config.extract, result), "settings": {}}
    _policy(config.policy, result)
    _fetch(config.fetch, result)
    for key in config.storage:
        result.note(f"storage -> {key}", "left out: items go to the database; see `scrapai export`")
    for module in config.parsers:
        why = "a config runs no code, so a parser must be built in or a registered processor"
        result.note("parsers", f"'{module}' is not loaded: {why}")
    result.adopt(document)


def _policy(policy: Data, result: Translation) -> None:
    for key, value in policy.items():
        for setting in _POLICY.get(key, []):
            result.data["settings"][setting] = value
            result.origins[f"settings -> {setting}"] = f"policy -> {key}"
        if key not in _POLICY:
            result.note(f"policy -> {key}", f"left out: no such setting{suggest(key, _POLICY)}")


def _fetch(fetch: Data, result: Translation) -> None:
    """A fetcher's own keys are open-ended, and any of them may decide what a page holds."""
    kind = fetch.get("type", _PLAIN[0])
    if kind not in (*_PLAIN, *_BROWSERS):
        result.refuse("fetch -> type", f"a fetcher must be one of {', '.join(_PLAIN + _BROWSERS)}")
    steps: Data = {}
    for key, value in fetch.items():
        path = f"fetch -> {key}"
        if setting := _FETCH.get(key):
            result.data["settings"][setting] = value
            result.origins[f"settings -> {setting}"] = path
        elif key == "browser" and isinstance(value, dict):
            steps |= _steps(value, path, result)
        elif key in ("wait_for_selector", "headless"):
            steps |= _steps({key: value}, "fetch", result)
        elif key != "type" and not is_blank(value):
            result.refuse(path, "has no counterpart; remove it to go on without")
    if kind in _BROWSERS:
        result.data["browser"] = steps or True
    elif steps:
        result.note(result.origins["browser -> wait_for"], "left out: the fetcher is no browser")


def _steps(given: Data, path: str, result: Translation) -> Data:
    for key in given:
        if key != "wait_for_selector":
            result.note(f"{path} -> {key}", "left out: no such setting")
    if "wait_for_selector" not in given:
        return {}
    result.origins["browser -> wait_for"] = f"{path} -> wait_for_selector"
    return {"wait_for": given["wait_for_selector"]}
