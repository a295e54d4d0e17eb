"""A page that has not changed is not parsed again, and gives what parsing it would."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from sqlalchemy import func, select

from scrapai import Client
from scrapai.crawling import outcomes
from scrapai.extraction import page
from scrapai.routing import reader
from scrapai.store import tables
from tests.crawling.pages import titled, titles
from tests.sites.site import Reply, links

MENU = " ".join(f"<p>{hash((n, 1))}</p>" for n in range(400))


@pytest.fixture
def parsed(monkeypatch):
    bodies, parse = [], page.parse_html
    monkeypatch.setattr(page, "parse_html", lambda *a: bodies.append(a[0]) or parse(*a))
    return bodies


@pytest.fixture
def client(cli, own):
    return own(Client(cli.env["SCRAPAI_DATABASE_URL"], "127.0.0.1"))


def serve(site, pages, validators=True):
    def reply(call):
        tag = f'"{hash(pages[call.path])}"'
        if validators and call.headers["If-None-Match"] == tag:
            return Reply("", 304)
        return Reply(pages[call.path], 200, {"ETag": tag} if validators else {})

    for path in pages:
        site[path] = reply
    return pages


def chain(count):
    """Each page is reached only by a link on the one before it."""
    pages = {f"/p/{n}": f"{MENU}<h1>{n}</h1>{links(n + 1)}" for n in range(count - 1)}
    first = '<base href="/p/"><a href="/p/x" data-method="delete">x</a>' + links("0")
    return {"/": first, **pages, f"/p/{count - 1}": f"{MENU}<h1>last</h1>"}


@pytest.mark.parametrize("validators", [True, False])
def test_only_the_changed_page_is_parsed(client, site, parsed, validators):
    pages = serve(site, chain(4), validators)
    client.import_spider(titled(site))
    first = client.crawl("site").run.stats
    pages["/p/2"] = pages["/p/2"].replace("<h1>2", "<h1>9")
    parsed.clear()
    second = client.crawl("site").run.stats
    assert parsed == [pages["/p/2"].encode()]
    assert titles(client.items("site")) == ["0", "1", "9", "last"]
    assert (second.counts.items, second.counts.changed) == (4, 1)
    assert (second.fields, second.actions) == (first.fields, {"delete": 1})


@pytest.mark.parametrize("what", ["config", "code"])
def test_a_new_config_or_new_code_parses_each_page_once_more(
    client, site, parsed, monkeypatch, what
):
    serve(site, chain(3))
    client.import_spider(titled(site))
    client.crawl("site")
    if what == "config":
        callbacks = {"parse_page": {"extract": {"title": "h1", "again": "h1"}}}
        client.import_spider(titled(site, callbacks=callbacks))
    else:
        monkeypatch.setattr(reader, "code_digest", lambda: "later")
    for expected in (4, 0):
        parsed.clear()
        assert client.crawl("site").run.stats.counts.not_modified == 4
        assert len(parsed) == expected
    assert all(("again" in item) == (what == "config") for item in client.items("site"))


def test_a_value_from_the_clock_is_worked_out_anew(client, site, monkeypatch):
    serve(site, {"/": links("/p/0"), "/p/0": "<h1>0</h1>"})
    fields = {"title": "h1", "at": {"page": "scraped_at"}}
    client.import_spider(titled(site, callbacks={"parse_page": {"extract": fields}}))
    client.crawl("site")
    later = datetime.now(UTC) + timedelta(seconds=90)
    monkeypatch.setattr(outcomes, "datetime", type("Later", (), {"now": lambda zone: later}))
    client.crawl("site")
    assert [item["at"] for item in client.items("site")] == [later.isoformat(timespec="seconds")]


def test_pages_share_a_dictionary_that_is_copied_with_them_and_goes_with_them(cli, client, site):
    pages = serve(site, chain(12))
    client.import_spider(titled(site))

    def dictionaries():
        with cli.database() as db, db.read() as connection:
            return connection.scalar(select(func.count()).select_from(tables.dictionaries))

    for edition in "abcd":
        pages.update({path: body + edition for path, body in pages.items()})
        client.crawl("site")
    assert dictionaries() == 4
    [usage] = client.db_size().spiders.values()
    assert usage["pages"].bytes < 2 * len(MENU)

    client.db_copy(copy := cli.folder / "copy.db")
    with Client(copy, "127.0.0.1") as other:
        config = json.dumps(titled(site)).replace('"title"', '"name"')
        other.import_spider(json.loads(config))
        assert other.reparse("site").stats.counts.changed == 12
    client.db_prune()
    assert dictionaries() == 0
