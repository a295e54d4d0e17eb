"""Spiders and their configs."""

from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel

from scrapai.client.spiders import Imported
from scrapai.monitoring.overview import SpiderStatus
from scrapai.web.api.common import Config, Cursor, Jobs, Limit, Name, Project

router = APIRouter(prefix="/spiders", tags=["spiders"])


class Saved(BaseModel):
    name: str
    project: str
    config: dict[str, Any]
    warnings: list[str]


@router.get("")
def list_spiders(
    jobs: Jobs,
    project: Project = None,
    cursor: Cursor = None,
    limit: Limit | None = None,
    wait: bool = True,
) -> list[SpiderStatus]:
    """Every spider, the worst first. To page, give `limit`, and as `cursor` how many to skip.

    With `wait` off, the spiders that there was no time to judge are marked as `outdated`.
    """
    return jobs.overview(project, wait=wait)[cursor:][:limit]


@router.post("", status_code=201)
def create_spider(jobs: Jobs, config: Config, project: Project = None) -> Saved:
    """Import a config under a new name."""
    name, project = jobs.validate_spider(config).config.name, project or "default"
    if any(one.name == name for one in jobs.spiders(project)):
        raise HTTPException(409, f"There is a spider '{name}' already. Choose another name.")
    return _saved(jobs.import_spider(config, project))


@router.get("/{spider}")
def read_spider(jobs: Jobs, spider: Name, project: Project = None) -> SpiderStatus:
    """One spider's health, trend, and last and next run."""
    return jobs.status(spider, project)


@router.delete("/{spider}", status_code=204)
def delete_spider(jobs: Jobs, spider: Name, project: Project = None) -> None:
    """Delete a spider with its items, pages and runs."""
    jobs.delete_spider(spider, project)


@router.get("/{spider}/config")
def read_config(jobs: Jobs, spider: Name, project: Project = None) -> dict[str, Any]:
    """A config that imports to the same spider."""
    return jobs.export_spider(spider, project)


@router.put("/{spider}/config")
def replace_config(jobs: Jobs, spider: Name, config: Config, project: Project = None) -> Saved:
    """Replace a spider's config. It keeps its name and its items."""
    found = jobs.spider(spider, project)
    if jobs.validate_spider(config).config.name != found.name:
        raise HTTPException(400, f"The config's name must stay '{found.name}'.")
    return _saved(jobs.import_spider(config, found.project))


@router.post("/{spider}/pause")
def pause(jobs: Jobs, spider: Name, project: Project = None) -> SpiderStatus:
    """Stop running its schedule."""
    jobs.pause_spider(spider, project)
    return jobs.status(spider, project)


@router.post("/{spider}/resume")
def resume(jobs: Jobs, spider: Name, project: Project = None) -> SpiderStatus:
    """Run its schedule again."""
    jobs.resume_spider(spider, project)
    return jobs.status(spider, project)


def _saved(imported: Imported) -> Saved:
    spider, config, _, warnings = imported
    return Saved(name=spider.name, project=spider.project, config=config.dump(), warnings=warnings)
