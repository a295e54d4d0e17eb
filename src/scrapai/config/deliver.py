"""What a spider delivers after each run. A config names a destination, but never its URL."""

from typing import Annotated, Literal

from pydantic import Field

from scrapai.config.base import Model
from scrapai.formats import FORMATS

TargetName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$", max_length=64)]
"""The name of a channel or a destination, whose URL is in the operator's environment."""


class Delivery(Model):
    """A file that is sent after each run, to the destination in SCRAPAI_DELIVER_<TO>."""

    to: TargetName
    format: Literal[*FORMATS] = "jsonl"  # type: ignore[valid-type]
    what: Literal["items", "changes"] = "items"
