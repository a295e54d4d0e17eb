"""The settings that a config may give. No other reaches Scrapy."""

import re
from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationInfo, model_validator

from scrapai.config.base import Leniency, Model, OneOrMany, Texts, between, suggest
from scrapai.config.credentials import Cookies, Headers, HeaderText, without_secrets
from scrapai.config.proxies import Proxy
from scrapai.markup.parsing import is_encoding

_AGE = re.compile(r"(\d{1,4}) ?([hdwmy])")
_HOURS = {"h": 1, "d": 24, "w": 24 * 7, "m": 24 * 31, "y": 24 * 366}
_SHAPING = (
    *("DEPTH_LIMIT", "ROBOTSTXT_OBEY", "SITEMAP_SINCE", "URLLENGTH_LIMIT", "USE_SITEMAP"),
    *("ENCODING", "EXTRACTOR_ORDER", "HTTPERROR_ALLOWED_CODES", "IGNORE_PARAMS", "VISIT_ONCE"),
)


def parse_since(text: str) -> datetime:
    """An ISO date or time, or an age such as `7d`. UTC unless it says otherwise."""
    if age := _AGE.fullmatch(text):
        return datetime.now(UTC) - timedelta(hours=min(int(age[1]) * _HOURS[age[2]], 10**6))
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ValueError(
            f"'{text}' is neither a date such as 2026-03-01 nor an age such as 12h, 7d, 2w, 6m, 1y"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _check_since(text: str) -> str:
    parse_since(text)
    return text


def _check_encoding(name: str) -> str:
    if not is_encoding(name):
        raise ValueError(f"unknown encoding '{name}'; name it as a page would, such as shift_jis")
    return name


def _check_client(client: bool | str) -> bool | str:
    if isinstance(client, bool):
        return client
    if not re.fullmatch(r"(?:chrome|edge|firefox|safari|tor)\w*", client.lower()):
        raise ValueError("must be true, or a browser such as chrome, firefox, safari or chrome131")
    return client.lower()


class Settings(Model):
    CONCURRENT_REQUESTS: Annotated[int, between(1, 32)] = 16
    CONCURRENT_REQUESTS_PER_DOMAIN: Annotated[int, between(1, 32)] = 4
    DOWNLOAD_DELAY: Annotated[float, between(0, 60)] = 0
    RANDOMIZE_DOWNLOAD_DELAY: bool = False
    AUTOTHROTTLE_ENABLED: bool = False
    AUTOTHROTTLE_START_DELAY: Annotated[float, between(0, 60)] = 1
    AUTOTHROTTLE_MAX_DELAY: Annotated[float, between(0, 60)] = 60
    AUTOTHROTTLE_TARGET_CONCURRENCY: Annotated[float, between(0.1, 32)] = 1
    ROBOTSTXT_OBEY: bool = True
    USER_AGENT: Annotated[HeaderText, AfterValidator(without_secrets)] | None = None
    DEFAULT_REQUEST_HEADERS: Headers = {}
    COOKIES_ENABLED: bool = True
    COOKIES: Cookies = {}
    PROXY: Proxy | None = None
    IMPERSONATE: Annotated[bool | str, AfterValidator(_check_client)] = False
    CLOUDFLARE_ENABLED: bool = False
    DOWNLOAD_TIMEOUT: Annotated[float, between(0.1, 600)] = 60
    RETRY_TIMES: Annotated[int, between(0, 10)] = 3
    RETRY_HTTP_CODES: list[Annotated[int, Field(ge=400, le=599)]] = Field(
        [408, 429, 500, 502, 503, 504, 522, 524]
    )
    HTTPERROR_ALLOWED_CODES: list[Annotated[int, Field(ge=400, le=599)]] = []
    FILES_MAXSIZE: int = Field(2**30, ge=1, le=2**36)
    # These three protect the machine, so `--skip-validation` does not lift them.
    DOWNLOAD_MAXSIZE: int = Field(64 * 2**20, ge=1, le=256 * 2**20)
    REDIRECT_MAX_TIMES: int = Field(20, ge=0, le=50)
    URLLENGTH_LIMIT: int = Field(8192, ge=1, le=65_536)
    DEPTH_LIMIT: Annotated[int, between(0, 10_000)] = 0
    CLOSESPIDER_PAGECOUNT: int = Field(0, ge=0, le=10**12)
    VISIT_ONCE: bool = False
    IGNORE_PARAMS: Texts = []
    TRAP_BUDGET: Annotated[int, between(0, 10**9)] = 1000
    STORE_PAGES: bool = True
    ENCODING: Annotated[str, AfterValidator(_check_encoding)] | None = None
    USE_SITEMAP: bool = False
    SITEMAP_SINCE: Annotated[str, AfterValidator(_check_since)] | None = None
    EXTRACTOR_ORDER: Annotated[list[Literal["trafilatura", "newspaper"]], OneOrMany] = Field(
        ["trafilatura"], min_length=1
    )

    @model_validator(mode="wrap")
    @classmethod
    def _never_skip(cls, data: Any, handler: Any, info: ValidationInfo) -> Any:
        """Dropping a setting would run the spider otherwise than its author meant."""
        if isinstance(info.context, Leniency) and isinstance(data, dict):
            for key in data.keys() - cls.model_fields.keys():
                raise ValueError(f"'{key}' is not an allowed setting{suggest(key, cls.keys())}")
        return handler(data)

    @property
    def user_agent(self) -> str | None:
        """As a setting, or among the headers."""
        headers = self.DEFAULT_REQUEST_HEADERS.items()
        return self.USER_AGENT or next((v for k, v in headers if k.lower() == "user-agent"), None)

    def shaping(self) -> dict[str, Any]:
        """The settings that decide what a run reads and stores, as against how it fetches."""
        return {name: value for name, value in self.dump().items() if name in _SHAPING}
