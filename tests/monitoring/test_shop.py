"""The shop through its editions, on one port and on each database; and the docs' examples."""

import json
import re
import shlex
import subprocess
from datetime import UTC, datetime
from pathlib import Path

from tests.command import Cli
from tests.forking import python
from tests.monitoring.catalogue import table
from tests.sites.running_shop import by_url

PAGE = (Path(__file__).parents[2] / "docs/upkeep.md").read_text(encoding="utf-8")
ON_ALL_CORES = """
from scrapai.cli.main import main
from scrapai.monitoring import readers

readers._PAGES_WORTH_PROCESSES["fork"] = 50
main()
"""


def next_edition(shop, running, products, edition):
    running.close()
    return shop(products, "--edition", edition, "--port", running.port)


def test_changes_are_exact_and_a_broken_field_is_named_and_restored(location, tmp_path, own, shop):
    cli, running = own(Cli(tmp_path, location)), shop(100)
    config, first = running.config(), running.truth()
    cli.scrape(config)
    running = next_edition(shop, running, 100, 2)
    second = running.truth()
    cli("crawl", "shop")

    expected = [("gone", url, None, None, None) for url in first.keys() - second.keys()]
    expected += [
        ("changed", url, "price", first[url]["price"], item["price"])
        for url, item in second.items()
        if item != first[url]
    ]
    assert len(expected) == 14
    keys = ("change", "_url", "field", "old", "new")
    found = cli("changes", "shop", "--json").json
    assert sorted(tuple(map(one.get, keys)) for one in found) == sorted(expected)
    # In a process of its own, it forks others to read the pages.
    subprocess.run([*python(ON_ALL_CORES), "reparse", "shop"], env=cli.env, check=True)
    assert by_url(cli.items("shop", "--current")) == second
    assert cli("changes", "shop", "--json").json == found
    assert cli("health", "--json").json[0]["findings"] == []

    running = next_edition(shop, running, 100, 3)
    third = running.truth()
    cli("crawl", "shop", status=3)
    running.close()
    [health] = cli("health", "shop", "--json", status=3).json
    assert [(one["kind"], one["field"]) for one in health["findings"]] == [("fill_rate", "price")]
    assert re.search(r"price +number +100% +100% → 100% → 0%", cli("health", status=3).out)

    config["callbacks"]["parse_product"]["extract"]["price"]["css"] = ".amount-now::text"
    config["callbacks"]["parse_product"]["id"] = "sku"
    cli.add(config)
    before, reparsed_at = table(cli, "items"), datetime.now(UTC)
    cli("reparse", "shop")
    assert by_url(cli.items("shop")) == third
    for old, new in zip(before, table(cli, "items"), strict=True):
        # An item that returns dates from the page that brings it back.
        assert old.gone or (new.id, new.run_id) == (old.id, old.run_id)
        assert old.scraped_at <= new.scraped_at < reparsed_at
    assert "shop: ok" in cli("health").out

    config["rules"][0]["deny"] = "0$"
    cli.add(config)
    assert "Removed 10 " in cli("reparse", "shop").out
    assert len(cli("preview", "shop", "--json").json) == 10


def test_the_documented_examples(cli, shop):
    running = shop(30)
    (cli.folder / "shop.json").write_text(json.dumps(running.config()))
    cli.scrape(running.config())
    next_edition(shop, running, 30, 2)
    cli("crawl", "shop")
    commands = re.findall(r"^scrapai (.*)", PAGE, re.MULTILINE)
    printed = {line: cli(*shlex.split(line)).out for line in commands}
    assert all(printed.values())
    everything = "".join(printed.values()).replace(running.url, "https://shop.example")
    for block in re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL):
        for line in block.splitlines():
            assert " ".join(line.split()) in " ".join(everything.split())
