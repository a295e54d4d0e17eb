"""Rules: which links to follow, and which callback reads them."""

from typing import Annotated

from pydantic import Field

from scrapai.config.base import Model, OneOrMany
from scrapai.config.browser import BrowserChoice
from scrapai.config.checks import checked_by
from scrapai.config.fields import Css, XPath
from scrapai.patterns import compile_pattern

Patterns = Annotated[list[Annotated[str, checked_by(compile_pattern)]], OneOrMany]
HtmlNames = Annotated[
    list[Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]], OneOrMany, Field(min_length=1)
]


class Rule(Model):
    allow: Patterns = Field([], description="Regexes; a URL must contain a match of one.")
    deny: Patterns = Field([], description="Regexes; a URL must contain a match of none.")
    restrict_xpaths: Annotated[list[XPath], OneOrMany] = []
    restrict_css: Annotated[list[Css], OneOrMany] = []
    tags: HtmlNames = Field(["a", "area"], description="The elements that count as links.")
    attrs: HtmlNames = Field(["href"], description="Their attributes that hold the URL.")
    callback: str | None = None
    follow: bool = Field(True, description="Whether to apply the rules to the page's own links.")
    priority: int = Field(0, ge=-1_000_000, le=1_000_000)
    browser: BrowserChoice = None
