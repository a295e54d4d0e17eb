"""Reading the operator's settings module, and refusing what cannot apply."""

import re
import sys
from typing import Any

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.extensions.feedexport import FeedExporter
from scrapy.settings import Settings, default_settings
from scrapy.utils.conf import build_component_list
from scrapy.utils.misc import load_object
from scrapy.utils.python import global_object_name
from scrapy.utils.reactorless import ReactorImportHook, install_reactor_import_hook

from scrapai.config.spider import SpiderConfig
from scrapai.crawling.ecosystem.components import (
    NoValidators,
    Pipelines,
    SignallingDownloader,
    SignallingScheduler,
)
from scrapai.errors import ConfigError

# The priority of our settings: over Scrapy's defaults, and under add-ons and the module.
_OURS = 10
_HEADING = "SCRAPAI_SCRAPY_SETTINGS cannot be used"
# Those of Scrapy's own settings that still have a reader. Other packages' settings all pass.
_APPLICABLE = re.compile(
    r"ADDONS|BOT_NAME|DEFAULT_DROPITEM_LOG_LEVEL|DOWNLOADER_(MIDDLEWARES|MIDDLEWARE_\w+|STATS)"
    r"|EXTENSIONS|FEEDS|ITEM_PIPELINES|LOG_FORMATTER|REQUEST_FINGERPRINTER_CLASS|STATS_CLASS"
    r"|(AWS|CLOSESPIDER|FEED|FILES|GCS|HTTPAUTH|HTTPCACHE|IMAGES|MEDIA|MEMUSAGE|PERIODIC_LOG)_\w+"
    r"|LOGSTATS_INTERVAL"
)
_KEPT = re.compile(
    r"\.(httpauth|httpcache|stats|closespider|corestats|feedexport|log\w+|memusage)\."
)
_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "EXTENSIONS", "ITEM_PIPELINES")


def load_settings(module: str, ours: dict[str, Any], *, scratch: bool = False) -> Settings:
    """The operator's settings over ours. A `scratch` crawl gets only the downloader middlewares."""
    settings = _layered(module, ours)
    # They apply the address guard. At a lower priority, Scrapy's reactorless ones would win.
    settings.set("DOWNLOAD_HANDLERS", ours["DOWNLOAD_HANDLERS"], "cmdline")
    if scratch:
        names = ("EXTENSIONS", "EXTENSIONS_BASE", "ITEM_PIPELINES")
        settings.setdict({name: {} for name in names}, "cmdline")
    return settings


def _layered(module: str, ours: dict[str, Any]) -> Settings:
    if not any(isinstance(finder, ReactorImportHook) for finder in sys.meta_path):
        # A component that imports the reactor would wait for ever on one that nothing runs.
        install_reactor_import_hook()
    settings = Settings(ours, _OURS)
    # Among the base ones, since the module's dictionary takes the place of any other.
    middlewares = ours["DOWNLOADER_MIDDLEWARES"] | {NoValidators: 10}
    middlewares |= _kept(default_settings.DOWNLOADER_MIDDLEWARES_BASE)
    additions = {
        "ITEM_PROCESSOR": Pipelines,
        "SCHEDULER": SignallingScheduler,
        "DOWNLOADER": SignallingDownloader,
        "DOWNLOADER_MIDDLEWARES": {},
        "DOWNLOADER_MIDDLEWARES_BASE": middlewares,
        "EXTENSIONS_BASE": _kept(default_settings.EXTENSIONS_BASE),
        # A cached error would be the answer to each of its retries.
        "HTTPCACHE_IGNORE_HTTP_CODES": [408, 429, *range(500, 600)],
    }
    settings.setdict(additions, _OURS)
    settings.setmodule(module, "project")
    return settings


def checked_settings(
    module: str, ours: dict[str, Any], config: SpiderConfig, *, shared: bool
) -> Settings:
    """The settings as the add-ons leave them. `shared` says that several processes will crawl."""
    per_spider = config.settings.model_dump()
    try:
        crawler = Crawler(Spider, _layered(module, ours))
        settings = crawler.settings
        crawler.addons.load_settings(settings)
        problems = _refusals(settings, ours, per_spider) + _feed_problems(crawler, shared)
    except Exception as error:
        raise ConfigError([f"{type(error).__name__}: {error}"], _HEADING) from error
    if problems:
        raise ConfigError(problems, _HEADING)
    return settings


def _kept(base: dict[str, int]) -> dict[Any, int]:
    return {path: order for path, order in base.items() if _KEPT.search(path)}


def _refusals(settings: Settings, ours: dict[str, Any], per_spider: dict[str, Any]) -> list[str]:
    problems, in_force, unchanged = [], ours | per_spider, Settings(ours).copy_to_dict()
    for name, value in settings.copy_to_dict().items():
        # An add-on may change a dictionary in place, which leaves no priority on it.
        edited = name in ("DOWNLOAD_HANDLERS", "SPIDER_MIDDLEWARES", "DEFAULT_REQUEST_HEADERS")
        if (settings.getpriority(name) or 0) <= _OURS and not (edited and value != unchanged[name]):
            continue
        if name in in_force and value == in_force[name]:
            continue
        if name in per_spider:
            problems.append(f"{name}: put it in the settings of the spider's config")
        elif hasattr(default_settings, name) and not _APPLICABLE.fullmatch(name):
            problems.append(f"{name}: scrapai replaces the part of Scrapy that reads it")
    for name in _COMPONENTS:
        replaced = getattr(default_settings, f"{name}_BASE")
        for component in build_component_list(settings[name]):
            try:
                path = global_object_name(load_object(component))
            except (ImportError, NameError, ValueError) as error:
                problems.append(f"{name}: cannot load {component}: {error}")
                continue
            if path in replaced and not _KEPT.search(path):
                problems.append(f"{name}: {path} is a part of Scrapy that scrapai replaces")
    return problems


def _feed_problems(crawler: Crawler, shared: bool) -> list[str]:
    """Scrapy would only log a feed that it cannot write, and crawl without any."""
    if not (feeds := crawler.settings.getdict("FEEDS")):
        return []
    # Scrapy warns where this is unset, and will do so itself when the crawl starts.
    crawler.settings.set("FEED_MODE", "create", "default")
    try:
        FeedExporter(crawler)
    except NotConfigured:
        return ["FEEDS: a feed has an unknown format or URI scheme, or its storage is not set up"]
    if shared and not all("%(worker)" in str(uri) for uri in feeds):
        return ["FEEDS: several workers would write one file, so put %(worker)s in each URI"]
    return []
