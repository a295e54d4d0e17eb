"""robots.txt, as RFC 9309 has it."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from protego import Protego
from scrapy import Request
from scrapy.http import Response

from scrapai.fetching.errors import backoff, describe, is_transient, judge_error, retry_after

_MOST_BYTES = 2**20
_GOOD_FOR = 24 * 3600.0
_ASK_AGAIN_AFTER = 60.0
_LONGEST_PAUSE = 60.0
_GROUP = re.compile(r"(?<![^\r\n])[ \t]*user[- ]?agent[ \t]*[: \t][ \t]*([\w.*-]*)[^\r\n]*", re.I)
_PRODUCT = re.compile(r"(?<=compatible; )[\w.-]+|(?<![^\s(;])[\w.-]+(?=/\d)")
_BROWSER_PART = re.compile(
    r"Mozilla|AppleWebKit|Chrom\w+|Safari|Gecko|Firefox|Version|Mobile|Edg\w*|OPR|MSIE|Trident"
)


def product_token(user_agent: str) -> str:
    """The crawler's name: `Acme` in `Acme/1.0 (crawler)` and `Mozilla/5.0 (compatible; Acme)`."""
    named = _PRODUCT.findall(user_agent) if user_agent.startswith("Mozilla/") else []
    own = [name for name in named if not _BROWSER_PART.fullmatch(name)]
    return next(iter([*own, *re.findall(r"[\w.-]+", user_agent), ""])).lower()


@dataclass(slots=True)
class Robots:
    """What one origin permits."""

    text: str
    agent: str
    problem: str | None = None
    """Why the file could not be read. Nothing is permitted until it can (section 2.3.1.4)."""
    expires: float = 0.0
    _rules: Protego | None = None

    def __post_init__(self) -> None:
        self.expires = time.time() + (_ASK_AGAIN_AFTER if self.problem else _GOOD_FOR)
        token = product_token(self.agent)

        def rename(line: re.Match[str]) -> str:
            # Protego would take any group whose name begins a word of the user agent.
            name = line[1].lower()
            return f"User-agent: {'*' if name == '*' else 'self' if name == token else 'other'}"

        self._rules = Protego.parse(_GROUP.sub(rename, self.text)) if self.text else None

    def allows(self, url: str) -> bool:
        return self._rules is None or self._rules.can_fetch(url, "self")

    @property
    def delay(self) -> float:
        asked = self._rules and self._rules.crawl_delay("self")
        return min(asked or 0.0, _GOOD_FOR)


def robots_request(url: str) -> Request:
    return Request(url, meta={"verbatim_url": True})


async def read_robots(
    download: Callable[[str], Awaitable[Response]], origin: str, agent: str, retries: int
) -> Robots:
    for attempt in range(retries + 1):
        pause = backoff(attempt)
        try:
            response = await download(f"{origin}/robots.txt")
        except Exception as error:
            verdict, problem = judge_error(error)
            if verdict != "retry":
                break
        else:
            if 200 <= response.status < 300:
                return Robots(response.body[:_MOST_BYTES].decode("utf-8-sig", "replace"), agent)
            # A file that is not there sets no rules (2.3.1.3).
            if not is_transient(response.status):
                return Robots("", agent)
            problem = describe(response.status)
            asked = retry_after(response.headers.get("Retry-After"))
            pause = max(pause, asked - time.time()) if asked else pause
        if attempt == retries or pause > _LONGEST_PAUSE:
            break
        await asyncio.sleep(pause)
    return Robots("", agent, f"robots.txt is unreadable: {problem}")
