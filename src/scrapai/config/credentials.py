"""Texts that may refer to secrets, and the credentials that must."""

import re
from collections.abc import Iterator
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field

from scrapai.config.checks import refusal
from scrapai.secrets import NAME, REFERENCE, names_in, reference

PASSWORD = re.compile(
    r"pass(?:word|wd|wort|phrase|code)(?![a-z])|client_?secret|^pass$|(?<![a-z])pwd?$",
    re.IGNORECASE,
)
PROXY_PORTS = {"http": 80, "https": 443, "socks5": 1080, "socks5h": 1080}
# How shells, template languages and CI files spell a variable.
_ENV = r"(?:(?:env|secrets)[:.])?"
_SPELLING = re.compile(
    rf"\$?\{{\{{\s*{_ENV}({NAME})\s*\}}\}}|\$?\{{\s*{_ENV}({NAME})\s*\}}|\$\(({NAME})\)"
    rf"|%({NAME})%|<({NAME})>|(?:\$|\b){_ENV}({NAME})"
)
_UNREADABLE = re.compile(
    r"\$\{(?!SCRAPAI_SECRET_\w+\})(?:env:)?\w+(?::?[-=?][^{}]*)?\}|\$\{\$\{"
    r"|(?:^|(?<=Bearer )|(?<=Basic ))\$[A-Z][A-Z0-9]*_[A-Z0-9_]+$"
)
_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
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


def _check_proxy(text: str) -> str:
    text = with_references(text.strip())
    if REFERENCE.fullmatch(text):
        return text
    text = text if "://" in text else f"http://{text}"
    user, colon, password = text.partition("://")[2].rpartition("@")[0].partition(":")
    if (credential := password if colon and password else user) and not names_in(credential):
        raise ValueError(literal("a proxy's credential", "PROXY_PASSWORD"))
    proxy_place(REFERENCE.sub("1", text))
    return text


def proxy_place(url: str) -> tuple[str, int]:
    """A proxy's host and port. The error does not repeat the URL, which may hold a password."""
    try:
        parts = urlsplit(url)
        if parts.hostname and parts.path in ("", "/"):
            return parts.hostname, parts.port or PROXY_PORTS[parts.scheme]
        raise ValueError
    except (ValueError, KeyError):
        raise ValueError(
            "not a proxy URL; write http://, https:// or socks5://, then [USER:PASSWORD@]HOST:PORT"
        ) from None


def split_cookies(header: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in header.split(";"))
    return {name.strip(): value.strip() for name, equals, value in pairs if equals}


def _as_text(value: Any) -> Any:
    return str(value) if type(value) in (int, float) else value


HeaderText = Annotated[str, Field(pattern=r"^[^\x00-\x1f\x7f]*$")]
Text = Annotated[HeaderText, BeforeValidator(_as_text), AfterValidator(with_references)]
Headers = Annotated[dict[str, Text], AfterValidator(_check_headers)]
Cookies = Annotated[dict[str, Text], AfterValidator(_check_names)]
Proxy = Annotated[HeaderText, AfterValidator(_check_proxy)]
