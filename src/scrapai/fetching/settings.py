"""The Scrapy settings that decide how a spider's requests are sent."""

from importlib.metadata import version
from typing import Any

from scrapai.config.spider import SpiderConfig
from scrapai.fetching.decoding import ACCEPTED
from scrapai.fetching.http import GuardedHandler
from scrapai.fetching.middlewares.cookies import Cookies
from scrapai.fetching.middlewares.redirects import Redirects
from scrapai.fetching.middlewares.referer import Referer
from scrapai.fetching.middlewares.revalidation import Revalidation

USER_AGENT = f"scrapai/{version('scrapai')} (web crawler)"


def needs_browser(config: SpiderConfig) -> bool:
    scripted_login = config.login and config.login.steps
    return bool(config.renders or config.settings.CLOUDFLARE_ENABLED or scripted_login)


def needs_session(config: SpiderConfig) -> bool:
    """Whether it takes more than plain, anonymous requests."""
    settings = config.settings
    given = settings.DEFAULT_REQUEST_HEADERS or settings.COOKIES or settings.PROXY or config.login
    browses = needs_browser(config) or settings.IMPERSONATE
    return bool(given or browses or any(config.secret_uses()))


def fetch_settings(config: SpiderConfig) -> dict[str, Any]:
    settings, session = config.settings, needs_session(config)
    # From the engine's side to the network's. A session keeps its own cookies.
    middlewares: list[type] = [Revalidation, Redirects]
    if "referer" not in map(str.lower, settings.DEFAULT_REQUEST_HEADERS):
        middlewares.append(Referer)
    if settings.COOKIES_ENABLED and not session:
        middlewares.append(Cookies)
    handler = "scrapai.fetching.session_handler.SessionHandler" if session else GuardedHandler
    return {
        "TWISTED_REACTOR_ENABLED": False,
        "DOWNLOAD_HANDLERS": {
            **dict.fromkeys(("data", "file", "ftp", "ftps", "s3")),
            **dict.fromkeys(("http", "https"), handler),
        },
        "DOWNLOADER_MIDDLEWARES_BASE": {},
        "DOWNLOADER_MIDDLEWARES": {component: n for n, component in enumerate(middlewares)},
        "REDIRECT_MAX_TIMES": settings.REDIRECT_MAX_TIMES,
        "ROBOTSTXT_USER_AGENT": settings.user_agent or "scrapai",
        "DEFAULT_REQUEST_HEADERS": {
            "User-Agent": settings.user_agent or USER_AGENT,
            "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "Accept-Encoding": ACCEPTED,
        },
    }
