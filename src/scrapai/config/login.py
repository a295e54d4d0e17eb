"""`login`: the form to fill in before any page is read."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from scrapai.config.base import Model
from scrapai.config.browser import Elements, Steps, typed_by
from scrapai.config.checks import refusal
from scrapai.config.credentials import Text, check_body, literal
from scrapai.config.start_urls import Url
from scrapai.secrets import names_in


class Login(Model):
    url: Url = Field(description="The page that holds the form.")
    fields: Annotated[dict[str, Text], AfterValidator(check_body)] = {}
    steps: Steps = Field([], description="Done in the browser, instead of sending `fields`.")
    form: Elements | None = Field(None, description="By default, the form that has the fields.")
    success: Elements = Field(description="Found only on pages seen while logged in.")
    check_url: Url | None = Field(None, description="A page that shows `success`.")

    @model_validator(mode="after")
    def _has_a_secret(self) -> Self:
        if bool(self.fields) == bool(self.steps) or (self.steps and self.form):
            raise ValueError("give either 'fields', with an optional 'form', or 'steps'")
        typed = [text for _, text in (*self.fields.items(), *typed_by(self.steps))]
        if not any(map(names_in, typed)):
            raise refusal(literal("a password", "PASSWORD"), "steps" if self.steps else "fields")
        return self
