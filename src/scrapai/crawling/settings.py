"""Scrapy's settings for a spider. Every component is named here: Scrapy's defaults are all off."""

import logging
import os
from typing import Any, Self

from scrapy.logformatter import LogFormatter
from scrapy.settings import Settings

from scrapai.config.spider import SpiderConfig
from scrapai.crawling.downloader import PlainDownloader
from scrapai.crawling.scheduler import FrontierScheduler
from scrapai.fetching.settings import fetch_settings

_ENGINE_LOG = logging.getLogger("scrapy.core.engine")


class _Unshared(Settings):
    """Made for one crawler, which would spend longer on a deep copy than on several pages."""

    def copy(self) -> Self:
        return self


class _Unlogged(LogFormatter):
    def crawled(self, *given: Any) -> Any:
        """Scrapy would word a line for each page, whether or not it is shown."""
        return super().crawled(*given) if _ENGINE_LOG.isEnabledFor(logging.DEBUG) else None


def scrapy_settings(config: SpiderConfig, *, scratch: bool = False) -> Settings:
    """Ours and the operator's. A `scratch` crawl takes only the downloader middlewares of those."""
    if not (module := operator_module()):
        return _Unshared(_own_settings(config) | {"LOG_FORMATTER": _Unlogged})
    from scrapai.crawling.ecosystem.settings import load_settings

    return load_settings(module, _own_settings(config), scratch=scratch)


def operator_module() -> str | None:
    return os.environ.get("SCRAPAI_SCRAPY_SETTINGS")


def check_operator_settings(config: SpiderConfig, *, shared: bool = False) -> Settings | None:
    """Refuse a setting that cannot apply. `shared` says that several processes will crawl."""
    if not (module := operator_module()):
        return None
    from scrapai.crawling.ecosystem.settings import checked_settings

    return checked_settings(module, _own_settings(config), config, shared=shared)


def has_pipelines(config: SpiderConfig) -> bool:
    settings = check_operator_settings(config)
    return bool(settings and set(settings["ITEM_PIPELINES"].values()) - {None})


def _own_settings(config: SpiderConfig) -> dict[str, Any]:
    return fetch_settings(config) | {
        "SCHEDULER": FrontierScheduler,
        "DOWNLOADER": PlainDownloader,
        "SPIDER_MIDDLEWARES_BASE": {},
        # The telnet console and remote control are among these.
        "EXTENSIONS_BASE": {},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "CONCURRENT_ITEMS": 1,
        "LOG_VERSIONS": [],
        "STATS_DUMP": False,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }
