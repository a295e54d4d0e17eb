"""The HTTP API, and who may use it."""

import csv
import http.client
import io
import json
import signal
import subprocess
from urllib.parse import urlsplit

import pytest
import requests
from prometheus_client.parser import text_string_to_metric_families

from scrapai.web.access import MAX_BODY
from tests.sites.site import Reply
from tests.test_docs import ROOT, blocks
from tests.web.support import serving, stock


@pytest.fixture(scope="module")
def web(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("api"), names=["spiders.test"]) as running:
        yield running


def test_a_spider_from_its_import_to_its_deletion(web, site):
    config = stock(site, name="life")
    site["/p/5"] = Reply("", 400)
    assert web.post("spiders", config, status=201)["name"] == "life"
    assert "already" in web.post("spiders", config, status=409)["error"]
    assert web.get("spiders/life")["status"] == "never run"
    assert web.post("spiders/life/runs", status=202)["run"]["state"] == "queued"
    web.crawled("life")

    [listed] = [one for one in web.get("spiders") if one["name"] == "life"]
    assert (listed["status"], listed["items"], listed["trend"]) == ("needs attention", 5, [5])
    assert [one["url"] for one in web.get("spiders/life/failed-urls")["results"]] == [
        f"{site.url}/p/5"
    ]
    [run] = web.get("spiders/life/runs")["results"]
    assert run["fill_rates"] == {"parse_item": {"name": 1, "price": 1, "wood": 1}}
    gauges = {
        sample.name: sample.value
        for family in text_string_to_metric_families(web.ask("GET", "/metrics").text)
        for sample in family.samples
        if sample.labels["spider"] == "life"
    }
    assert gauges["scrapai_spider_items"] == 5
    assert gauges["scrapai_spider_needs_attention"] == gauges["scrapai_last_run_failed_pages"] == 1
    assert [name for name in gauges if name not in (ROOT / "docs/api.md").read_text()] == []

    web.ask("PUT", "/api/spiders/life/config", config | {"name": "other"}, 400)
    web.ask("DELETE", "/api/spiders/life", status=204)
    assert "not found" in web.get("spiders/life", status=404)["error"]


def test_exports_are_streamed_and_a_ticket_serves_once(web, site, tmp_path):
    web.client.import_spider(stock(site, name="out"))
    web.client.crawl("out")
    path = "/api/spiders/out/export"
    for kind in ("jsonl", "json", "csv"):
        web.client.export("out", tmp_path / f"out.{kind}")
        reply = web.ask("GET", path, format=kind)
        assert reply.headers["Transfer-Encoding"] == "chunked"
        assert reply.content == (tmp_path / f"out.{kind}").read_bytes()
    assert len([*csv.reader(io.StringIO(reply.text))]) == 7
    import openpyxl

    sheet = openpyxl.load_workbook(io.BytesIO(web.ask("GET", path, format="xlsx").content)).active
    assert sheet.max_row == 7
    web.ask("GET", path, format="doc", status=400)

    anonymous = {"Authorization": ""}
    first, second = (web.post("spiders/out/export-ticket")["ticket"] for _ in range(2))
    web.ask("GET", path, headers=anonymous, ticket=first)
    web.ask("GET", path, headers=anonymous, ticket=first, status=401)
    web.ask("GET", "/api/spiders", headers=anonymous, ticket=second, status=401)


def test_every_route_needs_the_token_and_is_documented(web):
    paths = requests.get(f"{web.server.origin}/openapi.json", timeout=60).json()["paths"]
    documented = (ROOT / "docs/api.md").read_text()
    for path, methods in paths.items():
        assert path.removeprefix("/api").removeprefix("/spiders/{spider}") in documented
        for method in methods:
            for given in ("", "Bearer wrong", "Bearer é", web.server.token):
                web.ask(method, path, headers={"Authorization": given}, status=401)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "spiders.test", "Origin": "https://spiders.test"}, 200),
        ({"Origin": "https://spiders.test"}, 200),
        ({"Host": "other.test"}, 403),
        ({"Host": "127.0.0.1.other.test"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked(web, headers, status):
    for path in ("/", "/api/processors"):
        web.ask("GET", path, headers=headers, status=status)


def test_a_request_has_limits(web):
    connection = http.client.HTTPConnection(urlsplit(web.server.origin).netloc)
    headers = {"Authorization": f"Bearer {web.server.token}", "Content-Length": MAX_BODY + 1}
    connection.request("POST", "/api/validate", headers=headers)
    assert connection.getresponse().status == 413
    connection.close()
    chunks = (b" " * 2**20 for _ in range((MAX_BODY >> 20) + 1))
    assert "10 MB" in web.post("validate", chunks, status=413)["error"]
    web.post("validate", '{"a":' * 100_000, status=400)
    web.post("validate", '{"name": "\\ud800", "\\udc00": 1}', status=422)


def test_a_problem_comes_with_its_path(web, site):
    config = stock(site)
    config["callbacks"]["parse_item"]["extract"]["price"]["processors"] = [{"type": "regex"}]
    [problem] = web.post("validate", config, status=422)["problems"]
    assert problem["path"][3:] == ["price", "processors", "0", "pattern"]


def test_no_request_widens_the_guard_or_reads_a_file(web, site, barred_site, tmp_path):
    config = stock(barred_site)
    site["/away"] = Reply("", 302, {"Location": f"{barred_site.url}/"})
    for path in ("spiders", "preview"):
        assert "--allow-host" in str(web.post(path, config, status=422))
        web.post(path, config | {"allow_hosts": "127.0.0.2"}, allow_hosts="127.0.0.2", status=422)
    for url in (barred_site.url, f"{site.url}/away"):
        for path in ("analyze", "drafts"):
            web.post(path, {"url": url}, status=400)
        web.post("learn", {"urls": [url]}, status=400)
    assert barred_site.calls == []

    file = tmp_path / "private.json"
    file.write_text(json.dumps(stock(site, name="private")))
    for url in (str(file), file.as_uri()):
        web.post("analyze", {"url": url}, status=422)
        web.post("extract", {"url": url, "rules": {"a": "h1"}}, status=422)
    for path in ("spiders", "preview", "validate"):
        web.post(path, json.dumps(str(file)), status=422)
        reply = web.post(path, {"extends": str(file), "items": {"fields": {"a": "h1"}}}, status=422)
        assert "Thing" not in str(reply) and "parse_item" not in str(reply)


def test_the_jobs_on_one_page(web, site):
    stock(site)
    url = f"{site.url}/p/1"
    assert web.post("extract", {"url": url, "rules": {"a": "h1"}})["values"] == {"a": "Thing 1"}
    assert web.post("analyze", {"url": url, "selector": "i"})["count"] == 1
    web.post("analyze", {"url": url, "text": "\ud800"}, status=422)
    web.post("extract", {"url": url, "rules": {"\ud800": "h1"}}, status=422)
    web.post("learn", {"urls": [url], "examples": {"\ud800": "Thing 1"}}, status=422)
    learned = web.post("learn", {"urls": [url], "examples": {"cost": "11.50"}})
    assert 13.5 in learned["values"]["cost"]


def test_serve_prints_its_url_first_and_the_docs_example_runs(cli, site):
    cli.add(stock(site, name="teas"))
    server = cli.start("serve", "--port", 0)
    origin, _, token = server.stdout.readline().strip().partition("/?token=")
    script = blocks("docs/api.md", "sh")[1].replace("http://127.0.0.1:8640", origin)
    environment = cli.env | {"SCRAPAI_TOKEN": token}
    done = subprocess.run(["bash", "-ec", script], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert '"state":"queued"' in done.stdout
    taken = cli("serve", "--port", urlsplit(origin).port, status=1)
    assert (taken.out, "Address already in use" in taken.err) == ("", True)
    server.send_signal(signal.SIGINT)
    assert token not in server.communicate(timeout=60)[1]
    assert server.returncode == 130


def test_the_operators_token_is_not_printed(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPAI_TOKEN", "chosen-token")
    with serving(tmp_path, crawls=False) as web:
        assert web.server.url == f"{web.server.origin}/"
        reply = web.ask("GET", "/api/spiders", headers={"Authorization": "Bearer chosen-token"})
        assert reply.json() == []
