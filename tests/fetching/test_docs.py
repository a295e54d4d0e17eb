import json
import re

from scrapai.config.browser import Browser, Step
from scrapai.config.login import Login
from scrapai.resources import CHECKOUT
from tests.command import fields
from tests.fetching.guarded import LOGOUT, PASSWORD, Members, cookies
from tests.fetching.proxy import PASSWORD as PROXY_PASSWORD
from tests.fetching.proxy import Proxy
from tests.fetching.support import everything_stored, needs_browser
from tests.fetching.test_browser import load_more
from tests.fetching.test_steps import TOKEN, postback_grid, scripted_login, search_form


def manual(name):
    return (CHECKOUT / "docs" / f"{name}.md").read_text()


def examples(name, site):
    text = re.sub(r"https://\w+\.example", site.url, manual(name))
    text = re.sub(r'"\w+\.example"', f'"{site.host}"', text)
    return [json.loads(block) for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL)]


def test_every_key_is_documented():
    assert all(f"| `{key}` |" in manual("browser") for key in Browser.keys() + Step.keys())
    assert all(f"| `{key}` |" in manual("access") for key in Login.keys())  # noqa: SIM118


@needs_browser
def test_the_browser_examples(cli, site):
    load_more(site), search_form(site), postback_grid(site)
    config, *others = examples("browser", site)
    # One spider with all three callbacks, so that one browser renders them side by side.
    parts = [config, *others]
    config["start_urls"] = [
        {"url": c["start_urls"][0], "callback": min(c["callbacks"])} for c in parts
    ]
    config["callbacks"] = {name: one for c in parts for name, one in c["callbacks"].items()}
    assert sorted(fields(cli.scrape(config)), key=list) == [
        {"name": "lamp l", "link": f"{site.url}/found/1"},
        *({"permit": f"{page}{letter}"} for page in "123" for letter in "ab"),
        *({"title": str(n)} for n in range(8)),
    ]


def test_the_login_and_proxy_examples(cli, site, own):
    cli.env.update(SCRAPAI_SECRET_PASSWORD=PASSWORD, SCRAPAI_SECRET_PROXY=PROXY_PASSWORD)
    site["/"] = Members(site).only(f"<h1>Regatta</h1>{LOGOUT}")
    config, _, settings = examples("access", site)
    (gone := Proxy()).close()
    places = zip(settings["PROXY"], (gone.place, (proxy := own(Proxy())).place), strict=True)
    config["settings"]["PROXY"] = [re.sub("(?<=@).*", place, url) for url, place in places]
    assert fields(cli.scrape(config)) == [{"title": "Regatta"}]
    assert cookies(site.calls[-1])["units"] == "metric"
    assert len(proxy.asked) == len(site.calls)


@needs_browser
def test_the_scripted_login_example(cli, site):
    logins, cli.env["SCRAPAI_SECRET_PASSWORD"] = scripted_login(site), PASSWORD
    assert fields(cli.scrape(examples("access", site)[1])) == [{"title": "Regatta"}]
    assert len(logins) == 1
    stored = everything_stored(cli)
    assert TOKEN not in stored and "c0rrect" not in stored
