"""Errors that the command line prints as a message, without a traceback."""


class ScrapaiError(Exception):
    """Something the user can mend. The message names the cause."""


class ConfigError(ScrapaiError):
    """An invalid config or field map. Each problem reads `path -> to -> key: what is wrong`."""

    def __init__(self, problems: list[str], heading: str = "Invalid configuration") -> None:
        super().__init__("\n".join([f"{heading}:", *(f"   • {line}" for line in problems)]))
        self.problems = problems
