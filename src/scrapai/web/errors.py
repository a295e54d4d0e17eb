"""The one shape of an error, and the status that each of the library's errors gets."""

import json
import re
from collections.abc import Mapping, Sequence

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from scrapai.errors import AlreadyRunningError, ConfigError, NotFoundError, ScrapaiError, StoreError

_STATUSES = {NotFoundError: 404, AlreadyRunningError: 409, StoreError: 503}
_ALLOWING = re.compile(r"use `allow_hosts=([^`]*)`")


class Problem(BaseModel):
    path: list[str]
    """The keys that lead to it, in the config or the request."""
    message: str


class Failure(BaseModel):
    error: str
    problems: list[Problem]


def problem(
    status: int,
    message: str,
    problems: Sequence[tuple[Sequence[object], str]] = (),
    headers: Mapping[str, str] | None = None,
) -> Response:
    listed = [{"path": [*map(str, path)], "message": _worded(text)} for path, text in problems]
    # In ASCII, since a message may quote half of a surrogate pair.
    body = json.dumps({"error": _worded(message), "problems": listed})
    return Response(body, status, headers, "application/json")


def handle_errors(app: FastAPI) -> None:
    for kind in (ScrapaiError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _reply)


async def _reply(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, error.detail, headers=error.headers)
    if isinstance(error, RequestValidationError):
        found = [(one["loc"], one["msg"]) for one in error.errors()]
        return problem(422, "The request is not valid.", found)
    if isinstance(error, ConfigError):
        return problem(422, "The config is not valid.", [*map(_located, error.problems)])
    status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 400)
    return problem(status, str(error))


def _located(line: str) -> tuple[list[str], str]:
    path, separator, message = line.partition(": ")
    return (path.split(" -> "), message) if separator else ([], line)


def _worded(message: str) -> str:
    """No request can widen the address guard, so the advice is for whoever starts the server."""
    return _ALLOWING.sub(r"start the server with `--allow-host \1`", message)
