"""What a spider tells its own site, and which origins may have its credentials."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address
from urllib.parse import quote, unquote, urlsplit

import orjson

from scrapai.config.browser import Browser, typed_by
from scrapai.config.credentials import PASSWORD, is_credential, looks_random, split_cookies
from scrapai.config.login import Login
from scrapai.config.proxies import listed, proxy_place
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import first_url, url_of
from scrapai.errors import ScrapaiError
from scrapai.fetching.errors import FetchError
from scrapai.secrets import REFERENCE, Secrets, names_in
from scrapai.urls import host_of, origin_of, within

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
        browsers = [config.browser, *(rule.browser for rule in config.rules)]
        browsers += (callback.browser for callback in config.callbacks.values())
        scripted = [part for part in (config.login, *browsers) if isinstance(part, Login | Browser)]
        typed = [pair for part in scripted for pair in typed_by(part.steps)]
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
        self._cookies = split_cookies(self.secrets.fill(given.get("Cookie", "")))
        self._cookies |= {name: self.secrets.fill(text) for name, text in settings.COOKIES.items()}
        self._public_headers = self._without_credentials(self._headers)
        self._public_cookies = self._without_credentials(self._cookies)
        self.are_none = not (self._headers or self._cookies or self.secrets.values or config.login)
        self.proxies = [proxy for text in listed(settings.PROXY) for proxy in self._proxies(text)]

        urls = [*map(url_of, config.start_urls)]
        urls += filter(None, (config.login.url, config.login.check_url) if config.login else ())
        self._origins = _trusted_origins({origin_of(first_url(url)) for url in urls}, self.domains)

        # A link that a page holds can name a secret, so those that no link needs are withheld.
        fields = config.login.fields.items() if config.login else ()
        passwords = [(k, v) for k, v in fields if PASSWORD.search(k) or not _USERNAME.search(k)]
        passwords += typed
        for_proxy = [("proxy", text) for text in listed(settings.PROXY)]
        self._withheld = {
            logging_in: frozenset(self.secrets.values).difference(
                *(names_in(text) for label, text in uses if (label, text) not in disallowed)
            )
            for logging_in, disallowed in ((True, for_proxy), (False, [*for_proxy, *passwords]))
        }

    def trusts(self, url: str, *, logging_in: bool = False) -> bool:
        """Whether a URL may have credentials. A login form may also lead to a subdomain."""
        if not self._on_site(url):
            return False
        origin = origin_of(url)
        return origin in self._origins or (logging_in and not re.search(r":\d+$", origin))

    def headers(self, url: str) -> dict[str, str]:
        if self.trusts(url):
            return self._headers
        return self._public_headers if self._on_site(url) else {}

    def cookies(self, url: str) -> dict[str, str]:
        if self.trusts(url):
            return self._cookies
        return self._public_cookies if self._on_site(url) else {}

    def browser_cookies(self) -> Iterator[tuple[str, str, str, bool]]:
        """Gives each cookie's domain, name and value, and whether it is a credential."""
        for name, text in self._cookies.items():
            if name in self._public_cookies:
                yield from ((_with_subdomains(one), name, text, False) for one in self.domains)
            else:
                yield from ((host, name, text, True) for host in self._trusted_hosts)

    def browser_would_leak(self, url: str) -> bool:
        """A browser sends a host's cookies to all of its ports."""
        at_stake = len(self._public_cookies) < len(self._cookies) and self._on_site(url)
        return at_stake and host_of(url) in self._trusted_hosts and not self.trusts(url)

    def fill_input(self, url: str, text: str) -> str:
        """Gives the text for a step to type into the page at this URL."""
        if names_in(text) and not self.trusts(url, logging_in=True):
            place = origin_of(url) if url.startswith("http") else "a page without an address"
            raise FetchError(f"a step would type a secret into {place}", "failed")
        return self.secrets.fill(text, withheld=self._withheld[True])

    def fill_url(self, url: str, *, logging_in: bool = False) -> str:
        return self._fill(url, url, _for_url, logging_in)

    def fill_body(self, url: str, body: bytes, kind: bytes, *, logging_in: bool = False) -> bytes:
        encode = _for_json if b"json" in kind else _for_url
        return self._fill(url, body.decode(), encode, logging_in).encode()

    def _fill(self, url: str, text: str, encode: Callable[[str], str], logging_in: bool) -> str:
        withheld, trusted = self._withheld[logging_in], self.trusts(url, logging_in=logging_in)
        return self.secrets.fill(text, encode, withheld) if trusted else text

    def _on_site(self, url: str) -> bool:
        """A site that the config reaches by TLS alone is told nothing in the clear."""
        secure_enough = url.startswith("https://" if self.tls_only else ("http://", "https://"))
        return secure_enough and within(host_of(url), self.domains)

    @cached_property
    def _trusted_hosts(self) -> set[str]:
        return {host_of(f"{origin}/") for origin in self._origins if self._on_site(f"{origin}/")}

    def _without_credentials(self, given: dict[str, str]) -> dict[str, str]:
        secrets = self.secrets.values.values()
        return {
            name: text
            for name, text in given.items()
            if not any(secret in text or (text and text in secret) for secret in secrets)
            and not (is_credential(name, text) or looks_random(text))
        }

    def _proxies(self, written: str) -> list[Proxy]:
        if REFERENCE.fullmatch(written):
            # One secret may hold a whole list.
            return [*map(_proxy, re.split(r"[ ,]+(?=\w+://)", self.secrets.fill(written)))]
        # A reference before the `@` is a name or a password, unless it holds both.
        start, at, place = written.rpartition("@")
        both = ":" not in start.partition("://")[2]
        start = self.secrets.fill(start, lambda value: quote(value, ":" if both else ""))
        return [_proxy(start + at + self.secrets.fill(place))]


def _proxy(url: str) -> Proxy:
    url = url if "://" in url else f"http://{url}"
    try:
        host, port = proxy_place(url)
    except ValueError as error:
        raise ScrapaiError(f"PROXY, with its secrets filled in, is {error}") from None
    parts = urlsplit(url)
    user, password = (unquote(part or "") for part in (parts.username, parts.password))
    return Proxy(parts.scheme, host, port, user, password)


def _trusted_origins(named: set[str], domains: frozenset[str]) -> set[str]:
    """The origins of the config's URLs, and the other allowed domains at their default ports.

    A site's redirects to HTTPS, and to or from `www.`, stay among these.
    """
    hosts = {host_of(f"{origin}/") for origin in named}
    usual = {host_of(f"{origin}/") for origin in named if not re.search(r":\d+$", origin)}
    return named | {
        f"{scheme}://{www}{f'[{host}]' if ':' in host else host.removeprefix('www.')}"
        for host in usual | (domains - hosts)
        for scheme in ("http", "https")
        for www in (("", "www.") if _with_subdomains(host) != host else ("",))
    }


def _with_subdomains(domain: str) -> str:
    try:
        ip_address(domain)
    except ValueError:
        return f".{domain}" if "." in domain else domain
    return domain


def _for_url(value: str) -> str:
    return quote(value, safe="")


def _for_json(value: str) -> str:
    return orjson.dumps(value)[1:-1].decode()
