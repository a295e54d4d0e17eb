"""`scrapai demo`: the whole job, on a sample site."""

import json
import signal
from importlib.resources import files
from tempfile import TemporaryDirectory

import click

from scrapai.cli.options import common_options
from scrapai.cli.output import out, print_json, remark, start_logging


@click.command("demo")
@click.option("--serve", is_flag=True, help="Only serve the site, to try other commands on it.")
@click.option("--config", "show_config", is_flag=True, help="Only print the site's config.")
@click.option("--port", type=click.IntRange(0, 65535), help="For those two.  [default: 8642]")
@common_options
def command(serve: bool, show_config: bool, port: int | None) -> int:
    """Serve a sample shop on loopback, crawl it and show the items. Your database is not used."""
    from scrapai.demo import site

    config = json.loads((files("scrapai.demo") / "spider.json").read_bytes())
    if port is None:
        port = 8642 if serve or show_config else 0
    if show_config:
        print_json({**config, "start_urls": [f"http://127.0.0.1:{port}/"]})
        return 0
    with site.serve(port) as url:
        if serve:
            out(url)
            remark("Serving until Ctrl-C. Other commands need --allow-host 127.0.0.1 to reach it.")
            signal.pause()
        return _crawl({**config, "start_urls": [url]}, url)


def _crawl(config: dict[str, object], url: str) -> int:
    from scrapai.cli.crawl import crawl_and_report
    from scrapai.cli.show import print_items
    from scrapai.client import Client

    start_logging()
    with TemporaryDirectory() as folder, Client(f"{folder}/demo.db", "127.0.0.1") as api:
        name = api.import_spider(config).spider.name
        remark(f"Crawling a sample tea shop at {url}\n")
        status = crawl_and_report(api, name)
        out()
        print_items(api.show(name, limit=2))
    remark("\nSee its config with `scrapai demo --config`. Write your own with `scrapai learn`.")
    return status
