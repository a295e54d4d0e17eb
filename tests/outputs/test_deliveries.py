import json
import threading
from contextlib import closing

import pytest

from scrapai.formats import FORMATS
from tests.monitoring.catalogue import Catalogue, crawl, save
from tests.outputs.receivers import TOKEN
from tests.outputs.test_formats import rows
from tests.servers import eventually, free_port
from tests.test_docs import blocks

ITEMS, CHANGES = {"to": "lake"}, {"to": "lake", "what": "changes"}


def prices(items):
    return {item["name"]: item["price"] for item in items}


def test_a_folder_gets_every_format_and_only_real_changes(cli, site):
    cli.env["SCRAPAI_DELIVER_LAKE"] = "lake"
    shop = Catalogue(site)
    wanted = [{**what, "format": kind} for what in (ITEMS, CHANGES) for kind in FORMATS]
    crawl(cli, {**shop.pages(), "deliver": wanted})
    folder = cli.folder / "lake/default/site"
    assert [len(rows(path)) for path in folder.iterdir()] == [6] * 10
    assert rows(*folder.glob("items*.jsonl")) == cli.items()
    crawl(cli)
    assert {path.name[:5] for path in folder.glob("*run2.*")} == {"items"}
    shop.prices["n1"] = 12
    crawl(cli)
    assert rows(*folder.glob("changes*run3.json")) == cli("changes", "site", "--json").json
    assert [row["new"] for row in rows(*folder.glob("changes*run3.parquet"))] == [12]


def test_late_deliveries_come_in_order_each_with_its_own_runs_data(either, site, hook):
    either.env |= {"SCRAPAI_DELIVER_LAKE": hook.address, "SCRAPAI_SIGNING_KEY_LAKE": "sesame"}
    hook.status = 500
    shop, truths = Catalogue(site, 20), []
    save(either, {**shop.pages(), "deliver": [ITEMS]})
    for change in ({}, {"n1": 12, "n20": 30}, {"n1": 13, "n2": None}, {"n2": 12}):
        shop.prices = {name: n for name, n in (shop.prices | change).items() if n}
        truths.append(dict(shop.prices))
        assert TOKEN not in either("crawl", "site").text
    assert "4 messages for SCRAPAI_DELIVER_LAKE" in either("health", "site").out
    hook.status = 200
    either("notify", "--retry")
    assert list(map(prices, hook.deliveries)) == truths
    keys = [call.headers["Idempotency-Key"] for call in hook.calls]
    assert (len(set(keys[:5])), len(set(keys))) == (1, 4)

    exec(blocks("docs/deliveries.md", "python")[0], documented := {})
    call = hook.accepted[0]
    assert documented["is_genuine"](call.headers, call.body, "sesame")
    assert not documented["is_genuine"](call.headers, call.body + b" ", "sesame")


def test_a_delivery_cut_off_by_a_kill_is_sent_again_but_not_while_it_is_in_flight(
    either, site, hook
):
    either.env["SCRAPAI_DELIVER_LAKE"] = hook.address
    save(either, {**Catalogue(site).pages(), "deliver": [CHANGES]})
    killed = threading.Event()
    hook[f"/{TOKEN}"] = lambda call: killed.wait(60) and ""
    process = either.start("crawl", "site")
    eventually(lambda: hook.calls)
    either("notify", "--retry", status=3)
    assert len(hook.calls) == 1
    process.kill()
    process.wait()
    killed.set()
    crawl(either)
    first, second = hook.calls
    assert (first.headers["Webhook-Id"], first.body) == (second.headers["Webhook-Id"], second.body)
    assert either("notify", "--pending", "--json").json == []


def test_a_spider_whose_deliveries_are_refused_holds_up_no_other(cli, site, hook):
    from tests.sites.site import Reply

    config = {**Catalogue(site, 1).pages(), "deliver": [ITEMS]}
    for name in "abcd":
        save(cli, {**config, "name": name})
        assert "SCRAPAI_DELIVER_LAKE is not set" in cli("crawl", name).err
    cli.env["SCRAPAI_DELIVER_LAKE"] = hook.address
    hook[f"/{TOKEN}"] = lambda call: Reply(
        "", 200 if call.headers["Scrapai-Spider"] == "d" else 413
    )
    cli("notify", "--retry", status=3)
    assert [one["spider"] for one in cli("notify", "--retry", "--json", status=3).json] == [*"abc"]
    cli("notify", "--discard", "--spider", "a")
    assert [one["spider"] for one in cli("notify", "--pending", "--json").json] == [*"bc"]


def test_bad_destinations_are_explained_without_their_urls(cli, site):
    (cli.folder / TOKEN).write_text("a file, not a folder")
    causes = {
        f"http://127.0.0.1:{free_port()}/{TOKEN}": "connection refused",
        f"nonsense://{TOKEN}": "no installed fsspec package",
        f"http://[{TOKEN}": "InvalidURL",
        TOKEN: "not a directory",
    }
    cli.env |= {f"SCRAPAI_DELIVER_D{number}": url for number, url in enumerate(causes)}
    save(cli, {**Catalogue(site).pages(), "deliver": [{"to": f"d{n}"} for n in range(4)]})
    printed = cli("crawl", "site", "-vv").text
    errors = [one["error"] for one in cli("notify", "--pending", "--json").json]
    assert all(cause in error for cause, error in zip(causes.values(), errors, strict=True)), errors
    assert TOKEN not in printed + str(errors)


def test_another_file_system_gets_no_leftover_draft(cli, site):
    import fsspec

    cli.env["SCRAPAI_DELIVER_LAKE"] = "memory://lake"
    crawl(cli, {**Catalogue(site).pages(), "deliver": [ITEMS]})
    [(name, body)] = fsspec.filesystem("memory").cat("/lake/default/site/*").items()
    assert fsspec.filesystem("memory").find("/lake") == [name]
    assert len(body.splitlines()) == 6


def test_s3(cli, site, monkeypatch):
    boto3, moto = pytest.importorskip("boto3"), pytest.importorskip("moto.server")
    server = moto.ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
    settings = {
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}",
        "AWS_ACCESS_KEY_ID": "test",
        "AWS_SECRET_ACCESS_KEY": "test",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    for name, value in settings.items():
        monkeypatch.setenv(name, value)
    cli.env |= {**settings, "SCRAPAI_DELIVER_LAKE": "s3://bucket/prefix"}
    shop = Catalogue(site)
    save(cli, {**shop.pages(), "deliver": [ITEMS]})
    assert "connection refused" in cli("crawl", "site").err
    server.start()
    try:
        with closing(boto3.client("s3")) as s3:
            s3.create_bucket(Bucket="bucket")
            cli("notify", "--retry")
            [stored] = s3.list_objects_v2(Bucket="bucket")["Contents"]
            body = s3.get_object(Bucket="bucket", Key=stored["Key"])["Body"].read()
    finally:
        server.stop()
    assert stored["Key"].startswith("prefix/default/site/items-")
    assert prices(map(json.loads, body.splitlines())) == shop.prices


def test_export_since_and_for_a_project(either, site):
    from datetime import UTC, datetime

    shop = Catalogue(site, 20)
    crawl(either, shop.pages())
    between = datetime.now(UTC).isoformat()
    shop.prices |= {"n1": 12, "n20": 30}
    del shop.prices["n2"]
    crawl(either)
    assert prices(either.items("site", "--since", between)) == {"n1": 12, "n2": 12, "n20": 30}
    assert len(either.items("site", "--since", between, "--current")) == 2
    save(either, {**shop.rows(), "name": "other"})
    either("crawl", "other")
    for kind in FORMATS:
        either("export", "--project", "default", "-o", f"all.{kind}")
        names = [row["_spider"] for row in rows(either.folder / f"all.{kind}")]
        assert names == ["other"] * 20 + ["site"] * 21
    assert "--project" in either("export", status=2).err
