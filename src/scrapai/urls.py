"""URLs as a browser reads them."""

import re
from collections.abc import Iterable
from fnmatch import translate
from functools import cache, lru_cache
from itertools import filterfalse
from urllib.parse import quote, unquote

from ada_url import join_url, normalize_url

from scrapai.regexes import lazy_regex

_PARTS = lazy_regex(r"(https?://)(?:[^/@]*@)?((\[[^\]]*\]|[^/:]*)(?::(\d+))?)/")
_ESCAPE = lazy_regex(r"%[0-9A-Fa-f]{2}")
_UNRESERVED = lazy_regex(r"[A-Za-z0-9._~-]")
_QUERY = lazy_regex(r"^([^?#]*\?)([^#]*)")
# The Python codecs for those of the browsers' encodings that go by another name, or are wider.
_CODECS = {"shift_jis": "cp932", "euc-kr": "cp949", "big5": "cp950", "windows-874": "cp874"}
_CODECS |= {"iso-8859-8-i": "iso-8859-8", "x-mac-cyrillic": "mac-cyrillic"}
_CODECS |= dict.fromkeys(("utf-16le", "utf-16be", "x-user-defined", "replacement"), "utf-8")

PAGE_WORDS = "page|seite|pagina"
"""The words for a page in a listing's URL, as a regex."""
PAGE_LABELS = f"{PAGE_WORDS}|p"
"""With `p`, which may as well stand before a product's number."""
PAGING_KEY = lazy_regex(rf"{PAGE_LABELS}|page\w*|pg|pn|offset|start|skip", re.IGNORECASE)
# Item keys depend on this one, so it must not grow with the lists above.
_FIRST_PAGE = lazy_regex(r"[?&](?:p|page|paged|pg)=1$|(?<=/)page/1/?$")
SCRIPT_NAME = lazy_regex(r"\.(?:php\d?|aspx?|jsp|cgi|pl|cfm)$")
"""Ends the name of a page that only its query tells from others. Item keys depend on it."""

# detrack keeps the list of trackers, and is pinned because item keys depend on it. It is meant for
# sharing links, so it also has names that on some sites say which page is wanted.
_AMBIGUOUS = lazy_regex(
    r".{1,3}|(?:campaign|ad_group|pin|session|view|visit|visitor)_id|(?:redirect|return)_to|sms_.*"
    r"|context|next|continue|cache|rand|random|timestamp|source|origin|social|email|recipient"
    r"|newsletter|mailid|mbid|cvid|ucid|taid|icid|picid|btag|ftag|janet|link_source|fb_comment_id"
)
_MORE_TRACKERS = lazy_regex(
    r"utm_\w+|srsltid|_ga|_gac|_gl|_ke|_kx|igsh|mibextid|spm|pk_kwd"
    r"|_pos|_sid|_ss|_psq|_fid|pr_(?:prod_strat|rec_id|rec_pid|ref_pid|seq)"
)
_SESSION = (
    r"jsessionid|phpsessid|aspsessionid[a-z]*|asp\.net_sessionid|cgisessid|oscsid|xtcsid|modsid"
    r"|zenid|force_sid|cfid|cftoken|bv_sessionid"
)
_SESSION_KEY = lazy_regex(_SESSION, re.IGNORECASE)
_LONG_TOKEN = r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16,}"
_MAYBE_SESSION = lazy_regex(rf"(?:s|sid|sess(?:ion)?(?:_?id)?)={_LONG_TOKEN}", re.IGNORECASE)
_PATH_SESSION = lazy_regex(
    rf";(?:{_SESSION})=[^/;]*|;(?:sid|sess(?:ion)?_?id)={_LONG_TOKEN}"
    rf"|/\((?:[A-Z]\([\w-]+\))+\)(?=/)|/(?:{_SESSION})[/=]{_LONG_TOKEN}",
    re.IGNORECASE,
)
_NAMES_A_PAGE = lazy_regex(r"\d|\w-\w")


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


def escape(text: str, encoding: str | None) -> str:
    """Percent-encode a value for a query, as a browser does on a page in that encoding."""
    codec = _CODECS.get((encoding or "").lower(), encoding)
    return quote(text, "", codec, "xmlcharrefreplace")


def _encode(query: str, encoding: str) -> str:
    return re.sub(r"[^\0-~]+", lambda found: escape(found[0], encoding), query)


@lru_cache(maxsize=512)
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


def folder_of(url: str) -> str:
    """The URL up to the last slash of its path."""
    return url.partition("?")[0].rpartition("/")[0] + "/"


def segments_and_pairs(url: str) -> tuple[list[str], list[str]]:
    """The segments of the path and the `name=value` pairs of the query, as they are written."""
    path, _, query = url.partition("?")
    return [*filter(None, path.split("/")[3:])], [*filter(None, query.split("&"))]


def within(host: str, domains: frozenset[str]) -> bool:
    """Whether it is one of the domains, or under one."""
    while host not in domains:
        _, dot, host = host.partition(".")
        if not dot:
            return False
    return True


def canonical(url: str, ignored: re.Pattern[str] | None = None) -> str:
    """One spelling for the URLs that mean one page. For comparing, never for fetching.

    Session ids, tracking parameters and the `ignored` parameters are left out. Item keys are made
    from the result, so a change here needs a migration.
    """
    if "%" in url:
        url = _ESCAPE.sub(_plain_escape, url)
    path, _, query = url.partition("?")
    if ";" in path or "(" in path or "id" in path.lower():
        path = _PATH_SESSION.sub("", path)
    if not query:
        return path
    pairs = [p for p in query.split("&") if p and not _is_noise(p.partition("=")[0], ignored)]
    rest = [pair for pair in pairs if not _MAYBE_SESSION.fullmatch(pair)]
    if len(rest) < len(pairs) and _names_a_page(path, rest):
        pairs = rest
    # By name alone: the order of one name's values can matter.
    pairs.sort(key=lambda pair: pair.partition("=")[0])
    return f"{path}?{'&'.join(pairs)}" if pairs else path


def without_page_one(url: str) -> str:
    """A listing's first page often has a second address, with its number. This gives the first."""
    return _FIRST_PAGE.sub("", url)


def ignoring(names: Iterable[str]) -> re.Pattern[str] | None:
    """Compile `IGNORE_PARAMS` for `canonical`. Brackets are literal, as in `filter[size]`."""
    patterns = [translate(name.replace("[", "[[]")) for name in names]
    return re.compile("|".join(patterns), re.IGNORECASE) if patterns else None


@lru_cache(maxsize=4096)
def _is_noise(name: str, ignored: re.Pattern[str] | None) -> bool:
    name = name.lower()
    if name in _trackers() or _MORE_TRACKERS.fullmatch(name) or _SESSION_KEY.fullmatch(name):
        return True
    return bool(ignored and ignored.match(unquote(name)))


@cache
def _trackers() -> frozenset[str]:
    from detrack import DEFAULT_PATTERNS

    return frozenset(filterfalse(_AMBIGUOUS.fullmatch, map(str.lower, DEFAULT_PATTERNS)))


def _names_a_page(path: str, pairs: list[str]) -> bool:
    """Whether a URL says which page it means. If it does not, its `sid` may be the story's id."""
    name = path.split("/", 3)[3].rstrip("/").rpartition("/")[2]
    if _NAMES_A_PAGE.search(name) and not SCRIPT_NAME.search(name):
        return True
    numbers = (key for key, _, value in (pair.partition("=") for pair in pairs) if value.isdigit())
    return any(key.lower().endswith("id") or key in ("t", "f", "p", "u") for key in numbers)


def _plain_escape(match: re.Match[str]) -> str:
    character = unquote(match[0])
    return character if _UNRESERVED.fullmatch(character) else match[0].upper()
