"""Items, their changes, and exports."""

from collections.abc import Generator
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.types import Receive, Scope, Send

from scrapai.formats import FORMATS
from scrapai.monitoring.browsing import ChangePage, ItemPage, Presence
from scrapai.web.api.common import Cursor, Jobs, Limit, Name, Project, Since

router = APIRouter(prefix="/spiders/{spider}", tags=["items"])

Format = Annotated[str, Query(json_schema_extra={"enum": [*FORMATS]})]


class Point(BaseModel):
    at: datetime
    run: int | None
    value: Any
    number: float | None
    gone: bool


class ItemHistory(BaseModel):
    id: int
    url: str
    callback: str
    item: dict[str, Any]
    first_seen: datetime
    fields: dict[str, list[Point]]


class Ticket(BaseModel):
    ticket: str


class _Download(StreamingResponse):
    def __init__(self, chunks: Generator[bytes], name: str, format: str) -> None:
        disposition = {"Content-Disposition": f'attachment; filename="{name}.{format}"'}
        super().__init__(chunks, headers=disposition, media_type=FORMATS[format].media_type)
        self._chunks = chunks

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            # A reader that hangs up must not leave its snapshot of the database open.
            self._chunks.close()


@router.get("/items")
def list_items(
    jobs: Jobs,
    spider: Name,
    project: Project = None,
    text: Annotated[str, Query(max_length=1000, description="In the URL or a value.")] = "",
    where: Annotated[
        list[str], Query(max_length=20, description="Conditions such as `price<10`.")
    ] = [],  # noqa: B006
    presence: Presence = "all",
    cursor: Cursor = None,
    limit: Limit = 50,
) -> ItemPage:
    """Newest first. A long search answers early with what it has, so go on until `next` is null."""
    return jobs.item_page(
        spider, project, text=text, where=where, presence=presence, cursor=cursor, limit=limit
    )


@router.get("/items/{item}")
def read_item(jobs: Jobs, spider: Name, item: int, project: Project = None) -> ItemHistory:
    """One item, with the values that each of its fields has had."""
    for found in jobs.history(spider, project, item_id=item):
        fields = {name: [one._asdict() for one in points] for name, points in found.fields.items()}
        return ItemHistory.model_validate(found._asdict() | {"fields": fields})
    raise HTTPException(404, f"Spider '{spider}' has no item {item}.")


@router.get("/changes")
def list_changes(
    jobs: Jobs,
    spider: Name,
    project: Project = None,
    since: Since = None,
    cursor: Cursor = None,
    limit: Limit = 50,
) -> ChangePage:
    """What was added, changed or went between the last two complete crawls, or `since` a time."""
    return jobs.change_page(spider, project, since=since, cursor=cursor, limit=limit)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {one.media_type: {} for one in FORMATS.values()}}},
)
def export(
    jobs: Jobs,
    spider: Name,
    project: Project = None,
    format: Format = "jsonl",
    current: bool = False,
    since: Since = None,
) -> StreamingResponse:
    """Stream the items from one snapshot. With `current`, those that are gone are left out."""
    chunks = jobs.export_stream(spider, project, format=format, current=current, since=since)
    return _Download(chunks, jobs.spider(spider, project).name, format)


@router.post("/export-ticket")
def create_export_ticket(
    request: Request, jobs: Jobs, spider: Name, project: Project = None, format: Format = "jsonl"
) -> Ticket:
    """A `ticket` parameter that stands in for the token in one export, within a minute."""
    jobs.export_stream(spider, project, format=format).close()
    return Ticket(ticket=request.app.state.tickets.issue(f"/api/spiders/{spider}/export"))
