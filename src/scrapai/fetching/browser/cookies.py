"""Keeping the browser's cookies and the plain requests' the same."""

import asyncio

from playwright.async_api import BrowserContext, Error

from scrapai.fetching.cookies import Jar, Key, Value
from scrapai.fetching.credentials import Credentials


class SharedCookies:
    """Each side passes on only what it has changed, so neither undoes the other's work."""

    def __init__(self, context: BrowserContext, jar: Jar, credentials: Credentials) -> None:
        self._jar, self._turn = jar, asyncio.Lock()
        self._context = context
        self._agreed: dict[Key, Value] = {}
        self._given = {
            # Scripts, a third party's among them, cannot read one that is a credential.
            Key(domain, "/", name): Value(
                text, credentials.tls_only or name.startswith(("__Secure-", "__Host-")), hidden
            )
            for domain, name, text, hidden in credentials.browser_cookies()
        }

    async def push(self) -> None:
        context = self._context
        async with self._turn:
            wanted = self._jar.contents()
            names = {key.name for key in wanted}
            wanted |= {key: value for key, value in self._given.items() if key.name not in names}
            for key in self._agreed.keys() - wanted.keys():
                await context.clear_cookies(name=key.name, domain=key.domain, path=key.path)
            for key, value in wanted.items() - self._agreed.items():
                await _add(context, key, value)
            self._agreed = wanted

    async def pull(self) -> None:
        async with self._turn:
            theirs = {
                Key(c["domain"], c["path"], c["name"]): Value(
                    c["value"], c["secure"], c["httpOnly"]
                )
                for c in await self._context.cookies()
            }
            for key in theirs.keys() | self._agreed.keys():
                if theirs.get(key) != self._agreed.get(key):
                    self._jar.put(key, theirs.get(key))
            self._agreed = theirs


async def _add(context: BrowserContext, key: Key, value: Value) -> None:
    try:
        await context.add_cookies(
            [
                {
                    "domain": key.domain,
                    "path": key.path,
                    "name": key.name,
                    "value": value.text,
                    "secure": value.secure,
                    "httpOnly": value.http_only,
                }
            ]
        )
    except Error as error:
        # A cookie that no browser would have taken from the site.
        if "Invalid cookie" not in error.message:
            raise
