"""The `PROXY` setting: one proxy's URL, or a list of them."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, ValidationInfo

from scrapai.config.base import STORED
from scrapai.config.credentials import literal, with_references
from scrapai.secrets import REFERENCE, names_in

_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
_MOST_PROXIES = 1000


def listed(proxies: str | list[str] | None) -> list[str]:
    return [proxies] if isinstance(proxies, str) else proxies or []


def proxy_place(url: str) -> tuple[str, int]:
    """A proxy's host and port. The error does not repeat the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname and parts.path in ("", "/"):
            return parts.hostname, parts.port or _PORTS[parts.scheme]
        raise ValueError
    except ValueError:
        raise ValueError(
            "not a proxy URL; write http://, https:// or socks5://, then [USER:PASSWORD@]HOST:PORT"
        ) from None


def _check_proxy(text: str) -> str:
    text = with_references(text.strip())
    if REFERENCE.fullmatch(text):
        return text
    text = text if "://" in text else f"http://{text}"
    user, colon, password = text.partition("://")[2].rpartition("@")[0].partition(":")
    if (credential := password if colon and password else user) and not names_in(credential):
        raise ValueError(literal("a proxy's credential", "PROXY_PASSWORD"))
    proxy_place(REFERENCE.sub("1", text))
    return text


def _check_proxies(written: Any, info: ValidationInfo) -> Any:
    if info.context is STORED:
        # A stored spider must open whatever its proxy. A crawl checks that as it begins.
        return written
    # Checked before the type is, so that an error names one form, not both.
    texts = listed(written)
    if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
        raise ValueError("must be a proxy's URL, or a list of them")
    if not 0 < len(texts) <= _MOST_PROXIES:
        raise ValueError(f"must list between 1 and {_MOST_PROXIES:,} proxies")
    if not all(text.isprintable() for text in texts):
        raise ValueError("a proxy's URL holds a control character")
    return _check_proxy(written) if isinstance(written, str) else [*map(_check_proxy, texts)]


Proxy = Annotated[str | list[str], BeforeValidator(_check_proxies)]
