"""Filling in a login form as a browser would."""

from urllib.parse import urlencode

from scrapy import Request
from turbohtml import Element

from scrapai.config.base import suggest
from scrapai.config.login import Login
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.markup.selectors import compile_css
from scrapai.routing.router import FORM
from scrapai.urls import origin_of, resolve

_SUBMIT = "button:not([type]), button[type=submit i], input[type=submit i]"


def find_form(page: Page, login: Login) -> Element | None:
    """The form that has most of the fields; of two such, the one with fewer others."""
    if page.kind != "html":
        return None
    forms = compile_css(login.form or "form").elements(page.html)
    fitting = [form for form in forms if login.form or login.fields.keys() & _names(form)]
    return max(
        fitting,
        key=lambda form: (len(login.fields.keys() & _names(form)), -len(_names(form))),
        default=None,
    )


def asks_for_login(page: Page, login: Login) -> bool:
    form = find_form(page, login) if login.fields else None
    return form is not None and login.fields.keys() <= _names(form)


def submission(page: Page, form: Element, login: Login) -> Request:
    names = _names(form)
    for box in form.select("input[type=password i][name]"):
        if (name := box.attr("name") or "") not in login.fields and not login.form:
            hint = suggest(name, login.fields.keys() - names)
            raise ScrapaiError(f"'fields' lacks the form's password field, '{name}'{hint}")
    pairs = form.form_data()
    button = form.select_one(_SUBMIT)
    if button and (name := button.attr("name") or ""):
        pairs.append((name, button.attr("value") or ""))
    body = urlencode([*(p for p in pairs if p[0] not in login.fields), *login.fields.items()])

    here, action = page.url or "", form.attr("action")
    if not (url := resolve(action, page.base_url) if action else here):
        raise ScrapaiError("the form is sent by a script; copy a session's cookies into COOKIES")
    meta = {"verbatim_url": True, "logging_in": True}
    if (form.attr("method") or "post").lower() == "get":
        return Request(f"{url.partition('?')[0]}?{body}", meta=meta)
    # CSRF checks look at these two as well as at the token.
    headers = {"Content-Type": FORM, "Referer": here, "Origin": origin_of(here)}
    return Request(url, method="POST", headers=headers, body=body, meta=meta)


def _names(form: Element) -> set[str]:
    return {control.attr("name") or "" for control in form.select("[name]")}
