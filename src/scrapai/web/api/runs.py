"""Starting and stopping runs, and what they came to."""

from typing import Annotated, Any

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from scrapai.monitoring.overview import RunSummary
from scrapai.web.api.common import Cursor, Jobs, Limit, Name, Paged, Project, Strict, paged

router = APIRouter(prefix="/spiders/{spider}", tags=["runs"])


class CrawlRequest(Strict):
    limit: Annotated[int, Field(ge=1, le=10**15)] | None = None
    fresh: bool = False
    only_new: bool = False
    retry_failed: bool = False


class Started(BaseModel):
    run: RunSummary | None
    """None if there was nothing to do."""
    message: str | None


class RunReport(BaseModel):
    run: RunSummary
    fill_rates: dict[str, dict[str, float]]
    """By callback and field: the share of items that have a value."""


class FailedUrl(BaseModel):
    url: str
    state: str
    reason: str | None
    attempts: int


@router.post("/runs", status_code=202)
def start_crawl(
    request: Request,
    jobs: Jobs,
    spider: Name,
    options: CrawlRequest | None = None,
    project: Project = None,
) -> Started:
    """Queue a crawl, or resume an interrupted one. The spider's `last_run` shows its progress."""
    chosen = (options or CrawlRequest()).model_dump()
    result = jobs.start(spider, project, broker=request.app.state.broker, **chosen)
    return Started(run=result.run and RunSummary.of(result.run), message=result.message)


@router.post("/stop", status_code=204)
def stop_crawl(jobs: Jobs, spider: Name, project: Project = None) -> None:
    """Stop a crawl that was queued. The next one resumes it."""
    jobs.cancel(spider, project)


@router.get("/runs", response_model=Paged[RunReport])
def list_runs(
    jobs: Jobs, spider: Name, project: Project = None, cursor: Cursor = None, limit: Limit = 50
) -> Any:
    """Newest first."""
    runs = jobs.runs(spider, project, limit=min((cursor or 0) + limit + 1, 10**9))
    reports = (RunReport(run=RunSummary.of(one), fill_rates=one.stats.fill_rates()) for one in runs)
    return paged(reports, cursor, limit)


@router.get("/failed-urls", response_model=Paged[FailedUrl])
def list_failed_urls(
    jobs: Jobs, spider: Name, project: Project = None, cursor: Cursor = None, limit: Limit = 50
) -> Any:
    """The pages that the last crawl gave up on."""
    return paged(jobs.failed_urls(spider, project), cursor, limit)


@router.post("/reparse")
def reparse(jobs: Jobs, spider: Name, project: Project = None) -> RunSummary:
    """Rebuild the items from the stored pages with the present config, and wait for the end."""
    return RunSummary.of(jobs.reparse(spider, project))
