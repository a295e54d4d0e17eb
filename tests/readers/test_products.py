import json
import random
import re

import pytest

from scrapai.config.callbacks import PRODUCT_FIELDS
from scrapai.extraction.page import Page
from scrapai.extraction.readers.product import read_product
from scrapai.resources import CHECKOUT

URL = "https://shop.example/stools/oak"
PRICE = "<p class=price>£44.90</p>"
BUY = "<button>Add to basket</button>"
FILLER = "<p>Turned by hand." * 40


def read(body, head="", url=URL, lang="en-GB"):
    markup = f"""<html lang={lang}><title>Oak stool | Joinery</title>{head}<body>
        <header><a href=/>Joinery</a> <p>Free post over £50</p> <a href=/cart>£12.00</a></header>
        <main><div class=product><h1>Oak stool</h1>{body}</div></main><footer>Ref: 0123</footer>"""
    return read_product(Page(markup, url))


def ld(value):
    return f'<script type="application/ld+json">{json.dumps(value)}</script>'


def product(name="Oak stool", **more):
    return {"@context": "https://schema.org", "@type": "Product", "name": name, **more}


def offer(price, state="InStock", **more):
    state = f"https://schema.org/{state}"
    return {"@type": "Offer", "price": price, "priceCurrency": "GBP", "availability": state, **more}


def test_json_ld_gives_every_field():
    stated = product(
        sku="OS-204",
        gtin13="4006381333931",
        brand={"@id": "#maker"},
        description="<p>Three legs &amp; a seat.</p><p>Oiled.</p>",
        image=[{"@type": "ImageObject", "url": "/a.jpg"}, "/b.jpg"],
        offers=offer("44.90", priceSpecification={"priceType": "StrikethroughPrice", "price": 60}),
    )
    assert read("", ld({"@graph": [stated, {"@id": "#maker", "name": "Holt"}]})) == {
        "name": "Oak stool",
        "price": 44.9,
        "regular_price": 60,
        "currency": "GBP",
        "availability": "InStock",
        "sku": "OS-204",
        "gtin": "4006381333931",
        "brand": "Holt",
        "description": "Three legs & a seat.\nOiled.",
        "images": ["https://shop.example/a.jpg", "https://shop.example/b.jpg"],
    }


def test_microdata_and_open_graph():
    found = read("""<div itemscope itemtype=http://schema.org/Product><b itemprop=sku>OS-1</b>
        <div itemprop=offers itemscope itemtype=http://schema.org/Offer>
        <meta itemprop=price content="1.299,00"><meta itemprop=priceCurrency content=EUR>
        <link itemprop=availability href=http://schema.org/SoldOut></div></div>""")
    assert [found[k] for k in ("sku", "price", "availability")] == ["OS-1", 1299, "OutOfStock"]
    tags = {"price:amount": 60, "sale_price:amount": 45, "availability": "in stock"}
    found = read("", "".join(f'<meta property=product:{k} content="{v}">' for k, v in tags.items()))
    assert [found[k] for k in ("price", "regular_price", "availability")] == [45, 60, "InStock"]


@pytest.mark.parametrize(
    ("body", "price", "regular"),
    [
        ("<p><del>£59.90</del> <ins>£44.90</ins></p>", 44.9, 59.9),
        ("<p class=price><s>£59.90</s> £44.90</p>", 44.9, 59.9),
        ("<p>Was £59.90, now £44.90</p>", 44.9, 59.9),
        ("<p><b>RRP:</b> <i>£59.90</i></p><p><b>Ours:</b> <i>£44.90</i></p>", 44.9, 59.9),
        ("<div class=old-price><b>£59.90</b></div><div><b>£44.90</b></div>", 44.9, 59.9),
        ("<span class=x1>£59.90</span><span class=x2>£44.90</span>", 44.9, 59.9),
        ("<span class=x1>£44.90</span><span class=x2>£59.90</span>", 44.9, None),
        ("<style>.x2 {text-decoration: line-through}</style><i>£44</i><i class=x2>£59</i>", 44, 59),
        ("<span class=regular-price><b class=price>£44.90</b></span>", 44.9, None),
        ("<p><span class=visually-hidden>Regular price</span><b>£44.90</b></p>", 44.9, None),
        ("<p class=price><i>£</i><b>44</b><sup>90</sup></p>", 44.9, None),
        ("<p><b>44</b><i>,90</i> <i>€</i></p>", 44.9, None),
        ("<p>$<!-- -->44<!-- -->.<!-- -->90</p>", 44.9, None),
        ("<p><bdi><span>£</span>1,044.90</bdi></p>", 1044.9, None),
        ("<p class=price>£44.90 – £52.00</p>", 44.9, None),
        (f"<p>Save £15.00</p><p>Delivery: <b>£3.95</b></p>{PRICE}", 44.9, None),
        (f"<p class=price>£37.42 ex VAT</p>{PRICE}", 44.9, None),
        (f"<p class=price>£8.98 / kg</p>{PRICE}<p>or 3 payments of <b>£14.97</b>", 44.9, None),
        (f"<p class=price style='display: none'>£10.00</p>{PRICE}", 44.9, None),
        (f"<select><option>£1.00</select>{PRICE}<p>Cushion <b>£9.00</b>", 44.9, None),
        ("<table><tr><th>Price<td>44.90<tr><th>Weight<td>3 pounds</table>", 44.9, None),
        (f"<p>Free delivery</p>{PRICE}<p>Cushion <b>£9.00</b>", 44.9, None),
        (f"{FILLER * 5}<p>£44.90</p>{BUY}", 44.9, None),
        ("<p>44,90 Kn<p>Height <b>2.50 ft</b>", 44.9, None),
        ("<div><b>£45.00</b></div><div><b>£60.00</b></div><i>-25%</i>", 45, 60),
        ("<span class=a>£44.90</span><span class=b>€40.00</span>", 44.9, None),
        ("<p class=price><i>10x</i> de <b>£4.49</b></p><p class=price>£44.90", 44.9, None),
        ("<p class=price><b>£3.74</b><i>/month</i></p><p class=price>£44.90", 44.9, None),
        ("<p class=unit-price>£44.90</p><p>Cushion <b>£9.00</b>", 44.9, None),
        ("<aside><h2>Buy</h2><b>£44.90</b><a href=/terms>Terms</a></aside>", 44.9, None),
        ("<meta itemprop=price content=44.90>", 44.9, None),
        ("<p>Sold out<p>Weight <b>3 pounds</b><p>Delivery <b>£3.95</b>", None, None),
        ("<p>Sold out<p><del>£59.90</del>", None, None),
        (f"<p class=price>£0.00</p>{BUY}", None, None),
    ],
)
def test_the_visible_price(body, price, regular):
    found = read(body)
    assert (found["price"], found["regular_price"]) == (price, regular)


def test_the_sources_are_weighed_against_each_other():
    stale = ld(product(offers=offer(59.9)))
    assert read("<del>£59.90</del> <b>£44.90</b>", stale)["price"] == 44.9
    assert read(PRICE, ld(product(offers=offer(37.42))))["price"] == 44.9
    assert read("<p>Cushion <b>£9.00</b>", stale)["price"] == 59.9
    assert read(f"<b class=price>£9.00</b>{FILLER}<b>£59.90</b>", stale)["price"] == 59.9
    assert read("<b>£49.90</b>", stale)["price"] == 49.9
    assert read("<b class=regular-price>£59.90</b><p>Members <b>£50</b>", stale)["price"] == 59.9
    assert read("<b class=a>£59.90</b><b class=sale>£50</b>", stale)["price"] == 50
    assert read("", ld(product(offers=offer(0))))["price"] is None


CARD = (
    "<a href=/p/{0}><img src=/{0}.jpg></a><p>Stool {0}<p class=price>£1{0}.00<p>SKU: X{0}00" + BUY
)


@pytest.mark.parametrize(
    "others",
    [
        f"<aside><h2>Also</h2><a href=/p/2>Elm stool</a> £12.00 {BUY}</aside>",
        f"<div class=upsells>{CARD.format(1)}</div>",
        f"<h2>You may also like</h2><div>{CARD.format(1)}</div>",
        f"<div class=c>{CARD.format(1)}</div><div class=c>{CARD.format(2)}</div>",
        f"<article><h3><a href=/p/2>Elm stool</a></h3><p>£12.00<p>In stock</p>{BUY}</article>",
        "<ul><li><a href=/p/2>Elm</a> <b>£12.00</b><li><a href=/p/3>Ash</a> <b>£9.00</b></ul>",
        ld({"@type": "ItemList", "itemListElement": [product("Elm stool", offers=offer(12))]}),
        ld([product("Elm bench", sku="E1", offers=offer(12)), product("Ash", offers=offer(9))]),
    ],
)
def test_other_products_lend_nothing(others):
    found = read(f"<p>Brand: Holt<p>Unavailable</p>{others}")
    assert [found[k] for k in ("price", "sku", "availability")] == [None, None, "OutOfStock"]
    assert read(others + PRICE)["price"] == 44.9


def test_a_buy_box_with_links_is_not_a_teaser():
    box = f"<a href=/holt><img src=/holt.png></a>{PRICE}<a href=/terms>Terms</a>{BUY}"
    assert read(f"<div>{box}</div>")["price"] == 44.9
    assert read(f"<aside>{PRICE}<a href=/terms>Terms</a>{BUY}</aside>")["price"] == 44.9


def test_a_name_that_is_no_heading():
    menu = "<a href=/d>Department</a> " * 200
    page = Page(f"<title>Oak stool - Shop</title>{menu}<b>Oak stool</b> <i>£44.90</i>", URL)
    assert [read_product(page)[key] for key in ("name", "price")] == ["Oak stool", 44.9]


def test_the_shop_is_not_the_product():
    assert read(PRICE, ld(product("Joinery", offers=offer(1))))["name"] == "Oak stool"
    markup = "<title>Joinery: Oak stool</title><header><h1>Joinery</h1></header><h2>Oak stool</h2>"
    assert read_product(Page(markup + PRICE, URL))["name"] == "Oak stool"


def test_variants():
    variants = [
        product(sku=f"OS-{n}", offers=offer(40 + n, state, url=f"{URL}?variant={n}"))
        for n, state in ((1, "OutOfStock"), (2, "InStock"))
    ]
    head = ld({**product(hasVariant=variants), "@type": "ProductGroup"})
    for query, wanted in [
        ("", [41, "OS-1", "InStock"]),
        ("?variant=1", [41, "OS-1", "OutOfStock"]),
        ("?variant=2", [42, "OS-2", "InStock"]),
    ]:
        found = read("", head, URL + query)
        assert [found[key] for key in ("price", "sku", "availability")] == wanted


@pytest.mark.parametrize(
    ("body", "stated", "wanted"),
    [
        ("", None, None),
        (BUY, None, "InStock"),
        ("<p>In stock (3 available)", None, "InStock"),
        ("<p>Not in stock", None, "OutOfStock"),
        (
            "<p>Derzeit nicht verfügbar.<p>Wir wissen nicht, wann er vorrätig ist",
            None,
            "OutOfStock",
        ),
        ("<p>Нет в наличии", None, "OutOfStock"),
        ("<p>0 in stock", None, "OutOfStock"),
        ("<p>10 in stock", None, "InStock"),
        ("<p>Nu este in stoc", None, "OutOfStock"),
        ("<p class='stock out-of-stock'>Ekki til", None, "OutOfStock"),
        ("<input type=submit value='Sold Out' disabled>", None, "OutOfStock"),
        ("<img src=/badge.gif alt='Out of stock'>", None, "OutOfStock"),
        (
            "<p>We are sorry, but this product is currently out of stock. Please check back later.",
            None,
            "OutOfStock",
        ),
        ("<p>Almost sold out!<p>It is sold in pairs<p>Finance not available", None, None),
        ("<table><tr><th>Is Discontinued By Manufacturer<td>No</table>", None, None),
        ("<p>Coming soon</p><button>Pre-order</button>", None, "InStock"),
        ("<p>この商品は在庫切れです", None, "OutOfStock"),
        ("<button disabled name=add>Sold out</button>", None, "OutOfStock"),
        ("<button>Email me when it is back in stock</button>", None, "OutOfStock"),
        (f"<p class=stock>Availability: Out of stock</p>{BUY}", None, "OutOfStock"),
        (f"<p class=out-of-stock-message>Out of stock</p>{BUY}", None, None),
        (f"<p hidden>Sold out</p>{BUY}", None, "InStock"),
        (f"<ul class=sizes><li>S <i>Sold out</i><li>M</ul>{BUY}", None, "InStock"),
        (f"<p>Not available in stores</p>{BUY}", None, "InStock"),
        ("<p>Image unavailable<p>Over 100 sold", None, None),
        (f"{FILLER * 5}<p>Good thing I bought it before it was sold out!", None, None),
        (f"<span class=badge>Sold out</span>{BUY}", "InStock", "InStock"),
        ("<i>Sold out</i><button disabled>Add to bag</button>", "InStock", "InStock"),
        ("<p class=stock>Out of stock", "InStock", "OutOfStock"),
        (BUY, "OutOfStock", "OutOfStock"),
        (f"<p class=stock>In stock</p>{BUY}", "OutOfStock", "InStock"),
        ("", "PreOrder", "InStock"),
        ("<p>In stock: <b>No</b>", None, "OutOfStock"),
        ("<p>Наличие: нет", None, "OutOfStock"),
        ("<table><tr><th>Units in stock<td>0</table>", None, "OutOfStock"),
        ("<dl><dt>Lagerbestand<dd>12 Stück</dl>", None, "InStock"),
        ("<p><b>0</b> in stock", None, "OutOfStock"),
        ("<p>Reviews <b>0</b><p>In stock<p>0", None, "InStock"),
        (f"<div id=availability><b>Temporarily out of stock.</b></div>{BUY}", None, "OutOfStock"),
        (f"<p class=stock>Out of stock, available on backorder</p>{BUY}", None, "InStock"),
        ("<p class=stock>Not available for pre-order", None, "OutOfStock"),
        ("<p>Sold out - notify me when it is back", "InStock", "OutOfStock"),
        ("<p>Turned by hand" * 12 + "<p>Sold out", "InStock", "OutOfStock"),
        ("<button class='disabled:opacity-50'>Add to bag</button>", None, "InStock"),
        ("<button class='btn btn--disabled'>Add to bag</button>", None, None),
        (f"<p>Sold out</p>{FILLER * 3}<p>Elm stool</p>{BUY}", None, "OutOfStock"),
        ("<p>Sold for use indoors<p>Cannot be bought separately", None, None),
        ("<p class=stock>Out of stock, and cannot be backordered", None, "OutOfStock"),
        ("<p>Bidding has ended", None, "OutOfStock"),
        ("<p>Notify me when this is in stock", None, "OutOfStock"),
    ],
)
def test_availability(body, stated, wanted):
    head = ld(product(offers=offer(44.9, stated))) if stated else ""
    assert read(PRICE + body, head)["availability"] == wanted


def test_a_notice_beside_the_price_counts_however_far_the_heading():
    found = read(f"{FILLER * 4}{PRICE}<p>Sold out", ld(product(offers=offer(44.9))))
    assert found["availability"] == "OutOfStock"


def test_availability_stated_in_words_or_by_a_class():
    stated = product(offers={"price": 44.9, "availability": "Нет в наличии"})
    assert read(PRICE, ld(stated))["availability"] == "OutOfStock"
    markup = f"<div class='product outofstock'><h1>Oak stool</h1>{PRICE}</div>"
    assert read_product(Page(markup, URL))["availability"] == "OutOfStock"


@pytest.mark.parametrize(
    ("body", "path", "wanted"),
    [
        ("<p>Item no.: OS-204", "", "OS-204"),
        ("<p>SKU: <span>woo-stool</span>", "", "woo-stool"),
        ("<p>SKU: <span class=sku>N/A</span>", "", None),
        ("<p>Model: QB737", "/dp/B07XK4Q2ZP", "B07XK4Q2ZP"),
        ("<dl><dt>Art.-Nr.<dd>12.345.6</dl>", "", "12.345.6"),
        ("<p><b>Артикул</b> : 77120", "", "77120"),
        ("<p>Item #77120 | Model #X9", "", "77120"),
        ("<p>Model: X900<p>Product code: 77120", "", "77120"),
        ("<table><tr><th>UPC<td>0000007919</table>", "_12/", "0000007919"),
        ("<input type=hidden name=code value=B07QX1>", "/B07QX1", "B07QX1"),
        ("<p>SKU: OS-204<input type=hidden name=id value=1234567>", "-1234567.html", "OS-204"),
        ("<p>Model: X900", "-1234567.html", "1234567"),
        ("", "-2024?utm_id=1234567", None),
        ("<p>Use code: SAVE10<p>Code SAVE20 at the till<p>Item 3 of 12", "", None),
    ],
)
def test_sku(body, path, wanted):
    assert read(PRICE + body, url=URL + path)["sku"] == wanted


def test_labelled_details():
    found = read(f"""{PRICE}<p>Brand new!<p>Brand: <a href=/holt>Holt</a><p>EAN: 4006381333931
        <div class=gallery><img src=/a.jpg><img src=/placeholder.png></div>
        <div id=description><h2>About</h2><p>Three legs and a seat, of oiled oak.</div>""")
    assert [found[key] for key in ("brand", "gtin", "images", "description")] == [
        *("Holt", "4006381333931", ["https://shop.example/a.jpg"]),
        "Three legs and a seat, of oiled oak.",
    ]
    found = read(f"{PRICE}<p>EAN: 4006381333932", '<meta name=description content="The best shop">')
    assert (found["gtin"], found["description"]) == (None, None)


def test_script_state():
    own = {"title": "Oak stool", "price": 4490, "compare_at_price": 5990, "vendor": "Holt"}
    own["variants"] = [{"sku": "OS-1", "available": False}, {"sku": "OS-2", "available": True}]
    state = {"seen": [{"title": "Elm stool", "sku": "E-1", "price": 1200}], "product": own}
    found = read(f"{PRICE}<script>window.state = {json.dumps(state)};</script>")
    wanted = {"price": 44.9, "sku": "OS-1", "availability": "InStock", "brand": "Holt"}
    assert {key: found[key] for key in wanted} == wanted
    # With no visible price, 4490 may be pounds or pence.
    assert read(f"<script>state = {json.dumps(state)}</script>")["price"] is None


@pytest.mark.parametrize(
    "markup",
    [
        "<title>Back soon</title><h1>Back soon</h1><p>We are down for maintenance.",
        "<title>503</title><h1>Service unavailable</h1><p>This page is currently unavailable.",
        "<h1>Joinery</h1><p>Temporarily unavailable",
        "<h1>Sign in</h1><form><input name=user><button>Sign in</button></form>",
        "<h1>Stools</h1>" + "".join(f"<div class=c>{CARD.format(n)}</div>" for n in range(4)),
        "<h1>Budget passed</h1><p>The council will spend <b>£4.50</b> a head on the new library.",
        '{"name": "Oak stool", "price": 5}',
    ],
)
def test_a_page_with_no_product_gives_nothing(markup):
    assert read_product(Page(markup, URL)) == dict.fromkeys(PRODUCT_FIELDS)


def test_no_page_raises_or_changes():
    chance = random.Random(3)
    odd = [None, 1, -1, 1e400, True, [], {}, [[]], {"@id": []}, "", "cut \ud800", "9" * 400]
    keys = ["offers", "price", "sku", "brand", "image", "hasVariant", "description", "name", "url"]

    def junk(depth=2):
        values = {key: junk(depth - 1) for key in chance.sample(keys, 4)} if depth else {}
        return chance.choice([product() | values, chance.choice(odd)])

    pieces = [*re.split("(?=<)", f"<h1>Oak stool</h1>{PRICE}{CARD}<del>£9<sup>1</sup>"), "<svg>"]
    pieces += [ld(junk()) for _ in range(60)] + ["<frameset>", "<a href='//['>", "<p>£1e999"]
    pieces += [f"<script>a = {json.dumps(junk()).replace('@', '')}</script>" for _ in range(20)]
    pages = ["", "<div>" * 5000 + PRICE, ld([]).replace("[]", "[" * 5000)]
    for markup in pages + ["".join(chance.choices(pieces, k=15)) for _ in range(200)]:
        page = Page(markup, URL)
        before = page.html.html
        json.dumps(read_product(page), allow_nan=False, ensure_ascii=False).encode()
        assert page.html.html == before


def test_the_documented_example():
    text = (CHECKOUT / "docs/products.md").read_text()
    markup, result = (
        re.findall(f"```{kind}\n(.*?)```", text, re.S)[-1] for kind in ("html", "json")
    )
    assert read_product(Page(markup, "https://shop.example/product/oak")) == json.loads(result)


@pytest.mark.parametrize(("url", "price"), [(URL, 44.9), (f"{URL}-bench", None)])
def test_a_product_with_another_name_is_the_pages_own_if_it_has_its_address(url, price):
    assert read("", ld(product("Three-legged seat", offers=offer(44.9, url=url))))["price"] == price


def test_names_agree_in_a_script_without_spaces():
    stated = ld(product("手工橡木圆凳三脚款", offers=offer(449)))
    assert read_product(Page(f"{stated}<h1>霍尔特手工橡木圆凳（包邮）</h1>", URL))["price"] == 449


def test_a_code_in_the_address_that_the_page_prints_outweighs_the_makers_reference():
    table = "<table><tr><th>Reference<td>QB737<tr><th>JOIN<td>X04KTRM217</table>"
    form = "<input type=hidden name=join value=X04KTRM217>"
    assert read(PRICE + table + form, url=f"{URL}/X04KTRM217")["sku"] == "X04KTRM217"


@pytest.mark.parametrize(("amount", "state"), [("£39.00", "InStock"), ("£44.90", "OutOfStock")])
def test_a_sold_out_row_with_another_price_is_another_offer(amount, state):
    sellers = f"<table><tr><td>Elm Yard<td class=price>{amount}<td><button>Out of stock</button>"
    assert read(PRICE + sellers, ld(product(offers=offer(44.9))))["availability"] == state


@pytest.mark.parametrize("key", ["3fa9c1" * 5 + "204817", "9b2e41d0-77aa-4c1e-8f03-5d2c9e204817"])
def test_the_last_digits_of_a_hash_in_the_address_are_no_code(key):
    assert read(PRICE, url=f"{URL}/{key}")["sku"] is None


def test_a_short_code_of_hexadecimal_letters_is_no_hash():
    assert read(PRICE, url=f"{URL}/b310d55512345")["sku"] == "55512345"
