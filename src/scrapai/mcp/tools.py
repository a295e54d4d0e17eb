"""The tools. Each docstring is what an agent reads about its tool."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import Field

from scrapai.client import Client
from scrapai.errors import NotFoundError, ScrapaiError, UsageError
from scrapai.mcp.permissions import check_secrets, check_url, stored_config
from scrapai.mcp.replies import MAX_BYTES, TEXT_LENGTH, Reply, page, reply

if TYPE_CHECKING:
    from scrapai.monitoring.health import Health
    from scrapai.monitoring.preview import Record
    from scrapai.store.runs import Run

Config = dict[str, Any]
Project = Annotated[str | None, Field(description="Needed only if several projects use the name.")]
Limit = Annotated[int, Field(ge=1, le=100)]
Offset = Annotated[int, Field(ge=0, le=10**9, description="The last reply's next_offset.")]
Browser = Annotated[bool, Field(description="Render the page in Chromium, for script-built pages.")]
Lender = Annotated[str | None, Field(description="A spider whose login and headers to use.")]

_SAMPLES = 3


class Tools:
    def __init__(self, client: Client) -> None:
        self._client = client

    def analyze(
        self,
        url: str,
        selector: str | None = None,
        text: str | None = None,
        browser: Browser = False,
        spider: Lender = None,
        project: Project = None,
    ) -> Reply:
        """Describe a page: its outline, repeated blocks, link patterns and structured data.

        With `selector` (CSS, XPath, or a JSON path on JSON), show its matches instead. With
        `text`, give fields that would read that text.
        """
        access: Any = {"browser": browser, "spider": spider, "project": project}
        return reply(self._client.analyze(check_url(url), selector=selector, text=text, **access))

    def learn(
        self,
        urls: list[str],
        examples: dict[str, str | list[str]] | None = None,
        name: str | None = None,
        kind: Literal["listing", "detail"] | None = None,
        browser: Browser = False,
        spider: Lender = None,
        project: Project = None,
    ) -> Reply:
        """Write a config that takes from a whole site what one or more of its pages show.

        `examples` maps each field's name to its value as the page shows it. Without examples, it
        finds a product, an article or rows by itself. Nothing is stored: check `samples` and
        `doubts`, then pass `config` to import_spider.
        """
        access: Any = {"browser": browser, "spider": spider, "project": project}
        found = self._client.learn(
            [*map(check_url, urls)], examples, name=name, kind=kind, **access
        )
        samples = {
            field: [value for value in values if value is not None][-_SAMPLES:]
            for field, values in found.values.items()
        }
        remarks = [*found.warnings, *found.notes]
        scraped = {"samples": samples, "doubts": found.doubts, "remarks": remarks}
        return reply(scraped, config=found.config, kind=found.kind, pages_checked=found.pages)

    def preview(
        self,
        config: Config | None = None,
        spider: str | None = None,
        project: str = "default",
        rows: Annotated[int, Field(ge=1, le=20)] = 3,
        field: str | None = None,
    ) -> Reply:
        """Try a `config`, or a stored `spider`, on a few pages. Nothing is stored.

        With `field`, also show that field's value after each of its processors.
        """
        if config is None and spider is not None:
            config = self._client.export_spider(spider, project)
        elif config is None or spider is not None:
            raise UsageError("Give either `config` or `spider`.")
        self._permitted(config, project)
        found = self._client.preview(config, project, rows=rows, field=field)
        records = [_record(record, with_steps=field is not None) for record in found.records]
        return reply({"records": records, "remarks": found.remarks}, gives_items=found.gives_items)

    def import_spider(
        self, config: Config, project: str = "default", replace: bool = False
    ) -> Reply:
        """Check a config and store it. Errors give the path of each key that is wrong.

        `replace` is needed to change a stored spider, which keeps its items.
        """
        if self._permitted(config, project) and not replace:
            raise ScrapaiError("A spider of that name exists. Rename this one, or set `replace`.")
        spider, _, existed, warnings = self._client.import_spider(config, project)
        return {
            "spider": spider.name,
            "project": project,
            "replaced": existed,
            "warnings": warnings,
        }

    def _permitted(self, config: Config, project: str) -> Config | None:
        """Return the stored config of the same name, if there is one."""
        checked = self._client.validate_spider(config).config
        stored = stored_config(self._client, checked.name, project)
        check_secrets(checked.dump(), stored)
        return stored

    def list_spiders(self, project: str | None = None, offset: Offset = 0) -> Reply:
        """List the spiders, each with its schedule, last and next run, and number of items."""
        rows = (
            one._asdict()
            | {"spider": one.spider.name, "project": one.spider.project}
            | {"paused": not one.spider.active}
            for one in self._client.spider_summaries(None, project)
        )
        listed = page(rows, offset, 100)
        return {"spiders": listed["scraped"], "next_offset": listed["next_offset"]}

    def get_config(self, spider: str, project: Project = None) -> Reply:
        """Give a stored spider's config, to edit and pass to preview or import_spider."""
        config = self._client.export_spider(spider, project)
        if len(json.dumps(config)) > 5 * MAX_BYTES:
            raise ScrapaiError(
                "That config is too large for a reply. Use `scrapai spiders export`."
            )
        return {"config": config}

    def config_help(self, topic: str | None = None) -> Reply:
        """Explain how to write a config. Without a topic, list the topics.

        A topic is an example config, or one part of the config's JSON Schema.
        """
        examples = {one.name: one for one in self._client.templates()}
        schema = self._client.schema()
        parts = {"Spider": schema, **schema.pop("$defs")}
        if topic is None:
            described = {name: one.description for name, one in examples.items()}
            return {"examples": described, "schema_parts": list(parts)}
        if topic in examples:
            return {"config": json.loads(examples[topic].text)}
        if topic in parts:
            return {"schema": parts[topic]}
        raise NotFoundError(f"There is no topic '{topic}'. Leave `topic` out to list them.")

    async def crawl(
        self,
        spider: str,
        project: Project = None,
        limit: Annotated[int | None, Field(ge=1, description="Stop at this many items.")] = None,
        seconds: Annotated[float, Field(gt=0, le=3600)] = 40,
    ) -> Reply:
        """Run a spider for at most `seconds`. Until `finished` is true, call again to resume."""
        result = await self._client.acrawl(spider, project, limit=limit, timeout=seconds)
        stats = result.run.stats if result.run else None
        scraped: dict[str, Any] = {"message": result.message}
        if stats:
            scraped |= {"fill_rates": stats.fill_rates(), "problems": stats.problems}
            scraped |= {"pages_not_read": stats.reasons}
        finished = not result.run or bool(result.run.finished_at)
        needs_attention = result.status == "attention"
        return reply(
            scraped, finished=finished, needs_attention=needs_attention, run=_run(result.run)
        )

    def items(
        self,
        spider: str,
        project: Project = None,
        url: Annotated[str, Field(description="Only items with this in their URL.")] = "",
        text: Annotated[str, Field(description="Only items with this in some value.")] = "",
        fields: list[str] | None = None,
        text_length: Annotated[int, Field(ge=10, le=MAX_BYTES)] = TEXT_LENGTH,
        limit: Limit = 10,
        offset: Offset = 0,
    ) -> Reply:
        """Read a spider's items, newest first. A text ends in … where `text_length` cut it."""
        from scrapai.outputs.snapshot import fields_json

        def rows() -> Iterator[dict[str, Any]]:
            most = offset + limit + 1
            for item in self._client.show(spider, project, limit=most, url=url, text=text):
                values = json.loads(fields_json(item))
                chosen = {name: values.get(name) for name in fields} if fields else values
                yield {"_url": item.url, "_gone_at": item.gone_at, **chosen}

        return page(rows(), offset, limit, text_length)

    def changes(
        self,
        spider: str,
        project: Project = None,
        since: Annotated[str | None, Field(description="A date, or an age such as 7d.")] = None,
        limit: Limit = 20,
        offset: Offset = 0,
    ) -> Reply:
        """List the items that were added, changed or went, by default in the last crawl."""
        period, found = self._client.changes(spider, project, since=since)
        rows = ({"_url": change.url, **row} for change in found for row in change.rows())
        return {"period": period, **page(rows, offset, limit)}

    def health(
        self, spider: str | None = None, project: str | None = None, offset: Offset = 0
    ) -> Reply:
        """Tell whether one spider, or each, still works and why not. The worst come first."""
        from scrapai.monitoring.health import WORST_FIRST

        found = self._client.health(spider, project)
        found.sort(key=lambda one: WORST_FIRST.index(one.status))
        needing = sum(one.needs_attention for one in found)
        return {"needing_attention": needing, **page(map(_health, found), offset, 50, 1000)}

    def repair(self, spider: str, project: Project = None, apply: bool = False) -> Reply:
        """Find new selectors for a spider whose site has changed, proved on its earlier values.

        With `apply`, store the repairs that are sure, and rebuild the items from the stored pages.
        If `needs_crawl` is true, call crawl after that.
        """
        result = self._client.repair(spider, project, apply=apply)
        applied = apply and any(finding.is_mended for finding in result.findings)
        run = self._client.reparse(spider, project) if applied and not result.needs_crawl else None
        scraped = {"findings": result.findings, "other_faults": result.faults}
        return reply(scraped, applied=applied, needs_crawl=result.needs_crawl, reparse=_run(run))


def _run(run: "Run | None") -> dict[str, Any] | None:
    if run is None:
        return None
    counts = {name: count for name, count in run.stats.counts.dump().items() if count}
    return {"id": run.id, "state": run.state, "held": bool(run.stats.holds), "counts": counts}


def _record(record: "Record", with_steps: bool) -> dict[str, Any]:
    shown: dict[str, Any] = {"url": record.url, "item": record.item, "note": record.note}
    shown["problems"] = {one.trace.field: one.problems for one in record.values if one.problems}
    if with_steps:
        shown["steps"] = [[("selector", one.trace.raw), *one.trace.steps] for one in record.values]
    return shown


def _health(health: "Health") -> dict[str, Any]:
    findings = [
        {key: value for key, value in asdict(finding).items() if value is not None}
        for finding in health.findings
    ]
    spider = health.spider
    return {
        "spider": spider.name,
        "project": spider.project,
        "status": health.status,
        "findings": findings,
    }
