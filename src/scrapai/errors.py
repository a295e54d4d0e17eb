"""The errors that scrapai raises. The command line prints them without a traceback."""


class ScrapaiError(Exception):
    """Something the user can mend. The message names the cause."""


class ConfigError(ScrapaiError):
    """An invalid config or field map. Each problem reads `path -> to -> key: what is wrong`."""

    def __init__(self, problems: list[str], heading: str = "Invalid configuration") -> None:
        super().__init__("\n".join([f"{heading}:", *(f"   • {line}" for line in problems)]))
        self.problems = problems


class UsageError(ScrapaiError, ValueError):
    """A method was given an argument, or a pair of arguments, that it cannot use."""


class NotFoundError(ScrapaiError, LookupError):
    """There is no spider, run or template of that name."""


class StoreError(ScrapaiError):
    """The database refused or could not be reached. What was committed before is intact."""


class AlreadyRunningError(ScrapaiError):
    """The spider is being crawled, here or by another process."""


class NoItemsError(ScrapaiError):
    """A reparse found nothing in the stored pages, so it left the stored items alone."""
