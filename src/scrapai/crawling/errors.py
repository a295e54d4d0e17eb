"""The failures that every way of fetching can meet, worded once."""

from scrapai.config.settings import Settings
from scrapai.crawling.verdicts import FetchError
from scrapai.errors import ScrapaiError

CUT_OFF = "the body was cut off or badly compressed"
LOST = "the connection was lost"
CRASHED = "the browser closed or crashed"


class HaltError(ScrapaiError):
    """No page can be fetched until the user mends this, so the run stops where it is."""


def no_answer(settings: Settings) -> FetchError:
    return FetchError(f"no answer in {settings.DOWNLOAD_TIMEOUT:g} s")


def too_large(settings: Settings) -> FetchError:
    limit = settings.DOWNLOAD_MAXSIZE
    return FetchError(f"larger than DOWNLOAD_MAXSIZE ({limit:,} bytes)", "failed")
