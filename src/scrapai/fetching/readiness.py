"""What a spider needs of this machine, checked before its run begins."""

from scrapai import extras
from scrapai.addresses import AddressGuard
from scrapai.config.spider import SpiderConfig
from scrapai.fetching.browser.chromium import find_chromium
from scrapai.fetching.credentials import Credentials
from scrapai.fetching.impersonation import emulation


def check_ready(config: SpiderConfig, guard: AddressGuard) -> None:
    settings = config.settings
    if proxy := Credentials(config).proxy:
        guard.check(proxy.host, proxy.port)
    if config.renders or settings.CLOUDFLARE_ENABLED:
        extras.require("browser", "Rendering pages" if config.renders else "CLOUDFLARE_ENABLED")
        find_chromium()
    if settings.IMPERSONATE:
        emulation(settings.IMPERSONATE)
