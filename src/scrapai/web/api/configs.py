"""Trying configs and pages without storing anything."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from scrapai.inference.learn.report import Learned
from scrapai.monitoring.preview import Value
from scrapai.processors.forms import ProcessorForm
from scrapai.web.api.common import Config, Jobs, Project, Strict, Url

router = APIRouter(tags=["configs"])


class Valid(BaseModel):
    config: dict[str, Any]
    """In the spelling in which it would be stored."""
    warnings: list[str]


class Step(BaseModel):
    processor: str
    value: Any


class TracedValue(BaseModel):
    callback: str
    field: str
    raw: Any
    steps: list[Step]
    """The value after each processor, and then after the field's `check` if it has one."""
    problems: list[str]


class Record(BaseModel):
    url: str
    callback: str
    item: dict[str, Any]
    values: list[TracedValue]
    note: str | None


class Preview(BaseModel):
    records: list[Record]
    remarks: list[str]
    fetched: bool


class AnalyzeRequest(Strict):
    url: Url
    selector: str | None = None
    text: str | None = None


class ExtractRequest(Strict):
    url: Url
    rules: dict[str, Any]


class LearnRequest(Strict):
    urls: list[Url] = Field(min_length=1)
    examples: dict[str, str | list[str]] = {}
    name: str | None = None
    kind: Literal["listing", "detail"] | None = None


@router.get("/schema")
def read_schema(jobs: Jobs) -> dict[str, Any]:
    """The JSON Schema of a config."""
    return jobs.schema()


@router.get("/processors")
def list_processors(jobs: Jobs) -> list[ProcessorForm]:
    """Each processor's name, purpose and arguments."""
    return jobs.processors()


@router.post("/validate")
def validate(jobs: Jobs, config: Config) -> Valid:
    """Check a config. Each problem comes with its path."""
    loaded = jobs.validate_spider(config)
    return Valid(config=loaded.config.dump(), warnings=loaded.warnings)


@router.post("/preview")
def preview(
    jobs: Jobs,
    config: Config,
    project: Project = None,
    rows: Annotated[int, Query(ge=1, le=100)] = 10,
) -> Preview:
    """Try a config on the pages that the spider of its name has stored, or on a few fetched."""
    found = jobs.preview(config, project, rows=rows)
    records = [
        Record(
            url=one.url,
            callback=one.callback,
            item=one.item,
            values=[*map(_traced, one.values)],
            note=one.note,
        )
        for one in found.records
    ]
    return Preview(records=records, remarks=found.remarks, fetched=found.fetched)


@router.post("/analyze")
def analyze(jobs: Jobs, asked: AnalyzeRequest) -> dict[str, Any]:
    """Describe a page, give what a `selector` matches, or find the places that hold a `text`."""
    return dict(jobs.analyze(asked.url, selector=asked.selector, text=asked.text))


@router.post("/extract")
def extract(jobs: Jobs, asked: ExtractRequest) -> dict[str, Any]:
    """Apply a field map to one page."""
    found = jobs.extract(asked.rules, asked.url)
    return {"values": found.values, "problems": [one._asdict() for one in found.problems]}


@router.post("/learn")
def learn(jobs: Jobs, asked: LearnRequest) -> Learned:
    """Write a config for a whole site from some of its pages, with or without example values."""
    return jobs.learn(asked.urls, asked.examples, name=asked.name, kind=asked.kind)


def _traced(value: Value) -> TracedValue:
    field, raw, steps = value.trace
    after = [Step(processor=name, value=one) for name, one in steps]
    return TracedValue(
        callback=value.callback, field=field, raw=raw, steps=after, problems=value.problems
    )
