"""A crawl's cookies, in the standard library's jar.

Scrapy's middleware is not used: it downloads the public suffix list, past the address guard.
"""

from functools import cache
from http.cookiejar import Cookie, CookieJar, DefaultCookiePolicy
from typing import Any, NamedTuple, cast

from publicsuffixlist import PublicSuffixList
from scrapy import Request
from scrapy.http import Response
from scrapy.http.cookies import WrappedRequest, WrappedResponse


class Key(NamedTuple):
    domain: str
    """With a leading dot, it takes in subdomains."""
    path: str
    name: str


class Value(NamedTuple):
    text: str
    secure: bool
    http_only: bool


_suffixes = cache(PublicSuffixList)


class _Policy(DefaultCookiePolicy):
    def set_ok(self, cookie: Cookie, request: Any) -> bool:
        """No site may set a cookie for all of a public suffix, such as `co.uk`."""
        domain = cookie.domain.lstrip(".")
        public = cookie.domain_specified and "." in domain and _suffixes().is_public(domain)
        return not public and super().set_ok(cookie, request)


class Jar:
    def __init__(self) -> None:
        self._jar = CookieJar(_Policy())

    def attach(self, request: Request) -> None:
        request.headers.pop("Cookie", None)
        self._jar.add_cookie_header(cast("Any", WrappedRequest(request)))

    def receive(self, request: Request, response: Response) -> None:
        wrapped: Any = WrappedResponse(response), WrappedRequest(request)
        self._jar.extract_cookies(*wrapped)

    def contents(self) -> dict[Key, Value]:
        """As a browser would list them."""
        self._jar.clear_expired_cookies()
        return {
            _key(cookie): Value(
                cookie.value or "",
                cookie.secure,
                any(map(cookie.has_nonstandard_attr, ("HttpOnly", "httponly", "Httponly"))),
            )
            for cookie in self._jar
        }

    def put(self, key: Key, value: Value | None) -> None:
        """None removes it."""
        for old in [cookie for cookie in self._jar if _key(cookie) == key]:
            self._jar.clear(old.domain, old.path, old.name)
        if value:
            wide = key.domain.startswith(".")
            cookie = Cookie(
                version=0,
                name=key.name,
                value=value.text,
                port=None,
                port_specified=False,
                domain=key.domain if "." in key.domain else f"{key.domain}.local",
                domain_specified=wide,
                domain_initial_dot=wide,
                path=key.path,
                path_specified=True,
                secure=value.secure,
                expires=None,
                discard=True,
                comment=None,
                comment_url=None,
                rest={"HttpOnly": ""} if value.http_only else {},
            )
            self._jar.set_cookie(cookie)


def _key(cookie: Cookie) -> Key:
    # The jar adds `.local` to a host without dots.
    bare = cookie.domain.removesuffix(".local")
    return Key(cookie.domain if "." in bare else bare, cookie.path, cookie.name)
