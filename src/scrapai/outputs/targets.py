"""Channels and destinations. Their URLs come from the environment, and go to no log or table."""

import logging
import os

from scrapai.errors import ScrapaiError

# These libraries log the URLs that they are given, which often hold tokens.
_TALKATIVE = ("apprise", "urllib3", "fsspec", "s3fs", "botocore", "aiobotocore", "gcsfs", "azure")


class SendError(ScrapaiError):
    """A channel or destination did not take a message. The text never holds its URL."""


def channel_variable(name: str | None) -> str:
    return _variable("SCRAPAI_NOTIFY", name) if name else "SCRAPAI_NOTIFY"


def destination_variable(name: str) -> str:
    return _variable("SCRAPAI_DELIVER", name)


def _variable(prefix: str, name: str) -> str:
    return f"{prefix}_{name.upper().replace('-', '_')}"


def is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())


def read_url(variable: str) -> str:
    if not is_set(variable):
        raise SendError(f"{variable} is not set")
    for name in _TALKATIVE:
        logger = logging.getLogger(name)
        logger.propagate = False
        # Setting a level empties the cache of every logger.
        if logger.level != logging.WARNING:
            logger.setLevel(logging.WARNING)
        logger.handlers = logger.handlers or [logging.NullHandler()]
    return os.environ[variable].strip()


def describe(error: BaseException) -> str:
    """Name a library's error without its text, which may repeat the URL."""
    cause: BaseException | None = error
    for _ in range(10):
        if (
            isinstance(cause, OSError)
            and (cause.errno or 0) > 0
            and type(cause).__module__ == "builtins"
        ):
            return os.strerror(cause.errno or 0).lower()
        cause = cause and (cause.__cause__ or cause.__context__)
    return type(error).__name__
