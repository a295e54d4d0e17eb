"""What a spider needs of this machine, checked before its run begins."""

from scrapai import extras
from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.impersonation import emulation
from scrapai.fetching.settings import needs_browser


def check_ready(config: SpiderConfig, guard: AddressGuard) -> None:
    settings = config.settings
    for proxy in Credentials(config).proxies:
        guard.check(proxy.host, proxy.port)
    if needs_browser(config):
        purpose = "CLOUDFLARE_ENABLED" if settings.CLOUDFLARE_ENABLED else "login.steps"
        extras.require("browser", "Rendering pages" if config.renders else purpose)
        find_chromium()
    if settings.IMPERSONATE:
        emulation(settings.IMPERSONATE)
