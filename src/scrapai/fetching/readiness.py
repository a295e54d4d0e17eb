"""What a spider needs of this machine, checked before its run begins."""

from typing import get_args

from scrapai import extras
from scrapai.addresses import AddressGuard
from scrapai.config.base import suggest
from scrapai.config.spider import SpiderConfig
from scrapai.errors import ScrapaiError
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.credentials import Credentials


def check_ready(config: SpiderConfig, guard: AddressGuard) -> None:
    settings = config.settings
    if proxy := Credentials(config).proxy:
        guard.check(proxy.host, proxy.port)
    if config.renders or settings.CLOUDFLARE_ENABLED:
        extras.require("browser", "Rendering pages" if config.renders else "CLOUDFLARE_ENABLED")
        find_chromium()
    if client := settings.IMPERSONATE:
        extras.require("impersonate", "IMPERSONATE")
        from curl_cffi import BrowserTypeLiteral

        if client is not True and client not in (known := get_args(BrowserTypeLiteral)):
            raise ScrapaiError(f"Cannot impersonate '{client}'{suggest(client, known)}")
