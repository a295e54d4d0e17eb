"""`scrapai demo`: the whole job, on a sample site."""

import json
import os
import signal
import sys
from importlib.resources import files
from tempfile import TemporaryDirectory

import click

from scrapai.cli.options import common_options
from scrapai.cli.output import out, print_json, remark, start_logging


@click.command("demo")
@click.option("--web", is_flag=True, help="Open the web page, on several sample spiders.")
@click.option("--serve", is_flag=True, help="Only serve the site, to try other commands on it.")
@click.option("--config", "show_config", is_flag=True, help="Only print the site's config.")
@click.option(
    "--port", type=click.IntRange(0, 65535), help="For those.  [default: 8642; 8640 with --web]"
)
@common_options
def command(web: bool, serve: bool, show_config: bool, port: int | None) -> int:
    """Serve a sample shop on loopback, crawl it and show the items. Your database is not used."""
    from scrapai.demo import site

    if web and (serve or show_config):
        raise click.UsageError("--web goes with neither --serve nor --config.")
    if web:
        return _show_web(port)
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


def _show_web(port: int | None) -> int:
    from scrapai.cli.serve import serve
    from scrapai.client import Client
    from scrapai.demo.sample import sample

    # The sample's broken spider must not alert the user's own channels, nor join their fleet.
    for name in [name for name in os.environ if name.startswith("SCRAPAI_")]:
        if not name.startswith(("SCRAPAI_TOKEN", "SCRAPAI_CHROMIUM")):
            del os.environ[name]
    remark("Crawling a week of some sample sites. Your database is not used.")
    with TemporaryDirectory() as folder:
        database = f"{folder}/demo.db"
        with Client(database, "127.0.0.1") as api, sample(api, database):
            serve(api, port=port, on_ready=_open_browser)
    return 0


def _open_browser(url: str) -> None:
    import webbrowser

    remark("Serving until Ctrl-C.")
    # With no display, a browser for terminals would be started in this one.
    has_display = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if has_display and sys.stdout.isatty():
        webbrowser.open(url)
