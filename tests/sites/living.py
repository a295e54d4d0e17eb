"""Seeded sites that change from day to day as real ones do, and that can be given a fault."""

from dataclasses import dataclass, replace

from tests.sites.site import Reply, redirect

WORDS = """oak brass linen stone cedar copper wool slate maple glass amber birch steel clay
    lamp stool shelf table bench mirror kettle basket clock rug vase desk chair bowl
    small tall round folding rustic plain deep light dark wide soft heavy""".split()  # noqa: SIM905
LAYOUTS = ("pages", "rows", "rows without ids", "api", "rows with details", "news")
PER_PAGE = 20
_FIELD_FAULTS = ("renamed class", "cents", "thousandths", "placeholder", "shifted column")
_PAGE_FAULTS = ("maintenance", "login wall", "error with 200")
_LIST_FAULTS = ("renamed next link", "empty listing")


@dataclass(frozen=True)
class Product:
    sku: str
    name: str
    maker: str
    price: float | None
    was: float | None
    stock: str
    views: int


class LivingSite:
    def __init__(self, site, rng, layout, size, churn):
        """`churn` is the largest share of the products that one ordinary day adds or withdraws."""
        self.rng, self.layout, self.churn, self.site = rng, layout, churn, site
        self.products, self.unlisted, self.withdrawn = {}, {}, {}
        self.fault, self._struck, self._made = None, set(), 0
        self._add(size)
        site.default = self._answer

    @property
    def has_pages(self):
        return self.layout in ("pages", "rows with details", "news")

    def config(self, name):
        def field(key, parser=None):
            if self.layout == "api":
                return {"json_path": key}
            return {"selector": f".{key}", "parser": parser} if parser else f".{key}"

        extract = {key: field(key) for key in ("sku", "name", "maker", "stock")}
        extract |= {key: field(key, "parse_float") for key in ("price", "was")}
        extract["views"] = field("views", "parse_int")
        rows = {"iterate": {"selector": "li"}, "extract": extract, "paginate": {"next": "a.next"}}
        keys = {"callbacks": {"item": rows | {"id": "sku"}}}
        if self.layout in ("pages", "news"):
            rules = [{"allow": "/p/", "callback": "item"}, {"restrict_css": "a.next"}]
            keys = {"rules": rules, "callbacks": {"item": {"extract": extract}}}
        elif self.layout == "rows without ids":
            del extract["views"]
            keys = {"callbacks": {"item": rows}}
        elif self.layout == "api":
            paging = {"iterate": {"json_path": "results"}, "paginate": {"param": "page"}}
            keys["callbacks"]["item"] |= paging
            keys["start_urls"] = [f"{self.site.url}/?page=1"]
        elif self.layout == "rows with details":
            iterate = {"selector": "li", "follow": {"url": "a", "callback": "item"}}
            listing = rows | {"iterate": iterate, "extract": {"sku": extract.pop("sku")}}
            keys = {"callbacks": {"listing": listing, "item": {"extract": extract}}}
        return self.site.config(name=name, settings={"RETRY_TIMES": 0}, **keys)

    def live_a_day(self):
        """An ordinary day. Returns what happened on it, apart from the daily drift."""
        rng, self.fault = self.rng, None
        self._change(1, lambda one: {"views": one.views + rng.randrange(1 + one.views // 3 + 20)})
        self._change(0.2, lambda one: _priced(one, rng.uniform(0.85, 1.2)))
        self._change(0.1, lambda one: {"stock": rng.choice(("In stock", "Sold out", "Few left"))})
        self._change(0.02, lambda one: {"name": f"{one.name} {rng.choice(WORDS)}"})
        self._change(0.01, lambda one: {"name": self._name()})
        self._change(0.02, lambda one: {"price": None, "was": None, "stock": "Sold out"})
        self._change(0.7, lambda one: {"price": one.price or self._price()})
        if self.layout == "news":
            for sku in [*self.products][: self._some(rng.uniform(0.2, 1))]:
                self.unlisted[sku] = self.products.pop(sku)
                self._add(1)
            return "turnover"
        leaving, coming = (self._some(rng.uniform(0, self.churn)) for _ in range(2))
        for sku in rng.sample([*self.products], min(leaving, len(self.products) - 1)):
            del self.products[sku]
            self.withdrawn[sku] = rng.choice((Reply("", 404), Reply("", 410), redirect("/", 301)))
        self._add(coming)
        event = rng.choice(["sale", "end of sale", "restock", "reorder", "new range", *[None] * 5])
        share, factor = rng.choice((0.2, 0.5, 1)), rng.uniform(0.3, 0.9)
        if event == "sale":
            self._change(share, lambda one: {} if one.was else _priced(one, factor, was=one.price))
        elif event == "end of sale":
            self._change(1, lambda one: {"price": one.was or one.price, "was": None})
        elif event == "restock":
            self._change(1, lambda one: {"stock": "In stock", "price": one.price or self._price()})
        elif event == "reorder":
            self.products = dict(rng.sample([*self.products.items()], len(self.products)))
        elif event == "new range":
            self._add(self._some(share))
        return event

    def faults(self):
        """Those that this site can have."""
        paged = len(self.products) > 2 * PER_PAGE and self.layout != "api"
        return [*_FIELD_FAULTS, *_PAGE_FAULTS, *_LIST_FAULTS[not paged :]]

    def break_down(self, fault):
        """A fault on the items' own pages strikes some or all of them."""
        share = self.rng.choice((0.4, 0.7, 1)) if self.has_pages and fault in _PAGE_FAULTS else 1
        self.fault = fault
        self._struck = set(self.rng.sample([*self.products], max(1, self._some(share))))

    def _some(self, share):
        return int(len(self.products) * share + self.rng.random())

    def _name(self):
        return " ".join(self.rng.sample(WORDS, 3)).capitalize()

    def _price(self):
        return round(self.rng.lognormvariate(3.5, 1) + 1, 2)

    def _add(self, count):
        for _ in range(count):
            self._made += 1
            sku, maker = f"K{self._made:05}", self.rng.choice(("Berg", "Dahl & Moe", "Nordhus"))
            views = int(self.rng.lognormvariate(4, 2))
            one = Product(sku, self._name(), maker, self._price(), None, "In stock", views)
            self.products[sku] = one

    def _change(self, share, changes):
        for sku, one in self.products.items():
            if self.rng.random() < share:
                self.products[sku] = replace(one, **changes(one))

    def _shown(self, one):
        values = vars(one).copy()
        if self.fault == "renamed class":
            values["amount"] = values.pop("price")
        elif self.fault in ("cents", "thousandths") and one.price:
            values["price"] = round(one.price * (100 if self.fault == "cents" else 0.001), 5)
        elif self.fault == "placeholder":
            values["price"] = 0.0
        elif self.fault == "shifted column":
            values["name"], values["maker"] = one.maker, one.stock
        return values

    def _markup(self, one):
        shown = self._shown(one).items()
        return "".join(f'<p class="{key}">{value}</p>' for key, value in shown if value is not None)

    def _notice(self):
        if self.fault == "login wall":
            return redirect("/login")
        if self.layout == "api":
            return Reply({"error": "try again later"})
        text = "We will be back soon" if self.fault == "maintenance" else "Something went wrong"
        return Reply(f'<h1 class="name">{text}</h1>')

    def _answer(self, call):
        path = call.path.partition("?")[0]
        if path == "/":
            return self._listing(int(call.query.get("page", 1)))
        if path == "/login":
            return Reply('<h1 class="name">Sign in</h1><form><input type="password"></form>')
        sku = path.rpartition("/")[2]
        if self.fault in _PAGE_FAULTS and sku in self._struck:
            return self._notice()
        one = self.products.get(sku) or self.unlisted.get(sku)
        return Reply(self._markup(one)) if one else self.withdrawn.get(sku, Reply("", 404))

    def _listing(self, page):
        products = [*self.products.values()]
        if self.fault in _PAGE_FAULTS and not self.has_pages and page > len(products) // 50:
            return self._notice()
        shown = products[(page - 1) * PER_PAGE : page * PER_PAGE]
        if self.fault == "empty listing":
            shown = products = []
        if self.layout == "api":
            return Reply({"results": [self._shown(one) for one in shown]})
        name = "pager" if self.fault == "renamed next link" else "next"
        more = f'<a class="{name}" href="/?page={page + 1}">Next</a>'
        rows = "".join(
            f'<li><a href="/p/{one.sku}" class="sku">{one.sku}</a></li>'
            if self.has_pages
            else f"<li>{self._markup(one)}</li>"
            for one in shown
        )
        return Reply(f"<h2>Shop</h2><ul>{rows}</ul>" + more * (len(products) > page * PER_PAGE))


def _priced(one, factor, **more):
    return {"price": round(one.price * factor, 2), **more} if one.price else {}
