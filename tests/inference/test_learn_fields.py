"""Each case is a page template. One page gives the examples, and all the others must be right."""

import random
from datetime import date, timedelta
from json import dumps

import pytest

import scrapai
from scrapai.addresses import AddressGuard
from scrapai.crawling.fetch import FetchSession
from scrapai.errors import ScrapaiError
from scrapai.inference.learn import learner

COUNT = 30
WOODS = ["Oak", "Ash", "Elm", "Yew", "Birch", "Teak", "Pine"]
THINGS = ["stool", "bench", "tray - large", "ladder", "crate"]


@pytest.fixture(scope="module")
def learn():
    with FetchSession(AddressGuard("127.0.0.1")) as session:
        yield lambda url, examples, kind=None: learner.learn([url], examples, session, kind=kind)


class Thing:
    def __init__(self, n):
        rng = random.Random(n)
        self.n, self.name = n, f"{WOODS[n % 7]} {THINGS[n % 5]}"
        self.price = rng.randrange(900, 300_000) / 100 if n else 129.0
        self.stock, self.stars = (rng.randrange(90), rng.randrange(1, 6)) if n else (5, 5)
        self.day = date(2023, 3, 3) + timedelta(17 * n)
        self.tags = rng.sample(["red", "low", "tall", "new", "oiled", "raw"], rng.randrange(2, 5))
        self.maker = rng.choice(["Ida Simon", "Per Ek", "Bo van Dam"])
        self.sale = n % 3 == 1
        self.german = f"{self.price:,.2f}".translate(str.maketrans(",.", ".,"))
        self.story = f"The {self.name} is made by {self.maker}." + " It is very strong." * (n % 9)

    def only(self, every, markup):
        return markup if self.n % every == 0 else ""

    def on_sale(self, markup, otherwise=""):
        return markup if self.sale else otherwise


def ld(data):
    return f'<script type="application/ld+json">{dumps(data)}</script>'


def each(template, values):
    return "".join(map(template.format, values))


def card(t):
    return (
        f'<div class="tile"><a href="/p/{t.n}"><b class="name">{t.name}</b></a>'
        f'<span class="price">${t.price}</span></div>'
    )


def case(name, typed, right, markup, uses=None):
    return name, typed, right, markup, uses


CASES = {
    "JSON-LD before markup": case(
        *("price", "129.00", lambda t: t.price),
        lambda t: (
            ld({"@graph": [{"@type": "Product", "offers": [{"price": f"{t.price:.2f}"}]}]})
            + f'<p class="price">${t.price:.2f}</p>'
        ),
        "Product.offers.price",
    ),
    "JSON-LD that some pages lack": case(
        *("price", "129.00", lambda t: t.price),
        lambda t: (
            t.only(3, ld({"@type": "Product", "offers": {"price": t.price}}))
            + f'<p class="price">${t.price:.2f}</p>'
        ),
    ),
    "microdata": case(
        *("price", "129", lambda t: t.price),
        lambda t: f'<i class="c" itemprop="price" content="{t.price}">{t.german} €</i>',
        "itemprop",
    ),
    "a meta tag that cuts long texts": case(
        *("description", Thing(0).story, lambda t: t.story),
        lambda t: f'<meta name="description" content="{t.story[:70]}"><p class="a">{t.story}</p>',
    ),
    "state in a script": case(
        *("stock", "5", lambda t: t.stock),
        lambda t: f"<script>window.data = {dumps({'item': {'stock': t.stock}})};</script>",
    ),
    "a title and a breadcrumb that cut names": case(
        *("name", "Oak stool", lambda t: t.name),
        lambda t: (
            f'<title>{t.name[:9]}</title><ol class="breadcrumb"><li class="name">{t.name[:9]}'
            f"</ol><h1>{t.name}</h1>"
        ),
    ),
    "its own card among the related": case(
        *("price", "129", lambda t: t.price),
        lambda t: (
            f'<div class="more">{"".join(card(Thing(n)) for n in (0, 4, 9))}</div>'
            f'<div class="main"><h1>{t.name}</h1><span class="price">${t.price}</span></div>'
        ),
    ),
    "a review's stars that equal the stock": case(
        *("stock", "5", lambda t: t.stock),
        lambda t: (
            each('<div class="r"><b class="n">{}</b><p>Good</p></div>', [t.stars, 2, 3])
            + f'<p class="w">5</p><p class="q">{t.stock} in store</p>'
        ),
    ),
    "a cell beside its label, in a table that varies": case(
        *("maker", Thing(0).maker, lambda t: t.maker),
        lambda t: (
            f"<table>{t.only(2, '<tr><td>Size<td>L')}<tr><td>Made by<td>{t.maker}"
            "<tr><td>Care<td>Oil</table>"
        ),
        "Made by",
    ),
    "a label that only some pages have": case(
        *("stock", "5", lambda t: None if t.n % 4 else t.stock),
        lambda t: f"<dl>{t.only(4, f'<dt>Units<dd>{t.stock}')}<dt>Legs<dd>{t.stars + 1}</dl>",
    ),
    "a label within the text": case(
        *("maker", Thing(0).maker, lambda t: t.maker),
        lambda t: f"<ul>{t.only(2, '<li><b>Size:</b> L')}<li><b>Made by:</b> {t.maker}</ul>",
    ),
    "ids and classes that are made up": case(
        *("price", "129", lambda t: t.price),
        lambda t: (
            f'<div id="item-{t.n}" class="css-1x9k2"><p class="kXyZab">Hi</p>'
            f'<p id="p{t.n}" class="sc-bdfBwQ Offer_sum__a{t.n % 9}Xk2">${t.price}</p></div>'
        ),
        "Offer_sum__",
    ),
    "a struck-out price on other pages": case(
        *("price", "129", lambda t: t.price),
        lambda t: (
            '<p class="price">'
            + t.on_sale('<del><span class="amount">$9999.00</span></del> ')
            + f'<span class="amount">${t.price}</span></p>'
        ),
    ),
    "an old price of the same class": case(
        *("price", "129", lambda t: t.price),
        lambda t: t.on_sale('<p class="price old">$9999</p>') + f'<p class="price">${t.price}</p>',
    ),
    "a decimal comma": case(
        "price", "129,00", lambda t: t.price, lambda t: f"<h2>Jetzt nur {t.german}&nbsp;€</h2>"
    ),
    "raised cents": case(
        *("price", "129.00", lambda t: t.price),
        lambda t: '<p class="cost">$<b>{}</b><sup>{}</sup></p>'.format(
            *f"{t.price:.2f}".split(".")
        ),
    ),
    "a whole number where others have fractions": case(
        "size", "5", lambda t: 5 + t.n / 4, lambda t: f'<p class="size">{5 + t.n / 4:g}</p>'
    ),
    "the second number of a text": case(
        *("votes", "1,200", lambda t: 1200 - t.n * 40),
        lambda t: f'<p class="score">{t.stars} out of 5 ({1200 - t.n * 40:,} votes)</p>',
    ),
    "a code keeps its zeros": case(
        "sku", "0070", lambda t: f"{t.n + 70:04}", lambda t: f'<p class="x">Art. {t.n + 70:04}</p>'
    ),
    "a day-first date that the example leaves open": case(
        *("added", "2023-03-03", lambda t: str(t.day)),
        lambda t: f'<p class="meta">Listed {t.day:%d/%m/%Y}</p>',
    ),
    "a date spelled in two ways": case(
        *("added", "March 3, 2023", lambda t: str(t.day)),
        lambda t: f'<time datetime="{t.day}T09:30:00+01:00">a while back</time>',
    ),
    "the second date of a text": case(
        *("changed", "2023-03-03", lambda t: str(t.day)),
        lambda t: f'<p class="meta">Written 1 May 2020, revised {t.day:%d %B %Y}</p>',
    ),
    "text within a text": case(
        *("maker", Thing(0).maker, lambda t: t.maker),
        lambda t: f'<p class="by">Made by {t.maker} on {t.day:%B %d}</p>',
    ),
    "a name before the site's": case(
        "name", "Oak stool", lambda t: t.name, lambda t: f"<title>{t.name} - Woodshop</title>"
    ),
    "a name beside a badge": case(
        *("name", "oak stool", lambda t: t.name),
        lambda t: f"<h1>\n {t.name} {t.only(2, f'<small>{t.tags[0]}</small>')}</h1>",
    ),
    "an absolute URL": case(
        *("image", "SITE/img/0.jpg", lambda t: f"SITE/img/{t.n}.jpg"),
        lambda t: (
            f'<img src="/logo.png"><figure class="shot"><img src="../img/{t.n}.jpg"></figure>'
        ),
    ),
    "a list given in part": case(
        *("tags", Thing(0).tags[:2], lambda t: t.tags),
        lambda t: f'<ul><li><a>Home</a></ul><ul class="k">{each("<li><a>{}</a>", t.tags)}</ul>',
    ),
    "a list in one text": case(
        "tags", Thing(0).tags, lambda t: t.tags, lambda t: f"<p>Tags: {', '.join(t.tags)}</p>"
    ),
    "a list in JSON-LD": case(
        *("tags", Thing(0).tags, lambda t: t.tags),
        lambda t: ld({"@type": "Product", "about": [{"name": tag} for tag in t.tags]}),
    ),
    "the start of a long text": case(
        *("body", "The Oak stool is made…", lambda t: f"{t.story}\nThe end."),
        lambda t: f'<div class="body"><p>{t.story}</p><p>The end.</p></div>',
    ),
    "a name that the text also mentions, after a label": case(
        *("label", "Oak stool", lambda t: t.name),
        lambda t: f"<h2>{t.name} (data sheet)</h2><dl><dt>Part {t.n}<dd>See <em>{t.name}</em></dl>",
    ),
    "a name that looks like a number": case(
        "title",
        "1984",
        lambda t: t.name if t.n else "1984",
        lambda t: f"<h1>{t.name if t.n else 1984}</h1>",
    ),
    "a phone number on a last line that some pages lack": case(
        *("phone", "(555) 100-2000", lambda t: None if t.sale else f"(555) {100 + t.n}-2000"),
        lambda t: f"<p>{t.maker}<br>Reno {t.n}9501{t.on_sale('', f'<br>(555) {100 + t.n}-2000')}",
    ),
    "a street that is not always the first line": case(
        *("address", "1 Oak St", lambda t: f"{t.n + 1} {WOODS[t.n % 7]} St"),
        lambda t: f"<p>{t.on_sale('Hotel Rex<br>')}{t.n + 1} {WOODS[t.n % 7]} St<br>Reno</p>",
    ),
    "a measure among nameless parts": case(
        *("time", "90 min", lambda t: f"{90 + t.n} min"),
        lambda t: f'<p class="facts">{t.on_sale("<i>PG</i> ")}<i>{90 + t.n} min</i> <i>Drama</i>',
    ),
    "one maker here and several elsewhere": case(
        *("maker", Thing(0).maker, lambda t: [t.maker, "Al Roe"][: 1 + t.sale]),
        lambda t: f'<p class="maker"><a>{t.maker}</a>{t.on_sale(" and <a>Al Roe</a>")}</p>',
    ),
    "a name that the page itself cuts short": case(
        *("name", "Oak stool, model 0...", lambda t: f"{t.name}, model {t.n}..."),
        lambda t: f'<img alt="{t.name}, model {t.n}, oiled"><h1>{t.name}, model {t.n}...</h1>',
    ),
    "a price as text, which some pages wrap and explain": case(
        *("price", "$129.00", lambda t: f"${t.price:.2f}"),
        lambda t: (
            '<div class="cost">Price: <span>'
            + (
                t.only(4, f'<b class="low">${t.price:.2f}</b><br>Less in the cart')
                or f"${t.price:.2f}"
            )
            + "</span></div>"
        ),
    ),
    "JSON-LD with a charset, and a type that is a URL": case(
        *("price", "129.00", lambda t: t.price),
        lambda t: ld({"@type": "https://schema.org/Product", "offers": {"price": t.price}}).replace(
            "ld+json", "LD+JSON; charset=utf-8"
        ),
        "Product.offers.price",
    ),
    "JSON-LD whose type varies": case(
        *("author", Thing(0).maker, lambda t: t.maker),
        lambda t: ld({"@type": t.on_sale("BlogPosting", "Article"), "author": {"name": t.maker}}),
    ),
    "a class that spells the value": case(
        *("rating", "5", lambda t: t.stars),
        lambda t: (
            f'<div class="top"><p><a><span class="star-{t.stars}"><i>{t.stars}</i></span></a></div>'
            + '<div class="end"><p><a><span class="star-3"><i>3</i></span></a></div>'
        ).replace("<p>", "<p><i>of 10</i>"),
    ),
    "an id that spells the value": case(
        *("maker", Thing(0).maker, lambda t: t.maker),
        lambda t: f'<p>Oiled<p><b id="{t.maker.replace(" ", "-")}">{t.maker}</b>',
    ),
    "a value that many cards of other things have too": case(
        *("wood", "Oak", lambda t: WOODS[t.n % 7]),
        lambda t: (
            each('<dl><dt><a href="/"><img src="{0}.jpg"></a><dd class="of">Oak</dl>', range(15))
            + f'<h1>Stool <span class="more">({WOODS[t.n % 7]})</span></h1>'
        ),
    ),
    "a code that an address has in lower case": case(
        *("code", "4711", lambda t: f"AB-{t.n}" if t.n else "4711"),
        lambda t: (
            '<meta property="og:image" content="/img/{}.jpg"><table><tr><th>Part<td>{}</table>'
        ).format(*((f"ab-{t.n}", f"AB-{t.n}") if t.n else (4711, 4711))),
    ),
    "a name after a word that varies": case(
        "name", "Oak stool", lambda t: t.name, lambda t: f"<h1>{t.tags[0]} {t.name}</h1>"
    ),
    "a text after a number whose form varies": case(
        *("maker", Thing(0).maker, lambda t: t.maker),
        lambda t: f'<p class="by">{1200 - 40 * t.n:,} by {t.maker} ({t.price})</p>',
    ),
    "a truth value": case(
        *("in_stock", "true", lambda t: not t.sale),
        lambda t: f'<p class="state">{t.on_sale("Not in stock", "In stock")}</p>',
    ),
}


@pytest.mark.parametrize(("name", "typed", "right", "markup", "uses"), CASES.values(), ids=CASES)
def test_a_field_is_right_on_every_page(site, learn, name, typed, right, markup, uses):
    things = [Thing(n) for n in range(COUNT)]
    site["/"] = each('<a href="/p/{}">thing</a>', range(COUNT))
    for t in things:
        site[f"/p/{t.n}"] = f'<body><nav><a href="/">Home</a></nav><main>{markup(t)}</main>'
    texts = [typed.replace("SITE", site.url)] if isinstance(typed, str) else typed

    config, draft = learn(f"{site.url}/p/0", {name: texts})

    assert draft.kind == "detail"
    rules = config["callbacks"]["parse_item"]["extract"]
    got = [scrapai.extract(site.pages[f"/p/{t.n}"], rules, f"{site.url}/p/{t.n}") for t in things]
    wanted = dumps([{name: right(t)} for t in things], sort_keys=True).replace("SITE", site.url)
    assert dumps(got, sort_keys=True).replace(".0}", "}") == wanted.replace(".0}", "}"), rules
    assert uses is None or uses in dumps(rules)


def test_like_bars_above_and_below_are_no_listing(site, learn):
    bar = '<div class="{}"><table><tr><th>{}<td><a href="/">Up</a><th>{}</table></div>'
    top, bottom = bar.format("top", "Oak stool", "Seats"), bar.format("end", "Back", "On")
    site["/"] = f'{top}<p class="about">Three legs</p>{bottom}'
    examples = {"name": ["Oak stool"], "part": ["Seats"], "about": ["Three legs"]}
    assert learn(f"{site.url}/", examples)[1].kind == "detail"


def test_another_example_is_no_label_and_rare_siblings_are_found(site, learn):
    pages = [f"/guide{n}" for n in range(80)] + [f"/part{n}" for n in range(5)]
    site["/"] = each('<a href="{}">page</a>', pages)
    for n, path in enumerate(pages):
        t = Thing(n)
        part = f'<div class="head"><h2>{t.name}</h2><p>{t.name}: {t.maker}</p></div>'
        site[path] = part if "part" in path else "<h1>Guide</h1>"
    first, other = Thing(80), Thing(83)
    examples = {"name": [first.name], "maker": [first.maker]}
    config, draft = learn(f"{site.url}/part0", examples)
    assert draft.pages >= 2
    rules = config["callbacks"]["parse_item"]["extract"]
    assert scrapai.extract(site.pages["/part3"], rules) == {
        "name": other.name,
        "maker": other.maker,
    }


def test_pages_on_which_the_likeliest_selectors_fail_are_tried_too(site, learn):
    site["/"] = each('<a href="/p/{}">thing</a>', range(COUNT))
    for t in map(Thing, range(COUNT)):
        t.maker += f" {WOODS[t.n % 7]}"
        shown = f'<div class="top"><h1 class="name">{t.name}</h1><p class="maker">{t.maker}</p>'
        site[f"/p/{t.n}"] = (
            f"<title>{t.name} | {t.maker} | Woodshop</title><p>Stock: {t.stock}</p>"
            + (t.only(4, shown) or "<table><tr><td><ul><li><u>Sold by a partner</u></table>")
        )
    examples = {"name": ["Oak stool"], "maker": [f"{Thing(0).maker} Oak"], "stock": ["5"]}
    config, _ = learn(f"{site.url}/p/0", examples)
    rules, t = config["callbacks"]["parse_item"]["extract"], Thing(3)
    got = scrapai.extract(site.pages["/p/3"], rules)
    assert got == {"name": t.name, "maker": f"{t.maker} Yew", "stock": t.stock}, rules


def test_a_cell_of_its_own_beats_a_number_in_a_name(site, learn):
    row = '<tr><td><a href="/{0}">Crate {0}</a><td>{1}'
    site["/"] = "<table>" + "".join(row.format(n, n % 7) for n in range(20))
    _, draft = learn(f"{site.url}/", {"item": ["Crate 5"], "left": ["5"]})
    assert draft.choices["left"].values == [5, *(n % 7 for n in range(20) if n != 5)]


def test_two_places_that_cannot_be_told_apart_are_reported(site, learn):
    site["/"] = each('<a href="/p/{}">thing</a>', range(9))
    for n in range(9):
        site[f"/p/{n}"] = f'<p class="a">{40 + n}</p><p class="b">{40 + 2 * n}</p>'
    _, draft = learn(f"{site.url}/p/0", {"size": ["40"]})
    choice = draft.choices["size"]
    assert {choice.candidate.css, choice.rival.css} == {"p.a", "p.b"}


@pytest.mark.parametrize(
    ("value", "nearest"), [("Oak stol", "Oak stool"), ("192.00", "Price: $129.00")]
)
def test_a_missing_example_names_the_nearest_text(site, learn, value, nearest):
    site["/"] = "<h1>Oak stool</h1><p>Price: $129.00</p><p>Sturdy, and made to last.</p>"
    with pytest.raises(ScrapaiError) as error:
        learn(f"{site.url}/", {"x": [value]})
    assert str(error.value) == f'x: "{value}" is not on the page. The nearest text is "{nearest}".'


@pytest.mark.parametrize("seed", range(30))
def test_any_value_in_any_markup_is_given_back(site, learn, seed):
    rng = random.Random(seed)
    value = "w" + "".join(rng.choices("ab é(.*[\\$^'\"|:,-7", k=rng.randrange(1, 12))).strip() + "z"
    value = " ".join(value.split())
    markup = rng.choice(["{}", "Note: {}", "{} (2 of 3)", "a) {} [b]"]).format(value)
    for _ in range(rng.randrange(1, 6)):
        tag = rng.choice(["div", "span", "section", "x-y", "o:p"])
        attribute = rng.choice(["", 'class="a:b 1c"', 'id="é"', 'class="box"', "name='a\"b'"])
        decoy = rng.choice(["", f"<{tag}>other</{tag}>", '<b>"Odd" \\ label:</b>'])
        markup = f"{decoy}<{tag} {attribute}>{markup}</{tag}>"
    site["/"] = markup
    config, _ = learn(f"{site.url}/", {"x": [value]}, "detail")
    assert scrapai.extract(markup, config["callbacks"]["parse_item"]["extract"]) == {"x": value}
