"""What is done to a page in the browser: its steps, waiting, clicking and scrolling."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable, Container
from functools import partial
from typing import Any

from playwright.async_api import ElementHandle, Error, Page
from playwright.async_api import TimeoutError as BrowserTimeoutError
from scrapy.http import Response

from scrapai.config.browser import Browser, Step
from scrapai.fetching.browser.tab import POLL, Tab, query
from scrapai.fetching.browser.traffic import Traffic
from scrapai.fetching.clearance import is_challenge
from scrapai.fetching.errors import FetchError, too_large

_ADVICE = "; if the page can do without it, set 'wait_for'"
_GONE = re.compile("not attached|not visible|context was destroyed|detached")
# All in seconds.
_QUIET = 0.4
"""A page has settled once its text and its requests have been still for this long."""
_RESTLESS = 5.0
"""One that is never still, with a clock or a long poll, is taken as it is after this."""
_PATIENCE = 2.0
"""How long a click or a scroll may take to show any effect."""
_CHALLENGE = 20.0
_SCREENS_AN_ACTION = 50


class _AbsentError(FetchError):
    """An element that the config waits for is not in the page."""


class Steps:
    def __init__(self, page: Page, traffic: Traffic, options: Browser | None) -> None:
        self._page, self._traffic, self._activity = page, traffic, traffic.activity
        self._tab = Tab(page, traffic.router)
        self._only_passing, self._options = options is None, options or Browser()
        self._settings = traffic.router.config.settings
        self._timeout, self._collect = self._settings.DOWNLOAD_TIMEOUT, query(self._options.collect)
        self._page_url = ""
        self._kept: dict[str, Any] = {}
        self._kept_size = 0
        self._unwanted: set[str] = set()
        self._most = [0, 0]
        self._growth = self._actions = self._presses = 0
        self._cut_short: Response | None = None
        """The page as it stood at `max_actions`, if there was more to load."""

    async def run(self) -> Response:
        options = self._options
        if not await self._until(lambda: self._tab.call("soon", "parsed"), self._timeout):
            raise TimeoutError
        if self._settings.CLOUDFLARE_ENABLED:
            passed = await self._until(self._unchallenged, min(self._timeout, _CHALLENGE))
            if self._only_passing or not passed:
                return await self._snapshot()
        try:
            await self._load()
            if options.click or options.scroll:
                await self._begin()
                await self._repeat(options.click, options.click_each, options.scroll, [])
        except _AbsentError:
            if is_challenge(response := await self._snapshot()):
                return response
            raise
        response = self._cut_short or await self._snapshot(self._unwanted)
        return self._flagged(response).replace(url=self._page_url)

    async def _load(self) -> None:
        """Takes the page as far as `wait_for`."""
        options = self._options
        if options.steps:
            # A form does nothing until the page's scripts have attached themselves to it.
            await self._settle(0, patient=False)
            self._page_url = self._url()
            await self._begin()
            await self._take(options.steps)
        ready = partial(self._tab.read, "soon", "has", query(options.wait_for))
        if options.wait_for:
            await self._expect(options.wait_for, ready)
        await self._settle(0, patient=not options.wait_for)
        if not (options.wait_for or options.steps) and (fault := self._activity.fault):
            raise FetchError(fault + _ADVICE)
        if options.wait_for and not await ready():
            raise FetchError(f"'{options.wait_for}' appeared, and went again")
        self._page_url = self._page_url or self._url()
        if options.steps:
            await self._observe()

    async def _begin(self) -> None:
        if not self._traffic.interacting:
            self._traffic.interacting, self._activity.fault = True, None
            await self._observe()
            self._unwanted = set(self._kept) if self._options.discard_initial else set()

    def _flagged(self, response: Response) -> Response:
        """A response that lacks some of the page says why in its flags."""
        if fault := self._traffic.interacting and self._activity.fault:
            # The last try keeps what there is.
            if (lease := self._traffic.lease) and lease.attempts < self._settings.RETRY_TIMES:
                raise FetchError(fault)
            response.flags.append(f"incomplete: {fault}")
        elif self._cut_short:
            most = self._options.max_actions
            response.flags.append(f"incomplete: more was left to load at max_actions ({most})")
        elif refusal := self._traffic.refusal:
            response.flags.append(f"incomplete: a click was not followed: {refusal}")
        return response

    async def _take(self, steps: list[Step], *, nested: bool = False) -> None:
        for step in steps:
            if self._cut_short:
                return
            if step.repeat or step.each:
                await self._repeat(step.click, step.each, False, step.steps, nested=nested)
                continue
            started = time.monotonic()
            try:
                await self._perform(step)
            except _AbsentError:
                if not step.optional:
                    raise
                continue
            if not step.wait_for:
                await self._tab.call("touch")
                await self._settle(started, patient=True)
            await self._review()

    async def _perform(self, step: Step) -> None:
        seconds = _PATIENCE if step.optional else self._timeout
        selector = step.fill or step.select or step.click or step.wait_for or ""

        async def attempt() -> bool:
            if step.press:
                await self._page.keyboard.press(step.press)
            elif step.wait_for:
                return bool(await self._tab.read("has", query(selector)))
            elif found := await self._tab.locate(selector):
                url = self._page.url if found[0].url == "about:srcdoc" else found[0].url
                return await _use(found[1], step, self._traffic.text_for(url, step.value or ""))
            return bool(step.press)

        try:
            await self._expect(selector, attempt, seconds, step.value if step.select else None)
        except Error as error:
            if self._page.is_closed():
                raise
            cause = error.message.splitlines()[0].rpartition("Error: ")[2]
            raise FetchError(f"the step at '{selector or step.press}': {cause}", "failed") from None

    async def _expect(
        self,
        selector: str,
        holds: Callable[[], Awaitable[Any]],
        seconds: float | None = None,
        option: str | None = None,
    ) -> None:
        if not await self._until(holds, seconds := seconds or self._timeout):
            what = f"'{selector}' with the option '{option}'" if option else f"'{selector}'"
            raise _AbsentError(f"{what} did not appear in {seconds:g} s")

    async def _repeat(
        self,
        click: str | None,
        each: bool,
        scroll: bool,
        inner: list[Step],
        *,
        nested: bool = False,
    ) -> None:
        """Clicks and scrolls until that brings no more. `inner` is taken in each state."""
        # A nested step runs many times, on a page that has just settled, so it waits less.
        patience = 0.0 if nested else _PATIENCE
        pressed: list[str] | None = [] if each else None
        await self._take(inner, nested=True)
        has_pressed = True
        while not self._cut_short:
            # The action beyond the limit only tells whether there was more.
            at_limit = self._actions == self._options.max_actions
            so_far = await self._snapshot(self._unwanted) if at_limit else None
            presses = self._presses
            if not await self._act(click, pressed, scroll, patience):
                return
            patience = patience if each else _PATIENCE
            had_pressed, has_pressed = has_pressed, self._presses > presses
            # What the last click, or the page itself, brings late is no further action.
            if scroll or has_pressed or not had_pressed:
                self._actions, self._cut_short = self._actions + 1, so_far
            await self._review()
            await self._take(inner, nested=True)

    async def _review(self) -> None:
        await self._observe()
        if self._unwanted:
            self._unwanted.difference_update(await self._tab.read("keys", self._collect))

    async def _act(
        self, click: str | None, pressed: list[str] | None, scroll: bool, patience: float
    ) -> bool:
        """One click or one scroll. False when neither brings any more.

        With a list in `pressed`, each button is pressed only once, and is noted there.
        """
        before, started, each = self._growth, time.monotonic(), pressed is not None

        async def grown() -> bool:
            await self._observe()
            return self._growth > before

        async def press() -> bool:
            for position, frame in enumerate(self._tab.frames()):
                here = f"{position}:"
                done = pressed and [one[len(here) :] for one in pressed if one.startswith(here)]
                if name := await self._tab.call("press", query(click), done, frame=frame):
                    if pressed is not None:
                        pressed.append(here + name)
                    self._presses += 1
                    return True
            return False

        async def pressed_or_grown() -> bool:
            return await grown() or await press()

        moved = scroll and await self._scroll()
        # A button may be away while the last press is being answered.
        clicked = click and await self._until(pressed_or_grown, patience)
        if scroll or clicked:
            if not moved and (self._collect or not each):
                await self._until(grown, _PATIENCE)
            await self._settle(started, patient=not await grown())
        return bool(await grown() or moved or (clicked and each))

    async def _scroll(self) -> bool:
        """To the present bottom, a screen at a time. True if that is still further down."""
        await self._tab.call("aim", self._collect)
        for _ in range(_SCREENS_AN_ACTION):
            idle = partial(self._idle, time.monotonic())
            further = await self._tab.call("scroll")
            await self._until(idle, _RESTLESS)
            await self._observe()
            if not further:
                return False
        return True

    async def _settle(self, started: float, *, patient: bool) -> None:
        """With `patient`, the site's answers to what the page has asked so far are awaited."""

        async def still() -> bool:
            # A look any sooner could only find that the page has not been still for long enough.
            await asyncio.sleep(_QUIET - (time.monotonic() - self._activity.changed_at))
            frames = [await self._tab.call("quiet", frame=frame) for frame in self._tab.frames()]
            quiet = min(time.monotonic() - self._activity.changed_at, *(one or 0 for one in frames))
            await asyncio.sleep(_QUIET - POLL - quiet)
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
        *sizes, found = await self._tab.read("observe", self._collect)
        known = len(self._kept)
        renamed = {old: key for key, _, _, old in found if old}
        if renamed:
            self._kept = {renamed.get(key, key): kept for key, kept in self._kept.items()}
        for key, html, place, _ in found:
            self._kept_size += len(html) - len(self._kept.get(key, [""])[0])
            self._kept[key] = html, place
        if self._kept_size > self._settings.DOWNLOAD_MAXSIZE:
            raise too_large(self._settings.DOWNLOAD_MAXSIZE)
        most = [*map(max, sizes, self._most)]
        self._growth += (
            len(self._kept) > known or bool(renamed) if self._collect else most != self._most
        )
        self._most = most

    async def _snapshot(self, unwanted: Container[str] = ()) -> Response:
        limit = self._settings.DOWNLOAD_MAXSIZE
        kept = [[key, *rest] for key, rest in self._kept.items() if key not in unwanted]
        html = await self._tab.read("snapshot", self._collect, kept, limit, self._page_url)
        # The mark outranks the ENCODING setting, which is about the bytes that the site sent.
        body = (html or "").encode("utf-8-sig" if self._settings.ENCODING else "utf-8", "replace")
        if html is None or len(body) > limit:
            raise too_large(self._settings.DOWNLOAD_MAXSIZE)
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

    async def _unchallenged(self) -> bool:
        document = self._traffic.document
        shown = not is_challenge(await self._snapshot()) and await self._tab.call("parsed")
        return bool(shown) and document is self._traffic.document

    async def _idle(self, started: float, *, own: bool = False) -> bool:
        return not self._activity.open_since(started, own=own)

    async def _until(self, holds: Callable[[], Awaitable[Any]], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not await holds():
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(POLL)
        return True


async def _use(element: ElementHandle, step: Step, text: str) -> bool:
    """Acts as a person would. False if the element was replaced or not ready, so try again."""
    moment = _PATIENCE * 1000
    try:
        if step.fill:
            await element.fill(text, timeout=moment)
        elif step.select:
            await element.select_option(text, timeout=moment, force=True)
        else:
            try:
                await element.click(timeout=moment, trial=True)
            except BrowserTimeoutError:
                # Something lies over it, such as a banner about cookies.
                await element.evaluate("(one) => void setTimeout(() => one.click())")
            else:
                await element.click(force=True, no_wait_after=True)
    except Error as error:
        if isinstance(error, BrowserTimeoutError) or _GONE.search(error.message):
            return False
        raise
    return True
