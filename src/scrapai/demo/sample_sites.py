"""The made-up sites behind `demo --web`, as each of them is on a given day."""

from collections.abc import Sequence
from datetime import date, timedelta
from itertools import product
from random import Random

Pages = dict[str, str | int]

_PER_PAGE = 12
_STYLE = """
body { margin: 0; font: 16px/1.5 system-ui, sans-serif; color: #2b2622; background: #fdfbf7 }
header { padding: 16px 32px; background: hsl(HUE 35% 22%); font: 600 20px Georgia, serif }
header a { color: #fff; text-decoration: none }
main { max-width: 940px; margin: 48px auto; padding: 0 32px }
a { color: hsl(HUE 55% 30%) }
h1 { font: 600 32px/1.2 Georgia, serif; margin: 0 0 12px }
ul.cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(170px, 1fr));
  gap: 20px; padding: 0; list-style: none }
ul.cards h2 { font-size: 16px; margin: 6px 0 0 }
img { width: 100%; border-radius: 10px }
.product { display: grid; grid-template-columns: 2fr 3fr; gap: 32px; align-items: start }
.price, .offer { font-size: 24px; font-weight: 600; margin: 0 0 12px }
.stock { color: #2c6e49; margin: 0 }
h1, .price, .stock { width: fit-content }
th { text-align: left; padding: 4px 32px 4px 0; font-weight: 400; color: #6b625a }
.job { border-top: 1px solid #e6dfd3; padding: 12px 0 }
.job h2 { font-size: 18px; margin: 0 }
.job span { margin-right: 20px }
"""
_PICTURE = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 200 160">'
    '<rect width="200" height="160" fill="hsl({0} 45% 88%)"/>'
    '<path d="M70 30h60l8 20v82H62V50z" fill="hsl({0} 40% 42%)"/>'
    '<circle cx="100" cy="90" r="22" fill="hsl({0} 55% 92%)"/></svg>'
)


def shop(
    title: str, hue: int, words: tuple[Sequence[str], ...], day: int, *, redesigned: bool = False
) -> Pages:
    """Its prices drift, and its range grows and is pruned. A redesign moves the price."""
    pages, cards = _frame(hue), []
    goods = [" ".join(pair) for pair in product(*words)]
    for number, name in enumerate(goods[: len(goods) - 7 + day]):
        if number in (4, 11)[: day // 3]:
            continue
        chance, path = Random(name), f"/product/{_slug(name)}"
        price, rating = chance.uniform(8, 48), chance.uniform(3.5, 5)
        for _ in range(day):
            price *= chance.choice((1, 1, 0.94, 1.05))
        picture = f'<img src="/pictures/{number % 6}.svg" alt="">'
        shown = f'<p class="{"offer" if redesigned else "price"}">€{price:.2f}</p>'
        if redesigned:
            shown = f'<div class="buy">{shown}</div>'
        stock = "Sold out" if (number + day // 2) % 9 == 0 else "In stock"
        cards.append(
            f'<li class="card">{picture}<h2><a href="{path}">{name}</a></h2>'
            f"<span>€{price:.2f}</span></li>"
        )
        pages[path] = _page(
            title,
            name,
            f'<div class="product">{picture}<div><h1>{name}</h1>{shown}<p class="stock">{stock}</p>'
            f'<p class="description">{name} is one of our favourites, sent within two days.</p>'
            f"<table><tr><th>Code</th><td>{title[0]}-{1040 + number * 7}</td></tr>"
            f"<tr><th>Weight</th><td>{(250, 500, 750)[number % 3]} g</td></tr>"
            f"<tr><th>Rating</th><td>{rating:.1f}</td></tr></table></div></div>",
        )
    return pages | _listing(title, cards, '<ul class="cards">{}</ul>')


def job_board(day: int) -> Pages:
    """Rows on a listing. Each day some are added, and the oldest is filled."""
    roles = ("Data engineer", "Designer", "Analyst", "Site manager", "Editor", "Accountant")
    firms = ("Northwind", "Kestrel", "Oakline", "Bluefin", "Marlow")
    towns = ("Dublin", "Cork", "Remote", "Galway")
    rows = [
        f'<div class="job"><h2><a href="/job/{n}">{roles[n % 6]}</a></h2>'
        f'<span class="company">{firms[n % 5]}</span><span class="town">{towns[n % 4]}</span>'
        f'<span class="salary">€{Random(n).randrange(38, 96)},000</span></div>'
        for n in range(40 + 3 * day - day % 3, day, -1)
    ]
    return _frame(215) | _listing("Island Jobs", rows, "{}")


def newspaper(day: int, today: date) -> Pages:
    """It has two more articles each day."""
    subjects = ("Ferry", "Library", "Market", "Bridge", "Museum", "Tram", "Harbour")
    pages = _frame(350)
    links: list[str] = []
    for n in range(8 + 2 * day):
        title = f"{subjects[n % 7]} plan {('approved', 'delayed', 'under review')[n % 3]}"
        path, written = (
            f"/news/{n}-{_slug(title)}",
            today - timedelta(days=max(day + 3 - n // 2, 0)),
        )
        text = f"<p>The council met on the {subjects[n % 7].lower()} for {n + 2} hours.</p>"
        links.insert(0, f'<p><a href="{path}">{title}</a></p>')
        pages[path] = _page(
            "Harbour Gazette",
            title,
            f'<article><h1>{title}</h1><p><span class="author">{("News", "City")[n % 2]} desk'
            f'</span>, <time datetime="{written}">{written:%d %B}</time></p>{text}</article>',
        )
    return pages | _listing("Harbour Gazette", links, "{}")


def _frame(hue: int) -> Pages:
    pictures = {f"/pictures/{n}.svg": _PICTURE.format(hue + n * 28) for n in range(6)}
    return {"/site.css": _STYLE.replace("HUE", str(hue)), **pictures}


def _page(site: str, title: str, body: str) -> str:
    return (
        f'<!doctype html><html lang="en-IE"><head><title>{title} | {site}</title>'
        '<link rel="stylesheet" href="/site.css"></head>'
        f'<body><header><a href="/">{site}</a></header><main>{body}</main></body></html>'
    )


def _listing(site: str, entries: list[str], around: str) -> Pages:
    pages: Pages = {}
    for number, start in enumerate(range(0, len(entries), _PER_PAGE), 1):
        end = start + _PER_PAGE
        more = f'<a rel="next" href="/page/{number + 1}">Next page</a>' * (end < len(entries))
        body = f"<h1>{site}</h1>{around.format(''.join(entries[start:end]))}{more}"
        pages[f"/page/{number}" if start else "/"] = _page(site, "Home", body)
    return pages


def _slug(name: str) -> str:
    return name.lower().replace(" ", "-")
