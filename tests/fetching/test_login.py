import pytest

from scrapai.fetching.cookies import Jar
from scrapai.fetching.session_tokens import SessionTokens
from scrapai.secrets import Secrets
from tests.fetching.guarded import LOGOUT, PASSWORD, Members, cookies
from tests.fetching.support import CLIENTS, everything_stored, needs_browser, spider, titles
from tests.sites.site import Reply, links, redirect

PAGES = [f"/p/{n:02}" for n in range(12)]


@pytest.fixture
def club(cli, site):
    """Builds the site, and gives its members and the `login` for it."""
    cli.env["SCRAPAI_SECRET_PASSWORD"] = PASSWORD

    def build(marker=LOGOUT, otherwise=None, pages=PAGES, **options):
        members = Members(site, **options)
        site["/"] = members.only(links(*pages, "/login", "/logout") + marker)
        for path in pages:
            site[path] = members.only(f"<h1>{path}</h1>{marker}", otherwise)
        fields = {"user": "ada", "password": "${SCRAPAI_SECRET_PASSWORD}"}
        return members, {"url": f"{site.url}/login", "fields": fields, "success": "a.logout"}

    return build


@pytest.mark.parametrize("client", CLIENTS)
def test_one_login_serves_the_crawl_which_does_not_log_itself_out(cli, site, club, client):
    members, login = club(pages=PAGES[:3])
    cli.add(spider(site, client, login=login))
    said = cli("crawl", "site", "-vv").text
    assert titles(cli.items()) == PAGES[:3]
    assert members.logins == 1
    assert "/logout" not in site.paths
    assert "c0rrect" not in said + everything_stored(cli)


@pytest.mark.parametrize("marker", [LOGOUT, ""], ids=["marked", "unmarked"])
@pytest.mark.parametrize(
    "otherwise",
    [None, "<h1>Subscribe to read</h1>", Reply("", 401), Reply("", 404)],
    ids=["redirect", "teaser", "401", "404"],
)
def test_no_page_is_kept_from_a_session_that_has_ended(cli, site, club, marker, otherwise):
    members, login = club(marker, otherwise, lifetime=6)
    config = spider(site, login=login, CONCURRENT_REQUESTS=2, RETRY_TIMES=2)
    assert titles(cli.scrape(config)) == PAGES
    assert members.logins > 2


@needs_browser
def test_a_rendered_page_that_misses_the_session_is_taken_again(cli, site, club):
    members, login = club(otherwise="<p>Subscribe", pages=PAGES[:2], lifetime=2)
    rules = [{"allow": "/p/", "callback": "page", "browser": {"wait_for": "h1"}}]
    config = spider(site, login=login, rules=rules, CONCURRENT_REQUESTS=1, DOWNLOAD_TIMEOUT=3)
    assert titles(cli.scrape(config)) == PAGES[:2]
    assert members.logins == 2


def test_a_wrong_password_is_tried_once_and_the_run_resumes_when_it_is_mended(cli, site, club):
    members, login = club()
    cli.env["SCRAPAI_SECRET_PASSWORD"] = "not-the-0ne"
    cli.add(spider(site, login=login, start_urls=[site.url + path for path in PAGES]))
    said = cli("crawl", "site", status=1).err
    assert "Cannot log in" in said and "check the credentials" in said
    assert members.posts == 1
    assert cli.items() == []

    cli.env["SCRAPAI_SECRET_PASSWORD"] = PASSWORD
    cli("crawl", "site", "--workers", 2)
    assert titles(cli.items()) == PAGES


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"success": "h1"}, "is found before logging in too"),
        ({"fields": {"login": "$SCRAPAI_SECRET_PASSWORD"}}, "no form there has login"),
        ({"fields": {"user": "ada", "passwd": "$SCRAPAI_SECRET_PASSWORD"}}, "'password'"),
    ],
)
def test_a_login_that_cannot_work_says_why(cli, site, club, change, cause):
    members, login = club()
    cli.add(spider(site, login=login | change))
    assert cause in cli("crawl", "site", status=1).err
    assert members.posts == 0


def test_the_password_goes_to_no_other_domain_and_into_no_link(cli, site, barred_site, club):
    members, login = club()
    site["/"] = members.only(LOGOUT + links("/p/00?say=${SCRAPAI_SECRET_PASSWORD}"))
    cli.scrape(spider(site, login=login))
    assert "SCRAPAI_SECRET_PASSWORD" in site.paths[-1]

    site["/login"] = f'<form method=post action="{barred_site.url}"><input name=password></form>'
    refused = cli("crawl", "site", "--allow-host", barred_site.host, status=1)
    assert "outside allowed_domains" in refused.err
    assert barred_site.calls == []


@pytest.mark.parametrize("cookie", ["{}.node1", "s:{}.c2lnbmF0dXJl", "{}!-1482"])
def test_the_id_within_a_signed_cookie_is_a_token_too(cookie):
    secrets, token = Secrets([]), "8F3A9C1D5E7B2A4C6D8E0F1A"
    SessionTokens(Jar(), secrets).consider("sid", cookie := cookie.format(token))
    page = f"/a;sid={cookie} /b?id={token}"
    scrubbed = "/a;sid=${SCRAPAI_SECRET_LOGIN_SID} /b?id=${SCRAPAI_SECRET_LOGIN_SID_ID}"
    assert secrets.scrub_text(page) == scrubbed and secrets.fill(scrubbed) == page


def test_a_sessions_token_is_kept_nowhere_and_its_links_still_work(cli, site):
    tokens, product = (
        ["8f3a9c1d5e7b2a4c6d8e0f1a", "s%3A7b2a4c6d8e0f1a8f.3a9c1d5e"],
        "5f2b8c1d9e3a7b4c",
    )

    def page(call):
        if call.method == "POST":
            return redirect("/", **{"Set-Cookie": f"s={tokens[0]}; Path=/"})
        if cookies(call).get("s") != tokens[0]:
            return "<form method=post><input name=pw type=password></form>"
        if call.path == "/":
            return LOGOUT + links(f"/p;s={tokens[0]}?s={tokens[0]}")
        shown = f"{LOGOUT}<h1>{call.path.count(tokens[0])} {product}</h1>"
        return Reply(shown, headers={"Set-Cookie": f"viewed={product}; HttpOnly"})

    site.pages = type("AnyPath", (dict,), {"get": lambda *_: page})()
    cli.env["SCRAPAI_SECRET_PW"] = PASSWORD
    login = {
        "url": f"{site.url}/login",
        "fields": {"pw": "$SCRAPAI_SECRET_PW"},
        "success": "a.logout",
    }
    for _ in range(2):
        (item,) = cli.scrape(spider(site, login=login, ROBOTSTXT_OBEY=False))
        assert item["t"] == f"2 {product}"
        assert "${SCRAPAI_SECRET_LOGIN_S}" in item["_url"]
        assert "3a9c1d5e" not in everything_stored(cli)
        tokens.reverse()
