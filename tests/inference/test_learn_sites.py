"""Sites that have misled `learn`: each must give every item once, and a crawl that ends."""

import json

import pytest

from tests.command import fields
from tests.sites.site import Reply, links

N = range(1, 31)
LAMPS = [{"name": f"Lamp {n}", "price": n + 0.5} for n in N]
EXAMPLES = ("-ename=Lamp 2", "-eprice=2.50")


def lamp(n, more=""):
    return f"<title>Lamp {n}</title><h1>Lamp {n}</h1><p class=price>${n}.50</p>{more}"


def rows(numbers):
    row = "<tr><td><a href='/lamps/{0}'>Lamp {0}</a><td>{0}.50"
    return f"<table><tr><th>Name<th>Price{''.join(map(row.format, numbers))}</table>"


def tens(page):
    return N[10 * page - 10 : 10 * page]


def row_pages(site):
    def table(call):
        after = int(call.query.get("_next", 0))
        views = links("?_sort=price", "?_facet=name", "/lamps.json")
        more = f"<a href='?_next={after + 10}'>Next page</a>" * (after < 20)
        return views + rows(N[after : after + 10]) + more

    site["/"], site["/lamps"] = links("/lamps"), table
    for n in N:
        site[f"/lamps/{n}"] = rows([n])
    return "/lamps"


def endless_calendar(site):
    site["/"] = links("/calendar/2024/1", "/events?month=1", *(f"/lamps/{n}" for n in N))
    site["/events"] = lambda call: links(f"?month={int(call.query['month']) + 1}")
    for n in range(1, 400):
        site[f"/calendar/2024/{n}"] = "<h1>Events</h1>" + links(f"/calendar/2024/{n + 1}")
    for n in N:
        site[f"/lamps/{n}"] = lamp(n)
    return "/lamps/2"


def print_views_and_revisions(site):
    site["/"] = links(*(f"/lamps/{n}" for n in N))
    for n in N:
        page = lamp(n, links("?print=1", f"?oldid={n}", f"/print/{n}", f"/lamps/{n}/gallery"))
        site[f"/lamps/{n}"] = site[f"/print/{n}"] = site[f"/lamps/{n}/gallery"] = page
    return "/lamps/2"


def deep_categories(site):
    site["/"] = links("/dept/a", "/dept/b", "/dept/c", "/blog/1", "/blog/2")
    for index, name in enumerate("abc"):
        site[f"/dept/{name}"] = links(f"/shelf/{name}/x", f"/shelf/{name}/y")
        for half, shelf in enumerate("xy"):
            own = tens(index + 1)[5 * half :][:5]
            site[f"/shelf/{name}/{shelf}"] = links(*(f"/lamps/{n}" for n in own))
    for n in N:
        site[f"/lamps/{n}"] = lamp(n)
    return "/lamps/2"


def a_sitemap_that_lacks_some(site):
    entries = "".join(f"<url><loc>{site.url}/lamps/{n}</loc></url>" for n in N[:20])
    site["/sitemap.xml"] = Reply(
        f"<urlset>{entries}</urlset>", headers={"Content-Type": "text/xml"}
    )
    site["/"] = links("/all?page=1")
    for page in (1, 2, 3):
        own = (f"/lamps/{n}" for n in tens(page))
        site[f"/all?page={page}"] = links(*own, f"?page={min(page + 1, 3)}")
    for n in N:
        site[f"/lamps/{n}"] = lamp(n)
    return "/lamps/2"


def items_with_other_names_behind_one_page(site):
    guides = [f"/guide-{a}{b}.html" for a in "abcdefgh" for b in "abcdefghijkl"]
    site["/"] = links("/desk-2.html", *guides)
    for path in guides:
        site[path] = "<h1>Guide</h1><div class=guide>Words</div>"
    site["/desk-2.html"] = lamp(2, links(*(f"/desk-{n}.html" for n in N[:8])))
    for n in N:
        site.pages.setdefault(f"/{'desk' if n <= 8 else 'floor'}-{n}.html", lamp(n))
    site[guides[41]] = site.pages[guides[41]] + links(*(f"/floor-{n}.html" for n in N[8:]))
    return "/desk-2.html"


def an_example_with_more_parts_than_the_rest(site):
    site["/"] = links(*(f"/p/{n}" for n in N))
    for n in N:
        site[f"/p/{n}"] = lamp(
            n, "".join(f"<div class={c}-part>x</div>" for c in "qrstuvwxyz") * (n == 2)
        )
    return "/p/2"


def an_offer_as_the_example(site):
    site["/"] = links(*(f"/lamps/{n}" for n in N))
    for n in N:
        offer = f"<s class=was>$99.00</s> <b class=offer>${n}.50</b>"
        price = offer if n % 7 == 2 else f"<b class=usual>${n}.50</b>"
        keywords = f"<meta name=keywords content='Lamp {n if n < 3 else 0}, light'>"
        site[f"/lamps/{n}"] = f"{keywords}<h1>Lamp {n}</h1><div class=buy>{price}</div>"
    return "/lamps/2"


def a_later_page_as_the_example(site):
    def listing(call):
        page = int(call.query.get("page", 1))
        shown = N[::-1][10 * page - 10 : 10 * page]
        return rows(shown) + links("/all") + f"<a href='?page={page + 1}'>下一页</a>" * (page < 3)

    site["/"], site["/all"] = links("/all"), listing
    return "/all?page=3"


def a_later_page_of_an_api(site):
    site["/api"] = lambda call: LAMPS[::-1][10 * int(call.query["page"]) - 10 :][:10]
    return "/api?page=3"


def an_api_that_counts_from_zero(site):
    site["/api"] = lambda call: LAMPS[10 * int(call.query.get("page", 0)) :][:10]
    return "/api"


def a_pager_that_counts_from_zero(site):
    pager = "".join(f"<a href='/all?page={n}'>{n + 1}</a>" for n in range(3)) + links("/all")
    site["/all"] = lambda call: rows(tens(int(call.query.get("page", 0)) + 1)) + pager
    return "/all"


def next_in_an_unknown_language(site):
    for page, path in enumerate(("/", "/pili", "/tatu"), 1):
        more = {1: "/pili", 2: "/tatu"}.get(page)
        site[path] = rows(tens(page)) + f"<a href={more}>Ifuatayo</a>" * bool(more)
    return "/"


def a_link_header(site):
    def api(call):
        at = int(call.query.get("since", 0))
        more = {"Link": f'<?since={at + 10}>; rel="next"'} if at < 20 else {}
        return Reply(LAMPS[at : at + 10], headers=more)

    site["/api"] = api
    return "/api"


def a_continuation_object(site):
    def api(call):
        at = int(call.query.get("lcontinue", "L0")[1:])
        more = {"continue": {"lcontinue": f"L{at + 10}", "continue": "-||"}} if at < 20 else {}
        return more | {"query": {"lamps": LAMPS[at : at + 10]}}

    site["/api"] = api
    return "/api?list=lamps"


def an_announced_api(site):
    site["/"] = "<link rel=alternate type=application/json href=/api>" + rows(N[:10])
    site["/api"] = LAMPS
    return "/"


SITES = (
    *(items_with_other_names_behind_one_page, an_example_with_more_parts_than_the_rest),
    *(row_pages, endless_calendar, print_views_and_revisions, deep_categories),
    *(a_sitemap_that_lacks_some, an_offer_as_the_example, a_later_page_as_the_example),
    *(a_later_page_of_an_api, next_in_an_unknown_language, a_link_header, a_continuation_object),
    *(an_api_that_counts_from_zero, a_pager_that_counts_from_zero, an_announced_api),
)


@pytest.mark.parametrize("furnish", SITES)
def test_every_item_once(cli, site, furnish):
    config = cli("learn", site.url + furnish(site), *EXAMPLES).json
    site.calls.clear()
    assert fields(cli.scrape(config)) == fields(LAMPS), json.dumps(config)
    assert len([path for path in site.paths if "guide" not in path]) < 50, json.dumps(config)
