"""A site of titled pages, and the config that reads them."""

from tests.sites.site import links

TITLE = {"parse_page": {"extract": {"title": "h1"}}}


def titled(site, **keys):
    rules = [{"allow": "/p/", "callback": "parse_page"}, {"allow": "/list"}]
    return site.config(**{"rules": rules, "callbacks": TITLE, **keys})


def fill(site, count):
    site["/"] = links(*(f"/p/{n}" for n in range(count)))
    for n in range(count):
        site[f"/p/{n}"] = f"<h1>{n}</h1>"


def titles(items):
    return sorted(item["title"] for item in items)


def last_run(cli):
    return cli("runs", "--json").json[0]


def given_up(cli, site):
    listed = cli("runs", "site", "--failed", "--json").json
    return {page["url"].removeprefix(site.url): (page["state"], page["reason"]) for page in listed}
