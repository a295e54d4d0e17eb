"""Why a request failed, and whether to try it again."""

import random
import re
import time
from datetime import UTC
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from scrapai.addresses import AddressRefusedError, UnknownHostError
from scrapai.config.settings import Settings
from scrapai.errors import ScrapaiError
from scrapai.records import Verdict
from scrapai.urls import host_of, port_of

CUT_OFF = "the body was cut off or badly compressed"
LOST = "the connection was lost"
CRASHED = "the browser closed or crashed"
PROXY_REFUSED = "the proxy refused the credentials in PROXY"
_UNKNOWN_TO_CHROMIUM = (
    "certificate of {host} not trusted: its chain is incomplete, or ends at an unknown authority. "
    "Add the missing certificate to Chromium's store (see Certificates in docs/access.md)"
)
# How wreq, Chromium, python-socks and the socket layer word each cause.
_CAUSES: list[tuple[str, str, Verdict]] = [
    ("ERR_CERT_AUTHORITY_INVALID", _UNKNOWN_TO_CHROMIUM, "failed"),
    ("CERTIFICATE_VERIFY_FAILED|ERR_CERT_", "certificate of {host} not trusted", "failed"),
    ("SSL routines|ERR_SSL_|SSLError", "TLS handshake with {host} failed", "retry"),
    ("^407|authentication (?:fail|method)", PROXY_REFUSED, "failed"),
    ("ConnectionRefused", "cannot connect to {place}: connection refused", "retry"),
    ("tcp connect error", "cannot connect to {place}: no route", "retry"),
    ("^is_(?:decode|body)|ERR_CONTENT_|ERR_INCOMPLETE_", CUT_OFF, "retry"),
    (r"Error\(Parse|ERR_INVALID_HTTP", "the answer is not valid HTTP", "retry"),
    ("^is_builder", "the URL or a header cannot be sent", "failed"),
]
_LONGEST_BACKOFF = 60.0
_LONGEST_RETRY_AFTER = 24 * 3600.0


class FetchError(ScrapaiError):
    """No usable response. Its text names no URL, so that equal causes are counted together."""

    def __init__(self, reason: str, verdict: Verdict = "retry") -> None:
        super().__init__(reason)
        self.verdict: Verdict = verdict


class NoResponseError(FetchError):
    """The connection gave no response. A proxy, if there is one, may be at fault."""


class ProxyDownError(FetchError):
    """The proxy cannot be reached or refuses its credentials, so nothing was sent."""


class HaltError(ScrapaiError):
    """No page can be fetched until the user mends this, so the run stops where it is."""


def no_answer(settings: Settings) -> FetchError:
    return NoResponseError(f"no answer in {settings.DOWNLOAD_TIMEOUT:g} s")


def too_large(limit: int, setting: str = "DOWNLOAD_MAXSIZE") -> FetchError:
    return FetchError(f"larger than {setting} ({limit:,} bytes)", "failed")


def not_a_page(content_type: str) -> FetchError:
    return FetchError(f"not a page ({content_type.partition(';')[0].strip()[:60]})", "skipped")


def explain(message: str, target: str) -> FetchError | None:
    """Puts a library's error into our words. `target` is a URL, or a name for what was called."""
    host = place = target
    if "://" in target:
        host, place = host_of(target), f"{host_of(target)}:{port_of(target)}"
    # The URL is the site's text, and must not be mistaken for a cause.
    message = re.sub(r"https?://\S+", "", message)
    for pattern, reason, verdict in _CAUSES:
        if re.search(pattern, message):
            kind = NoResponseError if verdict == "retry" else FetchError
            return kind(reason.format(host=host, place=place), verdict)
    return None


def judge_error(error: BaseException) -> tuple[Verdict, str]:
    if isinstance(error, FetchError):
        return error.verdict, str(error)
    if isinstance(error, AddressRefusedError):
        return "failed", str(error)
    if isinstance(error, UnknownHostError):
        return "retry", str(error)
    return "retry", f"{type(error).__name__}: {error}".partition("\n")[0]


def describe(status: int) -> str:
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def is_transient(status: int) -> bool:
    """Whether the status tells of the server's present state, and says nothing of the page."""
    return status >= 500 or status == 429


def backoff(attempts: int) -> float:
    """Seconds before the next try. The jitter keeps pages that failed together apart."""
    return min(2.0**attempts, _LONGEST_BACKOFF) * random.uniform(0.5, 1.5)


def retry_after(header: bytes | None) -> float | None:
    """The time that a Retry-After header names, as seconds or as a date."""
    if not header:
        return None
    text, now = header.decode("latin-1").strip(), time.time()
    try:
        if text.replace(".", "", 1).isdecimal():
            moment = now + float(text)
        else:
            # HTTP's dates are in UTC, also in the forms that name no zone.
            date = parsedate_to_datetime(text)
            moment = date.replace(tzinfo=date.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError):
        return None
    return min(moment, now + _LONGEST_RETRY_AFTER)
