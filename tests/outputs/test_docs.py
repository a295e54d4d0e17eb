"""The examples in the pages on alerts, deliveries, changes and many spiders."""

import json

from tests.examples import follow
from tests.monitoring.catalogue import Catalogue
from tests.test_docs import blocks


def test_the_alerts_and_deliveries_pages(cli, site, hook):
    config, script = {**Catalogue(site).pages(), "name": "teas"}, ""
    for page in ("docs/deliveries.md", "docs/alerts.md"):
        config |= json.loads(blocks(page, "json")[0])
        script += "".join(blocks(page, "sh"))
    cli.add(config)
    shown = follow(cli, script.replace("mailtos://me:password@example.com", hook.channel))
    assert "Z-run1.csv" in shown
    assert "Z-run1.jsonl" in shown
    assert hook.titles == ["scrapai: test alert"]


def test_the_changes_page(cli, site):
    shop = Catalogue(site)
    cli.scrape({**shop.pages(), "name": "shop"})
    shop.prices["n1"] = 12
    cli("crawl", "shop")
    shown = follow(cli, "".join(blocks("docs/changes.md", "sh")).replace("/product/1", "/n1"))
    assert shown.count("price: 11 → 12") == 3
    assert shown.count("price  ▁█  lowest 11, highest 12") == 2


def test_the_page_on_many_spiders(cli, site):
    (cli.folder / "configs").mkdir()
    for name in ("books", "teas"):
        (cli.folder / f"configs/{name}.json").write_text(json.dumps(site.config(name=name)))
    shown = follow(cli, "".join(blocks("docs/spiders.md", "sh")))
    assert "'teas' in project 'shops' is active" in shown
    assert {path.name for path in (cli.folder / "backup").iterdir()} == {"books.json", "teas.json"}
