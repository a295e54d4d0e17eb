"""Calling page.js in a tab, and in the frames of that tab which belong to the site."""

import asyncio
from contextlib import suppress
from importlib.resources import files
from typing import Any

from playwright.async_api import ElementHandle, Error, Frame, Page

from scrapai.fetching.errors import FetchError
from scrapai.markup.css import to_xpath
from scrapai.routing.router import Router

SCRIPT = files(__package__).joinpath("page.js").read_text("utf-8")
POLL = 0.05
CALL = "([name, ...given]) => window[Symbol.for('scrapai')][name](...given)"
_MOST_FRAMES = 50
_DEEPEST_FRAME = 5
Query = dict[str, str] | None


def query(selector: str | None) -> Query:
    """The XPath is for the forms that a browser's CSS lacks, such as `:contains()`."""
    return {"css": selector, "xpath": to_xpath(selector)} if selector else None


class Tab:
    def __init__(self, page: Page, router: Router) -> None:
        self.page, self._router, self._settings = page, router, router.config.settings

    async def call(self, name: str, *given: Any, frame: Frame | None = None) -> Any:
        """The time limit is for a page whose scripts never yield."""
        async with asyncio.timeout(self._settings.DOWNLOAD_TIMEOUT):
            while True:
                try:
                    return await (frame or self.page).evaluate(CALL, [name, *given])
                except Error as error:
                    if frame and frame.is_detached():
                        return None
                    if "context was destroyed" not in error.message:
                        if self.page.is_closed() or "Target" in error.message:
                            raise
                        raise FetchError(error.message.splitlines()[0], "failed") from None
                await asyncio.sleep(POLL)

    async def read(self, name: str, *given: Any) -> Any:
        """Like `call`, but the page is first given a copy of what each of its frames shows."""
        for frame in reversed(self.frames()[1:]):
            html = await self.call("framed", self._settings.DOWNLOAD_MAXSIZE, frame=frame)
            # The frame may be removed, or its page left, at any moment.
            with suppress(Error):
                holder = await frame.frame_element()
                await self.call("embed", holder, html, frame=frame.parent_frame)
                await holder.dispose()
        return await self.call(name, *given)

    def frames(self) -> list[Frame]:
        """The main frame and the site's own frames, each before those inside it."""
        found = [(self.page.main_frame, 0)]
        for frame, depth in found:
            if depth < _DEEPEST_FRAME and len(found) < _MOST_FRAMES:
                found += ((child, depth + 1) for child in frame.child_frames if self._is_own(child))
        return [frame for frame, _ in found[:_MOST_FRAMES]]

    async def locate(self, selector: str) -> tuple[Frame, ElementHandle] | None:
        """Finds the first match that a person could use."""
        async with asyncio.timeout(self._settings.DOWNLOAD_TIMEOUT):
            for frame in self.frames():
                if await self.call("usable", query(selector), frame=frame):
                    with suppress(Error):
                        found = await frame.evaluate_handle(CALL, ["usable", query(selector), True])
                        if element := found.as_element():
                            return frame, element
        return None

    def _is_own(self, frame: Frame) -> bool:
        url = self._router.resolve(frame.url)
        return frame.url == "about:srcdoc" or (url is not None and self._router.on_site(url))
