"""What learning from a page comes to."""

from dataclasses import dataclass, field
from typing import Any

from scrapai.inference.learn.choice import Choice
from scrapai.inference.learn.page_kind import Kind
from scrapai.inference.learn.survey import Survey
from scrapai.inference.url_patterns import literal, matches
from scrapai.urls import origin_of

CALLBACK = "parse_item"


@dataclass
class Draft:
    kind: Kind
    callback: dict[str, Any]
    choices: dict[str, Choice]
    pages: int
    """How many pages the fields were tried on, besides the example's."""
    starts: list[str]
    rules: list[dict[str, Any]] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    is_mixed: bool = False
    """Whether pages of other kinds may give items too."""


def item_rule(survey: Survey, allow: list[str], deny: list[str]) -> dict[str, Any]:
    if matches(allow, f"{origin_of(survey.url)}/cart"):
        deny = [*survey.actions, *deny]
    return {"allow": allow, **({"deny": deny} if deny else {}), "callback": CALLBACK, "priority": 1}


def roaming_rule(survey: Survey, deny: list[str]) -> dict[str, Any]:
    """Follow all but what cannot lead to an item: a sample cannot show every way to one."""
    views = "|".join(map(literal, survey.views()))
    return {"deny": [*survey.actions, *[f"[?&](?:{views})="] * bool(views), *deny]}
