"""Drafts: configs that are made by pointing at a page's values."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request
from pydantic import BaseModel, Field

from scrapai.inference.builder.builder import Builder, DraftView
from scrapai.inference.builder.picking import Take
from scrapai.web.api.common import Jobs, Strict, Url

router = APIRouter(prefix="/drafts", tags=["builder"])

Kind = Literal["listing", "detail"]
FieldName = Annotated[str, Field(min_length=1, max_length=200)]


class OpenRequest(Strict):
    url: Url
    browser: bool = False
    kind: Kind | None = None


class RestartRequest(Strict):
    kind: Kind | None = None
    find: bool = True


class PickRequest(Strict):
    page: int
    element: int
    take: Take = "value"
    name: FieldName | None = None


class RenameRequest(Strict):
    name: FieldName


class Draft(BaseModel):
    id: str
    view: DraftView
    picked: str | None = None
    """The name of the field that was just made."""


async def _builder(request: Request, draft: str) -> Builder:
    builder: Builder = request.app.state.drafts.get(draft)
    return builder


Opened = Annotated[Builder, Depends(_builder)]


@router.post("", status_code=201)
def open_draft(request: Request, jobs: Jobs, asked: OpenRequest) -> Draft:
    """Fetch a page and others like it, and start from what `learn` finds by itself.

    Page N is then shown at `/frames/{id}/page-N`, with each element's number in `data-scrapai`.
    """
    builder = jobs.builder(asked.url, browser=asked.browser, kind=asked.kind)
    return Draft(id=request.app.state.drafts.add(builder), view=builder.view())


@router.get("/{draft}")
def read_draft(draft: str, builder: Opened) -> Draft:
    """The config so far, and what it gives on each page."""
    return Draft(id=draft, view=builder.view())


@router.delete("/{draft}", status_code=204)
def close_draft(request: Request, draft: str) -> None:
    """Let go of its pages."""
    request.app.state.drafts.close(draft)


@router.post("/{draft}/restart")
def restart_draft(draft: str, builder: Opened, asked: RestartRequest) -> Draft:
    """Drop the fields, and begin with what `learn` finds. Without `find`, begin with none."""
    builder.restart(asked.kind, find=asked.find)
    return Draft(id=draft, view=builder.view())


@router.post("/{draft}/fields")
def pick_field(draft: str, builder: Opened, asked: PickRequest) -> Draft:
    """Make a field that reads an element. It replaces the field `name`, if there is one."""
    name = builder.pick(asked.page, asked.element, asked.take, asked.name)
    return Draft(id=draft, view=builder.view(), picked=name)


@router.patch("/{draft}/fields")
def rename_field(draft: str, field: str, builder: Opened, asked: RenameRequest) -> Draft:
    """Give a field another name."""
    builder.rename(field, asked.name)
    return Draft(id=draft, view=builder.view())


@router.delete("/{draft}/fields")
def remove_field(draft: str, field: str, builder: Opened) -> Draft:
    """Drop a field. A built-in field is dropped together with the rest of its reader's."""
    builder.remove(field)
    return Draft(id=draft, view=builder.view())
