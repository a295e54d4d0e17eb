import copy
import json
import random

import pytest

from scrapai.addresses import AddressGuard
from scrapai.config.address_checks import check_addresses
from scrapai.config.base import STORED, SkippableError, validate
from scrapai.config.loading import load_data
from scrapai.config.spider import SpiderConfig
from scrapai.config.start_urls import expand
from scrapai.errors import ConfigError

GOOD = {
    "name": "books",
    "allowed_domains": ["example.com"],
    "start_urls": ["https://www.example.com/"],
    "rules": [{"allow": ["/book/"], "callback": "parse_book"}],
    "settings": {"DOWNLOAD_DELAY": 1},
    "callbacks": {"parse_book": {"extract": {"title": {"css": "h1::text"}}}},
}


def load(lenient=False, **keys):
    return load_data({**GOOD, **keys}, AddressGuard(), lenient=lenient)


def title(**field):
    return {"callbacks": {"parse_book": {"extract": {"title": field}}}}


@pytest.mark.parametrize(
    ("keys", "path", "words"),
    [
        ({"name": "my spider"}, "name", 'string does not match pattern "^[a-zA-Z0-9_-]+$"'),
        ({"name": "books\n"}, "name", "does not match"),
        ({"start_urls": ["ftp://example.com/"]}, "start_urls -> 0", "must be http or https"),
        ({"start_urls": ["example.com"]}, "start_urls -> 0", "must be http or https"),
        ({"start_urls": []}, "start_urls", "at least 1"),
        ({"start_urls": ["https://example.com/" + "a" * 2048]}, "start_urls -> 0", "2048"),
        ({"start_urls": ["https://example.org/"]}, "start_urls -> 0", "allowed_domains"),
        ({"start_urls": ["https://me:pw@example.com/"]}, "start_urls -> 0", "password"),
        ({"start_urls": ["https://example.com/[9-1]"]}, "start_urls -> 0", "upwards"),
        ({"start_urls": ["https://example.com/[1-2000]/[1-2000]"]}, "start_urls", "limit"),
        ({"start_urls": [{"ulr": "https://example.com/"}]}, "start_urls -> 0 -> ulr", "'url'?"),
        ({"allowed_domains": ["example.com/books"]}, "allowed_domains -> 0", "not a domain"),
        ({"settings": {"CONCURRENT_REQUESTS": 99}}, "settings -> CONCURRENT_REQUESTS", "1 and 32"),
        ({"settings": {"PROXY": "socks4://example.com:1080"}}, "settings -> PROXY", "socks5://"),
        ({"settings": {"DOWNLOAD_DELY": 1}}, "settings -> DOWNLOAD_DELY", "'DOWNLOAD_DELAY'?"),
        ({"settings": {"EXTENSIONS": {"os.system": 1}}}, "settings -> EXTENSIONS", "unknown"),
        ({"settings": {"EXTRACTOR_ORDER": ["newspapr"]}}, "settings -> EXTRACTOR", "'newspaper'?"),
        ({"settings": {"ENCODING": "klingon"}}, "settings -> ENCODING", "unknown encoding"),
        ({"settings": {"SITEMAP_SINCE": "May"}}, "settings -> SITEMAP_SINCE", "neither"),
        ({"settings": {"USER_AGENT": "a\r\nX: 1"}}, "settings -> USER_AGENT", "pattern"),
        ({"settings": {"PROXY": "http://127.0.0.2:3128"}}, "settings -> PROXY", "private"),
        ({"locale": "xx-YY"}, "locale", "unknown locale"),
        ({"rule": []}, "rule", "'rules'?"),
        ({"rules": [{"allow": ["("]}]}, "rules -> 0 -> allow -> 0", "invalid regex"),
        ({"rules": [{"restrict_css": ["a["]}]}, "rules -> 0 -> restrict_css -> 0", "invalid CSS"),
        ({"rules": [{"callback": "parse_bok"}]}, "rules -> 0 -> callback", "'parse_book'?"),
        ({"callbacks": {"start_requests": {}}, "rules": []}, "callbacks", "reserved"),
        (title(css="h1[["), "callbacks -> parse_book -> extract -> title", "invalid CSS"),
        (title(xpath="//h1["), "callbacks -> parse_book -> extract -> title", "invalid XPath"),
        (title(path="nothing"), "callbacks -> parse_book", "no field 'nothing'"),
        (title(css="h1", processors=[{"type": "cast", "to": "integer"}]), "callbacks", "'int'?"),
        (title(css="h1", processors=[{"type": "regex", "pattern": "("}]), "callbacks", "regex"),
    ],
)
def test_a_mistake_is_refused_with_its_path(keys, path, words):
    with pytest.raises(ConfigError) as caught:
        load(**keys)
    assert any(p.startswith(path) and words in p for p in caught.value.problems), caught.value


def test_all_mistakes_are_reported_at_once():
    with pytest.raises(ConfigError) as caught:
        load(name="a b", start_urls=["file:///x"], settings={"DOWNLOAD_DELAY": 61}, extra=1)
    assert len(caught.value.problems) == 4


@pytest.mark.parametrize(
    "written", ["Example.COM", "https://example.com/", "*.example.com", "example.com:8443"]
)
def test_a_domain_may_be_pasted(written):
    assert load(allowed_domains=written).config.allowed_domains == ["example.com"]


def test_skipping_validation_lifts_bounds_and_warns():
    loaded = load(
        lenient=True,
        notes="old",
        settings={"CONCURRENT_REQUESTS": 64},
        **title(css="h1::text", processors=[{"type": "shout"}, {"type": "strip"}]),
    )
    assert loaded.config.settings.CONCURRENT_REQUESTS == 64
    assert [word in " ".join(loaded.warnings) for word in ("notes", "shout", "64")] == [True] * 3


@pytest.mark.parametrize(
    "keys",
    [
        {"settings": {"ITEM_PIPELINES": {"os.system": 1}}},
        {"settings": {"DOWNLOAD_MAXSIZE": 2**40}},
        {"allowed_domains": ["127.0.0.2"], "start_urls": ["http://127.0.0.2/"]},
    ],
)
def test_skipping_validation_lifts_no_guard(keys):
    with pytest.raises(ConfigError):
        load(lenient=True, **keys)


@pytest.mark.parametrize(
    ("pattern", "urls"),
    [
        ("/[1-3]", ["/1", "/2", "/3"]),
        ("/[0-25:10]", ["/0", "/10", "/20"]),
        ("/[098-100]", ["/098", "/099", "/100"]),
        ("/[1-2]?p=[5-6]x", ["/1?p=5x", "/1?p=6x", "/2?p=5x", "/2?p=6x"]),
        ("/?a[0]=1", ["/?a[0]=1"]),
    ],
)
def test_ranges(pattern, urls):
    assert list(expand(pattern)) == urls


def test_only_what_shapes_a_crawl_changes_its_digest():
    same = load(settings={"DOWNLOAD_DELAY": 9, "USER_AGENT": "x"}, description="new")
    assert same.config.digest() == load().config.digest()
    for keys in (title(css="h2::text"), {"settings": {"DEPTH_LIMIT": 2}}, {"locale": "de"}):
        assert load(**keys).config.digest() != load().config.digest()


def test_any_damage_gives_a_config_that_round_trips_or_a_config_error():
    rng = random.Random(7)
    junk = [None, True, -1, 1e999, "", "\0", "a b", "\ud800", [], [[]], {}, {"": {}}, 10**30]
    accepted = 0
    for _ in range(600):
        data = holder = copy.deepcopy(GOOD)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or rng.random() < 0.3:
                break
            holder = holder[key]
        holder[key] = rng.choice(junk)
        try:
            config = load_data(data, AddressGuard()).config
        except ConfigError:
            continue
        accepted += 1
        again = load_data(json.loads(json.dumps(config.dump())), AddressGuard()).config
        assert again.digest() == config.digest()
    assert accepted


@pytest.mark.parametrize(
    ("keys", "helps"),
    [
        ({"settings": {"CONCURRENT_REQUESTS": 33}}, True),
        ({"colour": "red"}, True),
        (title(css="h1", processors=[{"type": "nonesuch"}]), True),
        ({"name": "a b", "settings": {"CONCURRENT_REQUESTS": 33}}, True),
        ({"settings": {"CONCURRENT_REQUESTS": 0}}, False),
        ({"settings": {"ITEM_PIPELINES": {}}}, False),
        ({"settings": {"DEFAULT_REQUEST_HEADERS": {"X-Api-Key": "test-only-123456"}}}, False),
        ({"name": "a b", "colour": "red"}, False),
        (title(css="h1["), False),
    ],
)
def test_an_error_says_whether_skipping_validation_would_help(keys, helps):
    with pytest.raises(ConfigError) as raised:
        load(**keys)
    assert isinstance(raised.value, SkippableError) == helps


def test_a_stored_proxy_of_an_unknown_kind_opens_but_does_not_run():
    stored = {**GOOD, "settings": {"PROXY": "socks4://example.com:1080"}}
    config = validate(SpiderConfig, stored, STORED)
    with pytest.raises(ConfigError, match="settings -> PROXY: not a proxy URL"):
        check_addresses(config, AddressGuard())


def test_import_names_the_secrets_that_browser_steps_type(cli):
    def typing(name):
        return {"steps": [{"fill": "#code", "value": f"${{SCRAPAI_SECRET_{name}}}"}]}

    config = {
        **GOOD,
        "browser": typing("A"),
        "rules": [{"callback": "parse_book", "browser": typing("B")}],
        "callbacks": {"parse_book": {"extract": {"title": "h1"}, "browser": typing("C")}},
        "login": {"url": "https://example.com/login", "success": ".me", **typing("D")},
    }
    shown = cli("spiders", "import", "-", stdin=json.dumps(config)).out
    assert f"Secrets sent: {', '.join(f'SCRAPAI_SECRET_{name}' for name in 'ABCD')}\n" in shown
