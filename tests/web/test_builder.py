"""From a clicked element to a field, and the copy of the page that is clicked on."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from scrapai import Client
from scrapai.errors import ConfigError, ScrapaiError, UsageError
from scrapai.markup.parsing import parse_html
from tests.servers import eventually
from tests.sites.site import Reply, links


@pytest.fixture
def client(tmp_path, own):
    return own(Client(tmp_path / "a.db", "127.0.0.1"))


def click(builder, css, *options):
    element = parse_html(builder.html(0)).select_one(css)
    return builder.pick(0, int(element.attr("data-scrapai")), *options)


def crawled(client, builder):
    client.crawl(name := client.import_spider(builder.config).spider.name)
    return sorted(client.items(name), key=lambda item: item["_url"])


def test_a_click_gives_a_field_that_holds_on_other_pages(client, site):
    site["/"] = links(*(f"/thing/{n}" for n in range(6)))
    for n in range(6):
        # The first page's two counts are equal, and later pages have a row more above them.
        rows = {"Colour": "Red"} if n % 2 else {}
        rows |= {"In stock": 7 + n, "Sold": 7 + 2 * n}
        site[f"/thing/{n}"] = (
            f"<h1>Thing: part {n}</h1><p class=size>Size: {'SML'[n % 3]}X</p><table>"
            + "".join(f"<tr><th>{label}<td>{value}" for label, value in rows.items())
            + f"</table><ul class=tags><li>tag{n}<li>all</ul><img class=photo src=/{n}.png>"
        )
    with client.builder(f"{site.url}/thing/0") as builder:
        assert {"in_stock", "sold"} <= {field.name for field in builder.view().fields}
        builder.restart(find=False)
        assert builder.view().config is None
        names = [click(builder, css) for css in ("h1", "tr:last-child td", "p.size", "img")]
        assert [*names, click(builder, "li", "list")] == ["title", "sold", "size", "image", "tags"]
        builder.rename("title", "heading")
        builder.remove("image")
        for refused in ("sold", "_url"):
            with pytest.raises((UsageError, ConfigError)):
                builder.rename("heading", refused)
        with pytest.raises(UsageError, match="not a link"):
            click(builder, "h1", "link")
        assert len(site.paths) == len(set(site.paths))
        assert len(builder.view().pages) == 6
        assert [[*item.values()][:4] for item in crawled(client, builder)] == [
            [f"Thing: part {n}", 7 + 2 * n, f"{'SML'[n % 3]}X", [f"tag{n}", "all"]]
            for n in range(6)
        ]


def test_clicks_in_and_around_the_rows_of_a_listing(client, site):
    cards = (f"<li class=card><h2><a href=/t/{n}>Lamp {n}</a></h2>€{n}1.50</li>" for n in range(5))
    site["/"] = f"<h1>Lighting</h1><ul>{''.join(cards)}</ul>"
    with client.builder(f"{site.url}/") as builder:
        assert builder.view().kind == "listing"
        price, heading = click(builder, "li:nth-child(2)"), click(builder, "h1")
        assert len(builder.view().pages[0].marks[price]) == 5
        found = {item["name"]: (item[price], item[heading]) for item in crawled(client, builder)}
    assert found == {f"Lamp {n}": (10 * n + 1.5, "Lighting") for n in range(5)}


def test_the_copy_has_no_scripts_and_its_assets_pass_the_guard(client, site, barred_site):
    site["/"] = f"""<!doctype html><base href=/css/><meta http-equiv=refresh content="99;/x">
        <link rel=stylesheet href=a.css><link rel=preconnect href={barred_site.url}>
        <style>p {{ background: URL( '/p.png' ) }}</style><script>1</script>
        <body onload=x()><img src={barred_site.url}/a.png srcset="/b.png 2x" name=body>
        <a href="javascript:x()" ping=/ping>Go</a><iframe src=/f></iframe><img src=/page>"""
    style = '@import "b.css"; a { background: url(../c.png), url(data:image/png;base64,AA) }'
    site["/css/a.css"] = Reply(style, headers={"Content-Type": "text/css"})
    site["/c.png"] = Reply(b"\x89PNG", headers={"Content-Type": "image/png"})
    site["/page"] = "<script>1</script>"
    with client.builder(f"{site.url}/") as builder:
        copy = builder.html(0)
        for gone in ("script", "onload", "127.0.0", "ping", "iframe", "refresh", ".png", "name="):
            assert gone not in copy
        assert builder.asset(0).body == (
            b'@import url("asset-4"); a { background: url("asset-5"), '
            b"url(data:image/png;base64,AA) }"
        )
        assert builder.asset(5) == (b"\x89PNG", "image/png")
        assert builder.asset(2).media_type == "application/octet-stream"
        with pytest.raises(ScrapaiError, match="private address"):
            builder.asset(1)
    assert barred_site.calls == []


def test_closing_neither_waits_for_a_slow_asset_nor_cuts_it_off(client, site):
    release = threading.Event()
    site["/"] = "<h1>Lamp</h1><img src=/slow.png>"
    site["/slow.png"] = lambda call: release.wait(100) and Reply(b"\x89PNG\0")
    with ThreadPoolExecutor() as pool:
        with client.builder(f"{site.url}/") as builder:
            builder.html(0)
            asset = pool.submit(builder.asset, 0)
            eventually(lambda: "/slow.png" in site.paths)
        release.set()
        assert asset.result().body == b"\x89PNG\0"
    with pytest.raises(ScrapaiError, match="closed"):
        builder.asset(0)
