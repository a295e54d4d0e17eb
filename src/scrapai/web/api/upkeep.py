"""What is held, and the two ways out of a hold: a repair, or accepting it."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from scrapai.inference.repair.findings import Finding as RepairFinding
from scrapai.monitoring.overview import RunSummary
from scrapai.web.api.common import Cursor, Jobs, Limit, Name, Paged, Project, paged

router = APIRouter(prefix="/spiders/{spider}", tags=["upkeep"])


class HeldItem(BaseModel):
    kind: str
    url: str
    callback: str
    good: dict[str, Any] | None
    held: dict[str, Any] | None


class Repair(BaseModel):
    findings: list[RepairFinding]
    faults: list[str]
    needs_crawl: bool
    needs_reparse: bool


@router.get("/held", response_model=Paged[HeldItem])
def list_held(
    jobs: Jobs, spider: Name, project: Project = None, cursor: Cursor = None, limit: Limit = 50
) -> Any:
    """The items whose new values are held back, each with its last good values."""
    return paged((one._asdict() for one in jobs.held(spider, project)), cursor, limit)


@router.post("/accept")
def accept(jobs: Jobs, spider: Name, project: Project = None) -> RunSummary:
    """Store the held values as correct, and as the new baseline."""
    return RunSummary.of(jobs.accept(spider, project))


@router.post("/repair")
def repair(jobs: Jobs, spider: Name, project: Project = None, apply: bool = False) -> Repair:
    """Propose a repair, and store it with `apply`. Then reparse, or crawl if it `needs_crawl`."""
    return Repair.model_validate(jobs.repair(spider, project, apply=apply), from_attributes=True)
