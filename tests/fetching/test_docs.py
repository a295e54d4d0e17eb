import json
import re

from scrapai.config.browser import Browser
from scrapai.config.login import Login
from scrapai.config.settings import Settings
from scrapai.resources import CHECKOUT
from tests.command import fields
from tests.fetching.guarded import LOGOUT, PASSWORD, Members, cookies
from tests.fetching.support import needs_browser
from tests.fetching.test_browser import load_more


def manual(name):
    return (CHECKOUT / "docs" / f"{name}.md").read_text()


def examples(name, site):
    text = re.sub(r"https://\w+\.example", site.url, manual(name))
    text = re.sub(r'"\w+\.example"', f'"{site.host}"', text)
    return [json.loads(block) for block in re.findall(r"```json\n(.*?)```", text, re.DOTALL)]


def test_every_key_is_documented():
    assert all(f"| `{key}` |" in manual("browser") for key in Browser.keys())  # noqa: SIM118
    assert all(f"| `{key}` |" in manual("access") for key in Login.keys())  # noqa: SIM118


@needs_browser
def test_the_browser_example(cli, site):
    load_more(site)
    (config,) = examples("browser", site)
    assert fields(cli.scrape(config)) == [{"title": str(n)} for n in range(8)]


def test_the_access_examples(cli, site):
    cli.env["SCRAPAI_SECRET_PASSWORD"] = PASSWORD
    site["/"] = Members(site).only(f"<h1>Regatta</h1>{LOGOUT}")
    config, proxy = examples("access", site)
    assert fields(cli.scrape(config)) == [{"title": "Regatta"}]
    assert cookies(site.calls[-1])["units"] == "metric"
    assert Settings.model_validate(proxy).dump() == proxy
