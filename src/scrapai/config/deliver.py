"""What a spider delivers after each run. A config names a destination, but never its URL."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator

from scrapai.config.base import Model
from scrapai.formats import FORMATS


def _check_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        # The text is not repeated: it may be a URL with a token in it.
        raise ValueError("write a name, such as 'lake'; its URL belongs in the environment")
    return name


TargetName = Annotated[str, AfterValidator(_check_name)]
"""The name of a channel or a destination, whose URL is in the operator's environment."""


class Delivery(Model):
    """A file that is sent after each run, to the destination in SCRAPAI_DELIVER_<TO>."""

    to: TargetName
    format: Literal[*FORMATS] = "jsonl"  # type: ignore[valid-type]
    what: Literal["items", "changes"] = "items"
