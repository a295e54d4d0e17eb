"""How `learn` does on manuals that Debian packages, against readings written with lxml.

Usage: learning_quality.py NAME=FOLDER ...   (python, postgresql, git or sqlite)
"""

import json
import os
import random
import re
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urldefrag, urljoin

from lxml import html

TRIES, SEED = 3, 1


def text(page, path):
    found = page.xpath(path)
    first = found[0] if found else ""
    return " ".join((first if isinstance(first, str) else first.text_content()).split())


def python(page, url):
    following = text(page, "//link[@rel='next']/@href")
    return {
        "title": text(page, "//div[@role='main']//h1").removesuffix("¶"),
        "next_title": text(page, "//h4[.='Next topic']/following-sibling::p[1]"),
        "next_url": following and urljoin(url, following),
    }


def postgresql(page, url):
    return {
        "name": text(page, "//span[@class='refentrytitle'][ancestor::div[@class='refnamediv']]"),
        "purpose": text(page, "//div[@class='refnamediv']/p").partition(" — ")[2],
        "part": text(page, "//div[@class='navheader']//tr[2]/th"),
    }


def git(page, url):
    name, _, summary = text(page, "//div[@id='header']//p").partition(" - ")
    updated = re.search(r"\d{4}-\d\d-\d\d", text(page, "//div[@id='footer-text']"))
    return {"name": name, "summary": summary, "updated": updated and updated[0]}


def sqlite(page, url):
    return {
        "title": "/c3ref/" in url and text(page, "//title"),
        "declaration": text(page, "//blockquote/pre"),
    }


def expected(read, folder, base):
    """The pages that links reach from the index, and that have all the fields."""
    waiting, seen, found = [f"{base}/index.html"], set(), {}
    while waiting:
        url = waiting.pop()
        file = folder / url.removeprefix(f"{base}/")
        if url in seen or not (url.startswith(base) and url.endswith(".html") and file.is_file()):
            continue
        seen.add(url)
        page = html.fromstring(file.read_bytes(), parser=html.HTMLParser(encoding="utf-8"))
        waiting += [urldefrag(urljoin(url, href))[0] for href in page.xpath("//a/@href")]
        if all((values := read(page, url)).values()):
            found[url] = values
    return found


def scraped(url, values):
    with TemporaryDirectory() as folder:
        env = {"SCRAPAI_DATABASE_URL": f"{folder}/db", "SCRAPAI_ALLOW_HOSTS": "127.0.0.1"}

        def run(*args, stdin=""):
            command = [sys.executable, "-m", "scrapai", *args]
            done = subprocess.run(
                command, input=stdin, capture_output=True, text=True, env=os.environ | env
            )
            if done.returncode == 1:
                print(done.stderr, file=sys.stderr)
            return done.stdout

        config = run("learn", url, "--name=m", *(f"--example={k}={v}" for k, v in values.items()))
        print(config and json.dumps(json.loads(config)), file=sys.stderr)
        run("spiders", "import", "-", stdin=config)
        run("crawl", "m")
        return list(map(json.loads, run("export", "m", "--format=jsonl", "-o-").splitlines()))


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


for name, folder in (argument.split("=") for argument in sys.argv[1:]):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}"
        truth = expected(globals()[name], Path(folder), base)
        for url in random.Random(SEED).sample(sorted(truth), TRIES):
            items = scraped(url, truth[url])
            got = {item["_url"]: item for item in items if item["_url"] in truth}
            pairs = [(k, got[u].get(k), v) for u in got for k, v in truth[u].items()]
            off = [(k, a, b) for k, a, b in pairs if " ".join(str(a).split()) != b]
            empty = sum(a is None for _, a, _ in off)
            print(off[:: len(off) // 4 + 1], file=sys.stderr)
            print(
                f"{name} {url.removeprefix(base)}: reached {len(got)} of {len(truth)}; "
                f"{len(pairs) - len(off)} of {len(pairs)} values right, {empty} empty, "
                f"{len(off) - empty} wrong; {len(items) - len(got)} other items",
                flush=True,
            )
        server.shutdown()
