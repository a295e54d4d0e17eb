"""Scrapy's settings for a spider. Every component is named here: Scrapy's defaults are all off."""

from importlib.metadata import version
from typing import Any

from scrapai.config.spider import SpiderConfig
from scrapai.crawling.downloader import DirectDownloader
from scrapai.crawling.handler import GuardedHandler
from scrapai.crawling.middlewares.cookies import Cookies
from scrapai.crawling.middlewares.redirects import Redirects
from scrapai.crawling.middlewares.revalidation import Revalidation
from scrapai.crawling.scheduler import FrontierScheduler

USER_AGENT = f"scrapai/{version('scrapai')} (web crawler)"


def needs_plugins(config: SpiderConfig) -> bool:
    return bool(config.renders or config.settings.CLOUDFLARE_ENABLED or config.settings.IMPERSONATE)


def needs_session(config: SpiderConfig) -> bool:
    """Whether it takes more than plain, anonymous requests."""
    settings = config.settings
    given = settings.DEFAULT_REQUEST_HEADERS or settings.COOKIES or settings.PROXY or config.login
    return bool(given or needs_plugins(config) or any(config.secret_uses()))


def scrapy_settings(config: SpiderConfig) -> dict[str, Any]:
    settings, session = config.settings, needs_session(config)
    # From the engine's side to the network's. A session keeps its own cookies.
    middlewares: list[type] = [Revalidation, Redirects]
    if settings.COOKIES_ENABLED and not session:
        middlewares.append(Cookies)
    handler = "scrapai.crawling.access.handler.SessionHandler" if session else GuardedHandler
    return {
        "TWISTED_REACTOR_ENABLED": needs_plugins(config),
        "SCHEDULER": FrontierScheduler,
        "DOWNLOADER": DirectDownloader,
        "DOWNLOAD_HANDLERS": {
            **dict.fromkeys(("data", "file", "ftp", "ftps", "s3")),
            **dict.fromkeys(("http", "https"), handler),
        },
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": {component: n for n, component in enumerate(middlewares)},
        "SPIDER_MIDDLEWARES_BASE": {},
        # The telnet console and remote control are among these.
        "EXTENSIONS_BASE": {},
        "TELNETCONSOLE_ENABLED": False,
        "REMOTE_CONTROL_ENABLED": False,
        "CONCURRENT_ITEMS": 1,
        "REDIRECT_MAX_TIMES": settings.REDIRECT_MAX_TIMES,
        "ROBOTSTXT_USER_AGENT": settings.user_agent or "scrapai",
        "DEFAULT_REQUEST_HEADERS": {
            "User-Agent": settings.user_agent or USER_AGENT,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
        },
        "LOG_VERSIONS": [],
        "STATS_DUMP": False,
        "WARN_ON_GENERATOR_RETURN_VALUE": False,
    }
