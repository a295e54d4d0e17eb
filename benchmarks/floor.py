"""The least that a crawl of the shop can do in Python: fetch, parse, and find the links.

python -m benchmarks.floor URL
"""

import asyncio
import sys
from urllib.parse import urljoin

import turbohtml
import uvloop
import wreq


async def crawl(site):
    client, waiting, seen = wreq.Client(no_proxy=True), asyncio.Queue(), set()

    async def work():
        while url := await waiting.get():
            page = turbohtml.parse(bytes(await (await client.get(url)).bytes()), encoding="utf-8")
            for link in page.select("a[href]"):
                href = link.attr("href")
                href = urljoin(url, href).removeprefix(site) if href.isdigit() else href
                if href not in seen and href.startswith(("/product", "/category")):
                    seen.add(href)
                    if "#" not in href:
                        waiting.put_nowait(site + href)
            waiting.task_done()

    waiting.put_nowait(f"{site}/")
    async with asyncio.TaskGroup() as group:
        workers = [group.create_task(work()) for _ in range(32)]
        await waiting.join()
        for worker in workers:
            worker.cancel()


if __name__ == "__main__":
    uvloop.run(crawl(sys.argv[1]))
