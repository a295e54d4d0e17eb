"""`--browser` and `--spider`, and spiders that call a page's API."""

import json
import re
import shlex
from itertools import count
from pathlib import Path

import pytest

from scrapai.addresses import AddressGuard
from scrapai.crawling.fetch import FetchSession
from scrapai.inference.learn.learner import learn
from scrapai.inference.learn.report import report
from tests.command import fields
from tests.fetching.support import needs_browser
from tests.sites.site import Reply, links, redirect

TEAS = [{"id": n, "name": f"Tea no. {n}", "price": 4.5 + n} for n in range(1, 26)]
TOKEN = "k3J9x7Qm2Zp8Lw4Tn6Vb"
EXAMPLES = ("-e", "name=Tea no. 2", "-e", "price=6.50")
SHOWN = [{"name": tea["name"], "price": tea["price"]} for tea in TEAS]


def shell(request, before=""):
    """A page that also asks for a list which it does not show."""
    return f"""<title>Teas</title><ul>{before}</ul><script>
    fetch("/api/filters");
    fetch({request}).then(r => r.json()).then(found => document.querySelector("ul").innerHTML +=
      found.teas.map(t => `<li><b>${{t.name}}</b> <i>$${{t.price.toFixed(2)}}</i>`).join(""))
    </script>"""


def page_of(number):
    return {"teas": TEAS[10 * int(number) - 10 :][:10]}


@pytest.fixture
def teas(site):
    site["/api/filters"] = [{"label": f"Filter {n}", "hits": n} for n in range(40)]
    site["/api/teas"] = lambda call: page_of(call.query.get("page", 1))
    site["/"] = shell('"/api/teas?page=1"')
    return site


def test_an_empty_shell_says_so(cli, teas):
    config = teas.config(callbacks={"tea": {"extract": {"name": "b"}}})
    for args, status in [
        (["analyze", teas.url], 0),
        (["extract", '{"name": "b"}', teas.url], 0),
        (["learn", teas.url], 1),
        (["learn", teas.url, *EXAMPLES], 1),
        (["preview", "-"], 3),
    ]:
        told = cli(*args, stdin=json.dumps(config), status=status).err
        assert "empty shell" in told and "--browser" in told, args


def test_a_saved_page_cannot_be_rendered(cli):
    assert "for a URL" in cli("analyze", "-", "--browser", stdin="<p>a", status=2).err


@needs_browser
def test_extract_and_preview_render(cli, teas):
    found = cli("extract", '{"name": "b"}', teas.url, "--browser")
    assert (found.json, found.err) == ({"name": "Tea no. 1"}, "")
    config = teas.config(callbacks={"tea": {"extract": {"name": "b"}}})
    (record,) = cli("preview", "-", "--browser", "--json", stdin=json.dumps(config)).json
    assert record["item"] == {"name": "Tea no. 1"}


def documented(name, command, site):
    page = (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    line = re.search(rf"scrapai ({command} \S+ --browser[^>\n]*)", page)[1]
    return page, shlex.split(line.replace("https://teas.example", site.url))


@needs_browser
def test_the_documented_analysis(cli, teas):
    page, args = documented("analyze.md", "analyze", teas)
    shown = cli(*args).out.partition("JSON requests")[2].replace(teas.url, "https://teas.example")
    assert "10 in teas.*" in shown
    assert " ".join(shown.split()) in " ".join(page.split())
    assert cli("analyze", "--json").json["json_requests"][1]["keys"] == ["id", "name", "price"]


@needs_browser
def test_the_documented_spider_calls_the_api(cli, teas):
    config = cli(*documented("learn.md", "learn", teas)[1]).json
    assert "browser" not in config and config["callbacks"]["parse_item"]["id"] == ["id"]
    assert fields(cli.scrape(config)) == fields(TEAS)


@needs_browser
def test_tokens_become_references(cli, teas):
    def search(call):
        sent = json.loads(call.body)
        given = call.headers["Authorization"], call.query["api_key"], sent["auth"]["token"]
        allowed = given == (f"Bearer {TOKEN}", TOKEN[::-1], TOKEN)
        return page_of(sent["page"]) if allowed else Reply("", 401)

    teas["/api/search"] = search
    teas["/"] = shell(
        f""""/api/search?api_key={TOKEN[::-1]}", {{method: "POST",
        headers: {{Authorization: "Bearer {TOKEN}", "Content-Type": "application/json",
          "X-Request-Id": "a1b2c3d4e5f6" + Math.random()}},
        body: JSON.stringify({{page: 1, auth: {{token: "{TOKEN}"}}}})}}"""
    )
    learned = cli("learn", teas.url, "--browser", *EXAMPLES)
    said = learned.text + cli("analyze", teas.url, "--browser", "--json").text
    assert TOKEN not in said and TOKEN[::-1] not in said
    assert "Set SCRAPAI_SECRET_API_KEY" in learned.err
    cli.env |= {"SCRAPAI_SECRET_TOKEN": TOKEN, "SCRAPAI_SECRET_API_KEY": TOKEN[::-1]}
    assert fields(cli.scrape(learned.json)) == fields(SHOWN)


@pytest.fixture(scope="module")
def learn_rendered():
    """As `learn --browser`, but with one Chromium for all the tests."""
    with FetchSession(AddressGuard("127.0.0.1"), browser=True) as session:
        yield lambda url, examples: report(*learn([url], examples, session))


@needs_browser
def test_graphql_is_paged_by_its_cursor(cli, site, learn_rendered):
    def answer(call):
        at = int((json.loads(call.body)["variables"]["after"] or "c0")[1:])
        info = {"endCursor": f"c{at + 10}", "hasNextPage": at < 20}
        edges = [{"node": tea} for tea in TEAS[at : at + 10]]
        return {"data": {"teas": {"edges": edges, "pageInfo": info}}}

    site["/graphql"] = answer
    body = {"query": "query($after: String) {teas(after: $after)}", "variables": {"after": None}}
    request = f'"/graphql", {{method: "POST", body: JSON.stringify({json.dumps(body)})}}'
    site["/"] = shell(request).replace("found.teas", "found.data.teas.edges.map(e => e.node)")
    config = learn_rendered(site.url, {}).config
    assert fields(cli.scrape(config)) == fields(TEAS), json.dumps(config)


@needs_browser
@pytest.mark.parametrize("obstacle", ["cookie", "token", "first row"])
def test_the_browser_stays_where_the_api_is_not_enough(teas, learn_rendered, obstacle):
    visits = count()
    if obstacle == "cookie":
        teas["/"] = Reply(teas.pages["/"], headers={"Set-Cookie": "visit=1"})
        teas["/api/teas"] = lambda call: page_of(1) if call.headers["Cookie"] else Reply("", 403)
    elif obstacle == "token":
        teas["/"] = lambda call: shell(f'"/api/teas?token={TOKEN}{next(visits)}"')
    else:
        teas["/"] = shell('"/api/teas"', "<li><b>House blend</b> <i>$3.00</i>")
    learned = learn_rendered(teas.url, {"name": ["Tea no. 2"], "price": ["6.50"]})
    assert learned.config["browser"] is True and learned.config["start_urls"] == [f"{teas.url}/"]
    assert "So the spider uses a browser" in str(learned.warnings) and TOKEN not in str(learned)


@pytest.fixture
def club(cli, site):
    """Pages that take a login and a header, and a spider that has both."""

    def for_members(body):
        def page(call):
            is_in = "member=1" in (call.headers["Cookie"] or "") and call.headers["X-Club"] == "tea"
            return f"<a class=logout href=/logout>Leave</a>{body}" if is_in else redirect("/login")

        return page

    form = "<form method=post><input name=user><input name=password type=password></form>"
    welcome = redirect("/", **{"Set-Cookie": "member=1"})
    site["/login"] = lambda call: welcome if b"password=rooibos77" in call.body else form
    site["/"] = for_members(links(*(f"/tea/{n}" for n in range(6))))
    for n in range(6):
        site[f"/tea/{n}"] = for_members(f"<h1>Tea {n}</h1>" + links(f"/tea/{n}/delete"))
    cli.env["SCRAPAI_SECRET_PASSWORD"] = "rooibos77"
    entered = {"user": "ada", "password": "${SCRAPAI_SECRET_PASSWORD}"}
    login = {"url": f"{site.url}/login", "fields": entered, "success": "a.logout"}
    cli.add(
        site.config(
            name="club", login=login, settings={"DEFAULT_REQUEST_HEADERS": {"X-Club": "tea"}}
        )
    )
    return site


def test_a_spider_lends_its_login_and_headers(cli, club):
    url, lent = f"{club.url}/tea/1", ("--spider", "club")
    assert cli("extract", '{"name": "h1"}', url, *lent).json == {"name": "Tea 1"}
    assert cli("analyze", url, "--test", "h1", "--json", *lent).json["count"] == 1
    config = club.config(rules=[{"callback": "t"}], callbacks={"t": {"extract": {"name": "h1"}}})
    assert len(cli("preview", "-", "--json", *lent, stdin=json.dumps(config)).json) >= 6
    learned = cli("learn", url, "-e", "name=Tea 1", *lent)
    assert "rooibos77" not in learned.text
    assert fields(cli.scrape(learned.json)) == [{"name": f"Tea {n}"} for n in range(6)]
    assert not [path for path in club.paths if "logout" in path or "delete" in path]


def test_a_login_is_lent_to_no_other_site(cli, club, barred_site):
    options = ("--spider", "club", "--allow-host", barred_site.host)
    for args in (["analyze", barred_site.url], ["learn", barred_site.url], ["preview", "-"]):
        told = cli(*args, *options, stdin=json.dumps(barred_site.config()), status=1).err
        assert "outside the allowed_domains of club" in told
    assert barred_site.calls == []
