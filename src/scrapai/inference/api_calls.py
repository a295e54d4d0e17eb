"""A request that a page made for JSON, as a config would write it."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, unquote_plus

import orjson

from scrapai.config.credentials import is_credential, looks_random
from scrapai.config.start_urls import StartRequest
from scrapai.extraction.page import Page
from scrapai.fetching.json_requests import JsonRequest
from scrapai.inference.words import word_set, words_in
from scrapai.secrets import names_in, reference

_SIGNS = word_set("sig signature nonce hmac csrf xsrf session sessionid sid")
_JWT = re.compile(r"eyJ[\w-]+\.[\w-]+\.[\w-]*")
_SCHEME = re.compile(r"(?:(?:Bearer|Basic|Token|JWT) )?", re.IGNORECASE)


@dataclass(frozen=True)
class ApiCall:
    method: str
    url: str
    headers: Mapping[str, str]
    json: Any = None
    form: Mapping[str, str] | None = None

    @classmethod
    def of(cls, request: JsonRequest) -> "ApiCall":
        """A body that is neither JSON nor a form is left out."""
        headers = dict(request.headers)
        kind, sent = headers.pop("content-type", ""), (request.method, request.url, headers)
        with suppress(orjson.JSONDecodeError):
            return cls(*sent, json=orjson.loads(request.body))
        is_form = request.body and "urlencoded" in kind
        return cls(*sent, form=dict(parse_qsl(request.body, True)) if is_form else None)

    @property
    def endpoint(self) -> tuple[str, str]:
        return self.method, self.url.partition("?")[0]

    @cached_property
    def request(self) -> str | StartRequest:
        """What a fetch session takes. It is not validated, since it may hold a token."""
        if self.method == "GET":
            return self.url
        body: Any = {"json_body": self.json, "form": self.form}
        return StartRequest.model_construct(url=self.url, method="POST", **body)

    @property
    def start(self) -> Any:
        """An entry of `start_urls`."""
        if self.method == "GET":
            return self.url
        if self.json is not None:
            return {"url": self.url, "json": self.json}
        return {"url": self.url} | ({"form": self.form} if self.form else {"method": "POST"})

    def with_references(self) -> tuple["ApiCall", dict[str, tuple[str, str]]]:
        """Put a secret's reference in the place of each token.

        Also return, for each secret's name, where the token stood and its value.
        """
        found: dict[str, tuple[str, str]] = {}

        def hidden(name: str, value: str, place: str) -> str:
            if not _is_token(name, value, place == "header"):
                return value
            scheme = (_SCHEME.match(value) or [""])[0]
            token, words = value.removeprefix(scheme), re.findall("[A-Za-z0-9]+", name)
            secret = "_".join(["SCRAPAI_SECRET", *(words or ["TOKEN"])]).upper()
            secret = secret.replace("_X_", "_").replace("AUTHORIZATION", "TOKEN")
            while found.setdefault(secret, (f"{place} {name}", token))[1] != token:
                secret += "_2"
            return scheme + reference(secret)

        def in_body(data: Any, name: str = "") -> Any:
            if isinstance(data, dict):
                return {key: in_body(value, key) for key, value in data.items()}
            if isinstance(data, list):
                return [in_body(value, name) for value in data]
            return hidden(name, data, "body's") if isinstance(data, str) else data

        def in_query(pair: re.Match[str]) -> str:
            value = unquote_plus(pair[2])
            written = hidden(unquote_plus(pair[1]), value, "parameter")
            return pair[0] if written == value else f"{pair[1]}={written}"

        url = re.sub(r"(?<=[?&])([^=&?]+)=([^&]*)", in_query, self.url)
        url = _JWT.sub(lambda token: hidden("token", token[0], "path's"), url)
        headers = {name: hidden(name, value, "header") for name, value in self.headers.items()}
        return ApiCall(self.method, url, headers, in_body(self.json), in_body(self.form)), found


def response_of(request: JsonRequest) -> Page:
    return Page(request.response, request.url, content_type="application/json")


def _is_token(name: str, value: str, in_header: bool) -> bool:
    if names_in(value):
        return False
    # In a query or a body, a random text is more often the id of what is asked for.
    may_sign = in_header or words_in(name) & _SIGNS
    is_random = may_sign and (looks_random(value) or (words_in(name) & _SIGNS and len(value) >= 8))
    return bool(is_credential(name, value) or is_random or _JWT.search(value))
