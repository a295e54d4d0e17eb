"""URLs as a browser reads them."""

import re
from urllib.parse import quote, unquote

from ada_url import join_url, normalize_url

_PARTS = re.compile(r"(https?://)(?:[^/@]*@)?((\[[^\]]*\]|[^/:]*)(?::(\d+))?)/")
_ESCAPE = re.compile(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = re.compile(r"[A-Za-z0-9._~-]")
_QUERY = re.compile(r"^([^?#]*\?)([^#]*)")
# The Python codecs for those of the browsers' encodings that go by another name, or are wider.
_CODECS = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950", "windows-874": "cp874"}
_CODECS |= {"iso-8859-8-i": "iso-8859-8", "x-mac-cyrillic": "mac-cyrillic"}
_CODECS |= dict.fromkeys(("utf-16le", "utf-16be", "x-user-defined", "replacement"), "utf-8")
_TRACKING = re.compile(r"(?:utm_\w+|fbclid|gclid|msclkid)(?:=|$)")


def resolve(
    reference: str, base: str | None = None, *, routes: bool = False, encoding: str | None = None
) -> str | None:
    """An absolute HTTP(S) URL without its fragment, or None.

    With `routes`, a fragment that a single-page application reads as a path is kept.
    `encoding` is the page's: browsers write a query in it, and old sites count on that.
    """
    if encoding and not reference.isascii():
        reference = _QUERY.sub(lambda m: m[1] + _encode(m[2], encoding), reference)
    try:
        url = join_url(base, reference) if base else normalize_url(reference)
    except ValueError:
        return None
    if not url.startswith(("http://", "https://")):
        return None
    plain, _, fragment = url.partition("#")
    return url if routes and fragment.startswith(("/", "!")) else plain


def _encode(query: str, encoding: str) -> str:
    codec = _CODECS.get(encoding.lower(), encoding)
    return re.sub(r"[^\0-~]+", lambda m: quote(m[0], "", codec, "xmlcharrefreplace"), query)


def _parts(url: str) -> re.Match[str]:
    if match := _PARTS.match(url):
        return match
    raise ValueError(f"not a resolved URL: {url}")


def host_of(url: str) -> str:
    return _parts(url)[3].strip("[]")


def port_of(url: str) -> int:
    parts = _parts(url)
    return int(parts[4] or (443 if parts[1] == "https://" else 80))


def origin_of(url: str) -> str:
    parts = _parts(url)
    return parts[1] + parts[2]


def within(host: str, domains: frozenset[str]) -> bool:
    """Whether it is one of the domains, or under one."""
    while host not in domains:
        _, dot, host = host.partition(".")
        if not dot:
            return False
    return True


def canonical(url: str) -> str:
    """One spelling for the URLs that mean one page. For comparing, never for fetching."""
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    if "?" not in url:
        return url
    path, _, query = url.partition("?")
    pairs = [pair for pair in query.split("&") if pair and not _TRACKING.match(pair)]
    # By name alone: the order of one name's values can matter.
    pairs.sort(key=lambda pair: pair.partition("=")[0])
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def _plain_escape(match: re.Match[str]) -> str:
    character = unquote(match[0])
    return character if _UNRESERVED.fullmatch(character) else match[0].upper()
