"""`crawl --all`: many spiders at once on this machine."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from scrapai import processes
from scrapai.addresses import AddressGuard
from scrapai.crawling import runner
from scrapai.crawling.context import CrawlContext
from scrapai.crawling.local_workers import within_concurrency
from scrapai.crawling.report import CrawlResult
from scrapai.errors import ScrapaiError
from scrapai.scheduling.crawl_process import JobContext
from scrapai.scheduling.process_pool import Job, ProcessDiedError, ProcessPool, StoppedError
from scrapai.store.database import Database
from scrapai.store.frontier.client import FrontierClient, NoSlotError
from scrapai.store.run_start import NothingToRetryError, RunOptions
from scrapai.store.runs import get_run
from scrapai.store.spiders import Spider, load_config

log = logging.getLogger(__name__)


def crawl_all(
    db: Database,
    spiders: Sequence[Spider],
    guard: AddressGuard,
    options: RunOptions,
    timeout: float | None,
    jobs: int | None,
    should_stop: processes.StopCheck,
) -> Iterator[CrawlResult]:
    """Yield a result for each spider, as it ends."""
    with closing(ProcessPool(db, guard, jobs, may_fork=True)) as pool:
        ended: list[_Crawl] = []
        for spider in spiders:
            _Crawl(db, pool, spider, timeout, ended).start(options)
        while pool.busy or ended:
            if not ended:
                pool.step(stopping=bool(should_stop()))
            while ended:
                yield ended.pop(0).result()


class _Crawl:
    """One spider's jobs: the one that begins its run, and one for each further worker."""

    def __init__(
        self,
        db: Database,
        pool: ProcessPool,
        spider: Spider,
        timeout: float | None,
        ended: list["_Crawl"],
    ) -> None:
        self._db, self._pool, self._spider, self._timeout = db, pool, spider, timeout
        self._ended = ended
        self._jobs: list[Job] = []

    def start(self, options: RunOptions) -> None:
        work = partial(_crawl, self._spider, self._timeout, options)
        job = Job(self._spider.id, work)
        # A spider that was deleted just now is reported by its work.
        with suppress(ScrapaiError):
            job = Job.of(self._db, self._spider.id, work)
        job.on_message = self._begun
        self._submit(job)

    def result(self) -> CrawlResult:
        try:
            result: CrawlResult = self._jobs[0].result.result()
            if result.run and len(self._jobs) > 1:
                return replace(result, run=get_run(self._db, result.run.id))
        except StoppedError as error:
            return CrawlResult(self._spider, "interrupted", message=str(error) or None)
        except ProcessDiedError as error:
            message = f"{error} Nothing is lost: the same command resumes."
            return CrawlResult(self._spider, "error", message=message)
        except (ScrapaiError, OSError) as error:
            return CrawlResult(self._spider, "error", message=str(error))
        return result

    def _begun(self, message: tuple[int, int]) -> None:
        (run_id, workers), first = message, self._jobs[0]
        # If its process dies, it must not begin the run a second time.
        first.work = partial(_crawl, self._spider, self._timeout, run_id)
        for _ in range(workers - 1):
            self._submit(Job(first.spider_id, first.work, first.domains, is_helper=True))

    def _submit(self, job: Job) -> None:
        def done(_: object) -> None:
            if all(one.result.done() for one in self._jobs):
                self._ended.append(self)

        self._jobs.append(job)
        job.result.add_done_callback(done)
        self._pool.submit(job)


async def _crawl(
    spider: Spider, timeout: float | None, run: RunOptions | int, job: JobContext
) -> CrawlResult:
    """Begin a run with these options, or join the one with this number."""
    try:
        db = job.open_database()
        frontier = FrontierClient(db, spider, load_config(db, spider.id))
        context = CrawlContext(frontier, job.guard, timeout, should_stop=job.should_stop)
        if isinstance(run, RunOptions):
            options = within_concurrency(run, frontier.config)
            if said := runner.begin(frontier, job.guard, options):
                log.info("%s: %s", spider.name, said)
            job.tell((run := frontier.run.id, frontier.run.slots))
            await runner.run_async(context)
        else:
            with suppress(NoSlotError):
                frontier.join(run)
                await runner.run_async(context)
        return CrawlResult.of(spider, frontier.config, get_run(db, run), context.stopped)
    except NothingToRetryError as nothing:
        return CrawlResult(spider, "done", message=str(nothing))
    except (ScrapaiError, OSError) as error:
        return CrawlResult(spider, "error", message=str(error))
