"""A crawl's cookies, kept and sent by the rules of RFC 6265.

Neither Scrapy's middleware nor the standard library's jar is used. The first downloads the public
suffix list, past the address guard, and the second follows older rules than browsers do.
"""

import calendar
import math
import re
import time
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from scrapy import Request
from scrapy.http import Response

from scrapai.regexes import lazy_regex
from scrapai.urls import host_of

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_LONGEST_COOKIE = 4096
_MOST_DOMAINS = 3000
# For each domain. Chromium keeps 180 cookies, and the standard asks for at least 50.
_MOST_COOKIES, _FEWEST_COOKIES = 180, 50
_MOST_BYTES = 7000
"""Many servers refuse a header of more than 8 KB."""
_NEVER_EVICTED = 20
"""A site's first cookies hold its session, and its later ones what has been viewed."""
_CONTROL = lazy_regex(r"[\x00-\x08\x0a-\x1f\x7f]")
_ADDRESS = lazy_regex(r"[\d.]+|.*:.*")
_DATE_TOKEN = lazy_regex(r"[0-9:A-Za-z]+")
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_DATE_PARTS = {
    "time": lazy_regex(r"(\d\d?):(\d\d?):(\d\d?)(?!\d)"),
    "day": lazy_regex(r"\d\d?(?!\d)"),
    "month": lazy_regex("|".join(_MONTHS)),
    "year": lazy_regex(r"\d{2,4}(?!\d)"),
}


class Key(NamedTuple):
    domain: str
    """With a leading dot, it takes in subdomains."""
    path: str
    name: str


class Value(NamedTuple):
    text: str
    secure: bool
    http_only: bool


class Jar:
    def __init__(self) -> None:
        # Each cookie with its expiry, oldest first, under its domain without a leading dot.
        self._domains: dict[str, dict[Key, tuple[Value, float]]] = {}

    def attach(self, request: Request) -> None:
        url, now = request.url, time.time()
        host, path, secure = host_of(url), _path_of(url), url.startswith("https:")
        labels = host.split(".")
        found = [
            (key, value)
            for start in reversed(range(len(labels)))
            for key, (value, expires) in self._domains.get(".".join(labels[start:]), {}).items()
            if (key.domain == host or key.domain[0] == ".")
            and (path == key.path or path.startswith(key.path.removesuffix("/") + "/"))
            and (secure or not value.secure)
            and expires > now
        ]
        found.sort(key=lambda cookie: -len(cookie[0].path))
        request.headers.pop("Cookie", None)
        if found:
            pairs = (f"{key.name}={value.text}" if key.name else value.text for key, value in found)
            request.headers["Cookie"] = "; ".join(pairs)

    def receive(self, request: Request, response: Response) -> None:
        for header in response.headers.getlist("Set-Cookie"):
            if cookie := _parse(header.decode(errors="replace"), request.url):
                self.put(*cookie)

    def contents(self) -> dict[Key, Value]:
        """Lists the cookies that have not expired."""
        now = time.time()
        stored = (pair for cookies in self._domains.values() for pair in cookies.items())
        return {key: value for key, (value, expires) in stored if expires > now}

    def put(self, key: Key, value: Value | None, expires: float = math.inf) -> None:
        """None removes the cookie, and so does an expiry in the past."""
        cookies, now = self._domains.setdefault(key.domain.lstrip("."), {}), time.time()
        if value is None or expires <= now:
            cookies.pop(key, None)
        else:
            cookies[key] = value, expires
        if len(cookies) > _FEWEST_COOKIES:
            for expired in [old for old, (_, until) in cookies.items() if until <= now]:
                del cookies[expired]
            sizes = {old: len(old.name) + len(kept.text) + 3 for old, (kept, _) in cookies.items()}
            size = sum(sizes.values())
            for old in [*cookies][_NEVER_EVICTED:]:
                if len(cookies) <= (_MOST_COOKIES if size <= _MOST_BYTES else _FEWEST_COOKIES):
                    break
                size -= sizes[old]
                del cookies[old]
        if len(self._domains) > _MOST_DOMAINS:
            del self._domains[[*self._domains][_NEVER_EVICTED]]


def _parse(header: str, url: str) -> tuple[Key, Value, float] | None:
    """Reads a Set-Cookie header (sections 5.2 and 5.3). An invalid attribute is passed over."""
    pair, *attributes = header.split(";")
    name, equals, text = (part.strip(" \t") for part in pair.partition("="))
    if not equals:
        name, text = "", name
    if _CONTROL.search(header) or not 0 < len(name) + len(text) <= _LONGEST_COOKIE:
        return None
    host, folder = host_of(url), _path_of(url).rpartition("/")[0] or "/"
    domain, path, flags = "", folder, set()
    expires, by_age = math.inf, None
    for attribute in attributes:
        label, _, given = (part.strip(" \t") for part in attribute.partition("="))
        flags.add(label := label.lower())
        if label == "domain" and given:
            domain = given.removeprefix(".").lower()
        elif label == "path":
            path = given if given.startswith("/") else folder
        elif label == "expires" and (moment := _parse_date(given)) is not None:
            expires = moment
        elif label == "max-age" and re.fullmatch(r"-?[0-9]+", given):
            by_age = time.time() + float(given)

    if domain and (_ADDRESS.fullmatch(host) or _public_suffixes().is_public(domain)):
        # An address has no subdomains, and no site speaks for all of `co.uk`.
        if domain != host:
            return None
        domain = ""
    if domain and not f".{host}".endswith(f".{domain}"):
        return None
    secure, prefix = "secure" in flags, name.lower().partition("-")[0] if "-" in name else ""
    if prefix in ("__secure", "__host") and not secure:
        return None
    if prefix == "__host" and (domain or path != "/"):
        return None
    key = Key(f".{domain}" if domain else host, path, name)
    return key, Value(text, secure, "httponly" in flags), expires if by_age is None else by_age


def _parse_date(text: str) -> float | None:
    """Section 5.1.1: each token is the first part, of those still missing, that it can be."""
    found: dict[str, re.Match[str]] = {}
    for token in _DATE_TOKEN.findall(text.lower()):
        for part, pattern in _DATE_PARTS.items():
            if part not in found and (match := pattern.match(token)):
                found[part] = match
                break
    if len(found) < len(_DATE_PARTS):
        return None
    year, month, day = int(found["year"][0]), _MONTHS.index(found["month"][0]) + 1, found["day"][0]
    year += 2000 if year < 70 else 1900 if year < 100 else 0
    hour, minute, second = map(int, found["time"].groups())
    exists = year > 1600 and 1 <= int(day) <= calendar.monthrange(year, month)[1]
    if not exists or hour > 23 or minute > 59 or second > 59:
        return None
    return calendar.timegm((year, month, int(day), hour, minute, second))


def _path_of(url: str) -> str:
    return "/" + url.partition("#")[0].partition("?")[0].split("/", 3)[3]


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
