"""The parameters and shapes that routes share."""

import json
from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, Generic, Self, TypeVar

from fastapi import Body, Depends, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field, model_validator

from scrapai.client import Client
from scrapai.client.browsing import MAX_PAGE

T = TypeVar("T")


async def _client(request: Request) -> Client:
    client: Client = request.app.state.client
    return client


Jobs = Annotated[Client, Depends(_client)]
Name = Annotated[str, Path(description="The spider's name, or its id.")]
Project = Annotated[
    str | None,
    Query(pattern=r"^[^\x00]*$", description="Needed where several projects use the name."),
]
Limit = Annotated[int, Query(ge=1, le=MAX_PAGE)]
Cursor = Annotated[int | None, Query(ge=0, lt=2**62, description="The last reply's `next`.")]
Since = Annotated[str | None, Query(description="A date or time, or an age such as `7d`.")]
# The client takes a config given as text for a file's path, and likewise a page that is no URL.
Config = Annotated[dict[str, Any], Body(description="A config, as `/api/schema` describes it.")]
Url = Annotated[str, Field(pattern=r"^https?://", max_length=8192)]


class Strict(BaseModel):
    """A request's body, in which an unknown key is an error."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="after")
    def _can_be_written(self) -> Self:
        """JSON can spell half of a surrogate pair, which no reply could repeat."""
        json.dumps(vars(self), ensure_ascii=False).encode()
        return self


class Paged(BaseModel, Generic[T]):
    results: list[T]
    next: int | None
    """The cursor of the next page, if there is one."""


def paged(results: Iterable[Any], cursor: int | None, limit: int) -> dict[str, Any]:
    start = cursor or 0
    found = list(islice(results, start, start + limit + 1))
    return {"results": found[:limit], "next": start + limit if len(found) > limit else None}
