"""Running Scrapy's crawler, with our components and any that the operator adds."""

from scrapy.crawler import Crawler

from scrapai.crawling.context import CrawlContext
from scrapai.crawling.settings import check_operator_settings, operator_module, scrapy_settings
from scrapai.crawling.spider import DatabaseSpider
from scrapai.errors import ScrapaiError


async def run_crawler(context: CrawlContext) -> None:
    """Work on the context's run until it ends or is stopped."""
    # A worker that joins a run may have other settings than the one that began it.
    check_operator_settings(context.frontier.config)
    settings = scrapy_settings(context.frontier.config, scratch=context.scratch)
    if not operator_module():
        await Crawler(DatabaseSpider, settings).crawl_async(context)
        return
    from scrapai.crawling.ecosystem.components import PipelineSpider, could_not_start

    crawler = Crawler(PipelineSpider, settings)
    try:
        await crawler.crawl_async(context)
    except Exception as error:
        raise could_not_start(error) from error
    if any(name.startswith("feedexport/failed_count") for name in crawler.stats.get_stats()):
        context.fail(ScrapaiError("A feed could not be stored. The items are in the database."))
