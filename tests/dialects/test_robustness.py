"""Whatever stands in a file of any dialect, it is imported or refused with a message."""

import copy
import random

import pytest

from scrapai.addresses import AddressGuard
from scrapai.config.dialects.translation import Options
from scrapai.config.loading import load_data
from scrapai.errors import ScrapaiError
from tests.dialects.support import URL, many, selector, sitemap

SITEMAP = sitemap(
    selector("Pagination", "next", "a", "_root", "next", paginationType="auto", delay=5),
    many("ElementClick", "box", "li", "next", clickElementSelector="b", elementLimit=2),
    selector("Link", "to", "a", "box", linkType="linkFromHref"),
    selector("ElementAttribute", "v", "p", "to", extractAttribute="id", regex="a"),
    many("Table", "t", "table", "to", columns=[{"header": "A", "name": "a"}]),
    selector("SitemapXmlLink", "map", "", sitemapXmlUrls=[URL], sitemapXmlUrlRegex="p"),
    settings={"DOWNLOAD_DELAY": 1},
    allowed_domains=["a.example"],
)
DATABREW = {
    "name": "site",
    "start_urls": [URL],
    "extract": {
        "type": "json",
        "base_url": URL,
        "items": {"id": "k", "path": "data", "fields": {"a": "a", "b": {"path": "b"}}},
        "links": {"pagination": ["next"], "items_url": URL + "{id}"},
        "derived": {"a": {"path": "a.b"}},
    },
    "policy": {"delay": 1},
    "fetch": {"type": "browser", "headers": {"A": "b"}, "browser": {"wait_for_selector": "p"}},
}
SECTIONS = {
    "name": "site",
    "allowed_domains": ["shop.example"],
    "start_urls": [URL],
    "rules": [{"allow": "a"}],
    "callbacks": {},
    "sections": [{"match": ["a"], "extract": {"title": "auto", "b": {"css": "b"}}}],
    "settings": {
        "EXTRACTOR_ORDER": ["custom", "playwright"],
        "CUSTOM_SELECTORS": {"date": "p"},
        "PLAYWRIGHT_DELAY": 1,
        "CURL_CFFI_ENABLED": True,
        "PAGINATED_LISTINGS": [{"url": URL, "link_selector": "a", "next_selector": "b"}],
    },
}
NESTED = {"selector": "//p", "type": "list", "selector_type": "xpath", "output": {"b": "//b"}}
REQUEST = {"url": URL, "wait": 5, "extract_rules": {"a": NESTED, "c": "p"}}
ODD = [None, True, 0, -1, 1e308, float("nan"), "", " ", "[", "a, ", "\0", "\ud800", "_root", "next"]
ODD += ["http://[a", "http://a]/", "{", [], [[]], [None], [{}], {}, {"a": []}, {"file": 1}, "auto"]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("document", [SITEMAP, DATABREW, SECTIONS, REQUEST])
def test_any_value_anywhere(document):
    generator, outcomes = random.Random(6), set()
    for _ in range(600):
        changed = copy.deepcopy(document)
        holder, key = generator.choice(list(places(changed)))
        holder[key] = generator.choice(ODD)
        try:
            lenient = generator.random() < 0.3
            load_data(changed, AddressGuard(), lenient=lenient, options=Options(name="site"))
            outcomes.add("imported")
        except ScrapaiError:
            outcomes.add("refused")
    assert len(outcomes) == 2
