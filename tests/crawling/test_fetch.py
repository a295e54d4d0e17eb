import asyncio

import pytest

from scrapai.addresses import AddressGuard
from scrapai.config.base import STORED, validate
from scrapai.config.spider import SpiderConfig
from scrapai.crawling.fetch import FetchSession
from scrapai.errors import ScrapaiError
from tests.crawling.pages import fill
from tests.fetching.support import needs_browser
from tests.sites.site import Reply, redirect

GUARD = AddressGuard("127.0.0.1")


def test_a_session_reads_robots_txt_once_and_keeps_its_cookies(site, barred_site):
    fill(site, 3)
    site["/robots.txt"] = "User-agent: *\nDisallow: /private"
    site["/"] = Reply("<h1>home</h1>", headers={"Set-Cookie": "seen=1"})
    site["/moved"], site["/in"] = redirect("/p/2"), redirect("/private")
    site["/out"] = redirect(f"{barred_site.url}/")
    with FetchSession(GUARD) as session:
        session.fetch([f"{site.url}/"])
        paths = ("/p/1", "/none", "/moved", "/in", "/out", "/p/0")
        pages = session.fetch([site.url + path for path in paths])
        with pytest.raises(ScrapaiError, match=r"robots\.txt"):
            session.fetch([f"{site.url}/private"])
    assert [page.url for page in pages] == [f"{site.url}/p/{n}" for n in (1, 2, 0)]
    assert len(site.calls) == len(site.paths) + 1 and "/private" not in site.paths
    assert site.calls[-1].headers["Cookie"] == "seen=1" and barred_site.calls == []


def test_a_session_works_inside_a_running_loop(site):
    fill(site, 1)

    async def fetch():
        with FetchSession(GUARD) as session:
            return session.fetch([f"{site.url}/p/0"])

    assert asyncio.run(fetch())[0].text == "<h1>0</h1>"


def test_a_spider_lends_its_headers_and_delay_to_its_own_site_only(site, barred_site):
    fill(site, 3)
    settings = {"DEFAULT_REQUEST_HEADERS": {"X-Shop": "eu"}, "DOWNLOAD_DELAY": 0.1}
    config = validate(SpiderConfig, site.config(settings=settings), STORED)
    with FetchSession(AddressGuard("127.0.0.0/8"), spider=config) as session:
        assert len(session.fetch([f"{site.url}/p/{n}" for n in range(3)])) == 3
        with pytest.raises(ScrapaiError, match="outside the allowed_domains of site"):
            session.fetch([f"{barred_site.url}/"])
    assert site.calls[-1].headers["X-Shop"] == "eu" and barred_site.calls == []
    assert site.calls[-1].at - site.calls[0].at >= 0.29


@needs_browser
def test_a_rendering_session_records_json_requests_and_can_replay_them(site):
    script = "fetch('/api').then(r => r.json()).then(d => document.body.append(d.name))"
    site["/"] = Reply(f"<body><script>{script}</script>", headers={"Set-Cookie": "seen=1"})
    site["/api"] = {"name": "Sencha"}
    with FetchSession(GUARD, browser=True) as session:
        (rendered,) = session.fetch_each([f"{site.url}/"])
        (call,) = rendered.json_requests
        (replayed,) = session.fetch_each([call.url], {"X-Page": "2"}, render=False)
    assert "Sencha" in rendered.page.text and replayed.page.json == {"name": "Sencha"}
    assert [site.calls[-1].headers[name] for name in ("Cookie", "X-Page")] == ["seen=1", "2"]
