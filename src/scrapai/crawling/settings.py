"""Scrapy's settings for a spider. Every component is named here: Scrapy's defaults are all off."""

from importlib.metadata import version
from typing import Any

from scrapai.config.settings import Settings
from scrapai.crawling.handler import GuardedHandler
from scrapai.crawling.middlewares.cookies import Cookies
from scrapai.crawling.middlewares.redirects import Redirects
from scrapai.crawling.middlewares.revalidation import Revalidation
from scrapai.crawling.scheduler import FrontierScheduler

USER_AGENT = f"scrapai/{version('scrapai')} (web crawler)"


def scrapy_settings(settings: Settings) -> dict[str, Any]:
    # From the engine's side to the network's.
    middlewares = [Revalidation, Redirects, *([Cookies] if settings.COOKIES_ENABLED else [])]
    return {
        "TWISTED_REACTOR_ENABLED": False,
        "SCHEDULER": FrontierScheduler,
        "DOWNLOAD_HANDLERS": {
            **dict.fromkeys(("data", "file", "ftp", "ftps", "s3")),
            **dict.fromkeys(("http", "https"), GuardedHandler),
        },
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": {component: n for n, component in enumerate(middlewares)},
        "SPIDER_MIDDLEWARES_BASE": {},
        # The telnet console and remote control are among these.
        "EXTENSIONS_BASE": {},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        # The scheduler paces requests, so the downloader must send each at once.
        "CONCURRENT_REQUESTS": 0,
        "CONCURRENT_REQUESTS_PER_DOMAIN": settings.CONCURRENT_REQUESTS + 1,
        "RESPONSE_MAX_ACTIVE_SIZE": 0,
        "CONCURRENT_ITEMS": 1,
        "REDIRECT_MAX_TIMES": settings.REDIRECT_MAX_TIMES,
        "ROBOTSTXT_USER_AGENT": settings.USER_AGENT or "scrapai",
        "DEFAULT_REQUEST_HEADERS": {
            "User-Agent": settings.USER_AGENT or USER_AGENT,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
        },
        "LOG_VERSIONS": [],
        "STATS_DUMP": False,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }
