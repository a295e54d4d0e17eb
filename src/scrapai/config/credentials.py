"""Texts that may refer to secrets, and the credentials that must."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from scrapai.config.base import MOST_PROBLEMS
from scrapai.config.checks import refusal
from scrapai.errors import ConfigError
from scrapai.regexes import lazy_regex
from scrapai.secrets import NAME, REFERENCE, names_in, reference

PASSWORD = lazy_regex(
    r"pass(?:word|wd|wort|phrase|code)(?![a-z])|client_?secret|^pass$|(?<![a-z])pwd?$",
    re.IGNORECASE,
)
_API_KEY = lazy_regex(
    r"(?:api|access|auth|app|application|bearer|consumer|licen[cs]e|master|oauth|private|refresh"
    r"|secret|session|subscription)[-_ .]?(?:key|token|secret)$|^(?:x-)?authorization$"
    r"|^x-.*(?:auth|key|secret|token)$",
    re.IGNORECASE,
)
_MAYBE_KEY = lazy_regex(r"(?:key|token|secret|auth|jwt|appid)$", re.IGNORECASE)
_NOT_A_KEY = lazy_regex(
    r"page|next|cursor|contin|after|sync|sort|order|cache|idempot|partition|product|item|categ",
    re.IGNORECASE,
)
_SENT_SETTINGS = ("DEFAULT_REQUEST_HEADERS", "COOKIES")
# How shells, template languages and CI files spell a variable.
_ENV = r"(?:(?:env|secrets)[:.])?"
_SPELLING = lazy_regex(
    rf"\$?\{{\{{\s*{_ENV}({NAME})\s*\}}\}}|\$?\{{\s*{_ENV}({NAME})\s*\}}|\$\(({NAME})\)"
    rf"|%({NAME})%|<({NAME})>|(?:\$|\b){_ENV}({NAME})"
)
_UNREADABLE = lazy_regex(
    r"\$\{(?!SCRAPAI_SECRET_\w+\})(?:env:)?\w+(?::?[-=?][^{}]*)?\}|\$\{\$\{"
    r"|(?:^|(?<=Bearer )|(?<=Basic ))\$[A-Z][A-Z0-9]*_[A-Z0-9_]+$"
)
_TOKEN = lazy_regex(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SWITCHES = ("", "0", "1", "true", "false", "yes", "no")
_MANAGED = ("host", "content-length", "transfer-encoding", "if-none-match", "if-modified-since")


def with_references(text: str) -> str:
    """Every spelling of a reference becomes `${SCRAPAI_SECRET_NAME}`."""
    text = REFERENCE.sub(lambda match: reference(match[1]), text)
    text = _SPELLING.sub(lambda match: reference(match[match.lastindex or 0]), text)
    if _UNREADABLE.search(text):
        raise ValueError(
            "a config reads only variables named SCRAPAI_SECRET_..., "
            "written as ${SCRAPAI_SECRET_NAME}, with no default"
        )
    return text


def literal(what: str, name: str) -> str:
    return (
        f"{what} written here would be stored in the database; write "
        f"{reference(f'SCRAPAI_SECRET_{name}')} and set that environment variable"
    )


def looks_random(text: str) -> bool:
    """Whether it has a long run of mixed letters and digits, as tokens have and words do not."""
    if re.search(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", text, re.IGNORECASE):
        return True
    return any(
        len(re.findall(r"\d[A-Za-z]|[A-Za-z]\d|[a-z][A-Z][A-Z]", run)) > 2
        for run in re.findall(r"[A-Za-z0-9]{12,}", text)
    )


def is_credential(name: str, value: str) -> bool:
    """Whether a header, a parameter or a key of a body spells out a password or an API key.

    A name such as `key` or `token` has other uses, so its value must also look random.
    """
    if value.lower() in _SWITCHES or names_in(value):
        return False
    if PASSWORD.search(name):
        return True
    if _NOT_A_KEY.search(name):
        return False
    # An address on a blockchain is public, and is often passed as `token`.
    random = looks_random(value) and not value.startswith("0x")
    return bool(_API_KEY.search(name) or (_MAYBE_KEY.search(name) and random))


def labelled(data: Any, label: str = "") -> Iterator[tuple[str, str]]:
    """Each value in JSON data, with the key that it stands under."""
    if isinstance(data, dict):
        for key, value in data.items():
            yield from labelled(value, str(key))
    elif isinstance(data, list):
        for value in data:
            yield from labelled(value, label)
    elif data is not None and not isinstance(data, bool):
        yield label, str(data)


def _respelled(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: _respelled(value) for key, value in data.items()}
    if isinstance(data, list):
        return [*map(_respelled, data)]
    return with_references(data) if isinstance(data, str) else data


def check_body(data: Any) -> Any:
    data = _respelled(data)
    for label, text in labelled(data):
        if text.lower() not in _SWITCHES and PASSWORD.search(label) and not names_in(text):
            raise refusal(literal("a password", "PASSWORD"), label)
    return data


def refuse_api_keys(config: dict[str, Any]) -> None:
    """Checks a dumped config at import. It is no part of the model, so stored spiders still run."""
    settings, login = config.get("settings", {}), config.get("login", {})
    parts = {f"settings -> {key}": settings.get(key) for key in _SENT_SETTINGS}
    parts["login -> fields"] = login.get("fields")
    urls = {f"login -> {key}": login.get(key) for key in ("url", "check_url")}
    urls["source_url"] = config.get("source_url")
    for index, start in enumerate(config["start_urls"]):
        request = start if isinstance(start, dict) else {"url": start}
        urls[f"start_urls -> {index}"] = request["url"]
        parts[f"start_urls -> {index}"] = [request.get("json"), request.get("form")]
    for path, url in urls.items():
        if url and "?" in url:
            parts[path] = [parts.get(path), dict(parse_qsl(urlsplit(url).query))]
    problems = (
        f"{path} -> {name}: {literal('an API key', 'API_KEY')}"
        for path, part in parts.items()
        for name, value in labelled(part)
        if is_credential(name, value)
    )
    if found := [*islice(problems, MOST_PROBLEMS)]:
        raise ConfigError(found)


def _check_names(given: dict[str, str]) -> dict[str, str]:
    for name in given:
        if not _TOKEN.fullmatch(name):
            raise refusal("not a valid name", name)
    return given


def _check_headers(headers: dict[str, str]) -> Any:
    for name, value in _check_names(headers).items():
        if name.lower() in _MANAGED:
            raise refusal("this header is set for each request; remove it", name)
        if name.lower() == "proxy-authorization":
            raise refusal("give the proxy's credentials in the PROXY setting", name)
        if name.lower() == "authorization" and not names_in(value):
            raise refusal(literal("a credential", "TOKEN"), name)
        if name.lower() == "user-agent":
            without_secrets(value)
    return check_body(headers)


def without_secrets(text: str) -> str:
    if re.search(NAME, text):
        raise ValueError("the user agent goes to every host, so it cannot hold a secret")
    return text


def split_cookies(header: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in header.split(";"))
    return {name.strip(): value.strip() for name, equals, value in pairs if equals}


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


HeaderText = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]*$")]
Text = Annotated[HeaderText, BeforeValidator(_as_text), AfterValidator(with_references)]
Headers = Annotated[dict[str, Text], AfterValidator(_check_headers)]
Cookies = Annotated[dict[str, Text], AfterValidator(_check_names)]
