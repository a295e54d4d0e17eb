import random

import pytest

from scrapai.routing.actions import action_of
from tests.crawling.pages import TITLE, last_run, titles
from tests.routing.test_links import HOME, finder, found
from tests.sites.site import Reply, links, redirect

HEX = "0f3c9a7be41d52c68a90bb17de23f405"
ACTING = f"""
/index.php?title=A&action=edit&section=2 /index.php?title=A&action=rollback&from=B&token={HEX}
/index.php?title=A&action=watch /index.php?title=A&action=markpatrolled&rcid=4 /wiki/A?veaction=edit
/wiki/Special:UserLogout /index.php?title=Special:UserLogout&returnto=A /doku.php?id=a&do=edit
/wp-login.php?action=logout /wp-admin/post-new.php /?add-to-cart=7 /cart/?remove_item={HEX}
/shop/?add_to_wishlist=7 /a/?_wpnonce=ab12cd34ef /?action=yith-woocompare-add-product&id=7
/ucp.php?mode=logout&sid={HEX} /posting.php?mode=delete&p=7 /index.php?hash=1a2b3c4d&mark=forums
/accounts/logout/ /en-gb/basket/add/7/ /basket/ /i18n/setlang/ /admin/shop/lamp/7/delete/
/users/sign_out /posts/7/edit /posts/my-first/delete /comments/delete/7 /posts/7/upvote /like/7
/checkout/cart/add/uenc/aHR0cA/product/7/ /directory/currency/switch/currency/EUR/
/stores/store/switch /library/logout
/wishlist/index/add/product/7/form_key/Ab12/ /catalog/product_compare/add/product/7/
/cart?add=1&id_product=7 /?mylogout= /?SubmitCurrency=1&id_currency=2 /user/logout /node/7/delete
/flag/flag/bookmark/7?token=Zx81_ab9Q /index.php?route=checkout/cart/add /index.php?task=user.logout
/index.php?option=com_x&{HEX}=1 /Account/LogOff /AddToCart.aspx?id=7 /delete.php?id=7 /cart/123:1
/product_info.php?products_id=7&action=buy_now /lang/de /change-language/de /set-currency?c=JPY
/p/7/add-to-cart /p/7?delete=1 /vote?id=7&how=up /unsubscribe?u=7 /confirm?token=a81bc9 /logout.php
/course/view.php?id=2&sesskey=Ab12cd /api/auth/signout /p/7?currency=EUR /?lang=de /p/7?setlang=de
/my-post/edit /comments/delete?c=ab /p/7/like /empty-cart /?edit_id=7 /?ajax_nonce=ab12
/profile/edit /edit/7 /p/delete/7 /p/lamp/edit /help/articles/7/delete /delete-comment/7 /abmelden
""".split()
SHOWING = f"""
/p/add-to-cart-buttons /p/how-to-delete-a-file /p/edit-distance /p/delete /p/logout /wiki/Rollback
/wiki/Logout /index.php?title=Logout /index.php?title=A&action=history /index.php?title=A&oldid=7
/docs/api/delete /docs/5/operators/delete /help/delete-account /blog/how-to-log-out /tag/edit
/2026/05/undo /search?q=logout /search?q=delete /?action=view&id=7 /?action=show_vote&id=7
/videos?action=watch&v=7 /homes?action=buy /vote/2026 /basket/wicker-large /shop/garden/cart
/p/golf-cart /compare/a-vs-b /bag/set /cards?set_id=7 /credit/7 /editors/7 /news/7/editorial
/api?pageToken=CAoQAA1b2c3 /api?next_token={HEX} /api?token={HEX}&page=2 /coin?token=USDT
/coin?token=0x{HEX} /commit?hash=1a2b3c4d /p/8?lang=en /books?language=python /de/p/7 /login
/films?genre=action /films?mode=list /update/2026 /category/lock /p/8?add_date=2026 /address/7
/packages/csrf /p/nonce-words /order/by-price /blog/checkout /songs/let-it-go/lyrics /blog/my_logout
/?id_annonce=7 /user/mark /wiki/User:Mark /p/12/lock /react-admin /product-update /follow-me
/cars?mark_id=7 /?vote_id=7 /music/rock/trash /operators/delete /questions/how_to_log_out
/company/change /reviews?sort=like /posts?post_id=7 /store/locator /bills/7/votes /p/7?page=2
""".split()


def test_links_that_act_are_told_from_pages_about_such_things():
    def acts(path):
        return action_of(HOME + path[1:], f"{HOME}p/7")

    assert [path for path in ACTING if not acts(path)] == []
    assert [path for path in SHOWING if acts(path)] == []


def test_any_url_is_judged_without_an_error():
    rng = random.Random(7)
    pieces = [piece for url in ACTING + SHOWING for piece in url.replace("?", "/?").split("/")]
    for _ in range(3000):
        one, other = (HOME + "/".join(rng.choices(pieces, k=rng.randint(0, 4))) for _ in "12")
        action = action_of(one, other)
        assert action is None or (action.name and action.words)


@pytest.mark.parametrize(
    ("allow", "followed"),
    [
        (".*", []),
        (r"action=\w+", []),
        ("credit|/w", []),
        ("^(?!.*/delete)", []),
        ("action=(edit|history)", ["w?action=edit"]),
        (r"\bdelete\b|/cart/", ["w?action=delete", "cart/add/7"]),
    ],
)
def test_only_a_rule_that_names_an_action_follows_it(allow, followed):
    html = links("/w?action=edit", "/w?action=delete", "/cart/add/7")
    assert found(finder({}, {"allow": allow}), html) == [(HOME + url, None) for url in followed]


def test_a_scripted_link_is_left_but_a_plain_one_to_the_same_url_is_not():
    links_of = finder({})
    html = '<a href="/p/1" data-method="delete"></a><a href="/x" onclick="return confirm(1)"></a>'
    html += """<a href="/y" data-post='{"action": 1}'></a><a href="/p/2" data-post="2"></a>"""
    assert found(links_of, html) == [(f"{HOME}p/2", None)]
    assert found(links_of, html + links("/p/1")) == [(f"{HOME}p/1", None)]


def test_a_token_that_pages_or_opens_the_site_is_followed():
    html = '<a href="/l?token=a1b2c3">Next page »</a><a href="/m?token=d4e5f6">Approve</a>'
    assert found(finder({}), html) == [(f"{HOME}l?token=a1b2c3", None)]
    assert len(found(finder({}), html, f"{HOME}?token=d4e5f6")) == 2


def test_no_way_through_a_site_leads_to_an_action(cli, site):
    rows = "<li><a href='/p/1/delete'>one</a><li><a href='/p/2'>two</a>"
    site["/"] = links("/p/go", "/p/wait", "/logout", "/rows")
    site["/rows"] = lambda call: (
        "<li><a href='/p/3'>three</a>" if call.query else f"{rows}<a rel=next href='?token=a1b2c3'>"
    )
    site["/p/go"] = redirect("/cart/add/7")
    site["/p/wait"] = Reply("<h1>Wait</h1>", headers={"Refresh": "0; url=/p/4/edit"})
    site["/sitemap.xml"] = f"{site.url}/p/5/delete\n{site.url}/p/5"
    for n in (2, 3, 5):
        site[f"/p/{n}"] = f"<h1>{n}</h1>"
    listing = {
        "iterate": {"selector": "li", "follow": {"url": "a", "callback": "parse_page"}},
        "extract": {"title": "a"},
        "paginate": True,
    }
    rules = [{"allow": "/rows$", "callback": "rows", "follow": False}]
    rules += [{"allow": "/p/", "callback": "parse_page"}, {}]
    callbacks = {**TITLE, "rows": listing}
    items = cli.scrape(
        site.config(rules=rules, callbacks=callbacks, settings={"USE_SITEMAP": True})
    )
    assert titles(items) == ["2", "3", "5", "one"]
    assert [path for path in site.paths if action_of(site.url + path)] == ["/rows?token=a1b2c3"]
    assert last_run(cli)["actions"] == {"logout": 1, "delete": 2, "edit": 1}
