"""`browser`: rendering a page in Chromium, and what to do there before it is read."""

from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from scrapai.config.base import Model, between
from scrapai.config.checks import checked_by, refusal
from scrapai.markup.selectors import compile_css


def _elements(selector: str) -> None:
    if compile_css(selector).gives_text:
        raise ValueError("must select elements here, not text or an attribute")


Elements = Annotated[str, checked_by(_elements)]


class Browser(Model):
    """What to do in the browser. `true` only waits for the page to settle."""

    wait_for: Elements | None = Field(None, description="The page is not ready without it.")
    wait_ms: Annotated[int, between(0, 60_000)] = Field(0, description="A pause after each step.")
    scroll: bool = Field(False, description="Scroll down until nothing more loads.")
    click: Elements | None = Field(None, description="Press it until nothing more loads.")
    click_each: bool = Field(False, description="Press every match of `click` once instead.")
    collect: Elements | None = Field(None, description="Keep these though later steps remove them.")
    discard_initial: bool = Field(False, description="Collect only what shows after a step.")
    max_actions: Annotated[int, between(1, 10_000)] = 200

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.click_each and not self.click:
            raise refusal("needs 'click', to say what to press", "click_each")
        if self.discard_initial and not self.collect:
            raise refusal("needs 'collect', to say what to discard", "discard_initial")
        return self


def _switch_or_steps(written: Any, info: ValidationInfo) -> Any:
    # Chosen here so that an error names one form, not both.
    if written is None or isinstance(written, bool):
        return written
    if isinstance(written, dict | Browser):
        return Browser.model_validate(written, context=info.context)
    raise ValueError('must be true, false, or an object such as {"wait_for": ".price"}')


# None leaves the choice to the rule or the spider.
BrowserChoice = Annotated[bool | Browser | None, BeforeValidator(_switch_or_steps)]
