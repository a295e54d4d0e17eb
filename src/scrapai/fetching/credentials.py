"""What a spider tells its own site, and no other."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import quote, unquote, urlsplit

import orjson

from scrapai.config.credentials import PASSWORD, proxy_place, split_cookies
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import url_of
from scrapai.errors import ScrapaiError
from scrapai.secrets import REFERENCE, Secrets, names_in
from scrapai.urls import host_of, within

# The client that sends a request knows which encodings it reads, and how it keeps connections.
_SET_ELSEWHERE = ("accept-encoding", "connection", "cookie", "user-agent")
_USERNAME = re.compile(r"user|login|name|mail|account", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Proxy:
    scheme: str
    host: str
    port: int
    user: str = field(repr=False)
    password: str = field(repr=False)


class Credentials:
    def __init__(self, config: SpiderConfig) -> None:
        settings, uses = config.settings, [*config.secret_uses()]
        self.secrets = Secrets(uses)
        self.domains = frozenset(config.allowed_domains)
        self.tls_only = all(url_of(s).lower().startswith("https:") for s in config.start_urls)
        given = {name.title(): text for name, text in settings.DEFAULT_REQUEST_HEADERS.items()}
        self._headers = {
            name: self.secrets.fill(text)
            for name, text in given.items()
            if name.lower() not in _SET_ELSEWHERE
        }
        self.cookies = split_cookies(self.secrets.fill(given.get("Cookie", "")))
        self.cookies |= {name: self.secrets.fill(text) for name, text in settings.COOKIES.items()}
        self.proxy = self._proxy(settings.PROXY) if settings.PROXY else None

        # A link that a page holds can name a secret, so those that no link needs are withheld.
        fields = config.login.fields.items() if config.login else ()
        passwords = [(k, v) for k, v in fields if PASSWORD.search(k) or not _USERNAME.search(k)]
        for_proxy = [("proxy", settings.PROXY)]
        self._withheld = {
            logging_in: frozenset(self.secrets.values).difference(
                *(names_in(text) for label, text in uses if (label, text) not in disallowed)
            )
            for logging_in, disallowed in ((True, for_proxy), (False, [*for_proxy, *passwords]))
        }

    def trusts(self, url: str) -> bool:
        """A site that the config reaches by TLS alone is told nothing in the clear."""
        secure_enough = url.startswith("https://" if self.tls_only else ("http://", "https://"))
        return secure_enough and within(host_of(url), self.domains)

    def headers(self, url: str) -> dict[str, str]:
        return self._headers if self.trusts(url) else {}

    def fill_url(self, url: str, *, logging_in: bool = False) -> str:
        return self._fill(url, url, _for_url, logging_in)

    def fill_body(self, url: str, body: bytes, kind: bytes, *, logging_in: bool = False) -> bytes:
        encode = _for_json if b"json" in kind else _for_url
        return self._fill(url, body.decode(), encode, logging_in).encode()

    def _fill(self, url: str, text: str, encode: Callable[[str], str], logging_in: bool) -> str:
        withheld = self._withheld[logging_in]
        return self.secrets.fill(text, encode, withheld) if self.trusts(url) else text

    def _proxy(self, written: str) -> Proxy:
        if REFERENCE.fullmatch(written):
            url = self.secrets.fill(written)
        else:
            # A reference before the `@` is a name or a password, unless it holds both.
            start, at, place = written.rpartition("@")
            both = ":" not in start.partition("://")[2]
            start = self.secrets.fill(start, lambda value: quote(value, ":" if both else ""))
            url = start + at + self.secrets.fill(place)
        url = url if "://" in url else f"http://{url}"
        try:
            host, port = proxy_place(url)
        except ValueError as error:
            raise ScrapaiError(f"PROXY, with its secrets filled in, is {error}") from None
        parts = urlsplit(url)
        user, password = (unquote(part or "") for part in (parts.username, parts.password))
        return Proxy(parts.scheme, host, port, user, password)


def _for_url(value: str) -> str:
    return quote(value, safe="")


def _for_json(value: str) -> str:
    return orjson.dumps(value)[1:-1].decode()
