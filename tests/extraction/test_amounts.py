"""Numbers and prices in markup, written as shops and wikis write them."""

import random

import pytest

from scrapai import extract
from scrapai.extraction.page import Page
from scrapai.extraction.rules import apply_rules, compile_rules
from tests.processors.support import rows

PRICES = """
$24<sup>95</sup> | 24.95
<sup>$</sup>1,299<sup>00</sup> | 1299
1.299<sup>95</sup> € | 1299.95
1&nbsp;299<sup>95</sup> zł | 1299.95
$24 <sup>95</sup> | 24.95
$24.<sup>95</sup> | 24.95
$24 <sup>.95</sup> | 24.95
24,<sup>95 €</sup>* | 24.95
19<sup>€99</sup> | 19.99
19<sup>€</sup><sup>99</sup> | 19.99
19€<small>99</small> | 19.99
€ 19<sup>,-</sup> | 19
$24<small>95/mo</small> | 24.95
$3<sup>49¢</sup> | 3.49
$24<span style="vertical-align: super">95</span> | 24.95
KD 12<sup>750</sup> | 12.75
$24<sup>95</sup> - $30<sup>00</sup> | 24.95
$24<sup>95</sup><sup>1</sup> | 24.95
$24<sup>95</sup>120 reviews | 24.95
$2<sup>95</sup>/100 g | 2.95
24:<sup>90</sup> kr | 24.9
<span itemprop="price">24<sup>95</sup></span> | 24.95
$<b class="text-3xl">24</b> <b class="align-top">95</b> | 24.95
$<b class="price-main">24</b> <b class="price-sub">95</b> | 24.95
$<b>24</b> <i>95</i> | -
$<b>24</b> <i>95</i> sold | 24
Price reduced from $40.00 to $32.00 | 32
Original price $40 Discounted price $32 | 32
$24<sup>1</sup> | 24
$24.95<sup>12</sup> | 24.95
$24<sup><a href="#n">12</a></sup> | 24
$24<a href="#n"><sup>12</sup></a> | 24
$24<sup class="reference">[12]</sup> | 24
$24<small>12 left</small> | 24
$24 <small>20% off</small> | 24
Price<sup>1</sup> $24 | 24
$5 m<sup>2</sup> | 5
$<!-- -->24<!-- -->.<!-- -->95 | 24.95
$<b>1</b>,<b>299</b> | 1299
$<i>1</i><i>2</i><i>9</i> | 129
$1<span>299</span> | 1299
<span>$24.95</span><span class="count">12</span> | 24.95
<div>$24</div><div>120 sold</div> | 24
<span class="whole">19</span> <span class="cents">99</span> € | 19.99
<div class="price-int">19</div><div class="price-dec">99</div><div>€</div> | 19.99
<span class="f6">$</span><span class="f2">24</span><span class="f6">95</span> | 24.95
R$<span class="money__fraction">1.299</span><span class="money__cents">90</span> | 1299.9
R$<span class="money__fraction">99</span><span class="money__cents">90</span> | 99.9
$24<span class="sr-only">dollars and</span><sup>95</sup> | 24.95
<span>19</span><span>99</span> € | -
<span class="sr-only">$19.99</span>$<span>19</span><span>99</span> | 19.99
<del>$40.00</del> <ins>$32.00</ins> | 32
<ins>$32</ins><del>$40</del> | 32
<s>40</s><b>32</b> € | 32
$<s>40</s> 32 | 32
<del>$40<sup>00</sup></del> $32<sup>50</sup> | 32.5
<del>$40</del> <i>-20%</i> <b>$32</b> | 32
<del>$40</del> Save $8 <b>$32</b> | 32
<del>$40</del> <i class="saving">$8</i> <b>$32</b> | 32
<del>$40 - $50</del> $30 - $35 | 30
<del>$10</del> $8/mo | 8
<del>$40</del> $32 Shipping calculated at checkout | 32
<span style="text-decoration: line-through">$40</span> $32 | 32
<span class="text-sm line-through">$40</span> <span>$32</span> | 32
<span class="hover:line-through">$40</span> or <span>$32</span> for members | 40
<style>.a, .x1 { text-decoration: line-through }</style><i class="x1">$40</i> $32 | 32
<span class="price--old">$40</span><span class="price--new">$32</span> | 32
<span class="oldprice">40,00 €</span> 32,00 € | 32
<span class="ProductPrice_wasPrice__x1">£40</span> Member price £32 | 32
<span class="regular-price">$40</span> <span class="sale-price">$32</span> | 32
<span class="regular-price">$40</span> + $5 shipping | 40
<span class="regular-price">$40</span> <span class="price-excl-tax">$33</span> | 40
<span class="regular-price">$40</span> or 4 payments of $10 | 40
<span class="price--compare"><s>$40</s> $32</span> | 32
<span class="old-price">$40</span> | 40
<span hidden>$99</span>$24 | 24
<div style="display:none">$99</div><div>$24</div> | 24
<div style="display:none">$24</div> | 24
<del>$40</del> | -
<del>$40</del> Sold out | -
<del>$40</del> Save $8 | -
<del>$40</del> 3 left | -
RRP: <del>$40</del> | 40
Regular price $20 Sale price $15 | 15
Regular price $20 Sale price From $15 | 15
Regular price $20 Sale price $0.00 | 20
Regular price $20 Unit price $2/kg | 20
Regular price $20 ($2 per kg) | 20
Regular price $20 or 4 payments of $5 | 20
Regular price $20 - $30 | 20
List Price: $20.00 Price: $15.00 You Save: $5.00 | 15
Was $40 - $50 Now $30 - $35 | 30
Was £40 + £5 delivery | 40
Normaler Preis 20,00 € Verkaufspreis 15,00 € | 15
De R$ 199,90 Por R$ 149,90 | 149.9
Prix conseillé : 79,00 € Notre prix : 64,90 € | 64.9
Adviesprijs 199,- <b>149,-</b> | 149
<compare-at-price>$44</compare-at-price><sale-price>$33</sale-price> | 33
<i>Save $10</i> <del>$50</del> <b>$40</b> | 40
<i>-20%</i> <del>$50</del> <b>$40</b> | 40
<i class="regular-price">35,90 €</i><b>28,72 €</b><i>Économisez 20%</i> | 28.72
<i class="hide">99</i>$14.00 | 14
$24⁹⁵ | 24.95
nur ,99 € | 0.99
$.75 | 0.75
"""
WOOCOMMERCE = """<del aria-hidden="true"><span class="amount"><bdi><span>$</span>40.00</bdi></span>
</del> <span class="screen-reader-text">Original price was: $40.00.</span><ins aria-hidden="true">
<span class="amount"><bdi><span>$</span>32.00</bdi></span></ins>
<span class="screen-reader-text">Current price is: $32.00.</span>"""
AMAZON = """<span class="a-price a-text-price" data-a-strike="true"><span class="a-offscreen">$40.00
</span><span aria-hidden="true">$40.00</span></span><span class="a-price"><span class="a-offscreen">
</span><span aria-hidden="true"><span class="a-price-symbol">$</span><span class="a-price-whole"
>32<span class="a-price-decimal">.</span></span><span class="a-price-fraction">00</span></span>"""
SHOPIFY = """<div class="price__regular"><span class="visually-hidden">Regular price</span>
<span class="price-item--regular">$32.00</span></div><div class="price__sale">
<span class="visually-hidden">Regular price</span><s class="price-item--regular">$40.00</s>
<span class="visually-hidden">Sale price</span><span class="price-item--sale">$32.00</span></div>
<small class="unit-price hidden">Unit price <span>$2.00</span>/ per kg</small>"""
MAGENTO = """<span class="old-price"><span class="price-label">Regular Price</span>
<span data-price-type="oldPrice"><span class="price">$40.00</span></span></span>
<span class="special-price"><span class="price-label">Special Price</span>
<span data-price-type="finalPrice"><span class="price">$32.00</span></span></span>"""
NUMBERS = """
48 m<sup>2</sup> | 48
Area in m<sup>2</sup>: 48 | 48
CO<sub>2</sub> 120 g | 120
1,234<sup>[12]</sup> | 1234
1,234<sup>5</sup> | 1234
1,234<sup>12</sup> | -
10<sup>6</sup> | -
1.5×10<sup>3</sup> | 1500
2<sup>1</sup>&frasl;<sub>2</sub> in | 2.5
2<span class="sr-only">+</span><span class="num">1</span>⁄<span class="den">2</span> | 2.5
21<sup>st</sup> | 21
Reviews<sup>12</sup> | 12
12<span style="margin-left:.25em">345</span> | 12345
1.08<b>45</b> | 1.0845
<b>4.5</b><span class="count">120</span> | 4.5
<span class="stars">4</span><span class="count">12</span> | -
<span style="display:none">0000412</span>412 | 412
<span class="sortkey">7003</span>— | -
<del>10 kg</del> 8 kg | 8
"""


def read(markup, parser, **keys):
    value = extract(f"<main>{markup}</main>", {"v": {"selector": "main", "parser": parser, **keys}})
    return value["v"]["amount"] if isinstance(value["v"], dict) else value["v"]


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [*rows(PRICES), *((shop, "32") for shop in (WOOCOMMERCE, AMAZON, SHOPIFY, MAGENTO))],
)
def test_prices(markup, wanted):
    amount = None if wanted == "-" else float(wanted)
    assert (read(markup, "parse_price"), read(markup, "parse_float")) == (amount, amount)


@pytest.mark.parametrize(("markup", "wanted"), rows(NUMBERS))
def test_numbers(markup, wanted):
    assert read(markup, "parse_float") == (None if wanted == "-" else float(wanted))


@pytest.mark.parametrize(
    "field",
    [
        {"css": "td", "parser": "parse_float"},
        {"css": "td", "get": "all_text", "processors": ["squish", "parse_float"]},
        {"first_of": ["h1", "td"], "parser": "parse_float"},
        {"column": "Price", "header": "tr:first", "parser": "parse_float"},
    ],
)
def test_every_way_to_an_element_sees_its_markup(field):
    page = '<table><tr><th>Price ▼<tr><td class="c3"><s>$40</s> $24<sup>95</sup></table>'
    rules = {"row": {"css": "tr:last", "extract": {"v": field}}}
    assert extract(page, rules) == {"row": {"v": 24.95}}


def test_a_selected_former_price_is_read():
    rules = {name: {"selector": name, "parser": "parse_int"} for name in ("del", ".was")}
    assert extract('<p class="was"><del>$40</del></p>', rules) == {"del": 40, ".was": 40}


def test_a_doubt_is_reported_and_spares_the_rest_of_a_list():
    plan = compile_rules({"v": {"selector": "p", "get_all": True, "parser": "parse_float"}})
    problems = []
    assert apply_rules(plan, Page("<p><s>$4</s><p>$5"), problems) == {"v": [None, 5.0]}
    assert problems == [("v", "failure", "parse_float: the only amount is struck out", "$4")]


def test_any_mix_of_ways_to_write_a_sale_gives_the_new_price():
    chance = random.Random(1)
    amounts = ["${}.{}", "${}<sup>{}</sup>", "{},{} €", '<i>{}</i><i class="cents">{}</i> €']
    formers = ["<del>{}</del>", '<b class="was">{}</b>', "Was {}", '<p class="list-price">{}</p>']
    for _ in range(300):
        form, whole, cents = chance.choice(amounts), chance.randint(1, 900), chance.randint(10, 99)
        parts = [chance.choice(formers).format(form.format(whole + 50, cents))]
        parts.insert(chance.randint(0, 1), f"<span>{form.format(whole, cents)}</span>")
        markup = chance.choice([" ", "\n  ", "<br>"]).join(parts)
        assert read(markup, "parse_price") == float(f"{whole}.{cents}"), markup
