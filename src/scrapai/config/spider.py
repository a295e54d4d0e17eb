"""The one model of a spider, whatever file it came from."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, ValidationError, model_validator

from scrapai.config.base import MOST_PROBLEMS, Model, OneOrMany, suggest
from scrapai.config.browser import Browser, BrowserChoice, typed_by
from scrapai.config.callbacks import Callback, built_in_callbacks
from scrapai.config.credentials import labelled
from scrapai.config.deliver import Delivery, TargetName
from scrapai.config.login import Login
from scrapai.config.rules import Rule
from scrapai.config.schedule import Schedule, TimeZone
from scrapai.config.settings import Settings
from scrapai.config.start_urls import (
    MAX_START_URLS,
    Start,
    StartRequest,
    Url,
    count_urls,
    first_url,
    one_for_each_origin,
    query_of,
    url_of,
)
from scrapai.config.watch import Watch, unknown_fields
from scrapai.records import digest
from scrapai.secrets import names_in
from scrapai.urls import host_of, resolve, within

ARTICLE = "parse_article"
NAME_PATTERN = "^[a-zA-Z0-9_-]+$"
# Scrapy's own methods. Nothing here would clash with them, but a config that names one expects
# Scrapy's behaviour.
_RESERVED = ("closed", "from_crawler", "parse", "parse_start_url", "start", "start_requests")
Where = tuple[str | int, ...]


def check_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise ValueError(f'string does not match pattern "{NAME_PATTERN}"')
    if len(name) > 255:
        raise ValueError("longer than 255 characters")
    return name


def _check_callback_name(name: str) -> str:
    if name in _RESERVED or name.startswith("_"):
        raise ValueError(f"'{name}' is a reserved name; try 'parse_item'")
    return check_name(name)


def _domain(text: str) -> str:
    """The host alone, though users paste URLs, ports and wildcards here."""
    bare = re.sub(r"^(https?://)?(\*?\.)?", "", text.strip(), flags=re.IGNORECASE)
    url = resolve(f"http://{bare}") or resolve(f"http://[{bare}]")
    if url and re.fullmatch(r"[\w.:-]+", host_of(url)) and url.split("/", 3)[3] == "":
        return host_of(url)
    raise ValueError(f"'{text}' is not a domain, such as example.com")


def _check_locale(name: str) -> str:
    from babel import Locale, UnknownLocaleError

    try:
        Locale.parse(name.replace("-", "_"))
    except (ValueError, UnknownLocaleError):
        raise ValueError(f"unknown locale '{name}'; write it as in 'de' or 'en-GB'") from None
    return name


class Expect(Model):
    min_items: int = Field(ge=1, description="A full run with fewer items needs attention.")


class SpiderConfig(Model):
    """A site, and what to take from it."""

    json_schema: str | None = Field(None, alias="$schema", exclude=True)
    name: Annotated[str, AfterValidator(check_name)] = Field(
        json_schema_extra={"pattern": NAME_PATTERN}
    )
    description: str | None = None
    allowed_domains: Annotated[list[Annotated[str, AfterValidator(_domain)]], OneOrMany] = Field(
        min_length=1
    )
    start_urls: Annotated[list[Start], OneOrMany] = Field(min_length=1)
    source_url: Url | None = None
    locale: Annotated[str, AfterValidator(_check_locale)] | None = None
    schedule: Schedule | None = None
    timezone: TimeZone | None = None
    watch: list[Watch] = Field([], max_length=100)
    notify: TargetName | None = None
    deliver: list[Delivery] = Field([], max_length=20)
    expect: Expect | None = None
    login: Login | None = None
    browser: BrowserChoice = None
    rules: list[Rule] = Field([], max_length=1000)
    settings: Settings = Field(default_factory=Settings)
    callbacks: dict[Annotated[str, AfterValidator(_check_callback_name)], Callback] = {}

    def callback(self, name: str) -> Callback:
        if name in self.callbacks:
            return self.callbacks[name]
        return built_in_callbacks().get(name) or built_in_callbacks()[ARTICLE]

    def callback_names(self) -> set[str]:
        """Those defined, and the article reader where the config uses it."""
        names = {*self.callbacks, *(name for _, name in self._references())}
        return names if names or self.rules else {ARTICLE}

    def entry_callback(self) -> str | None:
        """The callback that nothing else leads to. It reads the pages that no rule assigns."""
        entries = self._unreferenced()
        return entries[0] if len(entries) == 1 else None

    @property
    def renders(self) -> bool:
        """Whether any of its pages may be read in a browser."""
        return any(self._browsers())

    def secret_uses(self) -> Iterator[tuple[str, str]]:
        """The texts that refer to secrets, each after the name that it is sent under."""
        settings = self.settings
        parts: list[Any] = [settings.DEFAULT_REQUEST_HEADERS, settings.COOKIES]
        parts.append({"proxy": settings.PROXY})
        urls = [*map(url_of, self.start_urls)]
        parts += ([s.json_body, s.form] for s in self.start_urls if isinstance(s, StartRequest))
        if self.login:
            parts.append(self.login.fields)
            urls += [self.login.url, self.login.check_url or ""]
        scripted = [p for p in (self.login, *self._browsers()) if isinstance(p, Login | Browser)]
        parts += ({label: text} for part in scripted for label, text in typed_by(part.steps))
        parts += ([query_of(url), {"url": url.partition("?")[0]}] for url in urls if "$" in url)
        return ((label, text) for label, text in labelled(parts) if names_in(text))

    def digest(self) -> bytes:
        """Equal for two configs if a run begun with one may go on with the other."""
        shaping = {"allowed_domains", "start_urls", "locale", "rules", "callbacks"}
        shaping |= {"login", "browser"}
        dumped = self.model_dump_json(include=shaping, exclude_defaults=True)
        return digest(dumped, self.settings.shaping())

    def _browsers(self) -> list[bool | Browser | None]:
        parts: list[Rule | Callback] = [*self.rules, *self.callbacks.values()]
        return [self.browser, *(part.browser for part in parts)]

    def _references(self) -> Iterator[tuple[Where, str]]:
        for index, start in enumerate(self.start_urls):
            if isinstance(start, StartRequest) and start.callback:
                yield ("start_urls", index, "callback"), start.callback
        for index, rule in enumerate(self.rules):
            if rule.callback is not None:
                yield ("rules", index, "callback"), rule.callback
        for name, callback in self.callbacks.items():
            yield from ((("callbacks", name), target) for target in callback.targets() - {name})

    def _unreferenced(self) -> list[str]:
        return sorted(self.callback_names() - {name for _, name in self._references()})

    def _problems(self) -> Iterator[tuple[Where, str]]:
        defined = [*self.callbacks, *built_in_callbacks()]
        for where, name in self._references():
            if name not in defined:
                yield where, f"callback '{name}' is not defined{suggest(name, defined)}"
        if not self.rules and len(entries := self._unreferenced()) > 1:
            advice = "give each a rule, or a start URL with 'callback'"
            yield ("callbacks",), f"nothing leads to {', '.join(entries)}; {advice}"
        followed = {target for callback in self.callbacks.values() for target in callback.targets()}
        for name, callback in self.callbacks.items():
            paginate = callback.paginate
            counts = paginate is not None and paginate.param is not None and not paginate.next
            if counts and not (callback.lists_rows or callback.targets()):
                why = "counting pages needs 'iterate' or 'links', to tell when they have run out"
                yield ("callbacks", name, "paginate"), why
            for field in sorted(() if name in followed else callback.unresolved()):
                hint = suggest(field, callback.extract)
                yield ("callbacks", name), f"there is no field '{field}'{hint}"

        yield from unknown_fields(self.watch, map(self.callback, self.callback_names()))
        domains = frozenset(self.allowed_domains)
        for index, start in one_for_each_origin(self.start_urls):
            if not within(host := host_of(start), domains):
                yield ("start_urls", index), f"{host} is not within allowed_domains"
        for key in ("url", "check_url"):
            url = getattr(self.login, key, None)
            if url and not within(host := host_of(first_url(url)), domains):
                yield ("login", key), f"{host} is not within allowed_domains"
        settings = self.settings
        if not settings.COOKIES_ENABLED and (
            self.login or settings.COOKIES or settings.CLOUDFLARE_ENABLED
        ):
            yield ("settings", "COOKIES_ENABLED"), "login, COOKIES and CLOUDFLARE_ENABLED need it"
        if sum(count_urls(url_of(start)) for start in self.start_urls) > MAX_START_URLS:
            yield ("start_urls",), f"more than {MAX_START_URLS:,} URLs, the limit"

    @model_validator(mode="after")
    def _check_consistency(self) -> Self:
        problems: list[Any] = [
            {"type": "value_error", "loc": where, "input": None, "ctx": {"error": text}}
            for where, text in islice(self._problems(), MOST_PROBLEMS)
        ]
        if problems:
            raise ValidationError.from_exception_data(type(self).__name__, problems)
        return self
