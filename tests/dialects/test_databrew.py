import tomllib

import pytest

from scrapai.addresses import AddressGuard
from scrapai.config.dialects.translation import Options
from scrapai.config.loading import load_file
from scrapai.errors import ScrapaiError
from tests.dialects.support import URL, extracted, load, refusal, stored

HEAD = f'name = "site"\nstart_urls = ["{URL}"]\n'
ITEMS = '[extract]\nitems_from = "pagination"\n[extract.items.fields]\ntitle = "h1"\n'


def crawl(cli, site, text, start="/"):
    (cli.folder / "site.toml").write_text(HEAD.replace(URL, site.url + start) + text)
    cli("spiders", "import", "site.toml")
    cli("crawl", "site", status=None)
    return stored(cli.items())


def test_listings_lead_to_items_and_give_none_themselves(cli, site):
    site["/"] = (
        '<h1>List</h1><a class=i href="/1"></a><a class=i href="/2"></a><a class=n href="/b">'
    )
    site["/b"] = (
        '<h1>List</h1><a class=j href="/3"></a><a class=i href="/4"></a><a class=n href="/">'
    )
    site["/1"] = site["/4"] = (
        "<h1>One</h1><b>$1,500</b><dt>Rooms:<dd>3 rooms</dd><img src=a><img src=b>"
    )
    site["/2"], site["/3"] = "<b>No title</b>", "<h1>Three</h1>"
    text = """
        [extract.links]
        items = ["a.i", "a.j"]
        pagination = ["a.n"]
        [extract.items]
        selector = ""
        id = "title"
        [extract.items.fields]
        title = { selector = "h1", required = true }
        price = { selector = "b", parser = "parse_price" }
        facts = { keys = "dt", values = "dd" }
        photos = { selector = "img", attribute = "src", multiple = true }
        [extract.derived]
        rooms = { path = "facts.Rooms", parser = "parse_int" }
        currency = "price.currency"
        price = { path = "price.amount" }
    """
    one = {"title": "One", "price": 1500.0, "facts": {"Rooms": "3 rooms"}, "photos": ["a", "b"]}
    three = {"title": "Three", "price": None, "facts": None, "photos": []}
    assert crawl(cli, site, text) == [
        {**one, "rooms": 3, "currency": "USD"},
        {**three, "rooms": None, "currency": None},
    ]
    assert sorted(site.paths) == ["/", "/1", "/2", "/3", "/4", "/b"]


def test_items_from_all_pages_are_one_by_their_id(cli, site):
    site["/"] = '<div id=a><a href="/a">A</a></div><div id=b><a>B</a></div>'
    site["/a"] = "<div id=a><a>A</a></div><div id=c><a>C</a></div>"
    text = """
        [extract]
        items_from = "all"
        id_field = "key"
        links.items = ["div a"]
        [extract.items]
        selector = "div"
        fields = { key = { selector = "", attribute = "id" }, name = "a" }
    """
    assert crawl(cli, site, text) == [{"key": key, "name": key.upper()} for key in "abc"]


def test_json_pages_keep_whole_objects_and_take_the_first_next_link(cli, site):
    site["/api"] = {"data": [{"id": 1, "a": [2]}], "next": None, "meta": {"more": "/api2"}}
    site["/api2"] = {"data": {"id": 2}, "next": None}
    text = """
        [extract]
        type = "json"
        items_from = "pagination"
        items = { path = "data", id = "id" }
        links.pagination = ["next", "meta.more"]
    """
    assert crawl(cli, site, text, "/api") == [{"id": 1, "a": [2]}, {"id": 2}]


def test_json_details_by_id_or_by_url(cli, site):
    site["/api"] = {"data": [{"n": 1}, {"n": 2}], "also": [{"url": "/t/3.json"}]}
    for n in (1, 2, 3):
        site[f"/t/{n}.json"] = {"n": n, "size": f"{n}0 cm", "tags": [{"t": "x"}]}
    text = f"""
        [extract]
        type = "json"
        [extract.links]
        items = ["also.*.url"]
        items_path = "data"
        items_id = "n"
        items_url = "{site.url}/t/{{id}}.json"
        [extract.items]
        id = "n"
        fields = {{ size = {{ path = "size", parser = "parse_int" }}, tags = "tags.*.t" }}
    """
    wanted = [{"n": n, "size": n * 10, "tags": ["x"]} for n in (1, 2, 3)]
    assert crawl(cli, site, text, "/api") == wanted


def test_links_start_from_base_url():
    text = (
        '[extract]\nbase_url = "https://m.example/$1/x"\nlinks.items = "a"\nitems.fields.t = "h1"'
    )
    config = load(tomllib.loads(HEAD + text)).config
    hrefs = ["y", " /y", "?y", "//b.example/y", "https://c.example/", "#", "", "mailto:a@b"]
    found = extracted(config, "listing", "".join(f'<a href="{href}"></a>' for href in hrefs))
    assert [follow.url.removeprefix("https://") for follow in found.follows] == [
        *("m.example/$1/y", "m.example/y", "m.example/$1/x?y", "b.example/y", "c.example/")
    ]
    assert config.allowed_domains == ["shop.example", "m.example"]


def test_policy_and_fetch_become_settings_and_the_rest_is_named():
    text = """
        [policy]
        max_retries = 1
        max_requests = 50
        concurrency = 2
        patience = 3
        [storage]
        path = "data"
        [fetch]
        type = "browser"
        headers = { Accept-Language = "de" }
        browser = { wait_for_selector = "h1", headless = true }
    """
    loaded = load(tomllib.loads(HEAD + 'parsers = ["mine"]\n' + ITEMS + text))
    assert loaded.config.settings.dump() == {
        "RETRY_TIMES": 1,
        "CLOSESPIDER_PAGECOUNT": 50,
        "CONCURRENT_REQUESTS": 2,
        "CONCURRENT_REQUESTS_PER_DOMAIN": 2,
        "DEFAULT_REQUEST_HEADERS": {"Accept-Language": "de"},
    }
    assert loaded.config.browser.wait_for == "h1"
    assert [warning.partition(":")[0] for warning in loaded.warnings] == [
        *("policy -> patience", "fetch -> browser -> headless", "storage -> path", "parsers")
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            ITEMS + 'b = { selector = "p", parser = "mine" }',
            "extract -> items -> fields -> b -> parser: unknown",
        ),
        (ITEMS + 'b = "p["', "extract -> items -> fields -> b: invalid CSS"),
        (ITEMS + '[extract.derived]\nb = { path = "titel" }', "there is no field 'titel'"),
        (
            ITEMS + '[extract.derived]\nb = { pth = "title" }',
            "extract -> derived -> b -> pth: unknown",
        ),
        (
            ITEMS + '[extract.links]\npagination = ["a", "a["]',
            "extract -> links -> pagination -> 1: invalid",
        ),
        (ITEMS + '[extract.links]\npaginaton = ["a"]', "did you mean 'pagination'"),
        (ITEMS + "[policy]\nconcurrency = 99", "policy -> concurrency: value must be between"),
        (ITEMS + '[fetch]\ntype = "mine"', "fetch -> type: "),
        (ITEMS + '[fetch.headers]\nAuthorization = "x"', "fetch -> headers -> Authorization: "),
        ('[extract.items.fields]\nt = "h1"', "extract -> items_from: no link leads"),
        (
            '[extract]\ntype = "json"\nitems_from = "all"\nitems.fields.a.path = "["',
            "fields -> a -> path: invalid",
        ),
    ],
)
def test_refusals_point_at_the_configs_own_keys(text, words):
    assert words in refusal(tomllib.loads(HEAD + text))


@pytest.fixture
def files(tmp_path):
    def load_with(text, others, **options):
        for name, content in {"sites/site.toml": text, **others}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True, parents=True)
            (tmp_path / name).write_bytes(content.encode())
        file = str(tmp_path / "sites/site.toml")
        return load_file(file, AddressGuard(), options=Options(**options)).config

    return load_with


def test_a_child_overrides_its_bases_and_files_are_found_beside_each(files, tmp_path):
    others = {
        "sites/mid.toml": 'extends = "../shared/base.toml"\nextract.links.pagination = [".mid"]',
        "shared/base.toml": 'name = "base"\nstart_urls.file = "urls.txt"\n'
        + ITEMS
        + '[extract.links]\npagination = [".base"]',
        "shared/urls.txt": f"\ufeff# Shelves\r\n{URL}1 \r\n\r\n  {URL}2#x # second\r\n",
    }
    child = 'name = "child"\nextends = "mid.toml"\nextract.items.fields.more = "p"'
    config = files(child, others, allowed_folder=tmp_path)
    listing = config.callback("listing")
    assert (config.name, config.start_urls) == ("child", [f"{URL}1", f"{URL}2#x"])
    assert (list(listing.extract), [link.url.css for link in listing.links]) == (
        ["title", "more"],
        [".mid"],
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ('extends = "../private.toml"', "outside the config's folder"),
        ('extends = "{tmp}/private.toml"', "outside the config's folder"),
        ('extends = "link.toml"', "outside the config's folder"),
        ('start_urls.file = "../private.toml"', "outside the config's folder"),
        ('start_urls.file = ".hidden/urls"', "is hidden"),
        ('start_urls.file = "notes.txt"', "notes.txt, line 1: URL scheme"),
        ('start_urls.file = "."', "is not a file"),
        ('extends = "notes.txt"', "is not TOML"),
        ('extends = "other.toml"', "has top-level keys other than"),
        ('extends = "site.toml"', "extends itself"),
        ('extends = "absent.toml"', "is not a file"),
    ],
)
def test_a_config_reads_no_other_files_and_no_message_quotes_one(files, tmp_path, line, words):
    (tmp_path / "sites").mkdir()
    (tmp_path / "sites/link.toml").symlink_to(tmp_path / "private.toml")
    others = {
        "private.toml": HEAD.replace("site", "s3cret"),
        "sites/.hidden/urls": f"{URL}s3cret",
        "sites/notes.txt": "[s3cret]\n[s3cret]",
        "sites/other.toml": 's3cret = "s3cret"',
    }
    with pytest.raises(ScrapaiError, match=words) as caught:
        files(f'name = "site"\n{line.format(tmp=tmp_path)}\n{ITEMS}', others)
    assert "s3cret" not in str(caught.value)


def test_standard_input_names_files_only_in_an_allowed_folder(cli):
    (cli.folder / "urls.txt").write_text(URL)
    text = f'name = "site"\nstart_urls = {{ file = "urls.txt" }}\n{ITEMS}'
    assert "--allow-dir" in cli("spiders", "validate", "-", stdin=text, status=1).err
    cli("spiders", "validate", "-", "--allow-dir", ".", stdin=text)
