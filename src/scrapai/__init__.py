"""Config-driven web scraping."""

from __future__ import annotations

# Importing `typing` would take longer than all the rest of this module.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from scrapai.client import Client

__all__ = ["Client", "extract"]


def __getattr__(name: str) -> object:
    """`Client` is imported on first use, which `extract` and `--help` never make."""
    if name != "Client":
        raise AttributeError(f"module 'scrapai' has no attribute '{name}'")
    from scrapai.client import Client

    return Client


def extract(html: str | bytes, rules: Mapping[str, Any], url: str | None = None) -> dict[str, Any]:
    """Apply a field map to a page of HTML, XML or JSON, and give its values, ready for JSON.

    `url` is the page's own, for relative links. Invalid rules raise `scrapai.errors.ConfigError`.
    """
    from scrapai.extraction import rules as engine

    return engine.extract(html, rules, url)
