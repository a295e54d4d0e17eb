"""`/metrics`: the overview, as Prometheus reads it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from prometheus_client.registry import Collector

from scrapai.monitoring.overview import RunSummary, SpiderStatus
from scrapai.web.api.common import Jobs

router = APIRouter(tags=["metrics"])

_OF_SPIDER: dict[str, tuple[str, Callable[[SpiderStatus], float | None]]] = {
    "broken": ("Whether it is broken.", lambda s: s.status == "broken"),
    "needs_attention": (
        "Whether it is broken, or left pages unread.",
        lambda s: s.status in ("broken", "needs attention"),
    ),
    "held": ("Whether values are held back.", lambda s: s.held),
    "paused": ("Whether its schedule is paused.", lambda s: not s.active),
    "items": ("Stored items that are on the site.", lambda s: s.items),
    "gone_items": ("Stored items that are gone from the site.", lambda s: s.gone),
    "next_run_timestamp_seconds": (
        "When it is next due.",
        lambda s: s.next_run.timestamp() if s.next_run else None,
    ),
}
_OF_LAST_RUN: dict[str, tuple[str, Callable[[RunSummary], float]]] = {
    "running": ("Whether it is going on.", lambda run: run.state == "running"),
    "timestamp_seconds": ("When it last made progress.", lambda run: run.updated_at.timestamp()),
    "duration_seconds": ("How long it has worked.", lambda run: run.seconds),
    "items": ("Items that it found.", lambda run: run.items),
    "pages": ("Pages that it has dealt with.", lambda run: run.pages_settled),
    "failed_pages": ("Pages that failed or were blocked.", lambda run: run.pages_failed),
}


@dataclass
class _Gauges(Collector):
    spiders: list[SpiderStatus]

    def collect(self) -> Iterator[GaugeMetricFamily]:
        for name, (text, of_spider) in _OF_SPIDER.items():
            yield self._gauge(f"spider_{name}", text, [*map(of_spider, self.spiders)])
        for name, (text, of_run) in _OF_LAST_RUN.items():
            values = [of_run(one.last_run) if one.last_run else None for one in self.spiders]
            yield self._gauge(f"last_run_{name}", text, values)

    def _gauge(self, name: str, text: str, values: list[float | None]) -> GaugeMetricFamily:
        gauge = GaugeMetricFamily(f"scrapai_{name}", text, labels=["project", "spider"])
        for spider, value in zip(self.spiders, values, strict=True):
            if value is not None:
                gauge.add_metric([spider.project, spider.name], float(value))
        return gauge


@router.get("/metrics", response_class=PlainTextResponse)
def read_metrics(jobs: Jobs) -> Response:
    """Gauges for each spider and its last run, in Prometheus's text format."""
    return Response(generate_latest(_Gauges(jobs.overview())), media_type=CONTENT_TYPE_PLAIN_0_0_4)
