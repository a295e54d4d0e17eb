"""What the commands that use the queue share."""

from typing import TYPE_CHECKING

import click

from scrapai import extras
from scrapai.errors import ScrapaiError

if TYPE_CHECKING:
    from scrapai.scheduling.broker import Broker
    from scrapai.store.database import Database

broker_option = click.option(
    "--broker",
    envvar="SCRAPAI_BROKER_URL",
    metavar="URL",
    help="Redis, as redis://host:6379/0 [env: SCRAPAI_BROKER_URL].",
)


def open_broker(url: str | None, db: "Database") -> "Broker":
    extras.require("queue", "The queue")
    if db.path:
        raise ScrapaiError(
            f"The queue needs PostgreSQL, and {db} is SQLite. "
            "Move to it with `scrapai db copy URL`, and set SCRAPAI_DATABASE_URL."
        )
    if not url:
        raise ScrapaiError("The queue needs Redis. Give --broker or set SCRAPAI_BROKER_URL.")
    from scrapai.scheduling.broker import Broker

    return Broker(url)
