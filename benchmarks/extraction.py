"""The shop's fields, by scrapai and by hand-written parsel, from bytes to a finished item.

python benchmarks/extraction.py [PAGES]
"""

import json
import runpy
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any

from dateutil.parser import parse as parse_date
from parsel import Selector

from scrapai.config.callbacks import Callback
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan

SITES = Path(__file__).parents[1] / "tests" / "sites"
ROUNDS = 5
Job = Callable[[bytes], dict[str, Any]]


def with_parsel(body: bytes) -> dict[str, Any]:
    page = Selector(body.decode())
    return {
        "sku": page.css("article::attr(data-sku)").get(),
        "name": page.css("h1.product-name::text").get().strip(),
        "price": float(page.css("span.price::text").re_first(r"\$([\d,.]+)").replace(",", "")),
        "rating": float(page.css("div.rating::attr(data-rating)").get()),
        "stock": int(page.css("div.quantity::text").re_first(r"\d+")),
        "added": parse_date(page.css("span.date::text").get()).isoformat(),
        "features": ", ".join(page.css("li.feature::text").getall()),
        "description": " ".join(page.css("div.description::text").getall()),
        "reviews": [
            {
                "author": review.css("span.author::text").get(),
                "stars": int(review.css("span.stars::attr(data-rating)").get()),
                "text": review.xpath("./p/text()").get(),
            }
            for review in page.css("div.review")
        ],
    }


def with_scrapai() -> Job:
    config = json.loads((SITES / "shop.json").read_text())
    plan = Plan(Callback.model_validate(config["callbacks"]["parse_product"]))
    url, kind = "https://shop.example/product/1", "text/html; charset=utf-8"
    return lambda body: plan.run(Page(body, url, content_type=kind)).rows[0]


def main(count: int = 1000) -> None:
    site = runpy.run_path(str(SITES / "shop.py"))["Shop"](count, seed=1, edition=1)
    bodies = [site.product(number) for number in site.ids]
    truth = [site.items[number] for number in site.ids]
    jobs = {"parsel": with_parsel, "scrapai": with_scrapai()}
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        for name, job in jobs.items():
            start = time.process_time()
            items = [job(body) for body in bodies]
            times[name].append((time.process_time() - start) / len(bodies))
            if items != truth:
                sys.exit(f"{name} gave wrong items")
    for name, seconds in times.items():
        print(f"{name:8} {median(seconds) * 1000:.3f} ms a page")
    print(f"scrapai is {median(times['parsel']) / median(times['scrapai']):.1f} times as fast")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
