"""The tabs of one browser context, which are used again from page to page.

Opening a tab starts processes and compiles the site's scripts anew, which takes more time than
loading a page does.
"""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from scrapai.fetching.browser.cookies import SharedCookies
from scrapai.fetching.browser.tab import CALL

_SECONDS_TO_EMPTY = 5
_SECONDS_TO_CLOSE = 10
_MOST_USES = 100
"""Closing a tab now and then frees whatever its pages have leaked."""


@dataclass(slots=True)
class PooledTab:
    page: Page
    cdp: CDPSession
    frame_id: str
    uses: int = 0


class TabPool:
    def __init__(self, context: BrowserContext, cookies: SharedCookies) -> None:
        self.context, self.cookies = context, cookies
        self._idle: list[PooledTab] = []

    @property
    def idle(self) -> int:
        return len(self._idle)

    async def take(self) -> PooledTab:
        """Gives a tab that shows an empty page."""
        if self._idle:
            return self._idle.pop()
        page = await self.context.new_page()
        page.on("popup", _close)
        cdp = await self.context.new_cdp_session(page)
        frame_id = (await cdp.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await cdp.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        return PooledTab(page, cdp, frame_id)

    async def release(self, tab: PooledTab, *, reusable: bool) -> None:
        """Ends the tab's page, so that none of its scripts or requests reach the next one."""
        tab.uses += 1
        if reusable and tab.uses < _MOST_USES and await _emptied(tab.page):
            self._idle.append(tab)
        else:
            await _close(tab.page)


async def _emptied(page: Page) -> bool:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_EMPTY):
            if page.url != "about:blank":
                async with page.expect_event(
                    "framenavigated", lambda _: page.url == "about:blank", timeout=0
                ):
                    await page.evaluate(CALL, ["leave"])
            return True
    return False


async def _close(page: Page) -> None:
    with suppress(Error, TimeoutError):
        async with asyncio.timeout(_SECONDS_TO_CLOSE):
            await page.close()
