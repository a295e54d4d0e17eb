"""How many workers a run may have."""

import logging
from dataclasses import replace

from scrapai.config.spider import SpiderConfig
from scrapai.store.run_start import RunOptions

log = logging.getLogger(__name__)


def within_concurrency(options: RunOptions, config: SpiderConfig) -> RunOptions:
    """Each worker needs a connection of its own, and the site's limit holds for them all."""
    settings = config.settings
    most = min(settings.CONCURRENT_REQUESTS, settings.CONCURRENT_REQUESTS_PER_DOMAIN)
    if options.workers > most:
        log.warning("%s allows %d requests at once, so that many workers run.", config.name, most)
    return replace(options, workers=min(options.workers, most))
