"""Scrapy's settings for a spider. Every component is named here: Scrapy's defaults are all off."""

from typing import Any

from scrapai.config.spider import SpiderConfig
from scrapai.crawling.downloader import DirectDownloader
from scrapai.crawling.scheduler import FrontierScheduler
from scrapai.fetching.settings import fetch_settings


def scrapy_settings(config: SpiderConfig) -> dict[str, Any]:
    return fetch_settings(config) | {
        "SCHEDULER": FrontierScheduler,
        "DOWNLOADER": DirectDownloader,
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
