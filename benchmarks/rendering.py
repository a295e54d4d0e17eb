"""Pages that a script fills in, crawled by scrapai and read by a bare Playwright loop.

python -m benchmarks.rendering [PAGES]

The loop has four tabs, stores nothing, and reads a page as soon as its heading is there. scrapai
also waits for the page and its images, so only it gets the price, which comes late.
"""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import async_playwright

from benchmarks.measure import measure
from scrapai.fetching.browser.chromium import find_chromium
from tests.sites.site import Reply, Site

PADDING = ",".join(f"function(a){{return a*{n}}}" for n in range(10_000))
BUNDLE = f"""var pad = [{PADDING}];
fetch('/api' + location.search).then(reply => reply.json()).then(lamp => {{
    app.innerHTML = `<h1>${{lamp.name}}</h1>`;
    setTimeout(() => app.insertAdjacentHTML('beforeend', `<b>${{lamp.price}}</b>`), lamp.delay);
}})"""
BARE_OPTIONS = [
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
LOOPS = {"without images": ["--blink-settings=imagesEnabled=false"], "with images": []}


def shop():
    def page(call):
        images = "".join(f'<img src="/image?n={call.query["n"]}&i={i}">' for i in range(10))
        return f"<!doctype html><div id=app></div>{images}<script src=/app.js></script>"

    def lamp(call):
        n = int(call.query["n"])
        return {"name": f"Lamp {n}", "price": f"${n}", "delay": 0 if n % 10 else 300}

    site = Site()
    site["/lamp"], site["/api"] = page, lamp
    site["/image"] = Reply("x" * 20_000, headers={"Content-Type": "image/png"})
    kept = {"Content-Type": "text/javascript", "Cache-Control": "max-age=3600"}
    site["/app.js"] = Reply(BUNDLE, headers=kept)
    return site


async def bare(urls, *options):
    async with async_playwright() as playwright:
        path = find_chromium().path
        browser = await playwright.chromium.launch(
            executable_path=path, args=[*BARE_OPTIONS, *options]
        )
        context, waiting = await browser.new_context(), iter(urls)

        async def tab():
            page = await context.new_page()
            for url in waiting:
                await page.goto(url, wait_until="commit")
                await page.wait_for_function("document.querySelector('h1')", polling=10)
                await page.content()

        await asyncio.gather(*(tab() for _ in range(4)))
        await browser.close()


def main(pages=100):
    site, numbers = shop(), range(1, pages + 1)
    urls = [f"{site.url}/lamp?n={n}" for n in numbers]
    config = site.config(
        start_urls=urls,
        browser={"wait_for": "h1"},
        callbacks={"lamp": {"extract": {"name": "h1", "price": "b"}}},
        settings={"CONCURRENT_REQUESTS_PER_DOMAIN": 8},
    )
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "site.json")).write_text(json.dumps(config))
        own = {"SCRAPAI_DATABASE_URL": f"{folder}/bench.db", "SCRAPAI_ALLOW_HOSTS": site.host}
        env, scrapai = os.environ | own, [sys.executable, "-m", "scrapai"]
        measure([*scrapai, "spiders", "import", file], env)
        ours = measure([*scrapai, "crawl", "site"], env).wall
        rows = subprocess.check_output([*scrapai, "export", "site"], env=env).splitlines()
    found = sorted((item["name"], item["price"] or "") for item in map(json.loads, rows))
    if found != sorted((f"Lamp {n}", f"${n}") for n in numbers):
        sys.exit("scrapai gave wrong items")
    print(f"{pages} pages: scrapai {ours:.1f} s")
    for name, options in LOOPS.items():
        start = time.perf_counter()
        asyncio.run(bare(urls, *options))
        theirs = time.perf_counter() - start
        print(f"Bare Playwright {name}: {theirs:.1f} s; scrapai takes {ours / theirs:.2f}x that")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
