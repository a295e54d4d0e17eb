import json

import pytest

from scrapai.addresses import AddressGuard
from scrapai.cli.flags import with_flags
from scrapai.config.dialects.translation import Options
from scrapai.config.loading import load_data
from scrapai.errors import ScrapaiError
from scrapai.extraction.page import Page
from scrapai.extraction.plan import Plan

URL = "https://shop.example/a/"


def load(data, *, lenient=False, **options):
    """Also checks that the translation, once exported, is the same spider."""
    before = json.dumps(data)
    loaded = load_data(data, AddressGuard(), lenient=lenient, options=Options(**options))
    assert json.dumps(data) == before
    again = load_data(json.loads(json.dumps(loaded.config.dump())), AddressGuard())
    assert (again.config.dump(), again.warnings) == (loaded.config.dump(), [])
    return loaded


def refusal(data, **options):
    with pytest.raises(ScrapaiError) as caught:
        load(data, **options)
    return with_flags(str(caught.value))


def extracted(config, callback, body):
    return Plan(config.callback(callback)).run(Page(body, URL))


def selector(kind, name, css, *parents, **keys):
    parents = list(parents or ["_root"])
    return {
        "id": name,
        "type": f"Selector{kind}",
        "selector": css,
        "parentSelectors": parents,
        **keys,
    }


def many(*args, **keys):
    return selector(*args, multiple=True, **keys)


def sitemap(*selectors, url=URL, **keys):
    return {"_id": "site", "startUrl": [url], "selectors": list(selectors), **keys}


def unordered(rows):
    return sorted(rows, key=lambda row: json.dumps(row, sort_keys=True))


def stored(items):
    return unordered({k: v for k, v in item.items() if not k.startswith("_")} for item in items)
