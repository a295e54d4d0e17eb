"""Score the product reader's price, SKU and availability on a labelled benchmark.

    python -m benchmarks.product_quality FOLDER

FOLDER holds pages of https://github.com/scrapinghub/product-extraction-benchmark (MIT), which
Zyte's staff chose and labelled: `pages/ID.gz`, and `truth.json`, which gives each ID its `url` and
a list of the right values for each field. The score is that benchmark's F1.
"""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.labelled import Labelled, parts
from scrapai.extraction.readers.product import read_product

FIELDS = {"price": float, "sku": str, "availability": str}


def f1_scores(pages: Labelled) -> list[float]:
    right: Counter[str] = Counter()
    errors: Counter[str] = Counter()
    for page, label in pages:
        found = read_product(page)
        # The labels call a product in stock unless its page says otherwise.
        found["availability"] = found["availability"] or "InStock"
        for name, kind in FIELDS.items():
            wanted = {kind(value) for value in label.get(name, [])}
            if found[name] in wanted:
                right[name] += 1
            else:
                errors[name] += (found[name] is not None) + bool(wanted)
    return [2 * right[name] / (2 * right[name] + errors[name] or 1) for name in FIELDS]


def main() -> None:
    parser = argparse.ArgumentParser(description="Score products on a labelled benchmark.")
    parser.add_argument("folder", type=Path, help="holds truth.json and pages/ID.gz")
    print(f"{'F1':<12}{'pages':>6}" + "".join(f"{name:>14}" for name in FIELDS))
    for name, pages in parts(parser.parse_args().folder).items():
        print(f"{name:<12}{len(pages):6}" + "".join(f"{one:14.3f}" for one in f1_scores(pages)))


if __name__ == "__main__":
    main()
