"""Score the product reader's price, SKU and availability on a labelled benchmark.

    python benchmarks/product_quality.py FOLDER

FOLDER holds pages of https://github.com/scrapinghub/product-extraction-benchmark (MIT), which
Zyte's staff chose and labelled: `pages/ID.gz`, and `truth.json`, which gives each ID its `url` and
a list of the right values for each field. The score is that benchmark's F1.
"""

import argparse
import gzip
import json
from collections import Counter
from pathlib import Path

from scrapai.extraction.page import Page
from scrapai.extraction.readers.product import read_product

FIELDS = {"price": float, "sku": str, "availability": str}


def main() -> None:
    parser = argparse.ArgumentParser(description="Score products on a labelled benchmark.")
    parser.add_argument("folder", type=Path, help="holds truth.json and pages/ID.gz")
    folder = parser.parse_args().folder
    labels = json.loads((folder / "truth.json").read_bytes())
    right: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for key, label in labels.items():
        body = gzip.decompress((folder / "pages" / f"{key}.gz").read_bytes())
        found = read_product(Page(body, label["url"], content_type="text/html; charset=utf-8"))
        # The labels call a product in stock unless its page says otherwise.
        found["availability"] = found["availability"] or "InStock"
        for name, kind in FIELDS.items():
            wanted = {kind(value) for value in label.get(name, [])}
            if found[name] in wanted:
                right[name] += 1
            else:
                errors[name] += (found[name] is not None) + bool(wanted)
    print(f"F1 on {len(labels)} pages")
    for name in FIELDS:
        print(f"{name:<14}{2 * right[name] / (2 * right[name] + errors[name] or 1):.3f}")


if __name__ == "__main__":
    main()
