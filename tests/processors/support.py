"""Runs processors as a config does: validated, compiled, then called."""

from datetime import UTC, datetime

from scrapai.config.base import Model, validate
from scrapai.config.processors import Chain
from scrapai.extraction.chain import compile_chain
from scrapai.processors import Context

NOW = datetime(2025, 6, 18, 12, 30, tzinfo=UTC)


class Field(Model):
    processors: Chain = []


def chain_of(*steps):
    return compile_chain(validate(Field, {"processors": steps}).processors, "field")


def run(value, *steps, locale=None, url=None, problems=None):
    return chain_of(*steps)(value, Context(url, locale, NOW), [] if problems is None else problems)


def same(got, want):
    """Equal, and not as 1, 1.0 and True are."""
    return repr(got) == repr(want)


def rows(table):
    """The cells of a table typed with ` | ` between them."""
    return [[cell.strip() for cell in line.split(" | ")] for line in table.strip().splitlines()]
