"""Lends one spider's way into its site to another config."""

import re
from typing import Any

from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.urls import within

_LENT = re.compile(
    r"DEFAULT_REQUEST_HEADERS|COOKIES\w*|PROXY|IMPERSONATE|CLOUDFLARE_ENABLED|USER_AGENT"
    r"|ROBOTSTXT_OBEY|\w*DOWNLOAD_DELAY|AUTOTHROTTLE_\w+|CONCURRENT_\w+|ENCODING"
)


def with_options(config: SpiderConfig, browser: bool, lender: SpiderConfig | None) -> SpiderConfig:
    """Return the config as `--browser` and `--spider` change it."""
    data = with_access(config.dump(), lender) if lender else config.dump()
    if browser and not data.get("browser"):
        data["browser"] = True
    return validate(SpiderConfig, data, STORED)


def with_access(config: dict[str, Any], lender: SpiderConfig) -> dict[str, Any]:
    """Return the config with the lender's login, headers, proxy and delays, where it has none."""
    # Credentials go to every allowed domain, so none may be added to the lender's.
    for domain in config["allowed_domains"]:
        if not within(domain, frozenset(lender.allowed_domains)):
            raise ScrapaiError(f"{domain} is outside the allowed_domains of {lender.name}.")
    lent = lender.dump()
    settings = {k: v for k, v in lent.get("settings", {}).items() if _LENT.fullmatch(k)}
    for key, value in config.get("settings", {}).items():
        settings[key] = settings.get(key, {}) | value if isinstance(value, dict) else value
    return config | {"login": config.get("login") or lent.get("login"), "settings": settings}
