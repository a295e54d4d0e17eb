"""What is done to a page in the browser: waiting, clicking and scrolling."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Container
from functools import partial
from importlib.resources import files
from typing import Any

from playwright.async_api import Error, Page
from scrapy.http import Response

from scrapai.config.browser import Browser
from scrapai.config.settings import Settings
from scrapai.fetching.browser.traffic import Traffic
from scrapai.fetching.clearance import is_challenge
from scrapai.fetching.errors import FetchError, too_large
from scrapai.markup.css import to_xpath

_SCRIPT = files(__package__).joinpath("page.js").read_text("utf-8")
_CALL = "([name, ...given]) => window[Symbol.for('scrapai')][name](...given)"
_ADVICE = "; if the page can do without it, set 'wait_for'"
# All in seconds.
_POLL = 0.05
_QUIET = 0.4
"""A page has settled once its text and its requests have been still for this long."""
_RESTLESS = 5.0
"""One that is never still, with a clock or a long poll, is taken as it is after this."""
_PATIENCE = 2.0
"""How long a click or a scroll may take to show any effect."""
_CHALLENGE = 20.0
_SCREENS_AN_ACTION = 50


def _query(selector: str | None) -> dict[str, str] | None:
    """The XPath is for the forms that a browser's CSS lacks, such as `:contains()`."""
    return {"css": selector, "xpath": to_xpath(selector)} if selector else None


class Steps:
    def __init__(
        self, page: Page, traffic: Traffic, options: Browser | None, settings: Settings
    ) -> None:
        self._page, self._traffic, self._activity = page, traffic, traffic.activity
        self._only_passing, self._options = options is None, options or Browser()
        self._settings, self._timeout = settings, settings.DOWNLOAD_TIMEOUT
        self._collect, self._click = _query(self._options.collect), _query(self._options.click)
        self._kept: dict[str, Any] = {}
        self._kept_size = 0
        self._pressed: list[str] = []
        self._most = [0, 0]
        self._growth = 0

    @staticmethod
    async def install(page: Page) -> None:
        await page.add_init_script(_SCRIPT)

    async def run(self) -> Response:
        options = self._options
        if not await self._until(lambda: self._call("parsed"), self._timeout):
            raise TimeoutError
        if self._settings.CLOUDFLARE_ENABLED:
            passed = await self._until(self._unchallenged, min(self._timeout, _CHALLENGE))
            if self._only_passing or not passed:
                return await self._snapshot()
        if options.wait_for and not await self._until(self._ready, self._timeout):
            if is_challenge(response := await self._snapshot()):
                return response
            raise FetchError(f"'{options.wait_for}' did not appear in {self._timeout:g} s")
        await self._settle(0, patient=not options.wait_for)
        if not options.wait_for and (fault := self._activity.fault):
            raise FetchError(fault + _ADVICE)
        if options.wait_for and not await self._ready():
            raise FetchError(f"'{options.wait_for}' appeared, and went again")
        url = self._url()
        response = await (self._interact() if options.click or options.scroll else self._snapshot())
        return response.replace(url=url)

    async def _interact(self) -> Response:
        """A response that lacks some of the page says why in its flags."""
        options = self._options
        self._traffic.interacting, self._activity.fault = True, None
        await self._observe()
        unwanted = set(self._kept) if options.discard_initial else set()
        done = 0
        while done < options.max_actions and await self._act():
            done += 1
            if unwanted:
                unwanted.difference_update(await self._call("keys", self._collect))
        response = await self._snapshot(unwanted)
        if fault := self._activity.fault:
            # The last try keeps what there is.
            if (lease := self._traffic.lease) and lease.attempts < self._settings.RETRY_TIMES:
                raise FetchError(fault)
            response.flags.append(f"incomplete: {fault}")
        elif done == options.max_actions and await self._act():
            response.flags.append(f"incomplete: more was left to load at max_actions ({done})")
        elif self._traffic.refusal:
            response.flags.append(f"incomplete: a click was not followed: {self._traffic.refusal}")
        return response

    async def _act(self) -> bool:
        """One click or one scroll. False when neither brings any more."""
        options, before, started = self._options, self._growth, time.monotonic()

        async def grown() -> bool:
            await self._observe()
            return self._growth > before

        async def press() -> bool:
            name = await self._call("press", self._click, options.click_each and self._pressed)
            self._pressed += [name] if name and options.click_each else []
            return bool(name)

        async def pressed_or_grown() -> bool:
            return await grown() or await press()

        moved = options.scroll and await self._scroll()
        # A button may be away while the last press is being answered.
        pressed = self._click and await self._until(pressed_or_grown, _PATIENCE)
        if options.scroll or pressed:
            if not moved and (self._collect or not options.click_each):
                await self._until(grown, _PATIENCE)
            await self._settle(started, patient=not await grown())
        return bool(await grown() or moved or (pressed and options.click_each))

    async def _scroll(self) -> bool:
        """To the present bottom, a screen at a time. True if that is still further down."""
        await self._call("aim", self._collect)
        for _ in range(_SCREENS_AN_ACTION):
            idle = partial(self._idle, time.monotonic())
            further = await self._call("scroll")
            await self._until(idle, _RESTLESS)
            await self._observe()
            if not further:
                return False
        return True

    async def _settle(self, started: float, *, patient: bool) -> None:
        """With `patient`, the site's answers to what the page has asked so far are awaited."""

        async def still() -> bool:
            quiet = min(await self._call("quiet"), time.monotonic() - self._activity.changed_at)
            return quiet >= _QUIET and await self._idle(started)

        await asyncio.sleep(self._options.wait_ms / 1000)
        if not await self._until(still, _RESTLESS) and patient:
            if not await self._until(lambda: self._idle(started, own=True), self._timeout):
                fault = f"a request that the page made had no answer in {self._timeout:g} s"
                if not self._traffic.interacting:
                    raise FetchError(fault + _ADVICE)
                self._activity.fault = fault
            await self._until(still, _PATIENCE)

    async def _observe(self) -> None:
        """Growth is a new element to collect; or else more elements or text than ever before."""
        *sizes, found = await self._call("observe", self._collect)
        known = len(self._kept)
        for key, html, place in found:
            self._kept_size += len(html) - len(self._kept.get(key, [""])[0])
            self._kept[key] = html, place
        if self._kept_size > self._settings.DOWNLOAD_MAXSIZE:
            raise too_large(self._settings)
        most = [*map(max, sizes, self._most)]
        self._growth += len(self._kept) > known if self._collect else most != self._most
        self._most = most

    async def _snapshot(self, unwanted: Container[str] = ()) -> Response:
        limit = self._settings.DOWNLOAD_MAXSIZE
        kept = [[key, *rest] for key, rest in self._kept.items() if key not in unwanted]
        html = await self._call("snapshot", self._collect, kept, limit)
        # The mark outranks the ENCODING setting, which is about the bytes that the site sent.
        body = (html or "").encode("utf-8-sig" if self._settings.ENCODING else "utf-8", "replace")
        if html is None or len(body) > limit:
            raise too_large(self._settings)
        if (document := self._traffic.document) is None:
            raise FetchError("the browser shows no page")
        response = document.replace(body=body, flags=[])
        response.headers["Content-Type"] = "text/html; charset=utf-8"
        return response

    def _url(self) -> str:
        """An application may change its path, but what it adds to a query is no new page."""
        resolve = self._traffic.router.resolve
        loaded, shown = resolve(self._traffic.requested) or "", resolve(self._page.url)
        moved = shown and shown.partition("?")[0] != loaded.partition("?")[0]
        return shown if shown and (moved or "__cf_chl" in loaded) else loaded

    async def _ready(self) -> bool:
        return bool(await self._call("has", _query(self._options.wait_for)))

    async def _unchallenged(self) -> bool:
        document = self._traffic.document
        shown = not is_challenge(await self._snapshot()) and await self._call("parsed")
        return bool(shown) and document is self._traffic.document

    async def _idle(self, started: float, *, own: bool = False) -> bool:
        return not self._activity.open_since(started, own=own)

    async def _until(self, holds: Callable[[], Awaitable[Any]], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not await holds():
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(_POLL)
        return True

    async def _call(self, name: str, *given: Any) -> Any:
        """The time limit is for a page whose scripts never yield."""
        async with asyncio.timeout(self._timeout):
            while True:
                try:
                    return await self._page.evaluate(_CALL, [name, *given])
                except Error as error:
                    if "context was destroyed" not in error.message:
                        if self._page.is_closed() or "Target" in error.message:
                            raise
                        raise FetchError(error.message.splitlines()[0], "failed") from None
                await asyncio.sleep(_POLL)
