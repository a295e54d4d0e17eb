"""Score the article reader's text and dates, beside trafilatura's.

    python -m benchmarks.article_quality FOLDER

FOLDER holds test articles of Murrough Foley's web-content-extraction-benchmark (CC-BY-4.0), whose
labels a model drafted and people reviewed: `pages/ID.gz`, and `truth.json`, which gives each ID its
`url`, `text` and `date`. The score for text is that benchmark's: each page's F1 over words,
averaged.
"""

import argparse
import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from statistics import fmean

import trafilatura

from benchmarks.labelled import parts
from scrapai.extraction.page import Page
from scrapai.extraction.readers.article import read_article

Reading = tuple[str | None, str | None]
"""The text and the date."""


def shingles(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    starts = range(max(1, len(words) - 3) if words else 0)
    return Counter(tuple(words[start : start + 4]) for start in starts)


def score(pairs: Iterable[tuple[str, str]]) -> tuple[float, float, float]:
    """Precision, recall and F1 of (label, text) pairs, as Scrapinghub's benchmark defines them."""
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


def word_f1(label: str, text: str) -> float:
    wanted, found = (Counter(re.findall(r"\w+", one.lower())) for one in (label, text))
    total = wanted.total() + found.total()
    return 2 * (wanted & found).total() / total if total else 1


@cache
def ours(page: Page) -> Reading:
    found = read_article(page, ["trafilatura"])
    return found["content"], found["published_date"]


@cache
def plain_trafilatura(page: Page) -> Reading:
    text = trafilatura.extract(page.text, include_comments=False)
    return text, trafilatura.extract_metadata(page.text).date


READERS: dict[str, Callable[[Page], Reading]] = {"scrapai": ours, "trafilatura": plain_trafilatura}


def main() -> None:
    parser = argparse.ArgumentParser(description="Score articles on a labelled benchmark.")
    parser.add_argument("folder", type=Path, help="holds truth.json and pages/ID.gz")
    print(f"{'':24}pages  text F1  dated  right  wrong")
    for part, pages in parts(parser.parse_args().folder).items():
        dated = [one for one in pages if re.match(r"\d{4}-\d\d-\d\d", one[1].get("date") or "")]
        for name, read in READERS.items():
            f1 = fmean(word_f1(label["text"], read(page)[0] or "") for page, label in pages)
            same = [day[:10] == label["date"][:10] for p, label in dated if (day := read(p)[1])]
            right, wrong = (same.count(one) / max(len(dated), 1) for one in (True, False))
            row = f"{len(pages):5}{f1:9.3f}{len(dated):7}{right:7.1%}{wrong:7.1%}"
            print(f"{part:<12}{name:<12}{row}")


if __name__ == "__main__":
    main()
