"""`browser`: rendering a page in Chromium, and what to do there before it is read."""

import re
from collections.abc import Iterator
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from scrapai.config.base import Model, between
from scrapai.config.checks import NEEDS_ELEMENTS, checked_by, refusal
from scrapai.config.credentials import PASSWORD, Text, literal
from scrapai.markup.selectors import compile_css
from scrapai.secrets import names_in


def _elements(selector: str) -> None:
    if compile_css(selector).gives_text:
        raise ValueError(NEEDS_ELEMENTS)


Elements = Annotated[str, checked_by(_elements)]


_ACTIONS = ("fill", "select", "press", "click", "wait_for")
_MOST_STEPS, _MOST_DEPTH = 100, 5


class Step(Model):
    """One thing to do in the page. It waits for its element to be there."""

    fill: Elements | None = Field(None, description="Type `value` into this input.")
    select: Elements | None = Field(None, description="Choose the option `value` in this list.")
    press: str | None = Field(None, min_length=1, description="A key, such as Enter.")
    click: Elements | None = None
    wait_for: Elements | None = None
    value: Text | None = None
    optional: bool = Field(False, description="Go on if the element is not there.")
    repeat: bool = Field(False, description="Click until nothing more loads.")
    each: bool = Field(False, description="Click every match once.")
    steps: list["Step"] = Field(
        [], max_length=_MOST_STEPS, description="Done before the first click, and after each."
    )

    @property
    def depth(self) -> int:
        return 1 + max((step.depth for step in self.steps), default=0)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(getattr(self, action) is not None for action in _ACTIONS) != 1:
            raise ValueError(f"a step needs exactly one of {', '.join(_ACTIONS)}")
        if (self.value is None) == bool(self.fill or self.select):
            raise refusal("'fill' and 'select' need it, and no other step takes it", "value")
        if self.repeat + self.each > bool(self.click):
            raise ValueError("give only one of 'repeat' and 'each', and only with 'click'")
        if self.steps and not (self.repeat or self.each):
            raise refusal("needs 'repeat' or 'each'", "steps")
        if self.depth > _MOST_DEPTH:
            raise refusal(f"nested more than {_MOST_DEPTH} deep", "steps")
        is_password = any(map(PASSWORD.search, re.findall(r"[\w-]+", self.fill or "")))
        if is_password and self.value and not names_in(self.value):
            raise refusal(literal("a password", "PASSWORD"), "value")
        return self


Steps = Annotated[list[Step], Field(max_length=_MOST_STEPS)]


def typed_by(steps: list[Step]) -> Iterator[tuple[str, str]]:
    """Gives each text that the steps enter, after the last word of its input's selector."""
    for step in steps:
        if step.value:
            words = re.findall(r"[\w-]+", step.fill or step.select or "") or [""]
            yield words[-1], step.value
        yield from typed_by(step.steps)


class Browser(Model):
    """What to do in the browser. `true` only waits for the page to settle."""

    steps: Steps = Field([], description="Done in order, before `wait_for`.")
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
