"""Score article bodies against default trafilatura, and compare the CPU that each takes.

    python benchmarks/article_quality.py FOLDER

FOLDER is a copy of https://github.com/scrapinghub/article-extraction-benchmark (MIT), whose
authors at Scrapinghub chose and labelled the pages and defined the score: F1 over runs of four
words, from the means of per-page precision and recall.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean

import trafilatura

from scrapai.extraction.page import Page
from scrapai.extraction.readers.article import read_article


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(1, len(words) - 3) if words else 0)
    return Counter(tuple(words[start : start + 4]) for start in starts)


def score(pairs: Iterable[tuple[str, str]]) -> tuple[float, float, float]:
    """Precision, recall and F1 of (label, extracted text) pairs."""
    precisions, recalls = [], []
    for label, text in pairs:
        wanted, found = shingles(label), shingles(text)
        common = (wanted & found).total()
        if found:
            precisions.append(common / found.total())
        if wanted:
            recalls.append(common / wanted.total())
    precision, recall = fmean(precisions or [0]), fmean(recalls or [0])
    return precision, recall, 2 * precision * recall / (precision + recall or 1)


def ours(body: bytes, url: str) -> str:
    page = Page(body, url, content_type="text/html; charset=utf-8")
    return read_article(page, ["trafilatura"])["content"] or ""


def default_trafilatura(body: bytes, url: str) -> str:
    found = trafilatura.extract(body.decode(), url, output_format="json", with_metadata=True)
    return json.loads(found)["text"] if found else ""


READERS: dict[str, Callable[[bytes, str], str]] = {
    "scrapai": ours,
    "trafilatura": default_trafilatura,
}


def main() -> None:
    parser = argparse.ArgumentParser(description="Score article bodies on a labelled benchmark.")
    parser.add_argument("folder", type=Path, help="holds ground-truth.json and ID.html.gz pages")
    folder = parser.parse_args().folder
    labels = json.loads((folder / "ground-truth.json").read_bytes())
    files = {path.name.partition(".")[0]: path for path in sorted(folder.rglob("*.html.gz"))}
    pages = [(gzip.decompress(path.read_bytes()), labels[key]) for key, path in files.items()]
    print(f"{len(pages)} pages     precision  recall     F1  CPU ms a page")
    for name, read in READERS.items():
        read(pages[0][0], pages[0][1]["url"])  # Imports are not a cost of each page.
        started = time.process_time()
        pairs = [(label["articleBody"], read(body, label["url"])) for body, label in pages]
        cost = 1000 * (time.process_time() - started) / len(pages)
        print("{:<13}{:9.3f}{:8.3f}{:7.3f}{:15.1f}".format(name, *score(pairs), cost))


if __name__ == "__main__":
    main()
