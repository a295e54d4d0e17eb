"""Reads a folder of labelled pages: `pages/ID.gz`, and `truth.json` with each ID's labels."""

import gzip
import json
from pathlib import Path
from typing import Any

from scrapai.extraction.page import Page

Labelled = list[tuple[Page, dict[str, Any]]]


def parts(folder: Path) -> dict[str, Labelled]:
    """Every third page, in the order of the IDs, is set aside. Work on a reader uses the rest."""
    labels = json.loads((folder / "truth.json").read_bytes())
    found: dict[str, Labelled] = {"development": [], "set aside": []}
    for index, key in enumerate(sorted(labels)):
        body = gzip.decompress((folder / "pages" / f"{key}.gz").read_bytes())
        page = Page(body, labels[key]["url"], content_type="text/html; charset=utf-8")
        found["set aside" if index % 3 == 2 else "development"].append((page, labels[key]))
    return found | {"all": [one for part in found.values() for one in part]}
