import json

import pytest

from tests.monitoring.catalogue import Catalogue, crawl, price, save, table
from tests.sites.site import Reply


@pytest.fixture
def shelf(site):
    return Catalogue(site, 12)


def preview(cli, config, *args, status=0):
    return cli("preview", "-", *args, stdin=json.dumps(config), status=status)


def test_a_file_fetches_a_few_pages_and_stores_nothing(cli, shop):
    running = shop(400)
    (cli.folder / "shop.json").write_text(json.dumps(running.config()))
    records, truth = cli("preview", "shop.json", "--json").json, running.truth()
    assert len(records) == 10
    assert all(record["item"] == truth[record["_url"]] for record in records)
    [traced] = [one for one in records[0]["fields"] if one["field"] == "price"]
    assert [step["processor"] for step in traced["steps"]] == ["regex", "replace", "cast"]
    assert traced["steps"][0]["value"] == f"{traced['value']:,.2f}"
    assert sum(running.hits()["hits"].values()) < 40
    assert not any(table(cli, name) for name in ("spiders", "runs", "items", "pages"))


def test_a_file_reads_the_stored_pages_of_its_namesake(cli, shelf, site):
    crawl(cli, shelf.pages())
    asked, before = len(site.calls), table(cli, "items")
    assert len(cli("preview", "site", "--rows", 100, "--json").json) == 12
    records = preview(cli, shelf.pages("renamed", text="b"), "--rows", 3, "--json").json
    assert [set(record["item"]) for record in records] == [{"name", "price", "text"}] * 3
    assert (len(site.calls), table(cli, "items"), len(table(cli, "runs"))) == (asked, before, 1)


def test_a_listing_row_is_shown_with_its_detail_page(cli, shelf):
    first, _ = preview(cli, shelf.details(), "--rows", 2, "--json").json
    assert first["item"] == {"listed": 10, "name": "n0"}
    assert [(one["callback"], one["field"]) for one in first["fields"]] == [
        ("listing", "listed"),
        ("listing", "follow"),
        ("detail", "name"),
    ]


def test_a_row_whose_detail_page_is_not_stored(cli, shelf):
    crawl(cli, shelf.rows())
    assert "/p/n0, which is not stored" in preview(cli, shelf.details()).out


def test_nested_fields_long_values_and_problems(cli, site):
    site["/"] = f"<p>{'x' * 1500}\x1b</p><li><b>1</b></li><li><b>two</b></li>"
    parts = {"type": "nested_list", "selector": "li", "extract": {"n": price("b")}}
    save(cli, site.config(callbacks={"page": {"extract": {"text": "p", "parts": parts}}}))
    crawl(cli)
    shown = cli("preview", "site").out
    assert f'"{"x" * 999}…"' in shown
    assert len(cli("preview", "site", "--json").json[0]["item"]["text"]) == 1501
    [record] = cli("preview", "site", "--field", "parts.n", "--json").json
    assert [(one["value"], len(one["problems"])) for one in record["fields"]] == [(1, 0), (None, 1)]
    assert "did you mean 'parts'" in cli("preview", "site", "--field", "part", status=1).err


def test_it_says_why_there_are_no_items(cli, shelf, site):
    rejected = preview(cli, shelf.rows(price=price("i", required=True)), status=3)
    assert "'price' is required" in rejected.out
    assert "nothing matches 'i::text'" in rejected.out
    no_rows = shelf.rows(keys={"iterate": {"selector": "tr"}})
    assert "nothing matches 'tr'" in preview(cli, no_rows, status=3).err
    no_links = shelf.pages() | {"rules": [{"allow": "/q/", "callback": "product"}]}
    assert "No callback reads" in preview(cli, no_links, status=3).err
    site["/"] = Reply("", 403)
    assert "HTTP 403" in preview(cli, shelf.rows(), status=1).err


def test_wrong_usage(cli):
    assert "1<=x<=100" in cli("preview", "site", "--rows", 101, status=2).err
    assert "not found" in cli("preview", "site", status=1).err
    assert "Cannot read" in cli("preview", "site.json", status=1).err
