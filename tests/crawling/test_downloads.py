"""Fields with `download`."""

import gzip
import json
import re
import threading
import time
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import fsspec
import pytest

from tests.crawling.pages import given_up, last_run, titled
from tests.sites.site import Reply, Site, links, redirect

FIELDS = {"title": "h1", "files": {"css": "img::attr(src)", "get_all": True, "download": True}}


def config(site, **keys):
    return titled(site, callbacks={"parse_page": {"extract": FIELDS}}, **keys)


def gallery(site, *pages):
    """Each page has the images at the given URLs."""
    site["/"] = links(*(f"/p/{n}" for n in range(len(pages))))
    for n, urls in enumerate(pages):
        site[f"/p/{n}"] = f"<h1>{n}</h1>" + "".join(f'<img src="{url}">' for url in urls)


def image(body, **headers):
    etag = f'"{sha256(body).hexdigest()[:8]}"'
    whole = Reply(body, headers={"Content-Type": "image/png", "ETag": etag, **headers})
    return lambda call: Reply(b"", 304) if call.headers["If-None-Match"] == etag else whole


def contents(cli):
    """By title, the content of each of the item's files."""

    def read(file):
        if file["path"] is None:
            return None
        body = (cli.folder / "files" / file["path"]).read_bytes()
        assert (sha256(body).hexdigest(), len(body)) == (file["sha256"], file["size"])
        return body

    return {item["title"]: [*map(read, item["files"] or [])] for item in cli.items()}


def on_disk(cli):
    return [path for path in (cli.folder / "files").rglob("*") if path.is_file()]


def test_the_example_in_the_docs(cli, site):
    page = (Path(__file__).parents[2] / "docs/files.md").read_text()
    page = page.replace("https://lamps.example", site.url).replace("lamps.example", site.host)
    spider, manual = map(json.loads, re.findall(r"```json\n(.*?)```", page, re.DOTALL))
    site["/"], site["/a.png"] = links("/p/arc"), image(b"a")
    site["/p/arc"] = '<h1>Arc</h1><a class=manual href="../docs/arc.pdf">PDF</a><img src=/a.png>'
    site["/docs/arc.pdf"] = Reply(b"%PDF-1.4\n", headers={"Content-Type": "application/pdf"})
    cli.add(spider)
    cli("preview", "lamps")
    assert "/a.png" not in site.paths
    cli("crawl", "lamps")
    (item,) = cli.items("lamps")
    assert item["manual"] == manual and item["photos"][0]["size"] == 1
    assert site.calls[-1].headers["Referer"] == f"{site.url}/p/arc"


def test_content_is_stored_once_and_fetched_again_only_when_it_changes(cli, site):
    gallery(site, *(["/logo", f"/i/{n}"] for n in range(40)), ["/copy", "/moved"], [])
    site["/logo"], site["/moved"] = image(b"logo"), redirect("/i/0")
    named = {"Content-Disposition": 'attachment; filename="../../x.sh"', "Content-Type": "a/../b"}
    site["/copy"] = image(b"logo", **named)
    for n in range(40):
        site[f"/i/{n}"] = image(b"%d" % n)
    cli.scrape(config(site))
    expected = {str(n): [b"logo", b"%d" % n] for n in range(40)} | {"40": [b"logo", b"0"], "41": []}
    assert contents(cli) == expected
    assert site.paths.count("/logo") == 1 and site.most_active <= 4
    assert len(on_disk(cli)) == 41
    assert all(re.fullmatch(r"[0-9a-f]{64}(\.png)?", path.name) for path in on_disk(cli))

    site["/i/1"] = image(b"new")
    next(path for path in on_disk(cli) if path.read_bytes() == b"2").unlink()
    cli("crawl", "site")
    counts = last_run(cli)["counts"]
    assert [counts[name] for name in ("files_downloaded", "files_unchanged", "changed")] == [
        2,
        41,
        1,
    ]
    assert contents(cli) == expected | {"1": [b"logo", b"new"]}


def test_files_obey_robots_txt_and_the_guard_but_may_be_on_another_host(
    cli, site, barred_site, own
):
    cdn = own(Site("127.0.0.3"))
    cli.env["SCRAPAI_ALLOW_HOSTS"] += ",127.0.0.3"
    cdn["/robots.txt"], cdn["/ok"] = "User-agent: *\nDisallow: /no", image(b"ok")
    site["/to-cdn"], site["/to-barred"] = redirect(f"{cdn.url}/ok"), redirect(barred_site.url)
    gallery(
        site, [f"{cdn.url}/ok", "/to-cdn", f"{cdn.url}/no", "/404"], [barred_site.url, "/to-barred"]
    )
    cli.scrape(config(site), status=3)
    assert contents(cli) == {"0": [b"ok", b"ok", None, None], "1": [None, None]}
    assert barred_site.calls == [] and "/no" not in cdn.paths
    assert list(given_up(cli, site)) == ["/p/1"]


def test_a_failed_download_keeps_the_last_good_file_and_can_be_retried(cli, site):
    paths = ["/error.png", "/login.png", "/large.png", "/cut.png", "/fine.png"]
    gallery(site, paths)
    for path in paths:
        site[path] = image(b"old")
    cli.scrape(config(site, settings={"RETRY_TIMES": 0, "FILES_MAXSIZE": 100}))

    site["/error.png"], site["/login.png"] = Reply("", 500), "<h1>Please log in</h1>"
    site["/large.png"] = image(b"x" * 101)
    site["/cut.png"] = image(b"cut", **{"Content-Length": 9, "Connection": "close"})
    cli("crawl", "site", status=3)
    assert contents(cli) == {"0": [b"old"] * 5}
    assert given_up(cli, site)["/p/0"][1].startswith("a download failed")

    for path in paths:
        site[path] = image(b"new")
    site.calls.clear()
    cli("crawl", "site", "--retry-failed")
    assert contents(cli) == {"0": [b"new"] * 4 + [b"old"]} and "/fine.png" not in site.paths
    assert len(on_disk(cli)) == 2


def test_a_limit_fetches_only_the_files_of_its_items_into_an_fsspec_url(cli, site, tmp_path):
    site["/"] = "".join(f"<li><img src=/i?{n}></li>" for n in range(50))
    site["/i"] = lambda call: image(call.path.encode())(call)
    rows = {"iterate": {"selector": "li"}, "extract": {"files": FIELDS["files"]}}
    cli.env["SCRAPAI_FILES"] = bucket = f"memory://{tmp_path.name}"
    items = cli.scrape(site.config(callbacks={"rows": rows}), "--limit", 3)
    stored = [fsspec.open(f"{bucket}/{item['files'][0]['path']}").open().read() for item in items]
    assert stored == [b"/i?0", b"/i?1", b"/i?2"] and len(site.paths) == 4


def test_a_file_that_is_sent_compressed_is_not_held_in_memory(cli, site):
    body, packed = b"sku,price\n" * 2_000_000, {"Content-Encoding": "gzip"}
    gallery(site, ["/list.csv"], ["/bomb.csv"])
    site["/list.csv"] = image(gzip.compress(body, 1), **packed)
    site["/bomb.csv"] = image(gzip.compress(body + b"!", 1), **packed)
    # Whatever is read into memory is subject to the first limit.
    cli.add(config(site, settings={"DOWNLOAD_MAXSIZE": 1000, "FILES_MAXSIZE": len(body)}))
    assert "larger than FILES_MAXSIZE" in cli("crawl", "site", status=3).text
    assert contents(cli) == {"0": [body], "1": [None]}


class Large(BaseHTTPRequestHandler):
    """Serves `server.body` with ranges, and stalls halfway until `server.flowing` is set."""

    def do_GET(self):
        server, body = self.server, self.server.body
        if self.path != "/large":
            return self.send_error(404)
        etag = f'"{sha256(body).hexdigest()}"'
        start = int(self.headers["Range"][6:-1]) if self.headers["If-Range"] == etag else 0
        server.starts.append(start)
        self.send_response(206 if start else 200)
        self.send_header("ETag", etag)
        self.send_header("Content-Length", len(body) - start)
        self.send_header("Content-Range", f"bytes {start}-{len(body) - 1}/{len(body)}")
        self.end_headers()
        if server.flowing.is_set():
            return self.wfile.write(body[start:])
        self.wfile.write(body[: len(body) // 2])
        return server.flowing.wait(60)

    def log_message(self, *args):
        pass


@pytest.mark.parametrize("changes", [False, True])
def test_a_killed_download_goes_on_where_it_stopped(cli, site, changes):
    with ThreadingHTTPServer(("127.0.0.1", 0), Large) as server:
        server.body, server.starts, server.flowing = bytes(range(256)) * 8192, [], threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        gallery(site, ["/small", f"http://127.0.0.1:{server.server_port}/large"])
        site["/small"] = image(b"small")
        cli.add(config(site, settings={"CONCURRENT_REQUESTS": 1}))
        crawl, deadline = cli.start("crawl", "site"), time.monotonic() + 60
        while 2**20 not in [
            p.stat().st_size for p in cli.folder.glob("files/.partial/*") if server.starts
        ]:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        time.sleep(0.3)
        crawl.kill()
        crawl.wait()
        assert cli.items() == []

        server.body = server.body[::-1] if changes else server.body
        server.flowing.set()
        cli("crawl", "site")
        server.shutdown()
    assert contents(cli) == {"0": [b"small", server.body]}
    assert server.starts == [0, 0 if changes else 2**20]
    assert site.paths.count("/small") == 1 and len(on_disk(cli)) == 2


def test_a_timeout_stops_the_crawl_while_a_page_waits_for_its_file(cli, site):
    over = threading.Event()
    gallery(site, ["/slow"])
    site["/slow"] = lambda call: over.wait(60) and image(b"slow")(call)
    cli.add(config(site))
    cli("crawl", "site", "--timeout", 1)
    over.set()
    assert last_run(cli)["state"] == "interrupted" and cli.items() == []
    cli("crawl", "site")
    assert contents(cli) == {"0": [b"slow"]}


def test_an_unusable_destination_is_an_error_before_any_request(cli, site):
    gallery(site, ["/a"])
    cli.add(config(site))
    cli.env["SCRAPAI_FILES"] = "nonesuch://bucket"
    assert "SCRAPAI_FILES" in cli("crawl", "site", status=1).err
    assert site.calls == []
