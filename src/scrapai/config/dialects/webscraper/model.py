"""The keys of a Web Scraper sitemap and of its selectors."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from scrapai.config.base import Model, Texts
from scrapai.config.browser import Elements
from scrapai.config.checks import checked_by
from scrapai.config.dialects.translation import is_blank
from scrapai.config.dialects.webscraper.patterns import from_javascript
from scrapai.markup.css import alternatives
from scrapai.patterns import compile_pattern

ROOT = "_root"
PARENT = "_parent_"
NOTHING = ":not(*)"
_BUTTON = re.compile(r"(?:^|[\s>+~])(?:button|input)(?![\w-])[^\s>+~]*$", re.IGNORECASE)


def scoped(css: str) -> str:
    """Within an element, a selector finds only descendants, and `_parent_` is the element."""
    return ", ".join(
        part.replace(PARENT, ":scope", 1) if part.startswith(PARENT) else f":scope {part}"
        for part in alternatives(css)
    )


Pattern = Annotated[str, AfterValidator(from_javascript), checked_by(compile_pattern)]
LinkType = Literal[
    "linkFromHref",
    "linkFromInnerText",
    "linkFromAttributes",
    "linkFromInlineScript",
    "linkFromRedirect",
]


class _CamelCaseModel(Model):
    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _without_blanks(cls, written: Any) -> Any:
        """The editor saves every box of its form, filled in or not, and each release has more."""
        if not isinstance(written, dict):
            return written
        known = cls.keys()
        return {
            key: value
            for key, value in written.items()
            if (value not in (None, "") if key in known else not is_blank(value))
        }


class Column(_CamelCaseModel):
    header: str = ""
    name: str | None = None
    extract: bool = True


class Selector(_CamelCaseModel):
    id: str
    type: Literal[
        "SelectorText",
        "SelectorHTML",
        "SelectorElementAttribute",
        "SelectorImage",
        "SelectorLink",
        "SelectorPopupLink",
        "SelectorGroup",
        "SelectorTable",
        "SelectorElement",
        "SelectorElementScroll",
        "SelectorElementClick",
        "SelectorPagination",
        "SelectorSitemapXmlLink",
    ]
    parent_selectors: Texts = []
    selector: Elements = NOTHING
    multiple: bool = False
    multiple_type: Literal["singleColumn", "singleColumnWithSeparator", "multipleColumns"] = (
        "singleColumn"
    )
    column_count: int = Field(5, ge=0, le=1000)
    delay: float = Field(0, ge=0, le=10**9)
    regex: Pattern | None = None
    extract_attribute: str | None = None
    download_image: bool = False
    link_type: LinkType = "linkFromHref"
    pagination_type: Literal[LinkType, "auto", "clickMore", "clickOnce"] = "auto"
    table_header_row_selector: Elements = "thead tr"
    table_data_row_selector: Elements = "tbody tr"
    columns: list[Column] = []
    scroll: bool = False
    element_limit: int = Field(0, ge=0)
    click_element_selector: Elements | None = None
    click_type: Literal["clickOnce", "clickMore"] = "clickOnce"
    discard_initial_elements: (
        bool | Literal["do-not-discard", "discard", "discard-when-click-element-exists"]
    ) = False
    sitemap_xml_urls: Texts = []
    sitemap_xml_url_regex: Pattern | None = None
    sitemap_xml_minimum_priority: float = 0.1
    # How the extension tells its records apart, and presses its buttons.
    click_element_uniqueness_type: Any = None
    click_action_type: Any = None
    version: Any = None
    uuid: Any = None

    @property
    def kind(self) -> str:
        return self.type.removeprefix("Selector")

    @property
    def is_element(self) -> bool:
        return self.kind.startswith("Element") and self.kind != "ElementAttribute"

    @property
    def is_link(self) -> bool:
        return self.kind in ("Link", "PopupLink")

    @property
    def is_pressed(self) -> bool:
        """Whether it is a pagination that is clicked, as against followed."""
        if self.kind != "Pagination" or self.pagination_type != "auto":
            return self.kind == "Pagination" and self.pagination_type.startswith("click")
        bare = (re.sub(r"\[.*?\]|\(.*?\)", "", part) for part in alternatives(self.selector))
        return all(map(_BUTTON.search, bare))


class Sitemap(_CamelCaseModel):
    title: str | None = Field(None, alias="_id")
    revision: Any = Field(None, alias="_rev")
    start_url: Texts = []
    start_urls: Texts = []
    selectors: list[Any]
    tags: Any = None
